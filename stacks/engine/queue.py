"""The queue only says "look at this stack", and may say it twice or never. `sweep` makes up for both."""

import time

from django.db.models import F, Q
from django_q.tasks import async_task

from stacks.models import Stack

TASK = "stacks.engine.task.look_at"
LOST_AFTER = 10.0  # seconds after which an unanswered message is sent again


def ask_for_worker(stack_id: str) -> None:
    async_task(TASK, stack_id)


def sweep() -> int:
    """Queues the stacks whose wait is over, whose lease has expired or whose message was lost. Returns how many."""
    now = time.time()
    unasked = Q(queued_at__lt=F("due_at")) | Q(queued_at__lt=now - LOST_AFTER)
    asked = 0
    for stack_id in Stack.objects.due(now).filter(unasked).order_by("due_at").values_list("id", flat=True):
        if Stack.objects.filter(unasked, id=stack_id).update(queued_at=now):
            ask_for_worker(stack_id)
            asked += 1
    return asked
