"""Deletes old events, notices, drafts, plans and rollouts, deleted stacks and unused files, but nothing a repair needs.

Stored schedules name `prune` by its dotted path, so it must stay in this module.
"""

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

from stacks.models import Blob, Delivery, DeliveryState, Event, Revision, Rollout, SavedDraft, Stack, StoredPlan
from stacks.worker import queue

BATCH = 500
SECONDS_PER_RUN = 60.0  # limits the hourly run, which holds a worker; the next run deletes the rest
KEEP_FAILED_TASKS = timedelta(days=7)
KEEP_DELIVERIES = timedelta(days=30)
LONGEST_TRANSACTION = timedelta(hours=1)


@dataclass(frozen=True)
class Pruned:
    stacks: int
    events: int
    files: int


def schedule_pruning() -> None:
    """Schedules `prune` hourly. An existing schedule is left alone, or frequent restarts would put it off for ever."""
    if not queue.has_schedule("prune"):
        queue.set_schedule("prune", f"{__name__}.{prune.__name__}", SECONDS_PER_RUN, minutes=60)


def prune(seconds: float = float("inf")) -> Pruned:
    now, deadline = timezone.now(), time.monotonic() + seconds
    _delete(queue.failed_tasks(older_than=KEEP_FAILED_TASKS), deadline)
    _delete(Session.objects.filter(expire_date__lt=now), deadline)
    _delete(
        Delivery.objects.filter(created_at__lt=now - KEEP_DELIVERIES).exclude(state=DeliveryState.WAITING), deadline
    )
    _delete(SavedDraft.objects.filter(saved_at__lt=_days_before(now, settings.ANNEAL_KEEP_DRAFTS_DAYS)), deadline)
    _delete(StoredPlan.objects.filter(created_at__lt=_days_before(now, settings.ANNEAL_KEEP_DRAFTS_DAYS)), deadline)
    deleted = Stack.objects.filter(deleted_at__lt=_days_before(now, settings.ANNEAL_KEEP_DELETED_DAYS))
    stacks = _delete(deleted, deadline, batch=10)
    _delete(_old_rollouts(_days_before(now, settings.ANNEAL_KEEP_EVENTS_DAYS)), deadline, batch=1)
    events = _delete(_old_events(_days_before(now, settings.ANNEAL_KEEP_EVENTS_DAYS)), deadline)
    return Pruned(stacks, events, _delete_unused_files(now))


def _days_before(now: datetime, days: float) -> datetime:
    return now - timedelta(days=min(days, 365 * 100))


def _old_events(before: datetime) -> QuerySet[Event]:
    """Returns the events to prune. Those of a stack's last operation and unresolved failure stay: they explain it."""
    old = Event.objects.filter(at__lt=before.timestamp())
    last = Q(stack__operation=None) | Q(operation__lt=F("stack__operation"))
    failure = Q(stack__failure=None) | Q(operation__lt=F("stack__failure"))
    return old.filter(Q(operation=None) | (last & failure))


def _old_rollouts(before: datetime) -> QuerySet[Rollout]:
    """Returns the rollouts that have no stack left, or that have long been idle. A rollback goes with its rollout."""
    in_use = Rollout.objects.active() | Rollout.objects.filter(updated_at__gte=before)
    idle = Rollout.objects.filter(undoes=None).exclude(id__in=in_use).exclude(rollbacks__in=in_use)
    return Rollout.objects.filter(Q(id__in=idle) | Q(targets=None))


def _delete(rows: QuerySet[Any], deadline: float, batch: int = BATCH) -> int:
    """Deletes the rows in small transactions, so that others can write in between. Returns how many went."""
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
