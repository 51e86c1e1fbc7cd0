"""Stored events in the shape that Heat's clients expect."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from django.db.models import QuerySet

from stacks.api.calls import Call, segment
from stacks.api.heat.shapes import nested_reason
from stacks.api.times import stamp
from stacks.models import Event
from stacks.operations.stacks.tree import StackNode
from stacks.plan.paths import name_of

Row = dict[str, Any]
_Subject = tuple[str, str, list[dict[str, str]]]  # a name, where its events are, and the links that they share

_COLUMNS = ("id", "at", "path", "action", "status", "reason", "physical_id", "container")


class Shown:
    """With `twice`, a container's event is also its nested stack's own: clients piece paths together from the two."""

    def __init__(
        self, call: Call, level: StackNode, depth: int = 0, *, twice: bool = False, backward: bool = False
    ) -> None:
        self.top, self.backward = level.path, backward
        self.deepest = level.path.count("/") + bool(level.path) + depth if twice else 0
        named = (_nested(level) if depth else {}) | {level.path: (level.name, level.id)}
        self.stacks = {
            path: (name, identifier, call.url(name, identifier)) for path, (name, identifier) in named.items()
        }
        self.root = [{"href": call.url(level.stack.name, level.stack.id), "rel": "root_stack"}] if depth else []
        self.prefix = level.stack.id[:24]  # makes an event's id look like the UUID that clients expect

    def rows(self, events: QuerySet[Event]) -> Iterator[Row]:
        """Reads now, and shapes each row when it is asked for."""
        return self._rows(list(events.values_list(*_COLUMNS)))

    def _rows(self, stored: list[tuple[Any, ...]]) -> Iterator[Row]:
        resource, stack = cache(self._resource), cache(self._stack)
        for number, at, path, action, status, reason, physical_id, container in stored:
            when, state = stamp(at), f"{action}_{status}"
            if path != self.top and not (container and path in self.stacks):
                yield self._row(2 * number, resource(path), physical_id, reason, when, state)
                continue
            name, identifier, _ = self.stacks[path]
            pair = []
            if path != self.top:
                # Heat has only the nested stack's name at this point, and its client builds paths on that.
                known_as = name if state == "CREATE_IN_PROGRESS" else physical_id
                pair.append(self._row(2 * number, resource(path), known_as, reason, when, state))
            if path == self.top or path.count("/") < self.deepest:
                why = nested_reason(action, status, reason)
                pair.append(self._row(2 * number + 1, stack(path), identifier, why, when, state))
            yield from reversed(pair) if (status == "IN_PROGRESS") == self.backward else pair

    def _row(self, number: int, subject: _Subject, physical_id: str, reason: str, when: str | None, state: str) -> Row:
        name, url, links = subject
        identifier = self.prefix + number.to_bytes(6).hex()
        return {
            "id": identifier,
            "resource_name": name,
            "logical_resource_id": name,
            "physical_resource_id": physical_id or None,
            "resource_status_reason": reason,
            "links": [{"href": url + identifier, "rel": "self"}, *links],
            "event_time": when,
            "resource_status": state,
        }

    def _resource(self, path: str) -> _Subject:
        parent, _, name = path.rpartition("/")
        return self._subject((self.stacks.get(parent) or self.stacks[self.top])[2], name)

    def _stack(self, path: str) -> _Subject:
        name, _, url = self.stacks[path]
        return self._subject(url, name)

    def _subject(self, stack_url: str, name: str) -> _Subject:
        url = f"{stack_url}/resources/{segment(name)}"
        links = [{"href": url, "rel": "resource"}, {"href": stack_url, "rel": "stack"}, *self.root]
        return name, f"{url}/events/", links


def number_of(identifier: str) -> int:
    """The stored event's, or 0."""
    return int(identifier[-12:], 16) // 2 if re.fullmatch(r".{24}[0-9a-f]{12}", identifier) else 0


def _nested(level: StackNode) -> dict[str, tuple[str, str]]:
    """Each nested stack's name and id, by path. Of one that is gone only the id is left."""
    stack = level.stack
    past = stack.events.filter(container=True).exclude(physical_id="").values_list("path", "physical_id").distinct()
    living = stack.stored_records.filter(container=True).order_by("created").values_list("path", "name", "physical_id")
    gone = {path: (f"{stack.name}-{name_of(path)}", identifier) for path, identifier in past}
    return gone and gone | {path: (name, identifier) for path, name, identifier in living}
