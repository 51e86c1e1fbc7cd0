"""A stack's events."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Concat, Length, Replace

from stacks.api.calls import Call, endpoint, segment
from stacks.api.fields import Commas, any_of, count
from stacks.api.heat.shapes import nested_reason
from stacks.api.paging import PAGING, SORT_DIR, ordered
from stacks.api.streaming import listing
from stacks.api.times import stamp
from stacks.models import Event, Role
from stacks.models.rows import fetch
from stacks.operations.errors import Absent
from stacks.operations.tree import Level
from stacks.plan.paths import join, name_of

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
_COLUMNS = ("id", "at", "path", "action", "status", "reason", "physical_id", "container")
_PAST = "SELECT DISTINCT path, physical_id FROM stacks_event WHERE stack_id = %s AND container AND physical_id <> ''"
_LIVING = "SELECT path, name, physical_id FROM stacks_storedrecord WHERE stack_id = %s AND container ORDER BY created"


@endpoint(Role.VIEWER, query=QUERY)
def index(call: Call, level: Level, name: str = "") -> Any:
    """Lists the events of a stack, or of one of its resources."""
    query = {**call.query, "resource_name": [name]} if name else call.query
    depth, marker, limit = query.get("nested_depth", 0), query.get("marker"), query.get("limit")
    rows = _filtered(level, _within(level, depth), query)
    last = level.stack.events.filter(id=_number(marker)) if marker else None
    columns = ["type_name", "id"] if query.get("sort_keys", [""])[:1] == ["resource_type"] else ["id"]
    narrowed = "resource_name" in query or "resource_type" in query
    shown = _Shown(call, level, depth, twice=not narrowed, backward=query["sort_dir"] == "desc")
    stored, rest = _read(ordered(rows, columns, query["sort_dir"], last)[:limit]), []
    if marker and depth:  # the marker may be the first of a container's pair
        pair = list(shown.rows(_read(rows.filter(id=_number(marker)))))
        rest = pair[1:] if pair and pair[0]["id"] == marker else []
    if name and not (stored or rest):
        raise Absent(f"Resource {name} has no events.")
    return listing("events", islice(chain(rest, shown.rows(stored)), limit))


@endpoint(Role.VIEWER)
def show(call: Call, level: Level, name: str, event_id: str) -> Any:
    """Shows an event."""
    rows = _filtered(level, _within(level, 0), {"resource_name": [name]}).filter(id=_number(event_id))
    if (event := rows.first()) is None:
        raise Absent(f"Resource {name} has no event {event_id}.")
    type_name = STACK_TYPE if event.path == level.path else event.type_name
    return {
        "event": next(_Shown(call, level).rows(_read(rows))) | {"resource_type": type_name, "resource_properties": {}}
    }


def _read(events: QuerySet[Event]) -> list[tuple[Any, ...]]:
    return list(events.values_list(*_COLUMNS))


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


class _Shown:
    """With `twice`, a container's event is also its nested stack's own: clients piece paths together from the two."""

    def __init__(
        self, call: Call, level: Level, depth: int = 0, *, twice: bool = False, backward: bool = False
    ) -> None:
        self.top, self.backward = level.path, backward
        self.deepest = level.path.count("/") + bool(level.path) + depth if twice else 0
        named = (_nested(level) if depth else {}) | {level.path: (level.name, level.id)}
        self.stacks = {
            path: (name, identifier, call.url(name, identifier)) for path, (name, identifier) in named.items()
        }
        self.root = [{"href": call.url(level.stack.name, level.stack.id), "rel": "root_stack"}] if depth else []
        self.prefix = level.stack.id[:24]  # makes an event's id look like the UUID that clients expect
        self.places: dict[tuple[str, str], tuple[str, list[dict[str, str]]]] = {}

    def rows(self, stored: list[tuple[Any, ...]]) -> Iterator[dict[str, Any]]:
        for number, at, path, action, status, reason, physical_id, container in stored:
            when, state, rows = stamp(at), f"{action}_{status}", []
            if path != self.top:
                parent, _, name = path.rpartition("/")
                # Heat has only the nested stack's name at this point, and its client builds paths on that.
                opening = container and state == "CREATE_IN_PROGRESS" and path in self.stacks
                known_as = self.stacks[path][0] if opening else physical_id
                rows.append(self._row(2 * number, (parent, name), known_as, reason, when, state))
            if path == self.top or (container and path.count("/") < self.deepest and path in self.stacks):
                name, identifier, _ = self.stacks[path]
                why = nested_reason(action, status, reason)
                rows.append(self._row(2 * number + 1, (path, name), identifier, why, when, state))
                if (status == "IN_PROGRESS") == self.backward:
                    rows.reverse()
            yield from rows

    def _row(
        self, number: int, place: tuple[str, str], physical_id: str, reason: str, when: str | None, state: str
    ) -> dict[str, Any]:
        """`place` is a stack's path and a name in it."""
        url, links = self.places.get(place) or self._locate(*place)
        identifier = f"{self.prefix}{number:012x}"
        return {
            "id": identifier,
            "resource_name": place[1],
            "logical_resource_id": place[1],
            "physical_resource_id": physical_id or None,
            "resource_status_reason": reason,
            "links": [{"href": f"{url}/events/{identifier}", "rel": "self"}, *links],
            "event_time": when,
            "resource_status": state,
        }

    def _locate(self, stack_path: str, name: str) -> tuple[str, list[dict[str, str]]]:
        stack_url = (self.stacks.get(stack_path) or self.stacks[self.top])[2]
        url = f"{stack_url}/resources/{segment(name)}"
        links = [{"href": url, "rel": "resource"}, {"href": stack_url, "rel": "stack"}, *self.root]
        return self.places.setdefault((stack_path, name), (url, links))


def _nested(level: Level) -> dict[str, tuple[str, str]]:
    """Each nested stack's name and id, by path. Of one that is gone only the id is left."""
    stack = level.stack
    gone = {path: (f"{stack.name}-{name_of(path)}", identifier) for path, identifier in fetch(_PAST, stack.id)}
    return gone and gone | {path: (name, identifier) for path, name, identifier in fetch(_LIVING, stack.id)}


def _number(identifier: str) -> int:
    return int(identifier[-12:], 16) // 2 if re.fullmatch(r".{24}[0-9a-f]{12}", identifier) else 0
