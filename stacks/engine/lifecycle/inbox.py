"""Signals, cleared hooks and scaling requests are stored first, and then wake the operation."""

import time

from django.db import transaction
from django.db.models import F

from resources.contract import Adjustment
from stacks.engine.lifecycle.amend import standing_repairs
from stacks.engine.lifecycle.start import start_operation
from stacks.engine.state.store import ProjectStore
from stacks.models import Message, Operation, OperationKind, Stack, rows
from stacks.worker.queue import ask_for_worker


def hooks_box(operation_id: int | None) -> str:
    return f"hooks:{operation_id}"


def scaling_box(stack: Stack) -> str:
    return f"scaling:{stack.id}"


def clear_hook(stack: Stack, path: str, hook: str) -> None:
    with transaction.atomic():
        ProjectStore(stack.project_id).post(hooks_box(stack.operation_id), {"path": path, "hook": hook})
        wake(stack)


def signalled(stack: Stack, adjustment: Adjustment | None) -> None:
    """The caller holds the stack's row in a transaction."""
    wake(stack)
    if adjustment is None:
        return
    owners = Stack.objects.filter(project_id=stack.project_id, stored_records__physical_id=adjustment.group_id)
    if owner := Stack.objects.select_for_update().filter(id__in=owners.values("id")).first():
        request = {"group": adjustment.group_id, "request": adjustment.request}
        ProjectStore(owner.project_id).post(scaling_box(owner), request)
        scale_if_asked(owner)


def scale_if_asked(stack: Stack) -> None:
    """Requests wait while an operation runs, and while the stack is suspended or apart from its revision."""
    waits = stack.busy or stack.suspended or stack.deleted_at or not stack.good_id
    if waits or not rows.exists(Message, "box = %s", scaling_box(stack)):
        return
    unsettled = any(repair.audit.get("unsettles") for repair in standing_repairs(stack))
    if not unsettled and (stack.failure is None or stack.failure.kind == OperationKind.SCALE):
        start_operation(stack, Operation(kind=OperationKind.SCALE, actor="a scaling policy", revision=stack.good))


def wake(stack: Stack) -> None:
    """Makes every waiting step look again."""
    now, row = time.time(), Stack.objects.filter(id=stack.id)
    row.update(version=F("version") + 1)
    if row.filter(status="IN_PROGRESS").update(wakeups=F("wakeups") + 1, due_at=now, queued_at=now):
        ask_for_worker(stack.id, stack.project_id)
