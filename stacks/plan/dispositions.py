"""What a walk has learned so far about which records stay and which go."""

from collections.abc import Collection
from dataclasses import dataclass, field

from stacks.plan.paths import name_of, parent_of
from stacks.plan.record import Record, State


@dataclass
class Dispositions:
    members: dict[str, Collection[str]] = field(default_factory=dict)  # the wanted names in each expanded container
    staying: dict[str, str] = field(default_factory=dict)  # for each decided path, the record that stays, if any
    built: set[str] = field(default_factory=set)

    def unwanted(self, path: str) -> bool:
        """Whether the path is known to be outside the wanted tree."""
        while path:
            parent = parent_of(path)
            if parent in self.members:
                return name_of(path) not in self.members[parent]
            if parent in self.built:  # as something that has no members
                return True
            path = parent
        return False

    def outgoing(self, record: Record) -> bool | None:
        """None while its path is undecided."""
        if self.unwanted(record.path):
            return True
        if record.path not in self.staying:
            return None
        return record.id != self.staying[record.path]

    def to_delete(self, record: Record) -> bool:
        """Whether clean-up takes it."""
        if record.path in self.built and not self.unwanted(record.path):
            return record.state is not State.CURRENT
        return self.unwanted(record.path)
