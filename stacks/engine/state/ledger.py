"""A stack's records in memory, with what has changed since the last commit."""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

from stacks.models import Event, EventData, Leftover, Stack, rows
from stacks.models.record import record_to_data, row_for, store_rows
from stacks.plan.paths import parent_of
from stacks.plan.record import Record, State

IDS_PER_DELETE = 900  # under the lowest limit that SQLite puts on a statement's parameters


class Index:
    """Record ids by some key that each record yields."""

    def __init__(self, keys: Callable[[Record], Iterable[Hashable]]) -> None:
        self._keys_of = keys
        self._keys: dict[str, tuple[Hashable, ...]] = {}
        self.ids: dict[Hashable, dict[str, None]] = defaultdict(dict)

    def add(self, record: Record) -> None:
        keys = tuple(self._keys_of(record))
        if keys != (old := self._keys.get(record.id, ())):
            if old:
                self.remove(record.id)
            self._keys[record.id] = keys
            for key in keys:
                self.ids[key][record.id] = None

    def remove(self, record_id: str) -> None:
        for key in self._keys.pop(record_id, ()):
            self.ids[key].pop(record_id, None)


def _by_parent(record: Record) -> tuple[str]:
    return (parent_of(record.path),)


def _by_physical_id(record: Record) -> tuple[str, ...]:
    return (record.physical_id,) if record.physical_id else ()


class Ledger:
    def __init__(self, records: Iterable[Record]) -> None:
        self._records: dict[str, Record] = {}
        self._paths: dict[str, dict[str, Record]] = defaultdict(dict)
        self._indexes: dict[Callable[[Record], Iterable[Hashable]], Index] = {}
        for record in records:
            self._records[record.id] = self._paths[record.path][record.id] = record
        self._changed: dict[str, None] = {}
        self._encrypted: dict[str, tuple[Any, ...] | None] = {}  # rows to be written; None for one to be deleted
        self._events: list[EventData] = []
        self._leftovers: list[tuple[Record, str]] = []
        self._writes: dict[Hashable, Callable[[], object]] = {}

    def __iter__(self) -> Iterator[Record]:
        return iter(list(self._records.values()))

    def __getitem__(self, record_id: str) -> Record:
        return self._records[record_id]

    def get(self, record_id: str) -> Record | None:
        return self._records.get(record_id)

    def at(self, path: str) -> list[Record]:
        return list(self._paths[path].values())

    def current(self, path: str) -> Record | None:
        for record in self._paths[path].values():
            if record.state is State.CURRENT:
                return record
        return None

    def where(self, keys: Callable[[Record], Iterable[Hashable]], key: Hashable) -> list[Record]:
        """The records for which `keys` yields `key`. Each index is built on first use, and then kept up."""
        if keys not in self._indexes:
            index = self._indexes[keys] = Index(keys)
            for record in self._records.values():
                index.add(record)
        return [self._records[record_id] for record_id in self._indexes[keys].ids.get(key, ())]

    def members(self, path: str) -> list[Record]:
        return self.where(_by_parent, path)

    def under(self, path: str) -> list[Record]:
        if not path:
            return list(self)
        members = self.members(path)
        inner = dict.fromkeys(member.path for member in members if member.container)
        return members + [record for below in inner for record in self.under(below)]

    def owner(self, physical_id: str) -> Record | None:
        owners = self.where(_by_physical_id, physical_id)
        if len(owners) == 1:
            return owners[0]
        return next((r for r in owners if r.state is State.CURRENT), owners[0] if owners else None)

    def put(self, record: Record) -> Record:
        if (old := self._records.get(record.id)) and old.path != record.path:
            del self._paths[old.path][old.id]
        self._records[record.id] = self._paths[record.path][record.id] = record
        self._changed[record.id] = None
        for index in self._indexes.values():
            index.add(record)
        return record

    def change(self, record_id: str, **fields: Any) -> Record:
        """Steps change a record by its id, as the copy that they hold may have aged while they waited."""
        return self.put(self._records[record_id].but(**fields))

    def promote(self, record_id: str, **fields: Any) -> Record:
        """Makes a record its path's current one, and retires the one that was."""
        if (old := self.current(self._records[record_id].path)) and old.id != record_id:
            self.change(old.id, state=State.RETIRED)
        return self.change(record_id, state=State.CURRENT, **fields)

    def drop(self, record_id: str) -> None:
        del self._paths[self._records.pop(record_id).path][record_id]
        self._changed[record_id] = None
        for index in self._indexes.values():
            index.remove(record_id)

    def announce(self, r: Record) -> None:
        """Logs the record's action, status and reason as an event."""
        status = r.status.value
        self.log(EventData(time.time(), r.path, r.action, status, r.reason, r.type_name, r.physical_id, r.container))

    def log(self, event: EventData) -> None:
        self._events.append(event)

    def leave(self, record: Record, why: str) -> None:
        """Lists a thing as a leftover."""
        self._leftovers.append((record, why))

    def on_commit(self, write: Callable[[], object], key: Hashable = None) -> None:
        """Of the writes with one key, a commit makes only the last."""
        self._writes[key or object()] = write

    @property
    def dirty(self) -> bool:
        return bool(self._changed or self._encrypted or self._events or self._leftovers or self._writes)

    def prepare_flush(self, stack: Stack) -> None:
        """Does the slow part of a flush ahead of it, so that the database is not held meanwhile."""
        self._encrypted |= {i: row_for(stack.id, self._records[i]) for i in self._changed if i in self._records}
        self._encrypted |= {i: None for i in self._changed if i not in self._records}
        self._changed = {}

    def flush(self, stack: Stack, operation_id: int | None) -> None:
        """Writes what has changed. The caller holds the stack's row in a transaction."""
        self.prepare_flush(stack)
        store_rows([row for row in self._encrypted.values() if row])
        dropped = [record_id for record_id, row in self._encrypted.items() if not row]
        for start in range(0, len(dropped), IDS_PER_DELETE):
            ids = dropped[start : start + IDS_PER_DELETE]
            rows.execute(f"DELETE FROM stacks_storedrecord WHERE id IN ({rows.marks(ids)})", *ids)
        Event.objects.store(stack.id, operation_id, self._events)
        for record, why in self._leftovers:
            list_leftover(stack, record, why)
        for write in self._writes.values():
            write()
        self._encrypted, self._events, self._leftovers, self._writes = {}, [], [], {}


def list_leftover(stack: Stack, record: Record, why: str) -> None:
    Leftover.objects.update_or_create(
        project_id=stack.project_id,
        implementation=record.implementation,
        physical_id=record.physical_id,
        defaults={
            "stack_id": stack.id,
            "stack_name": stack.name,
            "path": record.path,
            "why": why,
            "body": record_to_data(record),
        },
    )
