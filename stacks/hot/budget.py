"""Holds a running stack to its limits. Validation cannot, where a size or a count hangs on another resource."""

from collections.abc import Iterable
from typing import Any

from resources.contract import Failure, ResourceType
from stacks.hot.evaluate.definitions import Definition, Evaluated
from stacks.hot.limits import DEFAULT_LIMITS, Limits, amount, weigh
from stacks.hot.problems import TooMuch


class _Total:
    """A sum in which each key counts once, as a roll builds a member twice."""

    def __init__(self) -> None:
        self.sum = 0
        self._parts: dict[tuple[str, str], int] = {}

    def set(self, key: tuple[str, str], part: int) -> None:
        self.sum += part - self._parts.get(key, 0)
        self._parts[key] = part


class Budget:
    """What one pass has asked for so far. Each method raises `Failure` once that is past a limit."""

    def __init__(self, limits: Limits = DEFAULT_LIMITS) -> None:
        self._limits = limits
        self._resources, self._size = _Total(), _Total()

    def add_members(self, path: str, count: int) -> None:
        self._resources.set((path, "members"), count)
        if self._resources.sum > (most := self._limits.resources):
            raise Failure(f"A stack may have at most {most} resources, nested ones included.")

    def add_resource(self, path: str, definition: Definition, evaluated: Evaluated) -> None:
        """A record holds its properties as written and as resolved. A pure type's attributes repeat them again."""
        kind = definition.implementation
        self.add_values(
            path, "properties", [evaluated.written], 3 if isinstance(kind, ResourceType) and kind.pure else 2
        )
        if evaluated.metadata:
            self.add_values(path, "metadata", [evaluated.metadata])

    def add_values(self, path: str, what: str, values: Iterable[Any], copies: int = 1) -> None:
        try:
            self._size.set((path, what), copies * sum(weigh(value, self._limits) for value in values))
        except TooMuch as error:
            raise Failure(f"In its {what}, {error.message}.") from None
        self.require_room()

    def require_room(self) -> None:
        if self._size.sum > (most := self._limits.computed_size):
            raise Failure(f"The values that the stack stores are together larger than the limit of {amount(most)}.")
