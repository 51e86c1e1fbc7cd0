"""Everything that the sandbox holds: JSON documents by kind and id, read from memory and written through to SQLite."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Doc = dict[str, Any]
Index = dict[Hashable, dict[str, None]]

SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS things (kind TEXT, id TEXT, doc TEXT, UNIQUE (kind, id));
CREATE TEMP VIEW changes AS SELECT kind, id, doc FROM things;
CREATE TEMP TRIGGER apply INSTEAD OF INSERT ON changes BEGIN
    DELETE FROM things WHERE new.doc IS NULL AND kind = new.kind AND id = new.id;
    INSERT INTO things SELECT new.kind, new.id, new.doc WHERE new.doc IS NOT NULL
        ON CONFLICT (kind, id) DO UPDATE SET doc = excluded.doc;
END;
"""
# One statement per transaction: each further one would give up the interpreter lock while every other call waits.
COMMIT = """INSERT INTO changes
SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]'), json_extract(value, '$[2]') FROM json_each(?)"""

encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Store:
    """For one thread at a time. Each read gives a copy, so a change counts only once it is `put`.

    A field is indexed from the first time that it is searched. In `fixed_ips__subnet_id`, two underscores lead into
    an object. A list is found by each of its items, and an object by each of its (key, value) pairs.
    """

    def __init__(self, path: Path) -> None:
        self._file = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._file.executescript(SCHEMA)
        self._rows: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self._indexes: defaultdict[str, dict[str, Index]] = defaultdict(dict)
        self._before: dict[tuple[str, str], str | None] = {}
        for kind, id, text in self._file.execute("SELECT kind, id, doc FROM things ORDER BY rowid"):
            self._rows[kind][id] = text

    def close(self) -> None:
        self._file.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        try:
            yield
            if changes := [(kind, id, self._rows[kind].get(id)) for kind, id in self._before]:
                self._file.execute(COMMIT, (encode(changes),))
        except BaseException:
            for (kind, id), text in self._before.items():
                self._set(kind, id, text, json.loads(text) if text else None)
            raise
        finally:
            self._before.clear()

    def kinds(self) -> list[str]:
        return list(self._rows)

    def get(self, kind: str, id: str | None) -> Doc | None:
        text = self._rows[kind].get(id or "")
        return json.loads(text) if text else None

    def need(self, kind: str, id: str) -> Doc:
        """A document that another one refers to."""
        doc: Doc = json.loads(self._rows[kind][id])
        return doc

    def ids(self, kind: str, **equal: Hashable) -> Collection[str]:
        """May be a live view: copy it before changing what it lists."""
        if not equal:
            return self._rows[kind].keys()
        smallest, *others = sorted((self._index(kind, field).get(value, {}) for field, value in equal.items()), key=len)
        return [id for id in smallest if all(id in other for other in others)] if others else smallest.keys()

    def others(self, kind: str, doc: Doc, *fields: str) -> set[str]:
        """The ids of the other documents that have the same values as `doc` in these fields."""
        return {*self.ids(kind, **{field: doc[field] for field in fields})} - {doc["id"]}

    def load(self, kind: str, ids: Iterable[str]) -> list[Doc]:
        return [self.need(kind, id) for id in ids]

    def find(self, kind: str, **equal: Hashable) -> list[Doc]:
        return self.load(kind, self.ids(kind, **equal))

    def first(self, kind: str, **equal: Hashable) -> Doc | None:
        return self.get(kind, next(iter(self.ids(kind, **equal)), None))

    def put(self, kind: str, doc: Doc) -> Doc:
        self._before.setdefault((kind, doc["id"]), self._rows[kind].get(doc["id"]))
        self._set(kind, doc["id"], encode(doc), doc)
        return doc

    def delete(self, kind: str, id: str) -> None:
        if id in self._rows[kind]:
            self._before.setdefault((kind, id), self._rows[kind][id])
            self._set(kind, id, None, None)

    def delete_where(self, kind: str, **equal: Hashable) -> None:
        for id in list(self.ids(kind, **equal)):
            self.delete(kind, id)

    def _set(self, kind: str, id: str, text: str | None, doc: Doc | None) -> None:
        old = self.get(kind, id)
        for field, index in self._indexes[kind].items():
            was, now = _keys(old, field), _keys(doc, field)
            for key in was - now:
                del index[key][id]
                if not index[key]:
                    del index[key]
            for key in now - was:
                index.setdefault(key, {})[id] = None
        if text is None:
            self._rows[kind].pop(id, None)
        else:
            self._rows[kind][id] = text

    def _index(self, kind: str, field: str) -> Index:
        if field not in self._indexes[kind]:
            index: Index = {}
            for id, text in self._rows[kind].items():
                for key in _keys(json.loads(text), field):
                    index.setdefault(key, {})[id] = None
            self._indexes[kind][field] = index
        return self._indexes[kind][field]


def _keys(doc: Doc | None, field: str) -> set[Hashable]:
    if doc is None:
        return set()
    name, _, inner = field.partition("__")
    value = doc.get(name)
    if inner:
        return {key for item in (value if isinstance(value, list) else [value]) for key in _keys(item, inner)}
    if isinstance(value, dict):
        return set(value.items())
    return set(value) if isinstance(value, list) else {value}
