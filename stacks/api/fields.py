"""Kinds of request field beyond those of templates, and the checking of a request against its declaration."""

import re
from dataclasses import dataclass
from typing import Any

from resources.schema import Boolean, Flaw, Integer, ListOf, Property, Schema, Text, Where, clean
from resources.values import Values
from stacks.operations.errors import BadRequest

LARGEST = 2**31 - 1
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True, kw_only=True)
class Words(Text):
    """Text that a database column can hold."""

    def convert(self, value: Any, where: Where, flaws: list[Flaw]) -> Any:
        text = super().convert(value, where, flaws)
        if _UNSTORABLE.search(text):
            raise ValueError("holds a character that is not text")
        return text


@dataclass(frozen=True, kw_only=True)
class Commas(ListOf):
    """A list of words, which may also be written as one text with commas."""

    def convert(self, value: Any, where: Where, flaws: list[Flaw]) -> Any:
        given = [word for word in value.split(",") if word] if isinstance(value, str) else value
        return ListOf(Words()).convert(given, where, flaws)


@dataclass(frozen=True, kw_only=True)
class Document(Property):
    """YAML or JSON text, or the map that it would give."""

    def convert(self, value: Any, where: Where, flaws: list[Flaw]) -> Any:
        if not isinstance(value, str | dict):
            raise ValueError("is neither text nor a map")
        return value


@dataclass(frozen=True, kw_only=True)
class Confidential(Property):
    """A map that may hold secrets, so an error does not quote it."""

    heat_type = "map"

    def clean(self, value: Any, where: Where, flaws: list[Flaw]) -> Any:
        if not isinstance(value, dict):
            flaws.append(Flaw(where, "is not a map"))
        return value


def count(doc: str) -> Integer:
    return Integer(doc=doc, minimum=0, maximum=LARGEST)


def flag(doc: str, *, default: bool = False) -> Boolean:
    return Boolean(doc=doc, default=default)


def any_of(doc: str) -> ListOf:
    """Declares a query parameter that may be repeated."""
    return ListOf(Words(), doc=doc, max_length=900)


def checked(schema: Schema, given: Values, *, strict: bool = False) -> dict[str, Any]:
    """Validates request fields and fills in defaults. Unless `strict`, unknown names are ignored, as in Heat."""
    flaws: list[Flaw] = []
    values = clean(schema, given if strict else {k: v for k, v in given.items() if k in schema}, flaws)
    if flaws:
        raise BadRequest(" ".join(f"{'.'.join(map(str, f.where))}: {f.message}. {f.suggestion}".strip() for f in flaws))
    return {name: field.default for name, field in schema.items() if field.default is not None} | values
