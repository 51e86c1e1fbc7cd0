"""What an operation would do. A preview may look at the cloud, and changes nothing."""

from stacks.engine.rehearsal import rehearse
from stacks.hot import Source
from stacks.models import Kind, Operation, Role, Stack
from stacks.operations.access import Actor
from stacks.operations.changes import new_stack
from stacks.operations.validation import checked
from stacks.plan.preview import Preview


def preview_create(actor: Actor, name: str, source: Source) -> Preview:
    actor.require(Role.OPERATOR)
    stack = new_stack(actor, name)
    return rehearse(stack, checked(stack, source))


def preview_update(actor: Actor, stack: Stack, source: Source, *, converge: bool = False) -> Preview:
    actor.require(Role.OPERATOR, stack)
    return rehearse(stack, checked(stack, source), Operation(kind=Kind.UPDATE, converge=converge))
