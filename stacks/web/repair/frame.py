"""What the tabs of the Repair page share: whose projects they cover, and the figures above them."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum
from django.http import HttpRequest, HttpResponse

from stacks.models import Leftover, Project, Role, Stack
from stacks.operations.errors import Absent, Forbidden
from stacks.operations.stacks.verdicts import in_condition
from stacks.plan.verdict import TROUBLED, Condition
from stacks.web import keystone, searching
from stacks.web.pages import CLOUD_ADMIN, page, unchanged, user_of


def administered(request: HttpRequest) -> QuerySet[Project]:
    user = user_of(request)
    if user.is_superuser:
        return Project.objects.all()
    projects = Project.objects.filter(memberships__user=user, memberships__role=Role.ADMIN)
    for project in projects.filter(in_keystone=True):
        with suppress(Absent):
            keystone.caller_in(request, project)  # the stored role may be one that Keystone has since taken away
    if not projects.exists():
        raise Forbidden("This needs the admin role in some project.")
    if request.session.get(CLOUD_ADMIN):
        return Project.objects.filter(Q(id__in=projects.values("id")) | Q(in_keystone=True))
    return projects


def conditions() -> dict[str, Q]:
    """A stack that needs attention is in exactly one of these. One that a repair left unsettled counts as drifted."""
    apart = [Condition.DRIFTED, Condition.UNSETTLED]
    broken = [condition for condition in TROUBLED if condition not in (Condition.STALLED, *apart)]
    return {
        "stalled": in_condition(Condition.STALLED),
        "broken": in_condition(*broken),
        "drifted": in_condition(*apart),
    }


def live_tab(
    request: HttpRequest, template: str, content: Callable[[QuerySet[Project]], dict[str, Any]], *, tick: int = 0
) -> HttpResponse:
    """With `tick`, the page is also drawn again every so many seconds, for what changes no stack."""
    projects = administered(request)
    figures = figures_of(projects)
    version = ".".join(map(str, [*figures.values(), int(time.time() // tick) if tick else 0]))
    if same := unchanged(request, version):
        return same
    return page(request, None, template, version=version, figures=figures, **content(projects))


def figures_of(projects: QuerySet[Project]) -> dict[str, int]:
    counts = {name: Count("id", filter=wanted) for name, wanted in (conditions() | {"running": searching.BUSY}).items()}
    figures = Stack.objects.live().filter(project__in=projects).aggregate(**counts, changes=Sum("version"))
    return figures | {"leftovers": Leftover.objects.filter(project__in=projects).count()}
