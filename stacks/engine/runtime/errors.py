"""How a step ends, other than well or with a type's own failure."""

from resources.contract import Failure


class LeaseLost(Failure):
    """Another worker has taken the stack over."""


class Skipped(Exception):
    """The step only waited for something that failed."""
