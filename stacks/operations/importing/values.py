"""Works out the values that a thing was made with: from the template if Heat reached it, or else from Heat's events."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from resources import schema
from resources.contract import Match, ResourceType
from resources.values import Values, leaves, plain

UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")


@dataclass(frozen=True)
class RecordedValues:
    """The fields of a record that say what its thing was made with."""

    written: Values = field(default_factory=dict)
    values: Values = field(default_factory=dict)
    references: Values = field(default_factory=dict)


@dataclass(frozen=True)
class Names:
    """Resolves names without ever failing: the image that a server was booted from may be long gone."""

    lookup: Callable[[str, str], list[Match]]

    def made(self, kind: ResourceType, written: Values, pins: Values | None = None) -> RecordedValues:
        if kind.any_property:
            return RecordedValues(written, written)
        named = {f"{of}:{text}": (of, text) for of, text in _named(kind, written)}
        references = {key: (pins or {}).get(key) or self._id(*name) for key, name in named.items()}
        values = schema.resolve(kind.properties, written, lambda of, text: references[f"{of}:{text}"])
        return RecordedValues(written, values, references)

    def as_reached(self, kind: ResourceType, written: Values, applied: Values | None) -> RecordedValues:
        """Returns the template's values. Each name keeps the id that it had for Heat, whatever it names today."""
        pins: dict[str, str] = {}
        for name in written.keys() & (applied or {}).keys():
            ours, heats = _named(kind, written, name), _named(kind, applied or {}, name)
            if [of for of, _ in ours] == [of for of, _ in heats]:
                pairs = zip(ours, heats, strict=True)
                pins |= {f"{of}:{text}": used for (of, text), (_, used) in pairs if _stands_for(text, used)}
        return self.made(kind, written, pins)

    def as_applied(self, kind: ResourceType, written: Values, applied: Values) -> RecordedValues:
        """Returns the values that Heat last applied.

        They are written as in the template where that means the same, so the next update sees only real differences.
        """
        wanted, had = self.made(kind, written).values, self.made(kind, applied).values
        behind = differing(kind, had, wanted)
        kept = {name: value for name, value in written.items() if name not in behind}
        return self.made(kind, kept | {name: value for name, value in applied.items() if name in behind})

    def _id(self, of: str, text: str) -> str:
        matches = [] if UUID.fullmatch(text) else self.lookup(of, plain(text))
        return matches[0].id if len(matches) == 1 else text


def cleaned(kind: ResourceType, properties: Values) -> Values:
    return properties if kind.any_property else schema.clean(kind.properties, kind.translate(properties), [])


def differing(kind: ResourceType, one: Values, other: Values) -> set[str]:
    def same(name: str) -> bool:
        pair = one.get(name), other.get(name)
        both_empty = all(value in (None, "", [], {}) for value in pair)
        return both_empty or pair[0] == pair[1] or (name in kind.properties and kind.properties[name].same(*pair))

    return {name for name in {*one, *other} if not same(name)}


def contradicted(kind: ResourceType, written: Values, applied: Values, secrets: Iterable[str]) -> list[tuple[str, str]]:
    """Returns the (property, secret) pairs in which a secret that was typed is not the one that Heat used.

    Properties that name other things are skipped, as Heat keeps those as ids.
    """

    def holds(value: Any, text: str) -> bool:
        return any(text in (leaf if isinstance(leaf, str) else json.dumps(leaf)) for leaf in leaves(value))

    shared = sorted(name for name in written.keys() & applied.keys() if not _named(kind, written, name))
    return [(n, text) for text in secrets for n in shared if holds(written[n], text) and not holds(applied[n], text)]


def _stands_for(text: str, used: str) -> bool:
    return text != used and not UUID.fullmatch(text)


def _named(kind: ResourceType, written: Values, only: str = "") -> list[tuple[str, str]]:
    asked: list[tuple[str, str]] = []

    def collect(of: str, text: str) -> str:
        asked.append((of, text))
        return text

    schema.resolve({n: p for n, p in kind.properties.items() if only in ("", n)}, written, collect)
    return asked
