"""Checks on a function's arguments. An error names a value's type, never the value, which may be secret."""

from collections.abc import Collection
from typing import Any

from resources.schema import quoted
from resources.values import Unknown, has_unknown
from stacks.hot.parse.documents import type_in_words
from stacks.hot.problems import Misfit, Mistake, suggest


class NotKnown(Exception):
    """The result depends on a value that is not known yet."""


def known(*values: Any) -> None:
    """Raises `NotKnown` if any of the values holds an Unknown."""
    if has_unknown(values):
        raise NotKnown


def positional(arguments: Any, form: str, least: int, most: int | None = None) -> list[Any]:
    if not isinstance(arguments, list) or len(arguments) < least or (most is not None and len(arguments) > most):
        raise Mistake(f"takes {form}")
    return arguments


def named(arguments: Any, required: Collection[str], allowed: Collection[str] | None = None) -> dict[str, Any]:
    if not isinstance(arguments, dict):
        raise Mistake(f"takes a map with {', '.join(allowed or required)}")
    for key in arguments if allowed is not None else ():
        if key not in (allowed or ()):
            raise Mistake(f"has no argument {quoted(key)}", suggest(key, allowed or ()))
    for key in required:
        if key not in arguments:
            raise Mistake(f'needs "{key}"')
    return arguments


def as_text(value: Any, what: str) -> str:
    if isinstance(value, Unknown):
        raise NotKnown
    if not isinstance(value, str):
        raise Misfit(f"{what} must be text, not {type_in_words(value)}")
    return value


def as_list(value: Any, what: str) -> list[Any]:
    """Returns the value as a list. Null counts as empty, and so does the "" that get_param gives for a missing key."""
    if isinstance(value, Unknown):
        raise NotKnown
    if value and not isinstance(value, list):
        raise Misfit(f"{what} must be a list, not {type_in_words(value)}")
    return value or []


def as_map(value: Any, what: str) -> dict[str, Any]:
    """Returns the value as a map. Null counts as empty."""
    if isinstance(value, Unknown):
        raise NotKnown
    if value is not None and not isinstance(value, dict):
        raise Misfit(f"{what} must be a map, not {type_in_words(value)}")
    return value or {}


def as_whole(value: Any, what: str) -> int:
    known(value)
    try:
        return int(value)
    except (TypeError, ValueError):
        raise Misfit(f"{what} must be a whole number") from None
