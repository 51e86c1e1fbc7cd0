"""Where records are stored. Everything else works with `plan.record.Record`."""

from collections.abc import Iterable
from typing import Any

from django.db import models

from resources.contract import Health
from stacks.models import bulk
from stacks.models.sealed import SealedField, seal
from stacks.models.stack import Stack
from stacks.plan.paths import parent_of
from stacks.plan.record import Doubt, Record, State, Status

# Copied out of the body so that they can be searched.
_COLUMNS = ("id", "path", "state", "implementation", "physical_id", "name", "container", "status", "health", "created")
_BLANK = vars(Record(id="", path="", implementation="", type_name=""))
_TYPED: dict[str, Any] = {"state": State, "status": Status, "health": Health, "doubt": Doubt}
_TYPED |= dict.fromkeys(("needs", "needed", "released", "hooks"), tuple)


def record_to_data(record: Record) -> dict[str, Any]:
    return {name: value for name, value in vars(record).items() if value != _BLANK[name]}


def record_from_data(data: dict[str, Any]) -> Record:
    record = object.__new__(Record)
    vars(record).update(_BLANK, **data)
    vars(record).update({name: kind(data[name]) for name, kind in _TYPED.items() if name in data})
    return record


class RecordQuerySet(models.QuerySet["StoredRecord"]):
    def records(self) -> list[Record]:
        """Oldest first, in one query."""
        return [record_from_data(body) for body in self.order_by("created").values_list("body", flat=True)]

    def store(self, stack_id: str, records: Iterable[Record]) -> None:
        rows = [
            (stack_id, parent_of(r.path), seal(record_to_data(r)), *(_column(vars(r)[name]) for name in _COLUMNS))
            for r in records
        ]
        bulk.insert(StoredRecord, ("stack_id", "parent", "body", *_COLUMNS), rows, upsert=True)


class StoredRecord(models.Model):
    id = models.CharField(primary_key=True, max_length=36)
    stack = models.ForeignKey(Stack, models.CASCADE, related_name="stored_records", db_index=False)
    path = models.TextField()
    parent = models.TextField()
    state = models.CharField(max_length=16)
    implementation = models.CharField(max_length=255)
    physical_id = models.TextField(db_index=True)
    name = models.TextField()
    container = models.BooleanField()
    status = models.CharField(max_length=16)
    health = models.CharField(max_length=16)
    created = models.FloatField()
    body = SealedField()

    objects = RecordQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["stack", "parent"], name="record_place")]

    @property
    def record(self) -> Record:
        return record_from_data(self.body)


def _column(value: Any) -> Any:
    return str.__str__(value) if isinstance(value, str) else value
