"""Query conditions that several pages share."""

import functools
import operator
import time

from django.db.models import Q

from stacks.operations.stacks.waiting import STALLED_AFTER

BUSY = Q(status="IN_PROGRESS")


def stalled() -> Q:
    """Matches a stack whose operation has waited too long for a worker."""
    since = time.time() - STALLED_AFTER
    return BUSY & Q(due_at__isnull=False, due_at__lt=since, lease_until__lt=since)


def saying(text: str, *columns: str) -> Q:
    """Matches a row that has the text in any of the columns. An empty text matches every row."""
    text = text.strip()
    return functools.reduce(operator.or_, (Q(**{f"{column}__icontains": text}) for column in columns if text), Q())
