"""The conditions by which pages pick their rows."""

import functools
import operator
import time

from django.db.models import Q

from stacks.operations.repairs.diagnosis import STALLED_AFTER

BUSY = Q(status="IN_PROGRESS")


def stalled() -> Q:
    """A stack whose operation has long needed a worker and had none."""
    since = time.time() - STALLED_AFTER
    return BUSY & Q(due_at__isnull=False, due_at__lt=since, lease_until__lt=since)


def saying(text: str, *columns: str) -> Q:
    """A row with the text in any of the columns. Without a text, any row."""
    text = text.strip()
    return functools.reduce(operator.or_, (Q(**{f"{column}__icontains": text}) for column in columns if text), Q())
