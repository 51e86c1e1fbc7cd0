"""The audit log: stacks' operations and projects' audit entries as one list, newest first."""

import heapq
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse

from stacks.models import CHANGES, AuditEntry, Operation, OperationKind, Project
from stacks.operations.repairs.edits import audited_edits
from stacks.web.guards import signed_in
from stacks.web.pages import asked, asked_number, page, user_of
from stacks.web.repair.frame import administered, figures_of
from stacks.web.searching import saying

PAGE_SIZE = 50
MOST_EDITS = 20
STACK_FIELDS = ("action", "status", "protected")  # of those that a repair edits, the ones that hold no secret
# For each filter: its label, the operations that it shows, and the entries. None stands for none of them.
FILTERS: dict[str, tuple[str, Q | None, Q | None]] = {
    "all": ("All", Q(), Q()),
    "changes": ("Changes", Q(kind__in=CHANGES), Q(action__endswith="rollout")),
    "repairs": ("Repairs", Q(kind__in=(OperationKind.REPAIR, OperationKind.RECOVER)), Q(action__endswith="leftover")),
    "people": ("People", None, ~Q(action__endswith="leftover") & ~Q(action__endswith="rollout")),
}


@dataclass(frozen=True)
class Difference:
    name: str
    before: Any
    after: Any


@signed_in()
def audit(request: HttpRequest) -> HttpResponse:
    """Paged by the last id of each kind, so that a page keeps its rows while new ones arrive."""
    projects, show = administered(request), asked(request, "show") if asked(request, "show") in FILTERS else "all"
    _, of_operations, of_entries = FILTERS[show]
    operations = _newest(_operations(request, projects), of_operations, asked_number(request, "operations"))
    entries = _newest(_entries(request, projects), of_entries, asked_number(request, "entries"))
    rows = list(islice(heapq.merge(operations, entries, key=lambda row: row.created_at, reverse=True), PAGE_SIZE))
    older = {name: asked(request, name) for name in ("operations", "entries")}
    older |= {"operations" if isinstance(row, Operation) else "entries": str(row.id) for row in rows}
    opened = next((row for row in operations if row.id == asked_number(request, "operation")), None)
    return page(
        request,
        None,
        "repair/audit.html",
        figures=figures_of(projects),
        rows=[(row, isinstance(row, Operation), _differences(row, opened=row is opened)) for row in rows],
        older=older if len(operations) + len(entries) > PAGE_SIZE else None,
        filters=[(key, label) for key, (label, *_) in FILTERS.items()],
        show=show,
    )


def _newest(rows: QuerySet[Any], wanted: Q | None, below: int | None) -> list[Any]:
    if wanted is None:
        return []
    return list(rows.filter(wanted, Q(id__lt=below) if below else Q()).order_by("-id")[: PAGE_SIZE + 1])


def _operations(request: HttpRequest, projects: QuerySet[Project]) -> QuerySet[Operation]:
    found = Operation.objects.filter(stack__project__in=projects).select_related("stack__project", "revision")
    if only := asked_number(request, "operation"):
        found = found.filter(id=only)
    shown = "kind", "actor", "reason", "outcome", "summary", "created_at", "revision__number"
    found = found.only(*shown, "stack__name", "stack__project__name")
    columns = "kind", "actor", "reason", "summary", "stack__name", "stack__project__name"
    return found.filter(saying(asked(request, "q"), *columns))


def _entries(request: HttpRequest, projects: QuerySet[Project]) -> QuerySet[AuditEntry]:
    """Those of users and of deleted projects belong to no project, and only superusers see them."""
    if asked_number(request, "operation"):
        return AuditEntry.objects.none()
    found = AuditEntry.objects.select_related("project").defer("project__cloud")
    found = found if user_of(request).is_superuser else found.filter(project__in=projects)
    return found.filter(saying(asked(request, "q"), "action", "actor", "reason", "subject", "project__name"))


def _differences(row: Operation | AuditEntry, *, opened: bool) -> list[Difference] | None:
    """A repair may have edited a thousand records, so its differences are read only when it is opened."""
    if isinstance(row, AuditEntry):
        before, after = row.before or {}, row.after or {}
        return [Difference(name, before.get(name), after.get(name)) for name in before | after]
    if not (opened and row.kind == OperationKind.REPAIR):
        return None
    before, after = row.audit["stack_before"], row.audit["stack_after"]
    found = [Difference(name, before.get(name), after[name]) for name in STACK_FIELDS if name in after]
    for edit in audited_edits(row)[:MOST_EDITS]:
        found += [Difference(f"{edit.path}: {n}", old or None, new or None) for n, (old, new) in edit.fields.items()]
    return found
