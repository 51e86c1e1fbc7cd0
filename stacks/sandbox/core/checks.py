"""Checks on what a client sends. Each returns the clean value, or raises `ValueError` with the reason."""

import ipaddress
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.store import Doc

Check = Callable[[Any], Any]
Fields = dict[str, Check]
UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)


def anything(value: Any) -> Any:
    return value


def text(longest: int = 255, shortest: int = 0) -> Check:
    def check(value: Any) -> str:
        if not isinstance(value, str):
            raise ValueError(f"'{value}' is not a valid string")
        value.encode()  # JSON can spell half a surrogate pair, which nothing can store
        if len(value) > longest:
            raise ValueError(f"'{value[:300]}' exceeds maximum length of {longest}")
        if len(value) < shortest:
            raise ValueError(f"'{value}' is too short")
        return value

    return check


def boolean(value: Any) -> bool:
    if str(value).lower() not in ("true", "false", "1", "0"):
        raise ValueError(f"'{value}' cannot be converted to boolean")
    return str(value).lower() in ("true", "1")


def integer(lowest: int = 0, highest: int = 2**31 - 1) -> Check:
    def check(value: Any) -> int:
        if not re.fullmatch(r"-?[0-9]{1,20}", str(value)):
            raise ValueError(f"'{value}' is not an integer")
        if not lowest <= int(value) <= highest:
            raise ValueError(f"'{value}' is not between {lowest} and {highest}")
        return int(value)

    return check


def one_of(*choices: Any) -> Check:
    def check(value: Any) -> Any:
        if value not in choices:
            raise ValueError(f"'{value}' is not in {list(choices)}")
        return value

    return check


def identifier(value: Any) -> str:
    if not (isinstance(value, str) and UUID.fullmatch(value)):
        raise ValueError(f"'{value}' is not a valid UUID")
    return value


def reference(value: Any) -> str:
    """An id that may come as a number or at the end of a URL."""
    return str(text(1024, 1)(str(value) if isinstance(value, int) else value)).rsplit("/", 1)[-1]


def address(value: Any) -> str:
    try:
        return str(ipaddress.ip_address(text()(value)))
    except ValueError:
        raise ValueError(f"'{value}' is not a valid IP address") from None


def cidr(value: Any) -> str:
    try:
        return str(ipaddress.ip_network(text()(value), strict=False))
    except ValueError:
        raise ValueError(f"'{value}' is not a valid IP subnet") from None


def optional(inner: Check) -> Check:
    return lambda value: None if value is None else inner(value)


def listed(inner: Check, longest: int = 1000) -> Check:
    def check(value: Any) -> list[Any]:
        if not isinstance(value, list | None):
            raise ValueError(f"'{value}' is not a list")
        if len(value or ()) > longest:
            raise ValueError(f"the list has more than {longest} items")
        return [inner(item) for item in value or ()]

    return check


def mapping(inner: Check = anything) -> Check:
    def check(value: Any) -> Doc:
        if not isinstance(value, dict):
            raise ValueError(f"'{value}' is not a dictionary")
        return {text(255, 1)(key): inner(item) for key, item in value.items()}

    return check


def record(fields: Mapping[str, Check], required: Collection[str] = (), *, strict: bool = True) -> Check:
    """An object with these fields. Others are refused if `strict`, and dropped otherwise."""

    def check(value: Any) -> Doc:
        given = mapping()(value)
        if missing := [name for name in required if name not in given]:
            raise ValueError(f"'{missing[0]}' is a required property")
        if strict and (unknown := [name for name in given if name not in fields]):
            raise ValueError(f"Additional properties are not allowed ('{unknown[0]}' was unexpected)")
        return {name: fields[name](item) for name, item in given.items() if name in fields}

    return check


@dataclass(frozen=True)
class Since:
    """A field that exists from one microversion on, and perhaps only until another."""

    minor: int
    check: Check
    until: int = 10_000

    def __call__(self, value: Any) -> Any:
        return self.check(value)


def checked(name: str, value: Any, check: Check) -> Any:
    try:
        return check(value)
    except ValueError as error:
        raise Refusal(400, f"Invalid input for field/attribute {name}. Value: {str(value)[:300]}. {error}") from None


def section(call: Call, key: str, check: Check) -> Any:
    """What the body has under `key`, as Nova and Cinder check it."""
    return checked(key, checked("body", call.body, record({key: anything}, [key], strict=False))[key], check)


def read(call: Call, key: str, fields: Mapping[str, Check], required: Collection[str] = (), strict: bool = True) -> Doc:
    """The object under `key`, with the fields that the call's microversion has."""
    known = {n: anything for n, f in fields.items() if not isinstance(f, Since) or f.minor <= call.version[1] < f.until}
    given = section(call, key, record(known, required, strict=strict))
    return {name: checked(name, value, fields[name]) for name, value in given.items()}


STRINGS = mapping(text())
