"""A stack's actions."""

from collections.abc import Callable
from functools import partial

from resources.schema import did_you_mean
from stacks.api.calls import Call, endpoint, root_of
from stacks.api.entry_points import MIB, read_json
from stacks.models import Role, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import BadRequest, Conflict, NotSupported
from stacks.operations.stacks import actions, changes
from stacks.operations.stacks.tree import StackNode


def _cancel(actor: Actor, stack: Stack, *, rollback: bool) -> None:
    try:
        changes.cancel(actor, stack, rollback=rollback)
    except Conflict as error:  # Heat answers 400, and its clients repeat a request that gets 409
        raise NotSupported(str(error)) from None


ACTIONS: dict[str, Callable[[Actor, Stack], object]] = {
    "check": actions.check,
    "suspend": actions.suspend,
    "resume": actions.resume,
    "cancel_update": partial(_cancel, rollback=True),
    "cancel_without_rollback": partial(_cancel, rollback=False),
}


@endpoint(Role.OPERATOR)
def act(call: Call, level: StackNode) -> None:
    """Starts the action that is the body's one key: check, suspend, resume, cancel_update, cancel_without_rollback."""
    body = read_json(call.request, MIB)
    if not isinstance(body, dict) or len(body) != 1:
        raise BadRequest(f"Name exactly one action, out of: {', '.join(ACTIONS)}.")
    [name] = body
    if name not in ACTIONS:
        raise BadRequest(f"There is no action {name[:80]}. {did_you_mean(name[:80], ACTIONS)}".strip())
    ACTIONS[name](call.actor, root_of(level))
