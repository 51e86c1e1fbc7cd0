"""A stack's events."""

import re
from itertools import chain, islice
from typing import Any

from django.db.models import BooleanField, Q, QuerySet, Value
from django.db.models.expressions import RawSQL
from django.db.models.functions import Concat

from stacks.api.calls import Call, endpoint
from stacks.api.fields import Commas, any_of, count
from stacks.api.heat.event_rows import Shown, number_of
from stacks.api.paging import PAGING, SORT_DIR, ordered
from stacks.api.streaming import listing
from stacks.models import Event, Role
from stacks.operations.errors import Absent
from stacks.operations.stacks.tree import StackNode
from stacks.plan.paths import join

STACK_TYPE = "OS::Heat::Stack"
QUERY = {
    "resource_name": any_of("Only the events of these resources."),
    "resource_type": any_of("Only the events of these types."),
    "resource_action": any_of("Only these actions."),
    "resource_status": any_of("Only these statuses."),
    "nested_depth": count("How many levels of nested stacks to include."),
    "sort_keys": Commas(doc="Any of: event_time, resource_type."),
    "sort_dir": SORT_DIR,
    **PAGING,
}
_MOST_SLASHES = "length(path) - length(replace(path, '/', '')) <= %s"


@endpoint(Role.VIEWER, query=QUERY)
def index(call: Call, level: StackNode, name: str = "") -> Any:
    """Lists the events of a stack, or of one of its resources."""
    query = {**call.query, "resource_name": [name]} if name else call.query
    depth, marker, limit = query.get("nested_depth", 0), query.get("marker"), query.get("limit")
    rows = _filtered(level, _within(level, depth), query)
    last = level.stack.events.filter(id=number_of(marker)) if marker else None
    columns = ["type_name", "id"] if query.get("sort_keys", [""])[:1] == ["resource_type"] else ["id"]
    narrowed = "resource_name" in query or "resource_type" in query
    shown = Shown(call, level, depth, twice=not narrowed, backward=query["sort_dir"] == "desc")
    events = shown.rows(ordered(rows, columns, query["sort_dir"], last)[:limit])
    if marker and depth:  # the marker may be the first of a container's pair
        pair = list(shown.rows(rows.filter(id=number_of(marker))))
        events = chain(pair[1:] if pair and pair[0]["id"] == marker else [], events)
    answer = listing("events", islice(events, limit))
    if name and answer == {"events": []}:
        raise Absent(f"Resource {name} has no events.")
    return answer


@endpoint(Role.VIEWER)
def show(call: Call, level: StackNode, name: str, event_id: str) -> Any:
    """Shows an event."""
    rows = _filtered(level, _within(level, 0), {"resource_name": [name]}).filter(id=number_of(event_id))
    if (event := rows.first()) is None:
        raise Absent(f"Resource {name} has no event {event_id}.")
    type_name = STACK_TYPE if event.path == level.path else event.type_name
    return {"event": next(Shown(call, level).rows(rows)) | {"resource_type": type_name, "resource_properties": {}}}


def _within(level: StackNode, depth: int) -> QuerySet[Event]:
    """A nested stack's own events are those of its container."""
    rows = Event.objects.filter(stack_id=level.stack.id)
    if not depth:
        return rows.filter(Q(parent=level.path) | Q(path=level.path))
    if level.path:  # not `startswith`, which ignores case in SQLite
        rows = rows.filter(Q(path=level.path) | Q(path__regex=f"^{re.escape(level.path)}/"))
    return rows.filter(RawSQL(_MOST_SLASHES, [depth + level.path.count("/") + bool(level.path)], BooleanField()))


def _filtered(level: StackNode, rows: QuerySet[Event], query: Any) -> QuerySet[Event]:
    if names := query.get("resource_name"):
        match = Q(path__in=[join(level.path, name) for name in names if "/" not in name])
        if query.get("nested_depth"):
            match |= Q(path__regex=f"/({'|'.join(map(re.escape, names))})$") & ~Q(path=level.path)
        rows = rows.filter(match | Q(path=level.path) if level.name in names else match)
    if statuses := query.get("resource_status"):
        rows = rows.alias(whole=Concat("action", Value("_"), "status"))
        rows = rows.filter(Q(status__in=statuses) | Q(whole__in=statuses))
    if types := query.get("resource_type"):
        match = Q(type_name__in=types) & ~Q(path=level.path)
        rows = rows.filter(match | Q(path=level.path) if STACK_TYPE in types else match)
    return rows.filter(action__in=query["resource_action"]) if query.get("resource_action") else rows
