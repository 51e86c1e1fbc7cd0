"""Compares a record with what is wanted, and with what was seen."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from resources.contract import Change, Observation, ResourceType
from resources.values import Values, has_unknown, leaves
from stacks.plan.record import Doubt, Record


@dataclass(frozen=True, slots=True)
class Wanted:
    """A definition with its functions evaluated and its names resolved."""

    kind: ResourceType
    written: Values
    values: Values
    references: Values = field(default_factory=dict)
    external_id: str | None = None


class Difference(NamedTuple):
    values: Values  # what the record's values are to become
    names: frozenset[str] = frozenset()
    forcing: frozenset[str] = frozenset()
    immutable: frozenset[str] = frozenset()

    @property
    def change(self) -> Change:
        return Change(self.values, self.names)


def compare(record: Record, wanted: Wanted, seen: Observation | None = None) -> Difference:
    """What an update would have to touch. Only a change of definition can force a replacement, never drift."""
    kind, values = wanted.kind, _values_for(record, wanted)
    if values is record.values and not (seen or record.attempted or record.released):
        return Difference(values)
    changed = frozenset(
        () if values is record.values else (n for n in {*values, *record.values} if _differs(kind, n, record, values))
    )
    names = changed | _unsure(record, values, seen) if record.attempted or record.released else changed
    if seen:
        drifted = frozenset(drift(kind, record, seen)) - changed
        names |= drifted - _forcing(kind, record, values, drifted)
    immutable = frozenset(n for n in changed if n in kind.properties and kind.properties[n].immutable)
    return Difference(values, names, _forcing(kind, record, values, changed), immutable)


def drift(kind: ResourceType, record: Record, seen: Observation) -> dict[str, Any]:
    """The seen values that differ. What the cloud filled in for an unset property is not drift."""
    return {
        name: value
        for name, value in seen.values.items()
        if name in record.values and not _same(kind, name, record.values[name], value)
    }


def drifted_for_good(kind: ResourceType, record: Record) -> bool:
    """Whether something has drifted that cannot be put back in place."""
    return bool(_forcing(kind, record, record.values, frozenset(record.drift)))


def _values_for(record: Record, wanted: Wanted) -> Values:
    """Unchanged text keeps its default, and its id unless that now resolves elsewhere."""
    moved = {found for text, found in record.references.items() if wanted.references.get(text, found) != found}
    if not moved and _identical(record.written, wanted.written):
        return record.values
    values = {}
    for name in {**record.values, **wanted.values}:
        unchanged = _identical(record.written.get(name), wanted.written.get(name))
        source = record.values if unchanged and moved.isdisjoint(leaves(record.values.get(name))) else wanted.values
        if name in source:
            values[name] = source[name]
    return values


def _unsure(record: Record, values: Values, seen: Observation | None) -> frozenset[str]:
    """An attempt counts in both directions, unless it failed and is seen to have left the wanted value alone."""

    def untouched(name: str) -> bool:
        if record.doubt is not Doubt.FAILED or not seen or name not in seen.values:
            return False
        return bool(seen.values[name] == record.values.get(name) == values.get(name))

    return frozenset(record.released) | {name for name in record.attempted if not untouched(name)}


def _forcing(kind: ResourceType, record: Record, values: Values, names: frozenset[str]) -> frozenset[str]:
    return frozenset(kind.forces_replacement(record.thing, Change(values, names)) if names else ())


def _differs(kind: ResourceType, name: str, record: Record, values: Values) -> bool:
    return has_unknown(values.get(name)) or not _same(kind, name, record.values.get(name), values.get(name))


def _same(kind: ResourceType, name: str, one: Any, other: Any) -> bool:
    if one == other:
        return _identical(one, other)
    return name in kind.properties and kind.properties[name].same(one, other)


def _identical(one: Any, other: Any) -> bool:
    """Equal, and not only because Python takes true for 1."""
    return bool(one == other) and _booleans(one) == _booleans(other)


def _booleans(value: Any) -> int:
    return list(map(type, leaves(value))).count(bool)
