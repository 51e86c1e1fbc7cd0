"""A stack's events."""

import re
from typing import Any

from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Concat, Length, Replace

from stacks.api.calls import Call, endpoint, segment
from stacks.api.fields import Commas, any_of, count
from stacks.api.paging import PAGING, SORT_DIR, ordered
from stacks.api.times import stamp
from stacks.models import Event, Role
from stacks.operations.errors import Absent
from stacks.operations.tree import Level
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
_COLUMNS = ("id", "at", "path", "action", "status", "reason", "physical_id")


@endpoint(Role.VIEWER, query=QUERY)
def index(call: Call, level: Level, name: str = "") -> Any:
    """Lists the events of a stack, or of one of its resources."""
    query, depth = call.query, call.query.get("nested_depth", 0)
    rows = _filtered(level, _within(level, depth), {**query, "resource_name": [name]} if name else query)
    last = level.stack.events.filter(id=_number(query["marker"])) if "marker" in query else None
    columns = ["type_name", "id"] if query.get("sort_keys", [""])[:1] == ["resource_type"] else ["id"]
    events = _rows(call, level, ordered(rows, columns, query["sort_dir"], last)[: query.get("limit")], depth)
    if name and not events:
        raise Absent(f"No events found for resource {name}.")
    return {"events": events}


@endpoint(Role.VIEWER)
def show(call: Call, level: Level, name: str, event_id: str) -> Any:
    """Shows an event."""
    rows = _filtered(level, _within(level, 0), {"resource_name": [name]}).filter(id=_number(event_id))
    if (event := rows.first()) is None:
        raise Absent(f"No event {event_id} found.")
    type_name = STACK_TYPE if event.path == level.path else event.type_name
    return {"event": _rows(call, level, rows, 0)[0] | {"resource_type": type_name, "resource_properties": {}}}


def _within(level: Level, depth: int) -> QuerySet[Event]:
    """A nested stack's own events are those of its container."""
    rows = Event.objects.filter(stack_id=level.stack.id)
    if not depth:
        return rows.filter(Q(parent=level.path) | Q(path=level.path))
    if level.path:  # not `startswith`, which ignores case in SQLite
        rows = rows.filter(Q(path=level.path) | Q(path__regex=f"^{re.escape(level.path)}/"))
    slashes = Length("path") - Length(Replace("path", Value("/"), Value("")))
    return rows.alias(slashes=slashes).filter(slashes__lte=depth + level.path.count("/") + bool(level.path))


def _filtered(level: Level, rows: QuerySet[Event], query: Any) -> QuerySet[Event]:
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


def _rows(call: Call, level: Level, events: QuerySet[Event], depth: int) -> list[dict[str, Any]]:
    own_url, top, prefix = call.url(level.name, level.id), level.path, level.stack.id[:24]
    urls = _nested_urls(call, level) if depth else {}
    root = [{"href": call.url(level.stack.name, level.stack.id), "rel": "root_stack"}] if depth else []
    places: dict[str, tuple[str, str, list[dict[str, str]]]] = {}
    rows = []
    for number, at, path, action, status, reason, physical_id in events.values_list(*_COLUMNS):
        if path not in places:
            parent, _, name = path.rpartition("/") if path != top else (top, "", level.name)
            stack_url = urls.get(parent, own_url)
            url = f"{stack_url}/resources/{segment(name)}"
            places[path] = (name, url, [{"href": url, "rel": "resource"}, {"href": stack_url, "rel": "stack"}, *root])
        name, url, links = places[path]
        identifier = f"{prefix}{number:012x}"  # shaped like the UUID that clients expect
        row = {
            "id": identifier,
            "event_time": stamp(at),
            "resource_name": name,
            "logical_resource_id": name,
            "physical_resource_id": level.id if path == top else physical_id or None,
            "resource_status": f"{action}_{status}",
            "resource_status_reason": reason,
            "links": [{"href": f"{url}/events/{identifier}", "rel": "self"}, *links],
        }
        rows.append(row)
    return rows


def _nested_urls(call: Call, level: Level) -> dict[str, str]:
    """By path. Of a nested stack that is gone only the id is left, which also serves as its name."""
    past = level.stack.events.filter(container=True).exclude(physical_id="").values_list("path", "physical_id")
    living = level.stack.stored_records.filter(container=True).order_by("created")
    urls = {path: call.url(identifier, identifier) for path, identifier in past.distinct()}
    return urls | {path: call.url(*named) for path, *named in living.values_list("path", "name", "physical_id")}


def _number(identifier: str) -> int:
    return int(identifier[-12:], 16) if re.fullmatch(r".{24}[0-9a-f]{12}", identifier) else 0
