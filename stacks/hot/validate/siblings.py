"""Checks a resource against the others of its template that it names."""

from typing import Any

from resources.contract import Declaration
from resources.values import Unknown, Values
from stacks.hot.evaluate.definitions import Definition
from stacks.hot.evaluate.frame import Frame
from stacks.hot.evaluate.properties import with_defaults
from stacks.hot.evaluate.readers import Symbols
from stacks.hot.evaluate.scope import Scope
from stacks.hot.problems import Mistake


def check(scope: Scope, definition: Definition, declaration: Declaration, frame: Frame) -> None:
    """Runs the type's `check_among`, and reports its errors to the frame."""

    def sibling(value: Any) -> Values:
        other = scope.definitions.get(Symbols.name_in(value)) if isinstance(value, Unknown) else None
        if other is None or other.external_id is not None or not isinstance(other.implementation, Declaration):
            return {}
        return with_defaults(other.implementation.properties, scope.symbolic(other))

    if type(declaration).check_among is not Declaration.check_among and definition.external_id is None:
        where = (*definition.resource.where, scope.dialect.words["properties"])
        for flaw in declaration.check_among(scope.symbolic(definition), sibling):
            frame.report((*where, *flaw.where), Mistake(flaw.message, flaw.suggestion))
