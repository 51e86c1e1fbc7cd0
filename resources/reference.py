"""A declaration as a reader wants it: each property at any depth, what a change to it does, and a first template."""

import inspect
import json
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from resources.contract import Declaration, ResourceType
from resources.schema import Formatted, ListOf, Map, Number, Property, Reference, Schema, Text

NEWEST_VERSION = "2021-04-16"
_PARAMETER_TYPES = {"integer": "number", "list": "json", "map": "json", "any": "json"}
_EMPTY = {"string": "", "integer": 0, "number": 0, "boolean": False, "list": [], "map": {}, "any": None}


class Effect(StrEnum):
    IN_PLACE = "updates in place"
    REPLACES = "replaces"
    REFUSED = "cannot change"


@dataclass(frozen=True)
class Entry:
    """One property. A change to an inner one counts as a change to the outermost."""

    way: tuple[str, ...]
    declared: Property
    effect: Effect
    unsupported: str  # why it, or a property around it, is refused

    @property
    def name(self) -> str:
        return ".".join(self.way)

    @property
    def type(self) -> str:
        item = _item(self.declared).heat_type
        return f"list of {item}s" if isinstance(self.declared, ListOf) and item != "any" else self.declared.heat_type

    @property
    def rules(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [*_rules(self.declared), *_rules(_item(self.declared))])))


def description(kind: Declaration) -> str:
    return inspect.getdoc(kind) or ""


def entries(kind: Declaration, schema: Schema | None = None) -> list[Entry]:
    """Those of its properties, unless another of its schemas is given."""
    outermost = kind.properties if schema is None else schema
    return [
        entry
        for name, declared in outermost.items()
        for entry in _downward(Entry((name,), declared, _effect(kind, declared), declared.unsupported))
    ]


def weighs_values(kind: Declaration) -> bool:
    """Whether a change that is declared to be made in place may, for some values, replace the resource after all."""
    return isinstance(kind, ResourceType) and type(kind).forces_replacement is not ResourceType.forces_replacement


def snippet(kind: Declaration) -> str:
    """A template with a parameter for each required property, and the optional ones as comments."""
    supported = {name: declared for name, declared in kind.properties.items() if not declared.unsupported}
    required = {name: declared for name, declared in supported.items() if declared.required}
    lines = [f"heat_template_version: {NEWEST_VERSION}", *(["parameters:"] if required else [])]
    for name, declared in required.items():
        hidden = ", hidden: true" if declared.secret else ""
        lines.append(f"  {name}: {{type: {_PARAMETER_TYPES.get(declared.heat_type, declared.heat_type)}{hidden}}}")
    lines += ["resources:", f"  {kind.type_name.rpartition(':')[2].lower()}:", f"    type: {kind.type_name}"]
    lines += ["    properties:"] if supported else []
    lines += [f"      {name}: {{get_param: {name}}}" for name in required]
    lines += [f"      # {name}: {_example(declared)}" for name, declared in supported.items() if name not in required]
    return "\n".join(lines) + "\n"


def _downward(entry: Entry) -> Iterator[Entry]:
    yield entry
    inner = _item(entry.declared)
    for name, declared in (inner.fields or {}).items() if isinstance(inner, Map) else ():
        yield from _downward(
            Entry((*entry.way, name), declared, entry.effect, entry.unsupported or declared.unsupported)
        )


def _item(declared: Property) -> Property:
    return declared.item if isinstance(declared, ListOf) else declared


def _effect(kind: Declaration, declared: Property) -> Effect:
    if not isinstance(kind, ResourceType):  # a container is never replaced, though its members may be
        return Effect.IN_PLACE
    return Effect.REFUSED if declared.immutable else Effect.IN_PLACE if declared.updatable else Effect.REPLACES


def _rules(declared: Property) -> Iterator[str]:
    if declared.allowed:
        yield f"One of: {', '.join(map(str, declared.allowed))}."
    if isinstance(declared, Reference):
        yield f"Name or id: {declared.kind.replace('_', ' ')}."
    elif isinstance(declared, Formatted) and declared.what:
        yield f"Must be {declared.what}."
    if isinstance(declared, Number):
        yield _bounds("Value", declared.minimum, declared.maximum)
    if isinstance(declared, Text | ListOf):
        yield _bounds("Length", declared.min_length or None, declared.max_length)
    if isinstance(declared, Text) and declared.pattern:
        yield f"Must match {declared.pattern}"


def _bounds(what: str, least: float | None, most: float | None) -> str:
    sides = [f"{side} {bound}" for side, bound in (("at least", least), ("at most", most)) if bound is not None]
    return f"{what}: {', '.join(sides)}." if sides else ""


def _example(declared: Property) -> str:
    if declared.default is not None:
        return json.dumps(declared.default)
    least = declared.minimum if isinstance(declared, Number) else None
    return json.dumps(next(iter(declared.allowed), least or _EMPTY[declared.heat_type]))
