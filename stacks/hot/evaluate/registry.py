"""The resource registry: what a type's name stands for at one place in the tree."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from resources.contract import Declaration
from stacks.hot.parse.files import TEMPLATE_SUFFIXES

HOOKS = ("pre-create", "pre-update", "pre-delete", "post-create", "post-update", "post-delete")
RESTRICTED_ACTIONS = ("update", "replace")

_FORMER_PREFIX, _PREFIX = "OS::Quantum::", "OS::Neutron::"
_LONGEST_CHAIN = 20
_OWN = "resources/"  # prefix of an entry that is for one resource only, and so is never `spent`


@dataclass(frozen=True)
class Resolution:
    """What a type's name resolves to: a declaration, or a template file with the registry entry that led to it."""

    declaration: Declaration | None = None
    file: str = ""
    entry: str = ""


@dataclass(frozen=True)
class Entries:
    """The entries for one resource in a registry's `resources` section: hooks, restrictions and type mappings."""

    parts: tuple[Mapping[str, Any], ...] = ()  # from the wildcards that match it, then from its own name

    def listed(self, key: str) -> frozenset[str]:
        written = (part.get(key) for part in self.parts)
        return frozenset(x for w in written if isinstance(w, str | list) for x in ([w] if isinstance(w, str) else w))

    def mapping(self, type_name: str) -> str | None:
        return next((p[type_name] for p in reversed(self.parts) if isinstance(p.get(type_name), str)), None)


NO_ENTRIES = Entries()


@dataclass(frozen=True, eq=False)
class Registry:
    types: Mapping[str, Declaration]
    mappings: Mapping[str, str]
    by_resource: tuple[Mapping[str, Any], ...] = ()
    spent: frozenset[str] = frozenset()  # entries already used above, so a template can wrap the original type
    _resolved: dict[str, Resolution | None] = field(default_factory=dict, init=False)
    _below: dict[str, "Registry"] = field(default_factory=dict, init=False)

    def entries(self, resource: str) -> Entries:
        if not self.by_resource:
            return NO_ENTRIES
        parts = [part for pattern, part in self._patterns if fnmatchcase(resource, pattern)]
        parts += [level[resource] for level in self.by_resource if isinstance(level.get(resource), dict)]
        return Entries(tuple(parts)) if parts else NO_ENTRIES

    def below(self, entries: Entries, entry: str) -> "Registry":
        """Returns the registry that applies inside a nested template or a group."""
        spent = self.spent if entry.startswith(_OWN) else self.spent | {entry}
        if entries.parts:
            return replace(self, by_resource=entries.parts, spent=spent)
        if entry not in self._below:
            self._below[entry] = replace(self, by_resource=(), spent=spent)
        return self._below[entry]

    def resolve(self, type_name: str, entries: Entries) -> Resolution | None:
        if entries.parts:
            return self._search(type_name, entries, set(self.spent), 0)
        if type_name not in self._resolved:
            self._resolved[type_name] = self._search(type_name, entries, set(self.spent), 0)
        return self._resolved[type_name]

    def _search(self, name: str, entries: Entries, tried: set[str], depth: int, via: str = "") -> Resolution | None:
        if name.endswith(TEMPLATE_SUFFIXES):
            return Resolution(file=name, entry=via)
        for entry, target in self._candidates(name, entries) if depth < _LONGEST_CHAIN else ():
            if entry not in tried and target != name:
                tried.add(entry)
                if found := self._search(target, entries, tried, depth + 1, entry):
                    return found
        if name in self.types:
            return Resolution(self.types[name])
        if name.startswith(_FORMER_PREFIX):
            return self._search(name.replace(_FORMER_PREFIX, _PREFIX), entries, tried, depth + 1, via)
        return None

    def _candidates(self, name: str, entries: Entries) -> Iterator[tuple[str, str]]:
        """Yields each entry that could map the name, with its target.

        The order is Heat's: the resource's own entry, then alphabetical, which puts a wildcard before a name.
        """
        if own := entries.mapping(name):
            yield _OWN + name, own
        for entry in self._wildcards:
            if name.startswith(entry[:-1]):
                target = self.mappings[entry]
                yield entry, target[:-1] + name[len(entry) - 1 :] if target.endswith("*") else target
        if name in self.mappings:
            yield name, self.mappings[name]

    @cached_property
    def _wildcards(self) -> list[str]:
        return sorted(entry for entry in self.mappings if entry.endswith("*"))

    @cached_property
    def _patterns(self) -> list[tuple[str, Mapping[str, Any]]]:
        pairs = (pair for level in self.by_resource for pair in level.items())
        return [(name, part) for name, part in pairs if isinstance(part, dict) and set(name) & set("*?[")]
