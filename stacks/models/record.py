"""Where records are stored. Everything else works with `plan.record.Record`."""

from collections.abc import Callable, Iterable
from functools import cached_property
from operator import attrgetter
from typing import Any

from django.db import models
from django.db.models.functions import Coalesce

from resources.contract import Health
from stacks.models import rows
from stacks.models.encrypted import EncryptedField, decrypt_all, encrypt
from stacks.models.stack import Stack
from stacks.plan.brief import brief_of
from stacks.plan.paths import parent_of
from stacks.plan.record import BLANK_FIELDS, UNSOUND, Doubt, Record, State, Status, Verb, new_record

LARGEST_LISTED = 8192  # bytes; a larger record is also stored without its large values
DECRYPTED_AT_ONCE = 4 * 2**20  # bytes
BRIEF = Coalesce("brief", "body")
# Copied out of the body so that they can be searched.
_COLUMNS = ("id", "path", "state", "implementation", "physical_id", "name", "container", "status", "health", "created")
_STORED = ("stack_id", "parent", "body", "brief", *_COLUMNS)
_OVERWRITE = "(id) DO UPDATE SET " + ", ".join(f"{name} = excluded.{name}" for name in _STORED if name != "id")
_ENUMS = {"state": State, "action": Verb, "status": Status, "health": Health, "doubt": Doubt}
_FROM_JSON: dict[str, Callable[[Any], Any]] = {
    **{name: {member: member for member in members}.__getitem__ for name, members in _ENUMS.items()},
    **dict.fromkeys(("needs", "needed", "released", "hooks", "turns"), tuple),
    "moves": lambda moves: tuple(map(tuple, moves)),
}
_columns_of = attrgetter(*_COLUMNS)


def record_to_data(record: Record) -> dict[str, Any]:
    return {name: value for name, value in vars(record).items() if value != BLANK_FIELDS[name]}


def record_from_data(data: dict[str, Any]) -> Record:
    fields: Any = data | {name: convert(data[name]) for name, convert in _FROM_JSON.items() if name in data}
    fields.pop("settled", None)  # format 1 stored this
    return new_record(fields)


def records_of(stack: Stack) -> list[Record]:
    """Return all of a stack's records, oldest first."""
    return _opened(rows.select("SELECT body FROM stacks_storedrecord WHERE stack_id = %s ORDER BY created", stack.id))


def records_to_show(stack: Stack) -> list[Record]:
    """Return all of a stack's records, oldest first. Only the unhealthy have their large values: see `plan.brief`."""
    shown = models.Case(models.When(health__in=UNSOUND, then="body"), default=BRIEF, output_field=models.BinaryField())
    return _opened(StoredRecord.objects.filter(stack_id=stack.id).order_by("created").values_list(shown))


def row_for(stack_id: str, record: Record) -> tuple[Any, ...]:
    searchable = [str.__str__(value) if isinstance(value, str) else value for value in _columns_of(record)]
    body = encrypt(record_to_data(record))
    brief = encrypt(record_to_data(brief_of(record))) if len(body) > LARGEST_LISTED else None
    if brief and 2 * len(brief) > len(body):  # as for a group, whose list of members is most of it
        brief = None
    return (stack_id, parent_of(record.path), body, brief, *searchable)


def delete_rows(record_ids: list[str]) -> None:
    rows.delete_many(StoredRecord, "id", record_ids)


def store_rows(stored: list[tuple[Any, ...]]) -> None:
    rows.insert_many(StoredRecord, _STORED, stored, _OVERWRITE)


class RecordQuerySet(models.QuerySet["StoredRecord"]):
    def records(self) -> list[Record]:
        """Oldest first, in one query."""
        encrypted = models.ExpressionWrapper(models.F("body"), models.BinaryField())
        return _opened(self.order_by("created").values_list(encrypted))

    def briefs(self) -> list[Record]:
        """The same without reading any large value. These are for showing only: see `plan.brief`."""
        return _opened(self.order_by("created").values_list(models.ExpressionWrapper(BRIEF, models.BinaryField())))

    def store(self, stack_id: str, records: Iterable[Record]) -> None:
        store_rows([row_for(stack_id, record) for record in records])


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
    body = EncryptedField()
    brief = EncryptedField(null=True)

    objects = RecordQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["stack", "parent"], name="record_place")]

    @cached_property
    def record(self) -> Record:
        return record_from_data(self.body)


def _opened(bodies: Iterable[tuple[Any, ...]]) -> list[Record]:
    """Decrypting takes several copies, so it is done for a few megabytes at a time."""
    records: list[Record] = []
    batch, size = [], 0
    for (body,) in bodies:
        batch.append(body)
        if (size := size + len(body)) > DECRYPTED_AT_ONCE:
            records += map(record_from_data, decrypt_all(batch))
            batch, size = [], 0
    return [*records, *map(record_from_data, decrypt_all(batch))]
