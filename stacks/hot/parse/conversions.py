"""Converts values to the five parameter types. An error's text, such as "is not a number", follows the value's name."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from resources.values import UNKNOWN, Unknown, derived, has_unknown, plain
from stacks.hot.parse.documents import parse_json

_TRUE = ("1", "t", "true", "on", "y", "yes")
_FALSE = ("0", "f", "false", "off", "n", "no")


def to_string(value: Any) -> Any:
    if isinstance(value, str):
        return value
    return UNKNOWN if has_unknown(value) else derived(str(plain(value)), value)


def to_number(value: Any) -> Any:
    if isinstance(value, int | float):
        return int(value) if isinstance(value, bool) else value
    for kind in (int, float):
        try:
            if math.isfinite(number := kind(value)):
                return derived(number, value)
        except (TypeError, ValueError, OverflowError):
            continue
    raise ValueError("is not a number")


def to_boolean(value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in _TRUE + _FALSE:
        raise ValueError("is neither true nor false")
    return word in _TRUE


def to_list(value: Any) -> Any:
    if isinstance(value, list):
        return [to_string(item) for item in value]
    if isinstance(value, dict):
        raise ValueError("is not a list, or text with commas")
    return derived(str(value).split(","), value) if value != "" else []


def to_json(value: Any) -> Any:
    if not isinstance(value, str) or not value:
        return value
    try:
        return derived(parse_json(value), value)
    except (ValueError, RecursionError):
        raise ValueError("is not valid JSON") from None


CONVERSIONS: Mapping[str, Callable[[Any], Any]] = {
    "string": to_string,
    "number": to_number,
    "comma_delimited_list": to_list,
    "json": to_json,
    "boolean": to_boolean,
}
API_NAMES = {name: name.title().replace("_", "") for name in CONVERSIONS}
EMPTY: Mapping[str, Any] = {"string": "", "number": 0, "comma_delimited_list": [], "json": {}, "boolean": False}


def from_property(kind: str, value: Any) -> Any:
    """Converts a resource's property into the value for its nested template's parameter.

    Heat passes a list as text with commas, so items that hold commas are split here too.
    """
    if kind == "string" and isinstance(value, dict | list):
        raise ValueError("is not a string")
    if kind != "comma_delimited_list" or not isinstance(value, list) or value in ([None], [""]):
        return [] if kind == "comma_delimited_list" and isinstance(value, list) else value
    if value and all(isinstance(item, dict) for item in value):
        if has_unknown(value):
            return UNKNOWN
        pairs = ((n, key, item) for n, member in enumerate(value) for key, item in member.items())
        value = [derived(f".member.{n}.{key}={plain(item)}", key, item) for n, key, item in pairs]
    texts = ("" if item is None else to_string(item) for item in value)
    return [part for text in texts for part in ([text] if isinstance(text, Unknown) or not text else to_list(text))]
