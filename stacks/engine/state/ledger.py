"""A stack's records in memory, with what has changed since the last commit."""

import time
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from resources.registry import all_types
from stacks.models import Event, EventData, Leftover, Mention, Stack
from stacks.models.record import delete_rows, record_to_data, row_for, store_rows
from stacks.models.search import IndexChanges
from stacks.plan.record import Record
from stacks.plan.record_set import RecordSet
from stacks.plan.relations import shared_keys


class Ledger(RecordSet):
    def __init__(self, records: Iterable[Record]) -> None:
        super().__init__(records, all_types())
        self.uncommitted: dict[str, str] = {}  # record id -> the id that a create has just returned
        self.leftovers: list[tuple[Record, str]] = []  # to be listed, each with why
        self._stored: dict[str, Record | None] = {}  # each changed record as it is stored; None for a new one
        self._rows: dict[str, tuple[Any, ...] | None] = {}  # to be written; None for one to be deleted
        self._mentions: dict[str, frozenset[str]] = {}  # to be written, by record id
        self._index = IndexChanges()
        self._events: list[EventData] = []
        self._writes: dict[Hashable, Callable[[], object]] = {}

    def put(self, record: Record) -> Record:
        if record.id not in self._stored:
            self._stored[record.id] = self.get(record.id)
        return super().put(record)

    def drop(self, record_id: str) -> None:
        self._stored.setdefault(record_id, self[record_id])
        super().drop(record_id)

    def announce(self, r: Record) -> None:
        """Log the record's action, status and reason as an event."""
        action, status = r.action.value, r.status.value
        self.log(EventData(time.time(), r.path, action, status, r.reason, r.type_name, r.physical_id, r.container))

    def log(self, event: EventData) -> None:
        self._events.append(event)

    def leave(self, record: Record, why: str) -> None:
        """List a thing as a leftover."""
        self.leftovers.append((record, why))

    def on_commit(self, write: Callable[[], object], key: Hashable = None) -> None:
        """Add a write to the next commit. Of the writes with one key, it makes only the last."""
        self._writes[key or object()] = write

    @property
    def dirty(self) -> bool:
        return bool(self._stored or self._rows or self._events or self.leftovers or self._writes)

    def prepare_flush(self, stack: Stack) -> None:
        """Do the slow part of a flush ahead of it, so that the database is not held meanwhile."""
        for record_id, stored in self._stored.items():
            record = self.get(record_id)
            self._rows[record_id] = row_for(stack.id, record) if record else None
            if (keys := self._shared_keys(record)) != self._shared_keys(stored):
                self._mentions[record_id] = keys
            self._index.note(stack.project_id, stored, record)
        self._stored = {}

    def flush(self, stack: Stack, operation_id: int | None) -> None:
        """Write what has changed. The caller holds the stack's row in a transaction."""
        self.prepare_flush(stack)
        store_rows([row for row in self._rows.values() if row])
        delete_rows([record_id for record_id, row in self._rows.items() if not row])
        Mention.objects.store(self._mentions)
        self._index.store(stack)
        Event.objects.store(stack.id, operation_id, self._events)
        for record, why in self.leftovers:
            list_leftover(stack, record, why)
        for write in self._writes.values():
            write()
        self._rows, self._mentions, self._events, self.leftovers, self._writes = {}, {}, [], [], {}

    def _shared_keys(self, record: Record | None) -> frozenset[str]:
        return shared_keys(self.type_of(record), record) if record else frozenset()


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
