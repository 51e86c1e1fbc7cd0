"""Protects a stack, or a path in it, from deletion and replacement."""

from stacks.engine.lifecycle.amend import Amendment, amend
from stacks.models import Operation, Role, Stack
from stacks.operations.access import Actor
from stacks.operations.stacks.locking import locked
from stacks.operations.stacks.signals import record_at
from stacks.plan.decide import Action
from stacks.plan.paths import within_any
from stacks.plan.preview import Preview


def protect(actor: Actor, stack: Stack, path: str = "", *, on: bool, reason: str = "") -> Operation:
    """Protect a path, or lift that, which takes an admin. The empty path is the whole stack."""
    with locked(actor, stack, Role.OPERATOR if on else Role.ADMIN) as fresh:
        if on and path:
            record_at(fresh, path)
        paths = sorted({*fresh.protected, path} if on else set(fresh.protected) - {path})
        name = f"{'protect' if on else 'stop protecting'} {path or 'the stack'}"
        return amend(fresh, Amendment(name, stack={"protected": paths}, undoable=False), actor.name, reason)


def delete_refusal(stack: Stack) -> str:
    """Say why protection refuses to delete the stack; empty if it does not."""
    if not stack.protected:
        return ""
    what = "it is" if "" in stack.protected else f"{', '.join(stack.protected)} is"
    return f"Stack {stack.name} cannot be deleted while {what} protected."


def restore_refusal(stack: Stack, preview: Preview | None) -> str:
    """Say why a restore of a protected stack must not start; empty if it may.

    A restore that stopped halfway would leave some things at the snapshot's state and the others at today's.
    """
    if not stack.protected:
        return ""
    if preview is None:
        return f"Stack {stack.name} changed while this was being prepared. Try again."
    for step in preview.steps:
        if step.action is Action.STOP:
            return f"The restore is refused, as it would stop halfway, at {step.path or 'the stack'}: {step.because}"
        if step.destroys and not step.certain and within_any(step.path, stack.protected):
            return f"The restore is refused, as it may have to replace {step.path}, which is protected."
    return ""
