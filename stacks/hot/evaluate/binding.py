"""Gives a template's parameters their values."""

from collections.abc import Callable
from typing import Any

from resources.schema import quoted
from resources.values import UNKNOWN, Unknown, Values
from stacks.hot.evaluate.library import Library
from stacks.hot.parse.conversions import EMPTY, from_property
from stacks.hot.parse.documents import MOST_PROBLEMS
from stacks.hot.parse.parameters import Parameter
from stacks.hot.parse.template import Template
from stacks.hot.problems import Exceeded, Mistake, Problem, TooMuch, suggest

Blame = Callable[[str, str, str], Problem]  # (parameter, message, suggestion) -> a problem where the value was given


class Binding:
    """Binds a template's parameters. A missing or invalid value is added to `problems` and bound to UNKNOWN."""

    def __init__(self, library: Library, template: Template) -> None:
        self.problems: list[Problem] = []
        self._library = library
        self._template = template

    def of_root(self, *, required: bool) -> dict[str, Any]:
        given = self._library.environment.parameters
        self._check_names(given, self._in_parameters)
        missing = self._at_declaration if required else None
        declarations = self._template.parameters.items()
        return {name: self._bind(p, given.get(name), self._in_parameters, missing) for name, p in declarations}

    def of_nested(self, properties: Values, blame: Blame) -> dict[str, Any]:
        self._check_names(properties, blame)
        declarations = self._template.parameters.items()
        return {name: self._bind(p, self._property(p, properties, blame), blame, blame) for name, p in declarations}

    def _property(self, parameter: Parameter, properties: Values, blame: Blame) -> Any:
        value = properties.get(parameter.name)
        if value is None:
            # As in Heat, a null property counts as given, and as empty unless there is a default.
            given = parameter.name in properties and self._default(parameter)[0] is None
            return EMPTY[parameter.type] if given else None
        try:
            return from_property(parameter.type, value)
        except ValueError as error:
            self.problems.append(blame(parameter.name, f"{parameter.shown(value)} {error}", ""))
            return UNKNOWN

    def _bind(self, parameter: Parameter, value: Any, blame: Blame, missing: Blame | None) -> Any:
        if value is None:
            value, blame = self._default(parameter)
        if value is None:
            if missing:
                message = f"the parameter {quoted(parameter.name)} of {self._template.file} needs a value"
                self.problems.append(missing(parameter.name, message, "It has no default."))
            return UNKNOWN
        try:
            return parameter.clean(value, self._library.limits, self._library.bounded)
        except Mistake as mistake:
            self.problems.append(blame(parameter.name, mistake.message, mistake.suggestion))
            if isinstance(mistake, TooMuch):
                raise Exceeded(self.problems) from None
            return UNKNOWN

    def _default(self, parameter: Parameter) -> tuple[Any, Blame]:
        defaults = self._library.environment.parameter_defaults
        if parameter.name in defaults:
            return defaults[parameter.name], self._in_defaults
        return parameter.default, self._at_declaration

    def _check_names(self, given: Values, blame: Blame) -> None:
        declared = self._template.parameters
        for name in [name for name in given if name not in declared and not isinstance(name, Unknown)][:MOST_PROBLEMS]:
            message = f"{self._template.file} has no parameter {quoted(name)}"
            self.problems.append(blame(name, message, suggest(name, declared)))

    def _at_declaration(self, name: str, message: str, suggestion: str) -> Problem:
        return self._template.document.problem((self._template.dialect.words["parameters"], name), message, suggestion)

    def _in_parameters(self, name: str, message: str, suggestion: str) -> Problem:
        origin = self._library.environment.origins.get(("parameters", name))
        if origin is None:
            return self._at_declaration(name, message, suggestion)
        return origin.problem(("parameters", name), message, suggestion)

    def _in_defaults(self, name: str, message: str, suggestion: str) -> Problem:
        where = ("parameter_defaults", name)
        return self._library.environment.origins[where].problem(where, message, suggestion)
