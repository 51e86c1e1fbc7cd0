"""What an operation carries from one slice to the next, beside its records."""

import copy
from dataclasses import dataclass, field
from typing import Any, TypedDict


class Batches(TypedDict):
    built: list[str]  # the names of the members in finished batches
    until: float  # when the pause after the last batch ends


@dataclass
class Checkpoint:
    """It is saved with every commit, as plain JSON in `Operation.notes`, so it holds nothing hidden."""

    batches: dict[str, Batches] = field(default_factory=dict)  # by a group's record id
    deadlines: dict[str, float] = field(default_factory=dict)  # by path: when a nested template must be built
    found: dict[str, dict[str, list[str]]] = field(default_factory=dict)  # a name's ids, by kind and then name
    deleting: list[str] = field(default_factory=list)  # the ids of the records that are being deleted first
    harmed: dict[str, list[str]] = field(default_factory=dict)  # by record id: the records that its step takes along
    gone: list[str] = field(default_factory=list)  # the physical ids of what was deleted first
    hooks: dict[str, str] = field(default_factory=dict)  # the hook at which each path waits
    waiting: dict[str, str] = field(default_factory=dict)  # the conflict that each path waits on, in words
    remarks: dict[str, str] = field(default_factory=dict)  # what stays as it is at a path, and why
    taken: dict[str, dict[str, bool]] = field(default_factory=dict)  # by path: the records that released for it
    tries: dict[str, int] = field(default_factory=dict)  # how often each call has been repeated
    vacating: list[str] = field(default_factory=list)  # the id of the record that others are moving off, and why
    scaled: list[str] | None = None  # the paths of the groups that were asked to scale, once that is known
    hooked: bool = False  # a step has come to a hook, so the inbox may hold something for this operation
    recovered: bool = False

    @classmethod
    def load(cls, notes: dict[str, Any]) -> "Checkpoint":
        """Each slice finds its waits anew."""
        return cls(**{**copy.deepcopy(notes), "waiting": {}})

    def stored(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value != _EMPTY[name]}


_EMPTY = vars(Checkpoint())
