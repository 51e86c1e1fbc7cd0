"""Lists of stacks, with Heat's filters, sorting and paging."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Coalesce

from resources.schema import Boolean
from resources.values import Values
from stacks.api.calls import Call, endpoint
from stacks.api.fields import Commas, any_of, count, flag
from stacks.api.heat import shapes
from stacks.api.paging import PAGING, SORT_DIR, next_links, ordered
from stacks.models import Role, Stack, StoredRecord
from stacks.models.record import BRIEF, record_from_data
from stacks.operations.stacks.tree import StackNode
from stacks.plan.paths import parent_of

STATUSES = ("IN_PROGRESS", "COMPLETE", "FAILED")
COLUMNS = {
    **{"id": "id", "name": "name", "stack_name": "name", "action": "action", "stack_action": "action"},
    **{"status": "status", "stack_status": "status", "stack_status_reason": "reason"},
    **{"tenant": "project_id", "stack_user_project_id": "project_id", "username": "owner", "stack_owner": "owner"},
    **{"owner_id": "parent", "parent": "parent"},
}
SORTS = {"stack_name": "name", "stack_status": "status", "creation_time": "created_at", "updated_time": "changed_at"}
TAG_TESTS: dict[str, Callable[[set[str], set[str]], bool]] = {
    "tags": lambda asked, held: asked <= held,
    "tags_any": lambda asked, held: bool(asked & held),
    "not_tags": lambda asked, held: not asked <= held,
    "not_tags_any": lambda asked, held: not asked & held,
}
QUERY = {
    **{name: any_of("Only stacks that have one of these.") for name in COLUMNS},
    **{name: Commas(doc="Filters by tags.") for name in TAG_TESTS},
    **PAGING,
    "disable_rollback": Boolean(doc="Only stacks with this setting."),
    "timeout_mins": count("Only stacks with this timeout."),
    "sort_keys": Commas(doc=f"Any of: {', '.join(SORTS)}."),
    "sort_dir": SORT_DIR,
    "show_deleted": flag("Include deleted stacks."),
    "show_nested": flag("Include nested stacks."),
    "with_count": flag("Also say how many there are on all pages."),
    "global_tenant": flag("List every project's stacks."),
}


@endpoint(Role.VIEWER, query=QUERY)
def index(call: Call) -> Any:
    """Lists stacks."""
    query, nested = call.query, call.query["show_nested"]
    rows = _after(_with_nested(call), query.get("marker")) if nested else _roots(call, query.get("marker"))
    page = []
    for row in islice(rows, query.get("limit")):
        page.append(
            shapes.summary(call, row) | ({"project": row["project_id"]} if call.principal.sees_other_projects else {})
        )
    answer = {"stacks": page, **next_links(call, page)}
    if query["with_count"]:
        answer["count"] = sum(1 for _ in (_with_nested(call) if nested else _roots(call, None, whole=True)))
    return answer


@endpoint(Role.VIEWER)
def details(call: Call) -> Any:
    """Lists stacks with their parameters."""
    stacks = Stack.objects.live().filter(project=call.actor.project).select_related("project").order_by("-created_at")
    return {"stacks": [shapes.detail(call, StackNode(stack), with_outputs=False) for stack in stacks.defer("outputs")]}


def _visible(call: Call, **more: Any) -> QuerySet[Stack]:
    return Stack.objects.filter(**call.listed_projects(), **more)


def _settings(query: Values) -> dict[str, Any]:
    """The filters that hold for a whole tree."""
    match: dict[str, Any] = {} if query["show_deleted"] else {"deleted_at": None}
    if "disable_rollback" in query:
        match["auto_rollback"] = not query["disable_rollback"]
    return match | ({"timeout_minutes": query["timeout_mins"]} if "timeout_mins" in query else {})


def _roots(call: Call, marker: str | None, *, whole: bool = False) -> Iterable[Values]:
    query, wanted = call.query, _wanted(call.query)
    if "parent" in wanted:
        return ()
    rows = _visible(call, **_settings(query), **{f"{column}__in": values for column, values in wanted.items()})
    last, columns = _visible(call, id=marker) if marker else None, _sort_columns(query)
    if "changed_at" in columns:
        rows = rows.annotate(changed_at=Coalesce("updated_at", "created_at"))
        last = last if last is None else last.annotate(changed_at=Coalesce("updated_at", "created_at"))
    values: QuerySet[Stack, Any] = ordered(rows, columns, query["sort_dir"], last).values(*shapes.ROW)
    if TAG_TESTS.keys() & query.keys():
        return _tagged(values, query)
    return values if whole else values[: query.get("limit")]


def _with_nested(call: Call) -> list[Values]:
    """Nested stacks are not rows of the same table, so this list is put together here."""
    stacks = _visible(call, **_settings(call.query))
    roots = {row["id"]: row for row in _tagged(stacks.values(*shapes.ROW), call.query)}
    bodies = StoredRecord.objects.filter(container=True, stack__in=stacks).values_list("stack_id", BRIEF)
    containers = [(root, record_from_data(body)) for root, body in bodies if root in roots]
    ids = {(root, container.path): container.physical_id for root, container in containers}
    nested = [shapes.nested_row(roots[root], c, ids.get((root, parent_of(c.path)), root)) for root, c in containers]
    wanted, columns = _wanted(call.query), _sort_columns(call.query)
    rows = [row for row in (*roots.values(), *nested) if all(row.get(c) in values for c, values in wanted.items())]
    return sorted(rows, key=lambda row: [_sortable(row, c) for c in columns], reverse=call.query["sort_dir"] == "desc")


def _after(rows: list[Values], marker: str | None) -> list[Values]:
    ids = [None, *(row["id"] for row in rows)]
    return rows[ids.index(marker) :] if marker in ids else rows


def _sortable(row: Values, column: str) -> Any:
    value = (row["updated_at"] or row["created_at"]) if column == "changed_at" else row[column]
    return value.timestamp() if isinstance(value, datetime) else value


def _sort_columns(query: Values) -> list[str]:
    """As in Heat, an unknown key is ignored."""
    return list(dict.fromkeys([*(SORTS[k] for k in query.get("sort_keys", ()) if k in SORTS), "created_at", "id"]))


def _wanted(query: Values) -> dict[str, set[str]]:
    """The values allowed in each column. A status may have an action before it, as in CREATE_FAILED."""
    wanted: dict[str, set[str]] = {}
    for name in COLUMNS.keys() & query.keys():
        for value in query[name]:
            status = next((s for s in STATUSES if COLUMNS[name] == "status" and value.endswith(f"_{s}")), "")
            wanted.setdefault(COLUMNS[name], set()).add(status or value)
            if status:
                wanted.setdefault("action", set()).add(value.removesuffix(f"_{status}"))
    return wanted


def _tagged(rows: Iterable[Values], query: Values) -> Iterator[Values]:
    tests = [(test, set(query[name])) for name, test in TAG_TESTS.items() if query.get(name)]
    return (row for row in rows if all(test(asked, set(row["tags"])) for test, asked in tests))
