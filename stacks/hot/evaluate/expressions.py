"""Compiles a template's values once. A constant stays as it is; anything else becomes a `Node`."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from resources.schema import Where
from resources.values import UNKNOWN, Unknown, dig
from stacks.hot.evaluate.frame import OMITTED, Frame, Node
from stacks.hot.intrinsics import FIRST_HOT, VALUE_FUNCTIONS, Run, logic, references
from stacks.hot.intrinsics.arguments import NotKnown
from stacks.hot.limits import weigh
from stacks.hot.parse.dialects import Dialect
from stacks.hot.parse.documents import Findings
from stacks.hot.problems import Mistake

_ANY_VERSION = {function.name: function for function in VALUE_FUNCTIONS}

Guards = tuple[tuple["Choice", bool], ...]  # the `if` branches that must be taken to reach an expression


@dataclass(slots=True)
class MapNode(Node):
    written: dict[str, Any]
    nodes: dict[str, Node]

    def evaluate(self, frame: Frame) -> Any:
        result = self.written.copy()
        for key, node in self.nodes.items():
            if (value := node.evaluate(frame)) is OMITTED:
                del result[key]
            else:
                result[key] = value
        return result


@dataclass(slots=True)
class ListNode(Node):
    items: list[Any]

    def evaluate(self, frame: Frame) -> Any:
        values = [item.evaluate(frame) if isinstance(item, Node) else item for item in self.items]
        return [value for value in values if value is not OMITTED]


@dataclass(slots=True)
class Call(Node):
    run: Run
    arguments: Any
    where: Where

    def evaluate(self, frame: Frame) -> Any:
        arguments = frame.value(self.arguments)
        if isinstance(arguments, Unknown):
            return UNKNOWN
        try:
            result = self.run(arguments, frame)
            frame.spend(len(result) if isinstance(result, str) else weigh(result, frame.setting.limits))
        except NotKnown:
            return UNKNOWN
        except Mistake as mistake:
            return frame.report(self.where, mistake)
        return result


@dataclass(slots=True)
class Choice(Node):
    condition: Any
    where: Where
    if_true: Any = None
    if_false: Any = OMITTED

    def evaluate(self, frame: Frame) -> Any:
        truth = frame.holds(self.condition, self.where)
        if isinstance(truth, Unknown):
            return UNKNOWN
        taken = self.if_true if truth else self.if_false
        return taken.evaluate(frame) if isinstance(taken, Node) else taken


@dataclass(slots=True)
class Malformed(Node):
    """A malformed call. It fails only when it is evaluated, as a branch that is not taken may hold anything."""

    where: Where
    message: str
    suggestion: str = ""

    def evaluate(self, frame: Frame) -> Any:
        return frame.report(self.where, Mistake(self.message, self.suggestion))


@dataclass(frozen=True, slots=True)
class Mention:
    """One use of a resource's name in an expression, which makes that resource a dependency."""

    name: Any  # an expression
    guards: Guards
    where: Where
    or_parameter: bool = False


class Compiler:
    def __init__(self, dialect: Dialect, resources: Collection[str], findings: Findings) -> None:
        self.mentions: list[Mention] = []
        self._dialect = dialect
        self._resources = resources
        self._findings = findings

    def value(self, value: Any, where: Where) -> Any:
        return self._compile(value, where, (), False)

    def condition(self, value: Any, where: Where) -> Any:
        return self._compile(value, where, (), True)

    def _compile(self, value: Any, where: Where, guards: Guards, in_condition: bool) -> Any:
        if type(value) is list:
            items = [self._compile(item, (*where, n), guards, in_condition) for n, item in enumerate(value)]
            return ListNode(items) if any(isinstance(item, Node) for item in items) else value
        if type(value) is not dict:
            return value
        if len(value) == 1:
            ((name, arguments),) = value.items()
            if call := self._call(name, arguments, (*where, name), guards, in_condition):
                return call
        nodes = {}
        for key, item in value.items():
            if type(item) in (dict, list):
                compiled = self._compile(item, (*where, key), guards, in_condition)
                if compiled is not item:
                    nodes[key] = compiled
        return MapNode(value, nodes) if nodes else value

    def _call(self, name: str, written: Any, where: Where, guards: Guards, in_condition: bool) -> Node | None:
        run = (self._dialect.condition_functions if in_condition else self._dialect.functions).get(name)
        if run is None:
            return self._misplaced(name, written, where) if name in _ANY_VERSION else None
        if run is logic.choose:
            return self._choice(written, where, guards)
        arguments = self._compile(written, where, guards, in_condition)
        if run is references.get_resource:
            self.mentions.append(Mention(arguments, guards, where))
        elif run is references.get_attr and arguments and isinstance(arguments, list | Node):
            self.mentions.append(Mention(_first(arguments), guards, where))
        elif run is references.ref and (isinstance(arguments, Node) or str(arguments) in self._resources):
            self.mentions.append(Mention(arguments, guards, where, or_parameter=True))
        return Call(run, arguments, where)

    def _choice(self, written: Any, where: Where, guards: Guards) -> Node:
        least = 2 if self._dialect.date >= "2021-04-16" else 3
        if not isinstance(written, list) or not least <= len(written) <= 3:
            return Malformed(where, "takes [condition, value if true, value if false]")
        choice = Choice(self.condition(written[0], (*where, 0)), where)
        choice.if_true = self._compile(written[1], (*where, 1), (*guards, (choice, True)), False)
        if len(written) == 3:
            choice.if_false = self._compile(written[2], (*where, 2), (*guards, (choice, False)), False)
        return choice

    def _misplaced(self, name: str, written: Any, where: Where) -> Node | None:
        function, dialect = _ANY_VERSION[name], self._dialect
        if name in dialect.functions:
            hint = f"A condition can use: {', '.join(dialect.condition_functions)}."
            return Malformed(where, f"{name} cannot be used in a condition", hint)
        if dialect.is_hot and function.is_in(FIRST_HOT):
            return Malformed(where, f"{name} was removed in HOT {function.removed}", "Use HOT's own functions.")
        # To Heat it is an ordinary map, and templates rely on that to pass such keys as "filter".
        if isinstance(written, dict | list) or not dialect.is_hot:
            self._findings.add(where, "this is read as plain data", dialect.advice(name), warning=True)
        return None


def _first(arguments: Any) -> Any:
    """Returns an expression for the first item of a list, which may itself be computed."""
    if isinstance(arguments, ListNode):
        return arguments.items[0]
    return _FirstItem(arguments) if isinstance(arguments, Node) else dig(arguments, [0])


@dataclass(slots=True)
class _FirstItem(Node):
    items: Node

    def evaluate(self, frame: Frame) -> Any:
        return dig(frame.value(self.items), [0])
