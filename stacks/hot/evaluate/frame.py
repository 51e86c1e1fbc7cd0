"""The state of one evaluation: what its functions can read, the size that it has built, and its errors."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from resources.schema import Where, quoted
from resources.values import UNKNOWN, Unknown, Values
from stacks.hot.evaluate.bounded import Bounded
from stacks.hot.limits import Limits, too_large
from stacks.hot.parse.documents import MOST_PROBLEMS, Document, type_in_words
from stacks.hot.parse.files import Files
from stacks.hot.problems import Exceeded, Mistake, Problem, TooMuch, suggest

OMITTED: Any = object()  # what an `if` without a second value gives
LONGEST_CHAIN = 40  # of conditions that name each other


class Reader(Protocol):
    """Gives `get_resource` and `get_attr` the values of one scope's resources. Either method may raise `Failure`."""

    def reference(self, name: str) -> Any: ...

    def attribute(self, name: str, path: Sequence[Any]) -> Any:
        """Returns an attribute. `path` is the arguments after the resource's name; if empty, it means all of them."""


class Node:
    """A compiled expression that is not a constant."""

    __slots__ = ()

    def evaluate(self, frame: "Frame") -> Any:
        raise NotImplementedError


@dataclass(slots=True)
class Setting:
    """The inputs that all evaluations in one scope share: parameters, conditions, files and limits."""

    document: Document
    files: Files
    limits: Limits
    bounded: Bounded
    version: str = ""  # the date of the HOT version whose behaviour applies
    parameters: Values = field(default_factory=dict)  # with the pseudo parameters
    conditions: Mapping[str, Any] = field(default_factory=dict)
    mappings: Values = field(default_factory=dict)
    facade: Values | None = None
    zones: Sequence[str] = ()
    declared: Collection[str] = ()
    present: Collection[str] = ()  # the declared resources whose condition is not false
    decided: dict[str, Any] = field(default_factory=dict)


class Frame:
    """One evaluation.

    A function that fails is recorded in `problems` and gives UNKNOWN, so one pass finds every error.
    """

    __slots__ = ("_deciding", "problems", "reader", "setting", "spent", "tolerated")

    def __init__(self, setting: Setting, reader: Reader, tolerated: tuple[type[Mistake], ...] = ()) -> None:
        self.setting = setting
        self.reader = reader
        self.tolerated = tolerated  # the mistakes that are only warnings
        self.problems: list[Problem] = []
        self.spent = 0
        self._deciding: dict[str, None] = {}

    def value(self, expression: Any) -> Any:
        result = expression.evaluate(self) if isinstance(expression, Node) else expression
        return None if result is OMITTED else result

    def report(self, where: Where, mistake: Mistake) -> Any:
        """Records a mistake as a problem at `where`, and returns UNKNOWN. Raises `Exceeded` if evaluation must stop."""
        warning = isinstance(mistake, self.tolerated) and not isinstance(mistake, TooMuch)
        if warning and len(self.problems) >= MOST_PROBLEMS // 2:
            return UNKNOWN
        problem = self.setting.document.problem(where, mistake.message, mistake.suggestion, warning=warning)
        self.problems.append(problem)
        if isinstance(mistake, TooMuch) or len(self.problems) >= MOST_PROBLEMS:
            raise Exceeded(self.problems)
        return UNKNOWN

    def afford(self, size: int) -> None:
        """Raises `TooMuch` if a value of this size would exceed the limit. Call it before building the value."""
        if self.spent + size > self.setting.limits.value_size:
            raise too_large(self.setting.limits)

    def spend(self, size: int) -> None:
        self.afford(size)
        self.spent += size

    def resource(self, name: Any) -> str:
        """Returns the name if this scope has such a resource, and otherwise raises `Mistake`."""
        if not isinstance(name, str):
            raise Mistake(f"the name of a resource must be text, not {type_in_words(name)}")
        if name in self.setting.present:
            return name
        if name in self.setting.declared:
            raise Mistake(f"the resource {quoted(name)} is left out by its condition", "Use it inside an if.")
        hint = "It is a parameter: use get_param." if name in self.setting.parameters else ""
        raise Mistake(f"there is no resource {quoted(name)}", hint or suggest(name, self.setting.declared))

    def holds(self, expression: Any, where: Where) -> Any:
        """Evaluates a condition's expression to True, False or an Unknown, and reports any error at `where`."""
        try:
            return self.truth(self.value(expression))
        except Mistake as mistake:
            return self.report(where, mistake)

    def truth(self, condition: Any) -> Any:
        """Returns True, False or an Unknown for a condition that is given as a boolean or by name."""
        if condition is None:  # as in Heat
            return True
        if isinstance(condition, bool | Unknown):
            return condition
        if not isinstance(condition, str):
            raise Mistake(f"a condition must be a boolean or the name of a condition, not {type_in_words(condition)}")
        if condition not in self.setting.conditions:
            raise Mistake(f"there is no condition {quoted(condition)}", suggest(condition, self.setting.conditions))
        decided = self.setting.decided.get(condition)
        return self._decide(condition) if decided is None else decided

    def _decide(self, name: str) -> Any:
        if name in self._deciding:
            raise Mistake(f"the condition {quoted(name)} depends on itself")
        if len(self._deciding) >= LONGEST_CHAIN:
            raise TooMuch(f"conditions name each other deeper than the limit of {LONGEST_CHAIN}")
        before = len(self.problems)
        self._deciding[name] = None
        try:
            result = self.value(self.setting.conditions[name])
        except RecursionError:
            raise TooMuch("conditions are nested too deeply") from None
        finally:
            del self._deciding[name]
        if not isinstance(result, bool | Unknown):
            raise Mistake(
                f"the condition {quoted(name)} gives {type_in_words(result)}, not a boolean", "Compare with equals."
            )
        if len(self.problems) == before:
            self.setting.decided[name] = result
        return result
