"""What a template says of a resource before the containers around it can be evaluated."""

from collections.abc import Iterator, Sequence

from resources.contract import ContainerType, Failure, Group, Undecided
from resources.values import UNKNOWN
from stacks.hot.evaluate import properties
from stacks.hot.evaluate.definitions import Definition, Identity
from stacks.hot.evaluate.frame import Frame
from stacks.hot.evaluate.readers import Unknowns
from stacks.hot.evaluate.scope import Scope
from stacks.hot.parse.template import Template
from stacks.hot.problems import Mistake

_NOT_MADE_YET = Identity(UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN)


def definitions_along(scope: Scope | None, names: Sequence[str]) -> Iterator[Definition]:
    """Yield the definition of each name on the way down from a scope, as far as no resource's value decides it."""
    for name, below in zip(names, [*names[1:], ""], strict=True):
        if not (scope and (definition := scope.definitions.get(name))):
            return
        yield definition
        try:
            scope = _inside(scope, definition, below) if below else None
        except (Failure, Mistake, Undecided):  # the container's own step reports that
            return


def _inside(scope: Scope, definition: Definition, member: str) -> Scope | None:
    """Return the scope inside a container. In a group, a sample stands for the member with the given name."""
    evaluated = properties.evaluate(definition, scope.dialect, Frame(scope.setting, Unknowns(scope.definitions)))
    kind = definition.implementation
    if isinstance(kind, Template):
        return scope.unchecked_nested(definition, evaluated, _NOT_MADE_YET)
    if not isinstance(kind, ContainerType):
        return None
    sample = next(kind.samples(Group(properties.with_defaults(kind.properties, evaluated.written))), {})
    alike = sample.get(member) or next(iter(sample.values()), None)
    return scope.unchecked_group(definition, {member: alike}, 1) if alike else None
