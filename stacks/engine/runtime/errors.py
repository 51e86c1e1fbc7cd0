"""How a step ends, other than well or with a type's own failure."""

from collections.abc import Sequence

from resources.contract import Blocker, Failure


class Stopped(Failure):
    """The engine will not go on. `kind` is as in `Cause.kind`."""

    def __init__(self, message: str, kind: str, blockers: Sequence[Blocker] = (), *, about: str = "") -> None:
        super().__init__(message)
        self.kind = kind
        self.blockers = blockers
        self.about = about  # the record that would have been destroyed


class Skipped(Exception):
    """The step only waited for something that failed."""
