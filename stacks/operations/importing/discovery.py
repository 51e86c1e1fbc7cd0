"""Everything that Heat knows to be in a stack, including what it does not list.

Heat lists one resource for each name, and tells nothing of its properties. Its events have the rest: the things that
were replaced and not yet deleted, and the properties with which each thing was last made or updated.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from resources.contract import ContainerType, Declaration, NotFound, ResourceType
from resources.heat.groups.resource_group import ResourceGroup
from resources.heat.none import Nothing
from resources.heat.random_string import RandomString
from resources.heat.waiting.condition import WaitCondition
from resources.heat.waiting.handles import WaitConditionHandle
from resources.nova.key_pair import KeyPair
from resources.values import Values
from stacks.engine.evaluate.programs import limits
from stacks.hot.evaluate.registry import Registry
from stacks.operations.errors import BadRequest
from stacks.operations.importing.heat import Heat
from stacks.plan.paths import join

CHANGING = ("CREATE", "UPDATE", "ROLLBACK", "DELETE", "ADOPT", "RESTORE")
# The attributes that only Heat can tell.
KEPT_BY_HEAT: dict[type, tuple[str, ...]] = {
    RandomString: ("value",),
    KeyPair: ("private_key",),
    WaitCondition: ("data", "Data"),
    ResourceGroup: ("removed_rsrc_list",),
}


@dataclass(frozen=True)
class Discovered:
    path: str
    type_name: str
    physical_id: str
    action: str
    status: str
    reason: str = ""
    created: float = 0.0
    listed: bool = True  # it is the one that Heat shows under its name
    kind: Declaration | None = None  # none for a nested template, and for a type that is not known here
    nested_name: str = ""
    applied: Values | None = None  # the properties that Heat last gave it, if its events still say
    attributes: Values = field(default_factory=dict)
    made_by_heat: bool = True  # as far as the events say

    @property
    def container(self) -> bool:
        return bool(self.nested_name)

    @property
    def unfinished(self) -> bool:
        return self.action in CHANGING and self.status != "COMPLETE"


@dataclass(frozen=True)
class HeatStackNode:
    """One of Heat's stacks, at its place in the tree."""

    name: str
    id: str
    registry: Registry
    path: str = ""
    listed: bool = True

    @property
    def address(self) -> tuple[str, str, str]:
        return "stacks", self.name, self.id


def unfinished_change(heat: Heat, root: HeatStackNode, status: str) -> str:
    """Returns the action of the stack's last change if it did not complete, and otherwise "".

    A later check overwrites the stack's status, so the events are read too.
    """
    if not status.startswith(CHANGING):
        own = (event["resource_status"] for event in _events(heat, root) if event["physical_resource_id"] == root.id)
        status = [status, *(word for word in own if word.startswith(CHANGING))][-1]
    action, _, outcome = status.partition("_")
    return action if action in CHANGING and outcome != "COMPLETE" else ""


def discoveries(heat: Heat, root: HeatStackNode, *, sound: bool, left: Collection[str]) -> list[Discovered]:
    """Returns every resource of the tree, each container before its members. Types in `left` are not opened."""
    found: list[Discovered] = []
    levels, most = [root], limits()
    for level in levels:
        here = _LevelReading(heat, level, sound, left).read()
        found += here
        levels += [_inside(level, discovered) for discovered in here if discovered.container]
        if len(found) > most.resources or level.path.count("/") > most.levels:
            raise BadRequest(f"A stack may have at most {most.resources} resources, in {most.levels} levels.")
    return found


def _inside(level: HeatStackNode, container: Discovered) -> HeatStackNode:
    entries = level.registry.entries(container.path.removeprefix(f"{level.path}/"))
    resolution = level.registry.resolve(container.type_name, entries)
    registry = level.registry.below(entries, resolution.entry if resolution else "")
    return HeatStackNode(container.nested_name, container.physical_id, registry, container.path, container.listed)


def _events(heat: Heat, level: HeatStackNode) -> list[Values]:
    return list(heat.get(*level.address, "events", key="events", sort_dir="asc"))


