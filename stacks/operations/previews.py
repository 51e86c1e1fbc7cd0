"""What an operation would do. A preview may look at the cloud, and changes nothing."""

from stacks.engine.begin import target_of
from stacks.engine.rehearsal import rehearse
from stacks.hot import Source
from stacks.models import Kind, Operation, Revision, Role, Stack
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


def preview_revision(actor: Actor, stack: Stack, revision: Revision | None, *, converge: bool = False) -> Preview:
    """For a retry or a rollback. Toward no revision, it is the preview of a delete."""
    actor.require(Role.OPERATOR, stack)
    target = target_of(stack, revision) if revision else None
    return rehearse(stack, target, Operation(kind=Kind.UPDATE, converge=converge))
