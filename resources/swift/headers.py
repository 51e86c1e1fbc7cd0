"""Swift keeps settings in HTTP headers, which are more particular than the maps that templates write."""

import re
from dataclasses import dataclass
from typing import Any

from resources.schema import Flaw, Map, Text, Where, quoted
from resources.values import Unknown, Values, plain

_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_REFERRER = re.compile(r"^\.(?:r|ref|referer|referrer)\s*:\s*(-?)\s*(?:\*(?=.))?")


@dataclass(frozen=True, kw_only=True)
class HeaderText(Text):
    def convert(self, value: Any, where: Where, flaws: list[Flaw]) -> Any:
        if _CONTROL.search(text := super().convert(value, where, flaws)):
            raise ValueError("has a line break or another control character")
        return text.strip()


@dataclass(frozen=True)
class Metadata(Map):
    def convert(self, value: Any, where: Where, flaws: list[Flaw]) -> Any:
        items = super().convert(value, where, flaws)
        for key in items:
            if not (isinstance(key, Unknown) or _NAME.fullmatch(key)):
                flaws.append(Flaw((*where, key), f"{quoted(key)} cannot be part of a header's name"))
        return {key: HeaderText().clean(item, (*where, key), flaws) for key, item in items.items() if item is not None}


def of_metadata(prefix: str, metadata: Values) -> dict[str, str]:
    return {name_of(prefix, key): value for key, value in metadata.items()}


def name_of(prefix: str, key: str) -> str:
    """Return the header for a key, in lower case and with dashes for underscores."""
    return f"{prefix}-{key}".replace("_", "-").lower()


def to_send(wanted: Values, earlier: Values) -> dict[str, str]:
    """Return the headers that set what is wanted, and remove what is empty or no longer wanted."""
    removed = {f"x-remove-{name[2:]}": "x" for name in {*earlier, *wanted} if not wanted.get(name)}
    return removed | {name: plain(text).encode().decode("latin-1") for name, text in wanted.items() if text}


def decoded(headers: Values) -> dict[str, str]:
    """Return the headers as the UTF-8 that Swift writes. HTTP libraries read them as Latin-1."""
    return {name: text.encode("latin-1").decode(errors="replace") for name, text in headers.items()}


def grants(acl: str) -> set[str]:
    """Return an access list's entries as Swift stores them."""
    return {_REFERRER.sub(r".r:\1", grant.strip()) for grant in acl.split(",") if grant.strip()}
