"""Finds the names in a template that only a cloud can check, such as images and flavors."""

from collections.abc import Iterator
from dataclasses import dataclass

from resources.schema import Schema, declared_in
from resources.values import Unknown, Values
from stacks.hot.parse.conversions import to_string
from stacks.hot.parse.custom_constraints import CONSTRAINT_KINDS
from stacks.hot.parse.parameters import Parameter
from stacks.hot.problems import Location


@dataclass(frozen=True)
class Lookup:
    """A name to look up in the cloud. `text` may be secret, so show it with `schema.quoted`."""

    kind: str
    text: str
    location: Location
    path: str
    parameter: str | None = None  # the parameter whose custom constraint asks for it


def in_parameter(parameter: Parameter, value: object) -> Iterator[tuple[str, str]]:
    """Yields the kind and name of each thing that the parameter's custom constraints say must exist."""
    for constraint in parameter.constraints:
        if constraint.kind == "custom_constraint" and constraint.rule in CONSTRAINT_KINDS:
            texts = map(to_string, value if isinstance(value, list) else [value])
            yield from ((CONSTRAINT_KINDS[constraint.rule], t) for t in texts if t and not isinstance(t, Unknown))


def in_properties(schema: Schema, written: Values) -> list[tuple[str, str, str]]:
    """Returns the kind, name and property of each thing that a `Reference` property names."""
    found: list[tuple[str, str, str]] = []
    name = ""

    def note(kind: str, text: str) -> str:
        found.append((kind, text, name))
        return text

    for name in written.keys() & schema.keys():
        declared_in(schema, written, name).resolve(written[name], note)
    return sorted(found)
