"""Lets one request at a time change a stack."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.db import transaction

from stacks.models import OperationKind, Role, Stack, rows
from stacks.operations.access import Actor
from stacks.operations.errors import Absent, Busy, Conflict

SCHEDULE = "a schedule"  # the actor of a scheduled check
LONGEST_WAIT = 15.0  # seconds for which a confirmation waits for such a check

_Result = TypeVar("_Result")


@contextmanager
def locked(actor: Actor, stack: Stack, role: Role = Role.OPERATOR, *, idle: bool = False) -> Iterator[Stack]:
    """Lock the stack's row in a transaction, and yield the stack as it is now. With `idle`, refuse a busy stack."""
    actor.require(role, stack)
    with transaction.atomic():
        fresh = rows.get(Stack, stack.id, lock=True)
        if fresh is None or fresh.deleted_at:
            raise Absent(f"Stack {stack.name} has been deleted.")
        if idle and fresh.busy:
            raise Busy(f"Stack {fresh.name} already has an action ({fresh.action}) in progress.")
        yield fresh


def require_unchanged(stack: Stack, operation_id: int | None) -> None:
    """Refuse a click made on a page that another operation has since outdated.

    A check changes nothing in the cloud, so it outdates no page. What it finds shows in a preview's checksum.
    """
    if operation_id is not None and stack.operation_id != operation_id and not _only_checked_since(stack, operation_id):
        other = stack.operation
        what = f"{other.actor} started a {other.get_kind_display().lower()}" if other else "It changed"
        raise Conflict(f"{what} on {stack.name} in the meantime. Look again before you go on.")


def _only_checked_since(stack: Stack, operation_id: int) -> bool:
    later = stack.operations.filter(id__gt=operation_id).exclude(kind=OperationKind.REPAIR)
    return set(later.values_list("kind", flat=True)) == {OperationKind.CHECK}


def wait_out_scheduled_check(stack: Stack) -> None:
    """Wait a little while a scheduled check runs, so that it does not turn away what a person has just confirmed."""
    until = time.monotonic() + LONGEST_WAIT
    while stack.busy and stack.operation and stack.operation.actor == SCHEDULE and time.monotonic() < until:
        time.sleep(0.1)
        stack.refresh_from_db()


def again_after_a_check(stack: Stack, attempt: Callable[[], _Result]) -> _Result:
    """Call `attempt`, which previews a change and then makes it. If only a check came between, call it once more."""
    before = stack.operation_id or 0
    try:
        return attempt()
    except Conflict:
        if not _only_checked_since(stack, before):
            raise
    stack.refresh_from_db()
    wait_out_scheduled_check(stack)
    return attempt()


def require_same_version(read: Stack, fresh: Stack) -> None:
    """Refuse a request whose stack changed between its preview and its lock, as by somebody else's repair.

    A busy stack changes all the time, so there only the operation is compared.
    """
    require_unchanged(fresh, read.operation_id)
    if not read.busy and fresh.version != read.version:
        raise Conflict(f"Stack {fresh.name} changed while this was being prepared. Try again.")


def require_not_being_deleted(stack: Stack) -> None:
    """Refuse to update a stack whose delete is running: the update would stop the delete and make things again."""
    if stack.busy and stack.operation and stack.operation.kind == OperationKind.DELETE:
        raise Busy(f"Stack {stack.name} is being deleted. Cancel the delete first if you want to keep it.")
