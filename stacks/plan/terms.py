"""The texts by which a search finds a record. Nothing that is marked secret is among them."""

import functools
import re
from collections.abc import Iterator
from enum import StrEnum
from operator import attrgetter, is_
from typing import Any, NamedTuple

from resources.contract import Declaration
from resources.schema import ListOf, Map, Property, Reference
from resources.values import count_secrets, has_secret, leaves, secret
from stacks.plan.paths import name_of
from stacks.plan.record import Record

LONGEST_TERM = 255  # characters
MOST_ADDRESSES = 1000  # of one record
_ADDRESS = re.compile(r"(\d{1,3}(\.\d{1,3}){3}|(?=.*::|(\w+:){7})[0-9a-fA-F:]{2,39})(/\d{1,3})?", re.ASCII)
_LONGEST_ADDRESS = 43
_CREDENTIALS = re.compile(r"(?<=://)[^/?]*@|\?.*")
# These attributes hold the addresses of other things too, such as the gateway of each subnet that a server is on.
_NEIGHBOURLY = frozenset({"show", "addresses", "subnets"})
_sources = attrgetter("path", "physical_id", "type_name", "file", "template", "written", "values", "attributes")


class Field(StrEnum):
    ID = "id"
    NAME = "name"
    ADDRESS = "address"
    IMAGE = "image"
    FLAVOR = "flavor"
    TYPE = "type"
    FILE = "file"


class Term(NamedTuple):
    field: Field
    value: str


def terms_of(declaration: Declaration | None, record: Record) -> frozenset[Term]:
    """Return the record's terms. `declaration` is None for a nested template."""
    record = _fully_marked(record)
    found: list[tuple[Field, Any]] = [
        (Field.ID, record.physical_id),
        (Field.NAME, _name_in_cloud(record)),
        (Field.FILE, _without_credentials(record.file)),
        (Field.FILE, _without_credentials(record.template)),
    ]
    if not (own_name := name_of(record.path)).isdigit():  # a member's number says nothing of it
        found.append((Field.NAME, own_name))
    if declaration:
        found.append((Field.TYPE, declaration.type_name))
    if "::" in record.type_name and "://" not in record.type_name:
        found.append((Field.TYPE, record.type_name))
    if not record.container:
        found += ((Field.ADDRESS, address) for address in _addresses(record))
    for name, declared in _naming_images(declaration).items() if declaration else ():
        found += _images(declared, record.written.get(name))
        found += _images(declared, record.values.get(name))
    return frozenset(Term(field, text[:LONGEST_TERM]) for field, text in found if type(text) is str and text)


def same_terms(one: Record, other: Record) -> bool:
    """True if one record is a copy of the other in all that terms come from. It costs far less than `terms_of`."""
    return all(map(is_, _sources(one), _sources(other)))


def is_address(text: str) -> bool:
    """True if the text has the form of an IP address or range."""
    return len(text) <= _LONGEST_ADDRESS and bool(_ADDRESS.fullmatch(text))


def _fully_marked(record: Record) -> Record:
    """Return the record with a mark on each value whose text was hidden only after the value had been recorded."""
    if not has_secret(written := record.written):
        return record
    late = (name for name, value in record.values.items() if count_secrets(written.get(name)) > count_secrets(value))
    return record.but(values={**record.values, **{name: secret(record.values[name]) for name in late}})


def _without_credentials(file: str) -> str:
    """Return a file's name, or its URL without the user, the password and the query, which may hold a token."""
    return _CREDENTIALS.sub("", file) if "://" in file else file


def _name_in_cloud(record: Record) -> Any:
    if record.container:
        return record.name
    if given := record.values.get("name"):
        return given
    shown = record.attributes.get("show")
    seen = shown.get("name") if isinstance(shown, dict) else None
    return seen if seen == record.name or not has_secret(record.values) else None  # a short secret comes back unmarked


def _addresses(record: Record) -> list[str]:
    own = [value for name, value in record.attributes.items() if name not in _NEIGHBOURLY]
    texts = (leaf for leaf in leaves([record.values, own]) if type(leaf) is str and ("." in leaf or ":" in leaf))
    return [text for text in dict.fromkeys(texts) if is_address(text)][:MOST_ADDRESSES]


@functools.cache
def _naming_images(declaration: Declaration) -> dict[str, Property]:
    """Return the properties that can name an image or a flavor, at any depth."""
    return {name: declared for name, declared in declaration.properties.items() if _may_name_image(declared)}


def _may_name_image(declared: Property) -> bool:
    if isinstance(declared, ListOf):
        return _may_name_image(declared.item)
    if isinstance(declared, Map):
        return any(map(_may_name_image, (declared.fields or {}).values()))
    return isinstance(declared, Reference) and declared.kind in (Field.IMAGE, Field.FLAVOR)


def _images(declared: Property, value: Any) -> Iterator[tuple[Field, Any]]:
    """Yield the images and flavors that a value names."""
    if isinstance(declared, ListOf) and isinstance(value, list):
        for item in value:
            yield from _images(declared.item, item)
    elif isinstance(declared, Map) and isinstance(value, dict):
        for name, inner in (declared.fields or {}).items():
            yield from _images(inner, value.get(name))
    elif isinstance(declared, Reference) and _may_name_image(declared):
        yield Field(declared.kind), value
