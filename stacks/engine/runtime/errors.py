"""How a step ends, other than well or with a type's own failure."""

from collections.abc import Sequence

from resources.contract import Blocker, Failure
from stacks.plan.cause import CauseKind


class Stopped(Failure):
    """The engine will not go on."""

    def __init__(self, message: str, kind: CauseKind, blockers: Sequence[Blocker] = (), *, about: str = "") -> None:
        super().__init__(message)
        self.kind = kind
        self.blockers = blockers
        self.about = about  # the id of the record that would have been harmed


class LeaseLost(Failure):
    """Another worker has taken the stack over."""


class Skipped(Exception):
    """The step only waited for something that failed."""
