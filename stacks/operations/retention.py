"""Forgets what is old. Nothing that a live stack needs to go forward, go back or be deleted is ever old."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import connection, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django_q.models import Schedule, Task

from stacks.models import Blob, Event, Revision, Stack

BATCH = 500
SECONDS_PER_RUN = 60.0  # of the hourly one, which holds a worker; the next goes on from there
KEEP_FAILED_TASKS = timedelta(days=7)
LONGEST_TRANSACTION = timedelta(hours=1)


@dataclass(frozen=True)
class Pruned:
    stacks: int
    events: int
    files: int


def schedule_pruning() -> None:
    defaults = {"func": f"{__name__}.prune", "kwargs": f"seconds={SECONDS_PER_RUN}", "schedule_type": Schedule.HOURLY}
    Schedule.objects.get_or_create(name="prune", defaults={**defaults, "next_run": timezone.now() + timedelta(hours=1)})


def prune(seconds: float = float("inf")) -> Pruned:
    now, deadline = timezone.now(), time.monotonic() + seconds
    _delete(Task.objects.filter(stopped__lt=now - KEEP_FAILED_TASKS), deadline)
    _delete(Session.objects.filter(expire_date__lt=now), deadline)
    deleted = Stack.objects.filter(deleted_at__lt=_days_before(now, settings.ANNEAL_KEEP_DELETED_DAYS))
    stacks = _delete(deleted, deadline, batch=10)
    events = _delete(_old_events(_days_before(now, settings.ANNEAL_KEEP_EVENTS_DAYS)), deadline)
    return Pruned(stacks, events, _delete_unused_files(now))


def _days_before(now: datetime, days: float) -> datetime:
    return now - timedelta(days=min(days, 365 * 100))


def _old_events(before: datetime) -> QuerySet[Event]:
    """Those of a stack's last operation and of its unresolved failure explain its state, so they stay."""
    old = Event.objects.filter(at__lt=before.timestamp())
    last = Q(stack__operation=None) | Q(operation__lt=F("stack__operation"))
    failure = Q(stack__failure=None) | Q(operation__lt=F("stack__failure"))
    return old.filter(Q(operation=None) | (last & failure))


def _delete(rows: QuerySet[Any], deadline: float, batch: int = BATCH) -> int:
    """In small transactions, between which others get to write."""
    count, rest = 0, rows
    while time.monotonic() < deadline and (keys := list(rest.order_by("pk").values_list("pk", flat=True)[:batch])):
        rows.model.objects.filter(pk__in=keys).only("pk").delete()
        count, rest = count + len(keys), rows.filter(pk__gt=keys[-1])
    return count


def _delete_unused_files(now: datetime) -> int:
    unused = sorted(set(Blob.objects.values_list("digest", flat=True)) - set(_digests(Revision.objects.all())))
    count = 0
    for start in range(0, len(unused), BATCH):
        with transaction.atomic():
            if connection.vendor == "postgresql":  # waits for whoever is storing a revision, as SQLite always does
                with connection.cursor() as cursor:
                    cursor.execute(f"LOCK TABLE {Blob._meta.db_table} IN EXCLUSIVE MODE")
            used_since = _digests(Revision.objects.filter(created_at__gt=now - LONGEST_TRANSACTION))
            count += Blob.objects.filter(digest__in=set(unused[start : start + BATCH]) - set(used_since)).delete()[0]
    return count


def _digests(revisions: QuerySet[Revision]) -> Iterator[str]:
    for template, files in revisions.values_list("template", "files").iterator():
        yield template
        yield from files.values()
