"""A stack's records in memory, found by id, by path or by any other key."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Unpack

from resources.contract import Declaration, ResourceType
from stacks.plan.paths import ancestors, join, parent_of
from stacks.plan.record import Fields, Record, State

Keys = Callable[["RecordSet", Record], Iterable[Hashable]]


class _Index:
    """Record ids by each of their keys."""

    def __init__(self) -> None:
        self._keys: dict[str, tuple[Hashable, ...]] = {}
        self.ids: dict[Hashable, dict[str, None]] = defaultdict(dict)

    def set(self, record_id: str, keys: tuple[Hashable, ...]) -> None:
        if keys != (old := self._keys.get(record_id, ())):
            for key in old:
                self.ids[key].pop(record_id, None)
            for key in keys:
                self.ids[key][record_id] = None
            self._keys[record_id] = keys


class RecordSet:
    def __init__(self, records: Iterable[Record], types: Mapping[str, Declaration]) -> None:
        self._types = types
        self._records: dict[str, Record] = {}
        self._paths: dict[str, dict[str, Record]] = defaultdict(dict)
        self._indexes: dict[Keys, _Index] = {}
        for record in records:
            self._records[record.id] = self._paths[record.path][record.id] = record
        self.predicted: set[str] = set()  # the ids of those that a preview has changed, and the cloud has not
        self.predicted_in_place: set[str] = set()  # those of them whose update leaves their connections as they are
        self.predicted_gone: set[str] = set()  # the same, for those whose things went along with another
        self.predicted_released: set[tuple[str, str]] = set()  # the same, for a record's id and a key that it let go of

    def __iter__(self) -> Iterator[Record]:
        return iter(list(self._records.values()))

    def __len__(self) -> int:
        return len(self._records)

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

    def where(self, keys: Keys, key: Hashable) -> list[Record]:
        """Return the records for which `keys` yields `key`. Each index is built on first use, and then kept up."""
        if keys not in self._indexes:
            index = self._indexes[keys] = _Index()
            for record in self._records.values():
                index.set(record.id, tuple(keys(self, record)))
        return [self._records[record_id] for record_id in self._indexes[keys].ids.get(key, ())]

    def members(self, path: str) -> list[Record]:
        return self.where(_by_parent, path)

    def under(self, path: str, names: Iterable[str] | None = None) -> list[Record]:
        """Return the records inside a container, at any depth; with `names`, only those of these members."""
        if not path and names is None:
            return list(self)
        members = self.members(path) if names is None else [r for name in names for r in self.at(join(path, name))]
        inner = dict.fromkeys(member.path for member in members if member.container)
        return members + [record for below in inner for record in self.under(below)]

    def with_id(self, physical_id: str) -> list[Record]:
        return self.where(_by_physical_id, physical_id)

    def owner(self, physical_id: str) -> Record | None:
        """Return the record of the thing with this id. A link may go by the id of what it joins, and comes second."""
        owners = self.with_id(physical_id)
        if len(owners) == 1:
            return owners[0]
        return max(owners, key=lambda r: (bool(self.kind_of(r)), r.state is State.CURRENT), default=None)

    def declaration_of(self, record: Record) -> Declaration | None:
        return self._types.get(record.implementation)

    def type_of(self, record: Record) -> ResourceType | None:
        """Return the record's type; None for a container, and for a type whose plug-in has been uninstalled."""
        declaration = self._types.get(record.implementation)
        return declaration if isinstance(declaration, ResourceType) else None

    def kind_of(self, record: Record) -> str:
        """Return what a `Reference` calls the record's thing; empty if nothing can refer to it."""
        return resource_type.kind if (resource_type := self.type_of(record)) else ""

    def is_retained(self, record: Record) -> bool:
        """True if its deletion policy is Retain, or that of a container around it."""
        for path in ancestors(record.path):
            for container in self._paths[path].values():
                if container.deletion_policy == "Retain":
                    return True
        return record.deletion_policy == "Retain"

    def put(self, record: Record) -> Record:
        if (old := self._records.get(record.id)) and old.path != record.path:
            del self._paths[old.path][old.id]
        self._records[record.id] = self._paths[record.path][record.id] = record
        for keys, index in self._indexes.items():
            index.set(record.id, tuple(keys(self, record)))
        return record

    def change(self, record_id: str, /, **fields: Unpack[Fields]) -> Record:
        """Change a record by its id, as the copy that a step holds may have aged while the step waited."""
        return self.put(self._records[record_id].but(**fields))

    def promote(self, record_id: str) -> Record:
        """Make a record its path's current one, and retire the one that was."""
        if (old := self.current(self._records[record_id].path)) and old.id != record_id:
            self.change(old.id, state=State.RETIRED)
        return self.change(record_id, state=State.CURRENT)

    def drop(self, record_id: str) -> None:
        del self._paths[self._records.pop(record_id).path][record_id]
        for index in self._indexes.values():
            index.set(record_id, ())


def _by_parent(_: RecordSet, record: Record) -> tuple[str]:
    return (parent_of(record.path),)


def _by_physical_id(_: RecordSet, record: Record) -> tuple[str, ...]:
    return (record.physical_id,) if record.physical_id else ()
