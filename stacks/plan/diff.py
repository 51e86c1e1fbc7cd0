"""Compares a record with what is wanted, and with what was seen."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from resources.contract import Change, Observation, ResourceType
from resources.schema import TemplateText, VaryingReference
from resources.values import Values, has_unknown, leaves
from stacks.hot.parse.spellings import say_the_same
from stacks.plan.record import Doubt, Record

_EMPTY: tuple[Any, ...] = (None, "", [], {})


@dataclass(frozen=True, slots=True)
class Wanted:
    """A definition with its functions evaluated and its names resolved."""

    resource_type: ResourceType
    written: Values
    values: Values
    references: Values = field(default_factory=dict)
    external_id: str | None = None
    restoring: frozenset[str] = frozenset()  # the names whose values come from the snapshot that is being restored
    import_id: str | None = None
    metadata: Values = field(default_factory=dict)


class Difference(NamedTuple):
    values: Values  # what the record's values are to become
    names: frozenset[str] = frozenset()  # what an update has to set
    forcing: frozenset[str] = frozenset()
    immutable: frozenset[str] = frozenset()
    impossible: tuple[str, ...] = ()  # why the cloud cannot do what the template asks
    staying: tuple[str, ...] = ()  # the same, for values that are left as they are
    restoring: frozenset[str] = frozenset()  # the names that have yet to bring back the snapshot

    @property
    def change(self) -> Change:
        return Change(self.values, self.names, self.restoring)


def compare(
    record: Record,
    wanted: Wanted,
    seen: Observation | None = None,
    already_so: frozenset[str] = frozenset(),
    *,
    going_back: bool = False,
    restoring: frozenset[str] = frozenset(),
    seen_impossible: Mapping[str, str] | None = None,
) -> Difference:
    """Return what an update would have to touch. Only a change of definition can force a replacement, never drift."""
    resource_type, values = wanted.resource_type, _values_for(record, wanted)
    if values is record.values and not (seen or record.attempted or record.released or restoring):
        return Difference(values)
    declared = resource_type.properties
    changed = frozenset(n for n in {*values, *record.values} if _differs(resource_type, n, record, values))
    immutable = frozenset(name for name in changed if name in declared and declared[name].immutable)
    again, changed = restoring - changed, changed | restoring
    forcing = _forcing(resource_type, record, values, changed, restoring)
    forcing |= frozenset() if resource_type.restores_again else again
    fixed = (forcing | immutable) - restoring
    if met := {n for n in fixed if n in already_so or _both_empty(record.values.get(n), values.get(n))}:
        changed, forcing, immutable = changed - met, forcing - met, immutable - met
    names = changed | _unsure(record, values, seen)
    drifted = drift(resource_type, record, seen) if seen else {}
    to_put_back = frozenset(drifted) - changed - met
    to_put_back -= _forcing(resource_type, record, values, to_put_back)
    difference = Difference(values, names | to_put_back, forcing, immutable, restoring=restoring)
    if forcing or not difference.names:
        return difference
    actual = replace(record.thing, values={**record.values, **drifted}) if drifted else record.thing
    impossible = {name: why for name, why in (seen_impossible or {}).items() if name in difference.names}
    for name, why in {**impossible, **resource_type.impossible(actual, difference.change)}.items():
        if name in changed and not going_back:
            difference = difference._replace(impossible=(*difference.impossible, why))
        else:
            difference = _leaving(difference, name, why, actual.values if going_back or name in names else values)
    return difference


def _leaving(difference: Difference, name: str, why: str, source: Values) -> Difference:
    """Return the difference with one property left as it is, and recorded with the value that `source` has."""
    values = {**difference.values, name: source[name]} if name in source else difference.values
    note = f"{name} stays as it is. {why}"
    return difference._replace(values=values, names=difference.names - {name}, staying=(*difference.staying, note))


def _both_empty(one: Any, other: Any) -> bool:
    return one in _EMPTY and other in _EMPTY


def drift(resource_type: ResourceType, record: Record, seen: Observation) -> dict[str, Any]:
    """Return the seen values that differ from the recorded ones. An unset property cannot drift."""
    return {
        name: value
        for name, value in seen.values.items()
        if name in record.values and not _same(resource_type, name, record.values[name], value)
    }


def drifted_for_good(resource_type: ResourceType, record: Record) -> bool:
    """True if something has drifted that cannot be put back in place."""
    return bool(_forcing(resource_type, record, record.values, frozenset(record.drift)))


def can_put_back(resource_type: ResourceType, record: Record) -> bool:
    """True if an update would undo some of the record's drift."""
    names = frozenset(record.drift)
    names -= _forcing(resource_type, record, record.values, names)
    actual = replace(record.thing, values={**record.values, **record.drift})
    return bool(names and names - resource_type.impossible(actual, Change(record.values, names)).keys())


def _values_for(record: Record, wanted: Wanted) -> Values:
    """Return the values to reach. Unchanged text keeps its default, and its id unless that now resolves elsewhere."""
    moved = {found for text, found in record.references.items() if wanted.references.get(text, found) != found}
    if wanted.references.keys() - record.references.keys():  # up to format 3, these were recorded by name
        names = (n for n, declared in wanted.resource_type.properties.items() if isinstance(declared, VaryingReference))
        moved |= {record.values[name] for name in names if name in record.values}
    if not moved and identical(record.written, wanted.written):
        return record.values
    values = {}
    for name in {**record.values, **wanted.values}:
        unchanged = identical(record.written.get(name), wanted.written.get(name))
        source = record.values if unchanged and moved.isdisjoint(leaves(record.values.get(name))) else wanted.values
        if name in source:
            values[name] = source[name]
    return values


def _unsure(record: Record, values: Values, seen: Observation | None) -> frozenset[str]:
    """Return the names that were released, or that an unfinished update may have changed.

    One whose update failed, and that is seen to have the wanted value still, is left out.
    """

    def untouched(name: str) -> bool:
        if record.doubt is not Doubt.FAILED or not seen or name not in seen.values:
            return False
        return bool(seen.values[name] == record.values.get(name) == values.get(name))

    return frozenset(record.released) | {name for name in record.attempted if not untouched(name)}


def _forcing(
    resource_type: ResourceType,
    record: Record,
    values: Values,
    names: frozenset[str],
    restoring: frozenset[str] = frozenset(),
) -> frozenset[str]:
    return frozenset(resource_type.forces_replacement(record.thing, Change(values, names, restoring)) if names else ())


def _differs(resource_type: ResourceType, name: str, record: Record, values: Values) -> bool:
    return has_unknown(values.get(name)) or not _same(resource_type, name, record.values.get(name), values.get(name))


def _same(resource_type: ResourceType, name: str, one: Any, other: Any) -> bool:
    if one == other:
        return identical(one, other)
    declared = resource_type.properties.get(name)
    if isinstance(declared, TemplateText) and isinstance(one, str) and isinstance(other, str):
        return say_the_same(one, other)
    return declared is not None and declared.same(one, other)


def identical(one: Any, other: Any) -> bool:
    """True if they are equal, and not only because Python takes true for 1."""
    return bool(one == other) and _booleans(one) == _booleans(other)


def _booleans(value: Any) -> int:
    return list(map(type, leaves(value))).count(bool)
