"""Works out which members a ResourceGroup's removal list names.

An entry is a member's name or an id. Once the member is gone, its id no longer tells which one it was, and clients
send the same list again and again. So the group's state remembers what each entry was found to mean.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from resources.contract import Failure, Group
from resources.schema import quoted
from resources.values import Values

INDEX = re.compile(r"0|[1-9][0-9]{0,17}")


@dataclass(frozen=True)
class Entry:
    """One entry of a removal list, and what it was found to mean."""

    written: Any
    name: str = ""  # the name that it takes out of use, if any
    suspects: int = 0  # it matched no single member, so any member below this index may have been meant
    shared: bool = False  # several members had this id, so it never picks one


class Removals:
    """The names that are out of use, given a group's list and its earlier removals."""

    def __init__(self, group: Group) -> None:
        self._group = group
        self._earlier: Values = group.state.get("removed", {})
        self._listed_before = _listed(group.old or {})
        listed = _listed(group.values)
        self._holders = _holders(group) if listed or self._listed_before else {}
        self._next_index = max(map(_index, group.existing), default=-1) + 1 if listed else 0
        self._known = self._remembered()
        self.entries = {text: self._read(text, written) for text, written in listed.items()}
        self.removed = self._removed()  # each name, with the entry that removed it

    def names(self, count: int) -> list[str]:
        """Return the first `count` names that are not out of use."""
        return _names(count, self.removed)

    def state(self) -> Values:
        """Return what the group must store for the next time."""
        settled = {text: replace(entry, suspects=0) if entry.name else entry for text, entry in self.entries.items()}
        entries = [dict(vars(entry)) for entry in (self._known | settled).values()]
        return {"removed": self.removed, **({"entries": entries} if entries else {})}

    def refuse_to_guess(self, leaving: Collection[str]) -> None:
        """Raise `Failure` if one of the members `leaving` may go only because an entry missed the one it meant."""
        unnamed = [name for name in leaving if name not in self.removed]
        for text, entry in self.entries.items():
            holders = self._holders.get(text, set())
            suspects = [name for name in unnamed if _index(name) < entry.suspects and holders != {name}]
            if suspects:
                raise Failure(
                    f"{quoted(entry.written)} in removal_policies {_why_unmatched(entry, holders)}, so member "
                    f"{max(suspects, key=_index)} would be removed in its place. Give the name of the member to "
                    "remove, or take the entry out to remove the highest names."
                )

    def _remembered(self) -> dict[str, Entry]:
        if "entries" in self._group.state:
            return {str(stored["written"]): Entry(**stored) for stored in self._group.state["entries"]}
        # The group was imported, or stored by a release that kept only `removed`: its last list was dealt with.
        done = {text: Entry(written) for text, written in self._listed_before.items()}
        return done | {str(by): Entry(by, name) for name, by in self._earlier.items()}

    def _read(self, text: str, written: Any) -> Entry:
        existing, holders, known = self._group.existing, self._holders.get(text, set()), self._known.get(text)
        everyone = self._next_index
        if text in existing or text in self._earlier:
            return Entry(written, text)
        if known and known.name and not self._has_new_holder(known.name, text):
            # An id such as an address may have passed on to another member, which may or may not be meant.
            return Entry(written, known.name, everyone if holders - {known.name} else 0)
        suspects = known.suspects if known and not known.name else everyone
        if len(holders) > 1 or (known and known.shared):
            return Entry(written, suspects=suspects, shared=True)
        if holders:
            return Entry(written, min(holders))
        return Entry(written, text if INDEX.fullmatch(text) else "", suspects)

    def _has_new_holder(self, name: str, text: str) -> bool:
        """True if a finished update has given the name of the member that `text` removed to another."""
        return name in self._group.existing and name not in self._earlier and text not in self._listed_before

    def _removed(self) -> dict[str, Any]:
        listed = {e.name: self._earlier.get(e.name, e.written) for e in self.entries.values() if e.name}
        if self._group.values["removal_policies_mode"] == "update":
            return listed
        removed = {**self._earlier, **listed}
        return self._without_withdrawn(removed) if self._group.existing.keys().isdisjoint(listed) else removed

    def _without_withdrawn(self, removed: dict[str, Any]) -> dict[str, Any]:
        """Drop the removals that a failed update left undone, unless a sound member would go instead.

        They are no longer listed, as after a rollback, and their members are still there.
        """
        existing, count = self._group.existing, self._group.values["count"]
        done = {name: by for name, by in removed.items() if name not in existing}
        if done == removed or not isinstance(count, int):
            return removed
        displaced = set(_names(count, removed)).difference(_names(count, done))
        return done if all(existing[name].failed for name in displaced & existing.keys()) else removed


def _names(count: int, removed: Collection[str]) -> list[str]:
    return list(itertools.islice((name for name in map(str, itertools.count()) if name not in removed), count))


def _index(name: str) -> int:
    return int(name) if INDEX.fullmatch(name) else 0


def _listed(values: Values) -> dict[str, Any]:
    entries = (entry for policy in values.get("removal_policies", ()) for entry in policy.get("resource_list", ()))
    return {str(entry): entry for entry in entries if entry not in (None, "")}


def _holders(group: Group) -> Mapping[str, set[str]]:
    """Return the names of the members that have each id."""
    holders = defaultdict(set)
    for name, member in group.existing.items():
        for identifier in (member.reference, *member.ids):
            if identifier is not None:
                holders[str(identifier)].add(name)
    return holders


def _why_unmatched(entry: Entry, holders: set[str]) -> str:
    if entry.shared:
        return "is an id that several members have shared"
    return f"has already removed member {entry.name}, and is now another's id" if holders else "matches no member"
