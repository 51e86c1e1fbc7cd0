"""How a step ends, other than well or with a type's own failure."""

from collections.abc import Iterable

from resources.contract import Effect, Failure


class LeaseLost(Failure):
    """Another worker has taken the stack over."""


class Skipped(Exception):
    """The step only waited for something that failed."""


class WouldStop(Failure):
    """The preview of a child stack stops part of the way. `effects` are those of what it would do until then."""

    def __init__(self, message: str, effects: Iterable[Effect]) -> None:
        super().__init__(message)
        self.effects = tuple(effects)
