"""What an operation would do. A preview may look at the cloud, and changes nothing."""

from stacks.engine.lifecycle.preview import preview_operation
from stacks.hot import Source
from stacks.models import Operation, OperationKind, Role, Stack
from stacks.operations.access import Actor
from stacks.operations.stacks.changes import new_stack
from stacks.operations.templates.validation import checked
from stacks.plan.preview import Preview


def preview_create(actor: Actor, name: str, source: Source) -> Preview:
    actor.require(Role.OPERATOR)
    stack = new_stack(actor, name)
    return preview_operation(stack, checked(stack, source))


def preview_update(actor: Actor, stack: Stack, source: Source, *, converge: bool = False) -> Preview:
    actor.require(Role.OPERATOR, stack)
    return preview_operation(stack, checked(stack, source), Operation(kind=OperationKind.UPDATE, converge=converge))
