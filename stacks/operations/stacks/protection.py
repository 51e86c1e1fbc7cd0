"""Protects a stack, or a path in it, from deletion and replacement."""

from stacks.engine.lifecycle.amend import Amendment, amend
from stacks.models import Operation, Role, Stack
from stacks.operations.access import Actor
from stacks.operations.stacks.locking import locked
from stacks.operations.stacks.signals import record_at


def protect(actor: Actor, stack: Stack, path: str = "", *, on: bool, reason: str = "") -> Operation:
    """The empty path is the whole stack. An operator may protect; lifting it takes an admin."""
    with locked(actor, stack, Role.OPERATOR if on else Role.ADMIN) as fresh:
        if on and path:
            record_at(fresh, path)
        paths = sorted({*fresh.protected, path} if on else set(fresh.protected) - {path})
        name = f"{'protect' if on else 'stop protecting'} {path or 'the stack'}"
        return amend(fresh, Amendment(name, stack={"protected": paths}, undoable=False), actor.name, reason)
