"""Lets one request at a time change a stack."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from stacks.models import Role, Stack, rows
from stacks.operations.access import Actor
from stacks.operations.errors import Absent, Busy, Conflict


@contextmanager
def locked(actor: Actor, stack: Stack, role: Role = Role.OPERATOR, *, idle: bool = False) -> Iterator[Stack]:
    """The stack as it is now, in a transaction. With `idle`, a running operation is refused, not superseded."""
    actor.require(role, stack)
    with transaction.atomic():
        fresh = rows.first(Stack, "id = %s AND deleted_at IS NULL", stack.id, lock=True)
        if fresh is None:
            raise Absent(f"Stack {stack.name} has been deleted.")
        if idle and fresh.busy:
            raise Busy(f"Stack {fresh.name} already has an action ({fresh.action}) in progress.")
        yield fresh


def require_unchanged(stack: Stack, operation_id: int | None) -> None:
    """Refuses a click made on a page that another operation has since outdated."""
    if operation_id is not None and stack.operation_id != operation_id:
        other = stack.operation
        what = f"{other.actor} started a {other.get_kind_display().lower()}" if other else "It changed"
        raise Conflict(f"{what} on {stack.name} in the meantime. Look again before you go on.")
