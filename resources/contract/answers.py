"""What a type's functions return."""

from dataclasses import dataclass, field
from enum import StrEnum

from resources.values import Values


class Health(StrEnum):
    UNKNOWN = "unknown"
    HEALTHY = "healthy"
    DRIFTED = "drifted"  # worked out by the engine from the values seen; a type never says it
    BROKEN = "broken"
    MISSING = "missing"


@dataclass(frozen=True)
class Done:
    """The action is complete. What is None stays as recorded; `attributes` are merged into the recorded ones."""

    physical_id: str | None = None
    attributes: Values | None = None
    data: Values | None = None


@dataclass(frozen=True)
class NotYet:
    """Ask again later. Everything here is committed first, so one step's result survives a crash in the next."""

    reason: str = ""
    seconds: float | None = None  # None: soon, then backing off. A signal cuts a passive wait short.
    physical_id: str | None = None
    data: Values | None = None
    progress: Values | None = None  # comes back as `Context.progress`, until this action ends
    passive: bool = False  # waits for a signal or a clock: not worth finishing once the operation has failed


@dataclass(frozen=True)
class Observation:
    """What looking showed.

    `values` has only the properties that looking can tell, shaped like `Thing.values`. Where the cloud holds the
    recorded value in another form, give the recorded one: any difference counts as drift.
    """

    health: Health
    problem: str = ""
    values: Values = field(default_factory=dict)
    attributes: Values = field(default_factory=dict)
    complete: bool = False  # a create that failed left something that `settle` can finish
    building: bool = False  # the cloud is still making it, so a create that was given up on is not waited for again
    stopped: bool = False  # it is sound, and switched off; a stack can ask for that to count as broken


@dataclass(frozen=True)
class Blocker:
    """Something that stands in the way, such as a port on a subnet or a quota."""

    kind: str
    id: str
    name: str = ""
    held_by: str = ""  # the id of the server or router that it belongs to
    relation: str = "is in the way"  # ends the sentence: "is on this subnet"
    token: str = field(default="", compare=False)  # the one that it carries: whose it is while nothing holds it
    overrun: bool = False  # the cloud goes on and undoes it, so the stack's own holder lets go and takes hold again


@dataclass(frozen=True)
class Adjustment:
    """A request to scale a group, handed to that group's `adjust`."""

    group_id: str
    request: Values


@dataclass(frozen=True)
class Received:
    """A signal was accepted."""

    reason: str = ""
    adjustment: Adjustment | None = None
