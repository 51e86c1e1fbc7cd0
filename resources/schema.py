"""Declarations of properties and attributes. Validation, forms and the reference come from them."""

import difflib
import ipaddress
import json
import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar

from resources.values import Secret, Unknown, Values, derived, masked, secret

Where = tuple[str | int, ...]
Resolver = Callable[[str, str], str]  # (kind, name or id) -> id


@dataclass(frozen=True)
class Flaw:
    """Something wrong with a property, at a place such as ("networks", 0, "port")."""

    where: Where
    message: str
    suggestion: str = ""


def did_you_mean(word: object, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(str(word), list(known), n=1)
    return f'Did you mean "{close[0]}"?' if close else ""


def quoted(value: Any) -> str:
    """A value as an error may show it: short, and with its secrets masked."""
    text = json.dumps(masked(value), ensure_ascii=False, default=str)
    return text if len(text) <= 80 else f"{text[:77]}..."


@dataclass(frozen=True, kw_only=True)
class Property:
    """Takes any value. Unless it is `updatable`, changing it replaces the resource."""

    heat_type: ClassVar[str] = "any"

    doc: str = ""
    required: bool = False
    default: Any = None
    updatable: bool = False
    immutable: bool = False  # a change is refused, not turned into a replacement
    formerly: str | tuple[str, ...] = ()  # deprecated spellings
    allowed: Collection[Any] = ()
    secret: bool = False
    unsupported: str = ""  # why a value other than the default is refused

    @property
    def former_names(self) -> tuple[str, ...]:
        return (self.formerly,) if isinstance(self.formerly, str) else self.formerly

    def clean(self, value: Any, where: Where, flaws: list[Flaw]) -> Any:
        """The value in its one canonical form; None if it counts as not written."""
        if isinstance(value, Unknown):
            return value
        try:
            result = self.convert(value, where, flaws)
        except ValueError as error:
            flaws.append(Flaw(where, f"{quoted(value)} {error}"))
            return value
        if self.allowed and result is not None and result not in self.allowed:
            choices = [str(choice) for choice in self.allowed]
            message = f"{quoted(value)} is not one of: {', '.join(choices)}"
            flaws.append(Flaw(where, message, "" if isinstance(value, Secret) else did_you_mean(value, choices)))
        if self.unsupported and result not in (None, self.default, "", [], {}):
            flaws.append(Flaw(where, f"is not supported: {self.unsupported}"))
        return secret(result) if self.secret or isinstance(value, Secret) else result

    def convert(self, value: Any, where: Where, flaws: list[Flaw]) -> Any:
        """Raises ValueError with the rest of a sentence that starts with the value."""
        return value

    def resolve(self, value: Any, resolver: Resolver) -> Any:
        """A clean value with ids in place of names, and inner defaults filled in."""
        return value

    def same(self, one: Any, other: Any) -> bool:
        return bool(one == other)


@dataclass(frozen=True, kw_only=True)
class Text(Property):
    heat_type = "string"

    pattern: str = ""
    min_length: int = 0
    max_length: int | None = None

    def convert(self, value: Any, where: Where, flaws: list[Flaw]) -> Any:
        if isinstance(value, dict | list):
            raise ValueError("is not a string")
        text = value if isinstance(value, str) else str(value)
        _check_range(len(text), self.min_length, self.max_length, " characters long")
        if self.pattern and not re.fullmatch(self.pattern, text):
            raise ValueError(f"does not match {self.pattern}")
        return text


@dataclass(frozen=True, kw_only=True)
class TemplateText(Text):
    """The text of a template. To write the same one as JSON instead of YAML, or the other way, is no change."""


@dataclass(frozen=True, kw_only=True)
class Number(Property):
    heat_type = "number"

    minimum: float | None = None
    maximum: float | None = None

    def convert(self, value: Any, where: Where, flaws: list[Flaw]) -> Any:
        try:
            number = value if isinstance(value, int) else float(value)
        except (TypeError, ValueError):
            raise ValueError("is not a number") from None
        if isinstance(number, float) and not math.isfinite(number):
            raise ValueError("is not a finite number")
        _check_range(number, self.minimum, self.maximum)
        return int(number) if number == int(number) else number


@dataclass(frozen=True, kw_only=True)
class Integer(Number):
    heat_type = "integer"

    def convert(self, value: Any, where: Where, flaws: list[Flaw]) -> Any:
        number = super().convert(value, where, flaws)
        if not isinstance(number, int):
            raise ValueError("is not a whole number")
        return number


@dataclass(frozen=True, kw_only=True)
class Boolean(Property):
    heat_type = "boolean"

    def convert(self, value: Any, where: Where, flaws: list[Flaw]) -> Any:
        word = str(value).lower()
        if word not in ("true", "false"):
            raise ValueError("is neither true nor false")
        return word == "true"


@dataclass(frozen=True, kw_only=True)
class Formatted(Text):
    """Text that names something. Templates pass an empty one to mean "not given"."""

    what: ClassVar[str] = ""

    def convert(self, value: Any, where: Where, flaws: list[Flaw]) -> Any:
        text = super().convert(value, where, flaws)
        try:
            return self.parse(text) if text else None
        except ValueError:
            raise ValueError(f"is not {self.what}") from None

    def parse(self, text: str) -> str:
        return text


@dataclass(frozen=True, kw_only=True)
class Address(Formatted):
    what = "an IP address"

    def parse(self, text: str) -> str:
        return str(ipaddress.ip_address(text))


@dataclass(frozen=True, kw_only=True)
class Cidr(Formatted):
    what = "an address range such as 10.0.0.0/24"

    def parse(self, text: str) -> str:
        return str(ipaddress.ip_network(text, strict=False))


@dataclass(frozen=True, kw_only=True)
class Mac(Formatted):
    what = "a MAC address"

    def parse(self, text: str) -> str:
        if not re.fullmatch(r"[0-9a-f]{2}([:-][0-9a-f]{2}){5}", text.lower()):
            raise ValueError
        return text.lower().replace("-", ":")


@dataclass(frozen=True)
class Reference(Formatted):
    """The name or id of something in the cloud. A type is handed the id."""

    kind: str  # as `Cloud.lookup` knows it

    def resolve(self, value: Any, resolver: Resolver) -> Any:
        return value if isinstance(value, Unknown) else derived(resolver(self.kind, value), value)


@dataclass(frozen=True, kw_only=True)
class VaryingReference(Text):
    """A `Reference` whose kind is the value of another property beside it."""

    kind_in: str  # the name of that property


@dataclass(frozen=True)
class ListOf(Property):
    heat_type = "list"

    item: Property = field(default_factory=Property)
    _: KW_ONLY
    min_length: int = 0
    max_length: int | None = None
    ordered: bool = True

    def convert(self, value: Any, where: Where, flaws: list[Flaw]) -> Any:
        if value == "":  # what get_param gives for a key that is not there
            value = []
        if not isinstance(value, list):
            raise ValueError("is not a list")
        _check_range(len(value), self.min_length, self.max_length, " items long")
        if type(self.item) is Property:
            return value
        items = (self.item.clean(item, (*where, n), flaws) for n, item in enumerate(value) if item is not None)
        return [item for item in items if item is not None]

    def resolve(self, value: Any, resolver: Resolver) -> Any:
        return [self.item.resolve(item, resolver) for item in value] if isinstance(value, list) else value

    def same(self, one: Any, other: Any) -> bool:
        if self.ordered or not (isinstance(one, list) and isinstance(other, list)):
            return bool(one == other)
        return all(item in other for item in one) and all(item in one for item in other)


@dataclass(frozen=True)
class Map(Property):
    """A map with the given fields, or with any keys if there are none."""

    heat_type = "map"

    fields: Mapping[str, Property] | None = None

    def convert(self, value: Any, where: Where, flaws: list[Flaw]) -> Any:
        if value == "":
            value = {}
        if not isinstance(value, dict):
            raise ValueError("is not a map")
        return value if self.fields is None else clean(self.fields, value, flaws, where)

    def resolve(self, value: Any, resolver: Resolver) -> Any:
        return resolve(self.fields, value, resolver) if self.fields and isinstance(value, dict) else value


@dataclass(frozen=True)
class Attribute:
    doc: str = ""
    _: KW_ONLY
    heat_type: str = "string"
    secret: bool = False
    from_guest: bool = False  # a guest wrote it and Anneal never saw the request, so it may repeat any secret
    volatile: bool = False  # changes when other things do, so it is read again before use


Schema = Mapping[str, Property]


def clean(schema: Schema, given: Values, flaws: list[Flaw], where: Where = ()) -> dict[str, Any]:
    """What was written, in canonical form and today's spellings. Defaults are not filled in."""
    written: dict[str, Any] = {}
    for spelling, value in given.items():
        name = str(spelling) if spelling in schema else _current_name(schema, spelling)
        if name is None:
            flaws.append(Flaw((*where, spelling), "is not a known property", did_you_mean(spelling, schema)))
        elif value is not None and (result := schema[name].clean(value, (*where, spelling), flaws)) is not None:
            if name in written:
                flaws.append(Flaw((*where, spelling), f'gives "{name}" twice, once under a deprecated name'))
            written[name] = result
    for name, declared in schema.items():
        null_will_do = type(declared) is Property and name in given
        if declared.required and name not in written and declared.default is None and not null_will_do:
            flaws.append(Flaw((*where, name), "is required"))
    return written


def resolve(schema: Schema, written: Values, resolver: Resolver) -> dict[str, Any]:
    """What was written, with defaults filled in and ids in place of names. Unset properties are left out."""
    values = ((name, written.get(name, declared.default)) for name, declared in schema.items())
    return {name: declared_in(schema, written, name).resolve(v, resolver) for name, v in values if v is not None}


def declared_in(schema: Schema, written: Values, name: str) -> Property:
    """Return a property's declaration. A `VaryingReference` becomes a `Reference` once its kind is known."""
    declared = schema[name]
    if not isinstance(declared, VaryingReference):
        return declared
    kind = written.get(declared.kind_in)
    return Reference(str(kind)) if kind in schema[declared.kind_in].allowed else declared


def _current_name(schema: Schema, spelling: str) -> str | None:
    return next((name for name, declared in schema.items() if spelling in declared.former_names), None)


def _check_range(number: float, least: float | None, most: float | None, unit: str = "") -> None:
    if least is not None and number < least:
        raise ValueError(f"must be at least {least}{unit}")
    if most is not None and number > most:
        raise ValueError(f"must be at most {most}{unit}")
