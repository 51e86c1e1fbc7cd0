"""Signals, cleared hooks and scaling requests are stored first, and then wake the operation."""

import time
from collections import Counter

from django.db import transaction
from django.db.models import F

from resources.contract import Adjustment
from stacks.engine.lifecycle.start import start_operation
from stacks.engine.state.store import ProjectStore
from stacks.models import Event, EventData, Message, Operation, OperationKind, Stack
from stacks.models.verdict import standing_repairs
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
    """Wake a stack that took a signal, and pass a scaling request to the group's stack. The caller holds the row."""
    wake(stack)
    if adjustment is None:
        return
    owners = Stack.objects.filter(project_id=stack.project_id, stored_records__physical_id=adjustment.group_id)
    if owner := Stack.objects.select_for_update().filter(id__in=owners.values("id")).first():
        request = {"group": adjustment.group_id, "request": adjustment.request}
        ProjectStore(owner.project_id).post(scaling_box(owner), request)
        scale_if_asked(owner)


def scale_if_asked(stack: Stack) -> None:
    """Start a scaling operation for the waiting requests, or drop them if the stack is in no state to scale.

    Requests wait only behind a running operation. Kept any longer, they would delete members after a repair whose
    preview did not show that. The caller holds the stack's row.
    """
    if stack.busy or stack.deleted_at or not Message.objects.filter(box=scaling_box(stack)).exists():
        return
    if why := _why_it_cannot_scale(stack):
        drop_scaling_requests(stack, why)
    else:
        start_operation(stack, Operation(kind=OperationKind.SCALE, actor="a scaling policy", revision=stack.good))


def _why_it_cannot_scale(stack: Stack) -> str:
    if stack.failure and stack.failure.kind != OperationKind.SCALE:
        return f"the stack's last {stack.failure.kind} did not complete"
    if stack.suspended:
        return "the stack is suspended"
    if not stack.good_id:
        return "the stack has reached no revision"
    if any(repair.audit.get("unsettles") for repair in standing_repairs(stack)):
        return "a repair edited the stack's records, and no update has followed yet"
    return ""


def drop_scaling_requests(stack: Stack, why: str) -> None:
    """Forget the waiting scaling requests, with an event on each group that says why. The caller holds the row."""
    waiting = Message.objects.filter(box=scaling_box(stack))
    if not (counts := Counter(message.body["group"] for message in waiting)):
        return
    waiting.delete()
    events = []
    for group in stack.stored_records.all().filter(physical_id__in=counts).records():
        count = counts[group.physical_id]
        reason = f"Not scaled: {why}. {'The request was' if count == 1 else f'{count} requests were'} dropped."
        events.append(
            EventData(time.time(), group.path, "SIGNAL", "COMPLETE", reason, group.type_name, group.physical_id)
        )
    Event.objects.store(stack.id, None, events)
    stack.version += 1
    Stack.objects.filter(id=stack.id).update(version=F("version") + 1)


def wake(stack: Stack) -> None:
    """Makes every waiting step look again."""
    now, row = time.time(), Stack.objects.filter(id=stack.id)
    row.update(version=F("version") + 1)
    if row.filter(status="IN_PROGRESS").update(wakeups=F("wakeups") + 1, due_at=now, queued_at=now):
        ask_for_worker(stack.id, stack.project_id)
