"""Splits a group's work into batches."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from resources.contract import Expansion, Group, Member
from resources.schema import Integer, Number
from resources.values import Values, has_unknown

MOST_MEMBERS = 10_000
# Expanding looks at every member. So each expansion plans batches for this share of them, and a roll's cost is linear.
PLANNED_SHARE = 1 / 16

BATCH = {
    "max_batch_size": Integer(doc="The most members to work on at once.", default=1, minimum=1),
    "pause_time": Number(doc="Seconds to wait between batches.", default=0, minimum=0),
}
ROLLING = {"min_in_service": Integer(doc="The fewest members to leave untouched.", default=0, minimum=0), **BATCH}


@dataclass(frozen=True)
class Pace:
    batch: int = 1
    pause: float = 0.0
    in_service: int = 0

    @classmethod
    def of(cls, policy: Values | None) -> "Pace | None":
        """None if there is no policy, or in a preview that cannot know it yet."""
        if policy is None or has_unknown(policy):
            return None
        return cls(policy["max_batch_size"], policy["pause_time"], policy.get("min_in_service", 0))

    def spares(self, size: int) -> int:
        """How many members beyond `size` it takes to work on a whole batch and keep enough in service."""
        return max(0, min(self.batch, size) + min(self.in_service, size) - size)


@dataclass(frozen=True)
class Roll:
    """The way to the members `names`, with `spares` standing in until the last batch."""

    names: Sequence[str]
    define: Callable[[str], Member]
    pace: Pace | None = None  # None: all at once
    spares: Sequence[str] = ()
    changed: bool = True  # if not, only a template behind the members can have changed, and resizing is not paced

    def expansion(self, group: Group, definition: Any, state: Values) -> Expansion:
        """`definition` is whatever the members are made from. With it and the templates unchanged, nothing is paced."""
        reached = digest_of(group, [group.sources, definition])
        if self.pace is not None and (self.changed or group.state.get("reached") != reached):
            staying = {*self.names, *self.spares} if self.changed else group.existing.keys()
            if planned := self._batches(group, self.pace, sum(_serves(group, name) for name in staying)):
                held = frozenset(name for name in staying if name in group.existing or name in group.built)
                first, *later = ({name: self.define(name) for name in batch} for batch in planned)
                return Expansion(first, state, held.difference(first), more=True, pause=self.pace.pause, later=later)
        return Expansion({name: self.define(name) for name in self.names}, {**state, "reached": reached})

    def _waiting(self, group: Group) -> list[str]:
        """New members come first and working ones last, so that capacity is added before any is taken away."""
        pending = [name for name in self.names if name not in group.built]
        present = sorted((name for name in pending if name in group.existing), key=lambda n: _serves(group, n))
        if not self.changed:
            return present
        spares = [name for name in self.spares if present and not _serves(group, name)]
        return [*(name for name in pending if name not in group.existing), *spares, *present]

    def _batches(self, group: Group, pace: Pace, serving: int) -> list[list[str]]:
        """Return the next few batches, never the last one. `serving` is how many members are in service now."""
        waiting, batches, done = self._waiting(group), [], 0
        while done < PLANNED_SHARE * len(self.names):
            first = waiting[done : done + pace.batch]
            idle = sum(not _serves(group, name) for name in first)
            to_spare = max(0, serving - min(pace.in_service, len(self.names)))
            batch = first[: max(1, idle + to_spare)]
            if (done := done + len(batch)) == len(waiting):
                break
            batches.append(batch)
            serving += sum(not _serves(group, name) for name in batch)
        return batches


def digest_of(group: Group, data: Any) -> str:
    return hashlib.sha256(json.dumps([group.token, data], sort_keys=True).encode()).hexdigest()[:16]


def _serves(group: Group, name: str) -> bool:
    return name in group.built or (name in group.existing and not group.existing[name].failed)
