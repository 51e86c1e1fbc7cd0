"""The index by which a search finds records, which are encrypted. It holds their `plan.terms` in the clear."""

import re
from collections.abc import Iterator
from typing import Any

from django.db import models

from resources.registry import all_types
from resources.values import secrets_in
from stacks.models import rows
from stacks.models.record import StoredRecord
from stacks.models.stack import Stack
from stacks.plan.record import Record
from stacks.plan.relations import UUID
from stacks.plan.terms import Field, Term, is_address, same_terms, terms_of
from stacks.plan.texts import storable

COLUMNS = ("record_id", "project_id", "key", "field", "value")
MOST_WORDS = 6  # of one name
_LATER_WORD = re.compile(r"(?<=[-_. ])[^\W\d_]")


class SearchEntry(models.Model):
    record = models.ForeignKey(StoredRecord, models.CASCADE, db_constraint=False, related_name="search_entries")
    project_id = models.CharField(max_length=64)
    key = models.BinaryField()  # bytes, as both databases then sort alike, so that a prefix is a range of the index
    field = models.CharField(max_length=16)
    value = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["project_id", "key"], name="search_key")]


class IndexChanges:
    """What a commit changes in the index. A record's first steps only add terms, so most commits delete nothing."""

    def __init__(self) -> None:
        self._cleared: list[str] = []
        self._added: dict[str, list[tuple[Any, ...]]] = {}

    def note(self, project_id: str, before: Record | None, after: Record | None) -> None:
        """Note that a record is made, changed or dropped."""
        if after is None:
            self._clear(before)
        elif not (before and same_terms(before, after)):
            old, new = _terms(before) if before else frozenset(), _terms(after)
            if not old <= new:
                self._clear(before)
                old = frozenset()
            self._added.setdefault(after.id, []).extend(_rows(project_id, after, new - old))

    def store(self, stack: Stack) -> None:
        """Write what was noted, and forget it."""
        rows.delete_many(SearchEntry, "record_id", self._cleared)
        added = [row for some in self._added.values() for row in some]
        # An address from a hidden parameter comes back unmarked in other records, as a port's does in its server's.
        if hidden := hidden_addresses(stack.parameters):
            added = [row for row in added if row[-1] not in hidden]
            listed = SearchEntry.objects.filter(project_id=stack.project_id, key__in=[key_of(text) for text in hidden])
            listed.filter(record__stack_id=stack.id).delete()
        rows.insert_many(SearchEntry, COLUMNS, added)
        self._cleared, self._added = [], {}

    def _clear(self, record: Record | None) -> None:
        if record:
            self._cleared.append(record.id)
            self._added.pop(record.id, None)


def index_rows(project_id: str, record: Record) -> list[tuple[Any, ...]]:
    """Return all of a record's entries, as the values of `COLUMNS`."""
    return list(_rows(project_id, record, _terms(record)))


def hidden_addresses(parameters: Any) -> set[str]:
    return {text.lower() for text in secrets_in(parameters) if is_address(text)}


def key_of(text: str) -> bytes:
    return text.casefold().encode(errors="replace")


def file_key(name: str) -> bytes:
    """Return the key of a file, which has its folders backward, so that the end of its path finds it."""
    return key_of("/".join(reversed(name.split("/"))))


def _terms(record: Record) -> frozenset[Term]:
    return terms_of(all_types().get(record.implementation), record)


def _rows(project_id: str, record: Record, terms: frozenset[Term]) -> Iterator[tuple[Any, ...]]:
    for field, value in terms:
        shown = storable(value)
        for key in _keys(record, field, shown):
            yield record.id, project_id, key, field.value, shown


def _keys(record: Record, field: Field, value: str) -> list[bytes]:
    """A name that a person chose is also found by its later words: `prod-db-1` by `db`."""
    if field is Field.FILE:
        return [file_key(value)]
    chosen = field in (Field.NAME, Field.IMAGE, Field.FLAVOR) and value != record.name and not UUID.fullmatch(value)
    starts = [word.start() for word in _LATER_WORD.finditer(value)][:MOST_WORDS] if chosen else []
    return [key_of(value[start:]) for start in (0, *starts)]
