"""The figures at /metrics. They come from the database, so every web process gives those of the whole installation."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.db.models import Count, Min, QuerySet
from django.utils import timezone
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from stacks.models import HealEntry, Incident, IncidentCounter, Operation, OperationKind, Outcome, Stack, StoredRecord
from stacks.operations.healing import standing_in
from stacks.operations.stacks.verdicts import condition_now
from stacks.plan.record import UNSOUND, State
from stacks.plan.verdict import Condition

RECENT = timedelta(minutes=5)
QUANTILES = (0.5, 0.95, 1.0)
ENDINGS = (Outcome.SUCCEEDED, Outcome.FAILED, Outcome.SUPERSEDED)


class Metrics(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _stacks()
        yield from _projects()
        yield from _recent_operations()
        totals = dict(IncidentCounter.objects.values_list("incident", "total"))
        for incident in Incident:
            yield CounterMetricFamily(f"anneal_{incident}", incident.label, totals.get(incident, 0))


def _stacks() -> Iterator[Metric]:
    now = time.time()
    stacks = GaugeMetricFamily("anneal_stacks", "Stacks, by status.", labels=["status"])
    counts = dict(Stack.objects.live().values_list("status").annotate(Count("id")))
    for status in ("IN_PROGRESS", "COMPLETE", "FAILED"):
        stacks.add_metric([status.lower()], counts.get(status, 0))
    yield stacks
    judged = GaugeMetricFamily("anneal_stacks_by_condition", "Stacks, by their verdict.", labels=["condition"])
    counts = dict(Stack.objects.live().values_list(condition_now()).annotate(Count("id")))
    for condition in Condition:
        if condition is not Condition.DELETED:
            judged.add_metric([condition.value], counts.get(condition, 0))
    yield judged
    working = Stack.objects.filter(due_at__isnull=False, lease_until__gte=now).count()
    yield GaugeMetricFamily("anneal_stacks_working", "Stacks that hold a worker.", working)
    waiting = Stack.objects.due(now).aggregate(count=Count("id"), since=Min("due_at"))
    yield GaugeMetricFamily("anneal_queue_length", "Stacks that wait for a worker.", waiting["count"])
    longest = now - (waiting["since"] or now)
    yield GaugeMetricFamily("anneal_queue_oldest_seconds", "How long the first of them has been due.", longest)


def _projects() -> Iterator[Metric]:
    """A project has a sample only where its count is not zero, so that many projects stay cheap to scrape."""
    stacks = Stack.objects.live()
    by_condition = stacks.values_list("project__name", condition_now())
    yield _counts("anneal_project_stacks", "Stacks, by their verdict.", "condition", by_condition)
    ailing = stacks.exclude(condition=Condition.HEALTHY)  # the others have no such resource, so are not read
    unsound = StoredRecord.objects.filter(stack__in=ailing, state=State.CURRENT, container=False, health__in=UNSOUND)
    by_health = unsound.values_list("stack__project__name", "health")
    yield _counts("anneal_project_resources", "Resources that are drifted, broken or missing.", "health", by_health)
    held = standing_in(HealEntry.objects.all()).values_list("stack__project__name", "result")
    yield _counts("anneal_project_not_healed", "Stacks that healing has stopped at, or left.", "result", held)
    heals = Operation.objects.filter(kind=OperationKind.HEAL, ended_at__gte=timezone.now() - RECENT)
    by_outcome = heals.values_list("stack__project__name", "outcome")
    yield _counts("anneal_project_heals", "Heals of the last five minutes.", "outcome", by_outcome)


def _counts(name: str, meaning: str, label: str, rows: QuerySet[Any, Any]) -> Metric:
    """Counts the rows for each pair of a project's name and one more label."""
    family = GaugeMetricFamily(name, meaning, labels=["project", label])
    for *labels, count in sorted(rows.annotate(Count("id"))):
        family.add_metric(labels, count)
    return family


def _recent_operations() -> Iterator[Metric]:
    recent = Operation.objects.filter(ended_at__gte=timezone.now() - RECENT).exclude(kind=OperationKind.REPAIR)
    rows = list(recent.values_list("kind", "outcome", "created_at", "started_at", "ended_at"))
    counts = Counter(outcome for _, outcome, *_ in rows)
    ended = GaugeMetricFamily("anneal_operations_ended", "Operations of the last five minutes.", labels=["outcome"])
    for ending in ENDINGS:
        ended.add_metric([ending], counts[ending])
    yield ended
    waits: defaultdict[str, list[float]] = defaultdict(list)
    times: defaultdict[str, list[float]] = defaultdict(list)
    for kind, _, created_at, started_at, ended_at in rows:
        if started_at and ended_at:
            waits[kind].append((started_at - created_at).total_seconds())
            times[kind].append((ended_at - started_at).total_seconds())
    yield _quantiles("anneal_queue_wait_seconds", "From request to start, over the last five minutes.", waits)
    yield _quantiles("anneal_operation_seconds", "From start to end, over the last five minutes.", times)


def _quantiles(name: str, meaning: str, by_kind: dict[str, list[float]]) -> Metric:
    family = GaugeMetricFamily(name, meaning, labels=["kind", "quantile"])
    for kind, seconds in sorted(by_kind.items()):
        seconds.sort()
        for quantile in QUANTILES:
            family.add_metric([kind, str(quantile)], seconds[round(quantile * (len(seconds) - 1))])
    return family
