"""The queue only says "look at this stack", and may say it twice or never. `sweep` makes up for both."""

import logging
import threading
import time
from collections import Counter

from django.db import transaction
from django.db.models import F, Q
from django_q.tasks import async_task

from stacks.models import Incident, IncidentCounter, Stack
from stacks.worker.brokers import broker

TASK = "stacks.engine.task.process_stack"
LOST_AFTER = 3.0  # seconds after which an unanswered message counts as lost, if its lane is empty
SURELY_LOST_AFTER = 300.0  # and if it is not
INTERRUPTED = "interrupted"  # a lane of their own, so that they do not wait behind their project's backlog
MOST_AT_ONCE = 200  # so that a sweep holds the database only briefly

logger = logging.getLogger(__name__)
draining = threading.Event()  # set in a worker that has been told to stop


def ask_for_worker(stack_id: str, lane: str = "") -> None:
    """The lane is by default the stack's project; a caller that gives it saves a query."""
    lane = lane or Stack.objects.values_list("project_id", flat=True).get(id=stack_id)
    async_task(TASK, stack_id, broker=broker(lane))


def sweep() -> int:
    """Queues the stacks whose wait is over, whose lease has expired or whose message was lost. Returns how many."""
    now = time.time()
    if not Stack.objects.due(now).exists():
        return 0
    lost = Q(queued_at__lt=now - LOST_AFTER) & ~Q(project_id__in=broker().waiting_lanes())
    expired = Q(queued_at__lt=F("lease_until"))
    unasked = Q(queued_at__lt=F("due_at")) | expired | lost | Q(queued_at__lt=now - SURELY_LOST_AFTER)
    wanting = Stack.objects.due(now).filter(unasked).order_by("due_at")
    if not wanting.exists():
        return 0
    with transaction.atomic():
        rows = wanting.select_for_update(skip_locked=True).only("project_id", "due_at", "queued_at", "lease_until")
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
    if stack.queued_at < stack.lease_until:
        return Incident.EXPIRED_LEASE
    return Incident.LOST_MESSAGE if stack.queued_at >= (stack.due_at or 0) else None
