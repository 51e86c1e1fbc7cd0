"""Queues and schedules tasks. The rest of Anneal uses django-q2 only through this module.

A task is named by its dotted path, which is stored in messages and schedules and so must outlive an upgrade.

A stack's message says only "process this stack", and may arrive twice or never. The lease makes a second message
harmless, and `sweep` replaces a lost one.
"""

import logging
import threading
import time
from collections import Counter
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django_q.models import Schedule, Task
from django_q.tasks import async_task

from stacks.models import Incident, IncidentCounter, Stack
from stacks.worker.brokers import broker

TASK = "stacks.engine.task.process_stack"
LOST_AFTER = 3.0  # seconds after which an unanswered message counts as lost, if its lane is empty
SURELY_LOST_AFTER = 300.0  # seconds after which it counts as lost even if its lane has a backlog
INTERRUPTED = "interrupted"  # the lane of stacks whose lease expired, so that they pass their project's backlog
MOST_AT_ONCE = 200  # so that a sweep holds the database only briefly

logger = logging.getLogger(__name__)
draining = threading.Event()  # set in a worker that has been told to stop


def enqueue(task: str, *arguments: object, lane: str) -> None:
    """Queues a call of the task, which runs once the transaction commits. The lane is normally a project's id."""
    async_task(task, *arguments, broker=broker(lane))


def ask_for_worker(stack_id: str, lane: str = "") -> None:
    """Queues the task that processes a stack. The lane defaults to the stack's project, at the cost of a query."""
    enqueue(TASK, stack_id, lane=lane or Stack.objects.values_list("project_id", flat=True).get(id=stack_id))


def set_schedule(name: str, task: str, argument: str | float, *, minutes: int) -> None:
    """Runs `task(argument)` every so many minutes, counted from now. Replaces any schedule of the same name."""
    remove_schedule(name)
    Schedule.objects.create(
        name=name,
        func=task,
        args=repr(argument),
        schedule_type=Schedule.MINUTES,
        minutes=minutes,
        next_run=timezone.now() + timedelta(minutes=minutes),
    )


def check_schedule(subject_id: str) -> str:
    """Returns the name of the schedule that checks a stack, or the stacks of a project."""
    return f"check {subject_id}"


def has_schedule(name: str) -> bool:
    return bool(Schedule.objects.filter(name=name).exists())


def remove_schedule(name: str) -> None:
    Schedule.objects.filter(name=name).delete()


def failed_tasks(older_than: timedelta) -> QuerySet[Any]:
    """Returns django-q2's stored results from longer ago than this. It stores only those of tasks that failed."""
    results: QuerySet[Any] = Task.objects.filter(stopped__lt=timezone.now() - older_than)
    return results


def sweep() -> int:
    """Queues the stacks whose wait is over, whose lease has expired or whose message was lost. Returns how many."""
    now = time.time()
    if not Stack.objects.due(now).exists():
        return 0
    lost = Q(queued_at__lt=now - LOST_AFTER) & ~Q(project_id__in=broker().waiting_lanes())
    expired = Q(queued_at__lt=F("lease_until"))
    needs_message = Q(queued_at__lt=F("due_at")) | expired | lost | Q(queued_at__lt=now - SURELY_LOST_AFTER)
    to_queue = Stack.objects.due(now).filter(needs_message).order_by("due_at")
    if not to_queue.exists():
        return 0
    with transaction.atomic():
        rows = to_queue.select_for_update(skip_locked=True).only("project_id", "due_at", "queued_at", "lease_until")
        stacks = list(rows[:MOST_AT_ONCE])
        Stack.objects.filter(id__in=[stack.id for stack in stacks]).update(queued_at=now)
        for stack in stacks:
            interrupted = _incident(stack) is Incident.EXPIRED_LEASE
            ask_for_worker(stack.id, INTERRUPTED if interrupted else stack.project_id)
        for incident, count in sorted(Counter(filter(None, map(_incident, stacks))).items()):
            logger.warning("Stacks queued again because of %s: %d.", incident.replace("_", " "), count)
            IncidentCounter.objects.add(incident, count)
    return len(stacks)


def _incident(stack: Stack) -> Incident | None:
    """Returns the mishap for which a due stack is being queued again, or None if its wait simply ended."""
    if stack.queued_at < stack.lease_until:
        return Incident.EXPIRED_LEASE
    return Incident.LOST_MESSAGE if stack.queued_at >= (stack.due_at or 0) else None
