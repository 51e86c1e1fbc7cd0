"""A stack's whole tree as rows, in the order of its templates. Only the rows that are shown are decrypted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from resources.contract import Health
from stacks.models import Stack
from stacks.plan.paths import ancestors, join, name_of, parent_of
from stacks.plan.record import UNSOUND, Record, State, Status, Verb, shown_record
from stacks.plan.verdict import Condition, Verdict
from stacks.web.badges import CONDITIONS, NOT_STARTED, Badge, record_health_badge, record_status_badge

ICONS = {"Security": "shield", "Neutron": "network", "Cinder": "hard-drive", "KeyPair": "key-round", "Nova": "server"}


@dataclass(frozen=True)
class Row:
    path: str
    name: str
    depth: int
    type_name: str
    status: Badge
    record: Record | None = None
    health: Badge | None = None
    note: str = ""
    tone: str = "idle"
    outgoing: int = 0  # records here that await clean-up

    @property
    def icon(self) -> str:
        return next((icon for word, icon in ICONS.items() if word in self.type_name), "box")


class Tree:
    def __init__(self, stack: Stack, records: list[Record] | None = None, verdict: Verdict | None = None) -> None:
        """A caller that has loaded all of the stack's records, and its whole verdict, may pass them."""
        self._stack, self._records = stack, records
        self.types: dict[str, str] = dict(stack.outline)
        for container in self._at_least(container=True):
            if container.outline and container.state is not State.RETIRED:
                self.types |= {join(container.path, name): kind for name, kind in container.outline.items()}
        self._unsettled = {a.path: a.text for a in verdict.ailments if a.step} if verdict else {}
        self.troubled = verdict.paths if verdict else set()
        self._ids: dict[str, str] = {}
        columns = "path", "implementation", "physical_id", "container", "status", "health"
        stored = stack.stored_records.order_by("created").values_list(*columns)
        for path, implementation, physical_id, container, status, health in stored:
            self.types.setdefault(path, implementation)
            self._ids[path] = f"{self._ids.get(path, '')} {physical_id}"
            if stack.busy and not container and (status == Status.FAILED or health in UNSOUND):
                self.troubled.add(path)  # the verdict names no paths until the operation ends
        self.troubled &= self.types.keys()

    def paths(self, text: str = "", *, only_troubled: bool = False) -> list[str]:
        """Those that match, each after the containers around it."""
        chosen = [path for path in self.types if path in self.troubled or not only_troubled]
        if text := text.lower():
            chosen = [path for path in chosen if self._matches(path, text)]
        members: dict[str, dict[str, None]] = defaultdict(dict)
        for path in chosen:
            for place in (path, *ancestors(path)):
                members[parent_of(place)][place] = None
        return list(_downward(members, ""))

    def _matches(self, path: str, text: str) -> bool:
        """True if the path or its type has the text, or an id begins with it. A row shows only how its id begins."""
        return text in f"{path} {self.types[path]}".lower() or f" {text}" in self._ids.get(path, "").lower()

    def rows(self, paths: Sequence[str]) -> list[Row]:
        """Return the rows of one page. The containers around its first path are repeated above it."""
        paths = [*reversed(list(ancestors(paths[0]))), *paths] if paths else []
        records = defaultdict(list)
        for record in self._at_least(path__in=paths):
            records[record.path].append(record)
        rows = (row_of(path, self.types.get(path, ""), records[path]) for path in paths)
        return [self.noted(row) for row in rows]

    def noted(self, row: Row) -> Row:
        """Return the row with what a repair has left for the next update, unless something graver is wrong there."""
        note = self._unsettled.get(row.path)
        if not note or (row.record and row.record.unhealthy):
            return row
        return replace(row, note=note, tone="warn", health=row.health and CONDITIONS[Condition.UNSETTLED])

    def _at_least(self, **match: Any) -> list[Record]:
        return self._records or self._stack.stored_records.all().filter(**match).briefs()


def _downward(members: dict[str, dict[str, None]], parent: str) -> Iterator[str]:
    for path in members.get(parent, ()):
        yield path
        yield from _downward(members, path)


def row_of(path: str, type_name: str, records: list[Record]) -> Row:
    if not records:
        return Row(path, name_of(path), path.count("/"), type_name, NOT_STARTED)
    record = shown_record(records)
    health = None if record.container else record_health_badge(record)
    outgoing = sum(other.state is State.RETIRED for other in records)
    status = record_status_badge(record)
    return Row(
        path, name_of(path), path.count("/"), record.type_name, status, record, health, *_note(records), outgoing
    )


def _note(records: list[Record]) -> tuple[str, str]:
    """A container would only repeat what its members say."""
    record = shown_record(records)
    if record.container:
        return "", "idle"
    if record.marked:
        return record.marked, "warn"
    if record.health in UNSOUND and record.action is Verb.CHECK:
        return record.problem, "warn" if record.health is Health.DRIFTED else "bad"
    if failed := next((other for other in (record, *records) if other.status is Status.FAILED), None):
        return failed.reason, "bad"
    if record.health in UNSOUND:
        return record.problem or f"Differs in {', '.join(record.drift)}", "warn"
    return record.reason if record.status is Status.IN_PROGRESS else "", "idle"
