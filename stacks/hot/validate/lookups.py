"""Names that only a cloud can check."""

from collections.abc import Iterator
from dataclasses import dataclass

from resources.schema import Schema
from resources.values import Unknown, Values
from stacks.hot.parse.conversions import to_string
from stacks.hot.parse.custom_constraints import CONSTRAINT_KINDS
from stacks.hot.parse.parameters import Parameter
from stacks.hot.problems import Location


@dataclass(frozen=True)
class Lookup:
    """`text` keeps its mark if it is secret: show it with `schema.quoted`."""

    kind: str
    text: str
    location: Location
    path: str
    parameter: str | None = None  # the parameter whose custom constraint asks for it


def in_parameter(parameter: Parameter, value: object) -> Iterator[tuple[str, str]]:
    """Each kind and text that the parameter's custom constraints ask for."""
    for constraint in parameter.constraints:
        if constraint.kind == "custom_constraint" and constraint.rule in CONSTRAINT_KINDS:
            texts = map(to_string, value if isinstance(value, list) else [value])
            yield from ((CONSTRAINT_KINDS[constraint.rule], t) for t in texts if t and not isinstance(t, Unknown))


def in_properties(schema: Schema, written: Values) -> list[tuple[str, str, str]]:
    """Each kind and text that a `Reference` holds, with the property that it is in."""
    found: list[tuple[str, str, str]] = []
    name = ""

    def note(kind: str, text: str) -> str:
        found.append((kind, text, name))
        return text

    for name in written.keys() & schema.keys():
        schema[name].resolve(written[name], note)
    return sorted(found)
