"""What the workers are doing, and what waits for one. Both are read from the stacks' leases."""

import time
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Count, Min, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from stacks.models import Incident, IncidentCounter, Operation, Outcome, Project, Stack
from stacks.operations.stacks.verdicts import STALLED_AFTER
from stacks.web.badges import Badge
from stacks.web.guards import signed_in
from stacks.web.pages import paged, user_of
from stacks.web.repair.frame import live_tab

WORKING = Badge("busy", "loader-circle", "With a worker")
QUEUED = Badge("idle", "list", "Queued")
RESTING = Badge("idle", "clock", "Waiting")
STALLED = Badge("warn", "triangle-alert", "Stalled")


@signed_in()
def workers(request: HttpRequest) -> HttpResponse:
    def content(projects: QuerySet[Project]) -> dict[str, Any]:
        now, running = time.time(), Stack.objects.brief().filter(project__in=projects, due_at__isnull=False)
        rows = running.select_related("project", "operation").defer("project__cloud", "operation__audit")
        shown = paged(request, rows.order_by("due_at", "id"))
        return {
            "page": shown,
            "rows": [(stack, _phase(stack, now)) for stack in shown],
            "queue": _queue(running, now),
            "ended": _ended(projects),
            "per_cluster": settings.Q_CLUSTER["workers"],
            "broker": "Redis" if settings.ANNEAL_REDIS_URL else "The database",
            "incidents": _incidents() if user_of(request).is_superuser else (),
        }

    return live_tab(request, "repair/workers.html", content, tick=5)


def _phase(stack: Stack, now: float) -> Badge:
    if stack.lease_until >= now:
        return WORKING
    waited = now - max(stack.due_at or 0, stack.lease_until)
    return STALLED if waited > STALLED_AFTER else QUEUED if waited >= 0 else RESTING


def _queue(running: QuerySet[Stack], now: float) -> dict[str, Any]:
    held = Q(lease_until__gte=now)
    queued = ~held & Q(due_at__lte=now)
    counts = running.aggregate(
        working=Count("id", filter=held),
        queued=Count("id", filter=queued),
        resting=Count("id", filter=~held & Q(due_at__gt=now)),
        since=Min("due_at", filter=queued),
    )
    anybody_works = Stack.objects.filter(held, due_at__isnull=False).exists()
    return counts | {"longest": now - (counts["since"] or now), "anybody_works": anybody_works}


def _ended(projects: QuerySet[Project]) -> dict[str, int]:
    recent = Operation.objects.filter(ended_at__gte=timezone.now() - timedelta(hours=1), stack__project__in=projects)
    return recent.aggregate(all=Count("id"), failed=Count("id", filter=Q(outcome=Outcome.FAILED)))


def _incidents() -> list[tuple[str, int]]:
    """These are the whole installation's."""
    totals = dict(IncidentCounter.objects.values_list("incident", "total"))
    return [(incident.label, totals.get(incident, 0)) for incident in Incident]
