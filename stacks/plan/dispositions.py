"""What a walk has learned so far about which records stay and which go."""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import Enum, auto

from stacks.plan.paths import ancestors, name_of, parent_of
from stacks.plan.record import Record, State


class Disposition(Enum):
    UNDECIDED = auto()  # the walk has not reached its path
    OUTGOING = auto()  # it is no longer wanted, or is being replaced
    CHANGING = auto()  # it stays, and its step has not ended
    STAYING = auto()  # it stays as it is now
    STOPPED = auto()  # its step failed, or will not be reached


@dataclass
class Dispositions:
    members: dict[str, Collection[str]] = field(default_factory=dict)  # the wanted names in each expanded container
    staying: dict[str, str] = field(default_factory=dict)  # for each decided path, the record that stays, if any
    built: set[str] = field(default_factory=set)
    stopped: set[str] = field(default_factory=set)  # the paths that failed, or were skipped

    def of(self, record: Record) -> Disposition:
        path = record.path
        if self.unwanted(path) or self.staying.get(path, record.id) != record.id:
            return Disposition.OUTGOING
        if path in self.built:
            return Disposition.STAYING
        if path in self.stopped or not self.stopped.isdisjoint(ancestors(path)):
            return Disposition.STOPPED
        return Disposition.CHANGING if path in self.staying else Disposition.UNDECIDED

    def unwanted(self, path: str) -> bool:
        """True if the path is known to be outside the wanted tree."""
        while path:
            parent = parent_of(path)
            if parent in self.members:
                return name_of(path) not in self.members[parent]
            if parent in self.built:  # as something that has no members
                return True
            path = parent
        return False

    def to_delete(self, record: Record) -> bool:
        """True if clean-up takes the record: its path is unwanted, or another record has been built there."""
        return self.unwanted(record.path) or (record.path in self.built and record.state is not State.CURRENT)