class _LevelReading:
    def __init__(self, heat: Heat, level: HeatStackNode, sound: bool, left: Collection[str]) -> None:
        self.heat, self.level, self.sound, self.left = heat, level, sound, left
        self.events: dict[str, list[Values]] = defaultdict(list)
        for event in _events(heat, level):
            if event["physical_resource_id"] != level.id:
                self.events[event["resource_name"]].append(event)

    def read(self) -> list[Discovered]:
        listed = self._rows()
        rows = {(row["resource_name"], row["physical_resource_id"]): row for row in listed}
        for row in () if self.sound else self._unlisted():
            rows.setdefault((row["resource_name"], row["physical_resource_id"]), {**row, "unlisted": True})
        alive = (row for row in rows.values() if row["resource_status"] not in ("INIT_COMPLETE", "DELETE_COMPLETE"))
        found = filter(None, self.heat.each(self._discovered, alive))
        return sorted(found, key=lambda discovered: (discovered.created, discovered.path))

    def _rows(self, **query: Any) -> list[Values]:
        return list(self.heat.get(*self.level.address, "resources", key="resources", **query))

    def _unlisted(self) -> Iterator[Values]:
        """Yields the resources that Heat's plain list leaves out, such as those that were replaced.

        A filter by status brings out a name's other resource. Events go back further, until Heat purges them.
        """
        for status in ("FAILED", "IN_PROGRESS", "COMPLETE"):
            yield from (row for row in self._rows(status=status) if row["physical_resource_id"])
        for events in self.events.values():
            # Until a thing has an id, its events give its name in place of one.
            names = {e["physical_resource_id"] for e in events if e["resource_status"] == "CREATE_IN_PROGRESS"}
            last = {event["physical_resource_id"]: event for event in events}
            yield from (event for physical_id, event in last.items() if physical_id and physical_id not in names)

    def _discovered(self, row: Values) -> Discovered | None:
        name, physical_id = row["resource_name"], row["physical_resource_id"] or ""
        events = [event for event in self.events.get(name, ()) if physical_id in ("", event["physical_resource_id"])]
        told = self._told(name, events) if self._needs_properties(row) else {}
        if not (type_name := row.get("resource_type") or told.get("resource_type")):
            return None
        action, _, status = row["resource_status"].partition("_")
        discovered = Discovered(
            *(join(self.level.path, name), type_name, physical_id, action, status),
            reason=row.get("resource_status_reason") or "",
            created=_seconds(row.get("creation_time") or events[0]["event_time"]),
            listed=self.level.listed and not row.get("unlisted"),
            applied=told.get("resource_properties"),
            made_by_heat=any(event["resource_status"].startswith(("CREATE", "ADOPT")) for event in events),
        )
        discovered = self._identified(name, discovered, row)
        return replace(discovered, attributes=self._attributes(name, discovered))

    def _resolved(self, name: str, type_name: str) -> Declaration | None:
        resolution = self.level.registry.resolve(type_name, self.level.registry.entries(name))
        return resolution.declaration if resolution else None

    def _needs_properties(self, row: Values) -> bool:
        """True if its properties must be read. In a sound stack they only tell which ids the names stood for."""
        kind = self.sound and self._resolved(row["resource_name"], row["resource_type"])
        return not self.sound or (isinstance(kind, ResourceType) and bool(kind.service))

    def _told(self, name: str, events: list[Values]) -> Values:
        done = [event for event in events if event["resource_status"].endswith("_COMPLETE")]
        if not (telling := done or events):
            return {}
        return self.heat.find(*self.level.address, "resources", name, "events", telling[-1]["id"], key="event") or {}

    def _identified(self, name: str, discovered: Discovered, row: Values) -> Discovered:
        """Returns the resource with its type's declaration, and its nested stack's name if it has one.

        After a failed update, the registry may already map the type to something else than the thing was made as.
        """
        kind, own = self._resolved(name, discovered.type_name), self.level.registry.types.get(discovered.type_name)
        if not self.sound and own and (kind is None or isinstance(kind, Nothing)):
            kind = own
        if discovered.type_name not in self.left and (nested_name := self._nested_name(row, kind)):
            return replace(discovered, kind=kind if isinstance(kind, ContainerType) else None, nested_name=nested_name)
        return replace(discovered, kind=kind)

    def _nested_name(self, row: Values, kind: Declaration | None) -> str:
        if link := next((link["href"] for link in row["links"] if link["rel"] == "nested"), None):
            return str(link.split("/")[-2])
        if "resource_type" in row or isinstance(kind, ResourceType):
            return ""
        found = self.heat.stacks(id=row["physical_resource_id"], show_nested=True)
        return next((stack.name for stack in found if stack.id == row["physical_resource_id"]), "")

    def _attributes(self, name: str, discovered: Discovered) -> Values:
        wanted = [n for kind, names in KEPT_BY_HEAT.items() if isinstance(discovered.kind, kind) for n in names]
        if isinstance(discovered.kind, WaitConditionHandle) and not self.sound:
            wanted = ["curl_cli", "endpoint", "token"]
        if not (wanted := [n for n in wanted if discovered.kind and n in discovered.kind.attributes]):
            return {}
        try:
            shown = self.heat.get(*self.level.address, "resources", name, key="resource", with_attr=wanted)
        except NotFound:
            return {}
        same = (shown["physical_resource_id"] or "") == discovered.physical_id
        return {n: value for n, value in (shown.get("attributes") or {}).items() if same and n in wanted and value}


def _seconds(stamp: str) -> float:
    return datetime.fromisoformat(stamp).replace(tzinfo=UTC).timestamp()
