"""The stacks that are stalled, broken or drifted."""

from typing import Any

from django.db.models import Case, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse

from stacks.models import Project, Stack
from stacks.operations.stacks.verdicts import needing_attention
from stacks.web.guards import signed_in
from stacks.web.pages import asked, paged
from stacks.web.repair.frame import conditions, live_tab

SHOWS = ("all", "broken", "drifted", "stalled")


@signed_in()
def troubled(request: HttpRequest) -> HttpResponse:
    def content(projects: QuerySet[Project]) -> dict[str, Any]:
        known = conditions()
        show = asked(request, "show") if asked(request, "show") in known else "all"
        found = Stack.objects.live().brief().filter(known.get(show, needing_attention()))
        if text := asked(request, "q").strip():
            found = found.filter(Q(name__icontains=text) | Q(trouble__icontains=text) | Q(project__name__iexact=text))
        rank = Case(*(When(wanted, then=Value(n)) for n, wanted in enumerate(known.values())))
        found = found.filter(project__in=projects).select_related("project").defer("project__cloud")
        rows = found.annotate(changed=Coalesce("updated_at", "created_at"))
        return {"page": paged(request, rows.order_by(rank, "-changed", "id")), "show": show, "shows": SHOWS}

    return live_tab(request, "repair/stacks.html", content)
