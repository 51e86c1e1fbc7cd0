"""Protecting a stack, and watching it or all of a project's stacks."""

from collections.abc import Iterable
from typing import Any

from resources.schema import Boolean, Integer, ListOf, Map, Text
from stacks.api.calls import Call, endpoint, root_of
from stacks.api.fields import Words, count
from stacks.api.own.answers import texts
from stacks.api.times import stamp
from stacks.models import NoticeEvent, Role
from stacks.models.watch import WatchSettings
from stacks.operations import notices
from stacks.operations.stacks.protection import protect
from stacks.operations.stacks.tree import StackNode
from stacks.operations.watching import MOST_EMAILS, defaults_of, set_defaults, set_watch, watch_of

PROTECTION = {
    "protected": Boolean(doc="Lifting a protection needs the admin role.", required=True),
    "path": Words(doc="What to protect. By default, the whole stack.", default=""),
    "reason": Words(doc="Why, for the audit log.", default="", max_length=4000),
}
WATCH = {
    "check_minutes": count("How often to check the stack. By default, as the project says, or never."),
    "webhook_url": Words(doc="Where to post word of a failure or of new drift.", default="", max_length=2000),
    "emails": ListOf(Words(max_length=254), doc="Whom to write to.", default=[], max_length=MOST_EMAILS),
}
DEFAULTS = {**WATCH, "check_minutes": Integer(), "webhook_secret": Text(doc="The key that signs each post.")}
WATCHED = {**DEFAULTS, "last_delivery": Text(doc="How the last one went.")}
DELIVERY = {
    **texts(notice_id="The id in the notice's body.", event=f"One of: {', '.join(NoticeEvent.values)}."),
    **texts(receiver="webhook, or an email address.", state="waiting, delivered or given up."),
    **texts(outcome="How the last try went."),
    "tries": Integer(),
}
MOST_DELIVERIES = 200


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


@endpoint(Role.ADMIN, gives={"watch": Map(DEFAULTS)})
def show_defaults(call: Call) -> Any:
    """Shows the checks and notices of the stacks that set none of their own."""
    return _shown(defaults_of(call.actor.project), DEFAULTS)


@endpoint(Role.ADMIN, body=WATCH, strict=True, gives={"watch": Map(DEFAULTS)})
def change_defaults(call: Call) -> Any:
    """Sets the checks and notices of the stacks that set none of their own."""
    fields: dict[str, Any] = {"check_minutes": None, **call.body}
    return _shown(set_defaults(call.actor, **fields), DEFAULTS)


@endpoint(Role.OPERATOR, gives={"deliveries": ListOf(Map(DELIVERY | texts(creation_time="When it was made.")))})
def list_deliveries(call: Call, level: StackNode) -> Any:
    """Lists the latest deliveries of a stack's notices, the newest first."""
    rows = notices.deliveries_of(call.actor, root_of(level)).values_list("created_at", *DELIVERY)[:MOST_DELIVERIES]
    return {"deliveries": [dict(zip(DELIVERY, row, strict=True)) | {"creation_time": stamp(at)} for at, *row in rows]}


@endpoint(Role.OPERATOR, status=202)
def send_test(call: Call, level: StackNode) -> None:
    """Sends a test notice to a stack's webhook and email addresses."""
    notices.send_test(call.actor, root_of(level))


def _shown(watch: WatchSettings, fields: Iterable[str] = WATCHED) -> dict[str, Any]:
    return {"watch": {name: getattr(watch, name) for name in fields}}
