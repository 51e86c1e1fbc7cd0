"""What a walk has learned so far about which records stay and which go."""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import Enum, auto

from stacks.plan.paths import ancestors, name_of, parent_of, within_any
from stacks.plan.record import Record, State
from stacks.plan.record_set import RecordSet

RETAINED = "It is retained, as its deletion policy says."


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
    retained: set[str] = field(default_factory=set)  # the paths whose wanted deletion policy is Retain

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
        """True if the path is known to be outside the wanted tree.

        Every level counts, as a rolling update drops a spare member after the walk has wanted what is in it.
        """
        while path:
            parent = parent_of(path)
            if parent in self.members:
                if name_of(path) not in self.members[parent]:
                    return True
            elif parent in self.built:  # as something that has no members
                return True
            path = parent
        return False

    def to_delete(self, record: Record) -> bool:
        """True if clean-up takes the record: its path is unwanted, or another record has been built there."""
        return self.unwanted(record.path) or (record.path in self.built and record.state is not State.CURRENT)

    def retains(self, records: RecordSet, record: Record) -> bool:
        """True if the record says Retain, or the wanted tree says so at its path."""
        return records.is_retained(record) or within_any(record.path, self.retained)

    def why_left(self, records: RecordSet, record: Record) -> str:
        """Return why clean-up leaves the thing in the cloud as it drops the record; empty if it deletes the thing."""
        if record.external:
            whose = "It has been handed over" if record.handed_over else "The stack does not own it"
            whose = "It was imported" if record.handed_over and record.imported else whose
            return f"{whose}, so it is left alone."
        for other in records.with_id(record.physical_id):
            stays = other.state is State.CURRENT and not self.to_delete(other)
            if stays and other.implementation == record.implementation:
                return f"It lives on as {other.path}."
        return RETAINED if not record.container and records.is_retained(record) else ""

    def why_deleted(self, record: Record) -> str:
        if self.unwanted(record.path):
            return "it is no longer wanted"
        return "it has been replaced" if record.made else "its create did not complete"
