"""Protecting a stack, and watching it."""

from typing import Any

from resources.schema import Boolean, Integer, ListOf, Map, Text
from stacks.api.calls import Call, endpoint, root_of
from stacks.api.fields import Words, count
from stacks.models import Role, Watch
from stacks.operations.stacks.protection import protect
from stacks.operations.stacks.tree import StackNode
from stacks.operations.watching import set_watch, watch_of

PROTECTION = {
    "protected": Boolean(doc="Lifting a protection needs the admin role.", required=True),
    "path": Words(doc="What to protect. By default, the whole stack.", default=""),
    "reason": Words(doc="Why, for the audit log.", default="", max_length=4000),
}
WATCH = {
    "check_minutes": count("How often to check the stack. By default, never."),
    "webhook_url": Words(doc="Where to post word of a failure or of new drift.", default="", max_length=2000),
    "emails": ListOf(Words(max_length=254), doc="Whom to write to.", default=[], max_length=100),
}
WATCHED = {
    **WATCH,
    "check_minutes": Integer(),
    "webhook_secret": Text(doc="The key that signs each post."),
    "last_delivery": Text(doc="How the last one went."),
}


@endpoint(Role.VIEWER, gives={"protected": ListOf(Text(), doc="The empty path is the whole stack.")})
def show_protection(call: Call, level: StackNode) -> Any:
    """Lists the paths that may not be deleted or replaced."""
    return {"protected": root_of(level).protected}


@endpoint(Role.OPERATOR, body=PROTECTION, strict=True, status=204)
def set_protection(call: Call, level: StackNode) -> None:
    """Protects a stack or a path from deletion and replacement, or lifts that."""
    protect(call.actor, root_of(level), call.body["path"], on=call.body["protected"], reason=call.body["reason"])


@endpoint(Role.OPERATOR, gives={"watch": Map(WATCHED)})
def show_watch(call: Call, level: StackNode) -> Any:
    """Shows how often a stack is checked, and who hears of trouble."""
    return _shown(watch_of(root_of(level)))


@endpoint(Role.OPERATOR, body=WATCH, strict=True, gives={"watch": Map(WATCHED)})
def change_watch(call: Call, level: StackNode) -> Any:
    """Sets how often a stack is checked, and who hears of trouble."""
    fields: dict[str, Any] = {"check_minutes": None, **call.body}
    return _shown(set_watch(call.actor, root_of(level), **fields))


def _shown(watch: Watch) -> dict[str, Any]:
    return {"watch": {name: getattr(watch, name) for name in WATCHED}}
