"""The stacks that are stalled, broken or drifted, and the causes that they share."""

from typing import Any

from django.db.models import Case, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse

from stacks.models import Project, Stack
from stacks.models.stack import StackQuerySet
from stacks.operations.stacks.causes import CauseGroup, by_verdict
from stacks.operations.stacks.verdicts import needing_attention
from stacks.web.guards import signed_in
from stacks.web.pages import asked, paged
from stacks.web.repair.frame import conditions, live_tab

SHOWS = ("all", "broken", "drifted", "stalled")
MOST_CAUSES = 10


@signed_in()
def troubled(request: HttpRequest) -> HttpResponse:
    def content(projects: QuerySet[Project]) -> dict[str, Any]:
        known = conditions()
        show = asked(request, "show") if asked(request, "show") in known else "all"
        found, causes = _found(request, projects), causes_asked_for(request, projects)
        if asked(request, "cause"):
            found = found.filter(id__in=[stack.id for cause in causes for stack in cause.stacks])
        rank = Case(*(When(wanted, then=Value(n)) for n, wanted in enumerate(known.values())))
        found = found.brief().select_related("project").defer("project__cloud")
        rows = found.annotate(changed=Coalesce("updated_at", "created_at")).order_by(rank, "-changed", "id")
        shared = [cause for cause in causes if len(cause.stacks) > 1][:MOST_CAUSES]
        return {"page": paged(request, rows), "show": show, "shows": SHOWS, "causes": shared}

    return live_tab(request, "repair/stacks.html", content)


def causes_asked_for(request: HttpRequest, projects: QuerySet[Project]) -> list[CauseGroup]:
    """Group the stacks that the request's filter and search find. If it names one cause, return only that."""
    return [cause for cause in by_verdict(_found(request, projects)) if asked(request, "cause") in ("", cause.key)]


def _found(request: HttpRequest, projects: QuerySet[Project]) -> StackQuerySet:
    found = Stack.objects.live().filter(conditions().get(asked(request, "show"), needing_attention()))
    if text := asked(request, "q").strip():
        found = found.filter(Q(name__icontains=text) | Q(trouble__icontains=text) | Q(project__name__iexact=text))
    return found.filter(project__in=projects)
