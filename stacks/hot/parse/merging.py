"""Merges a later environment's value into an earlier one's."""

from typing import Any

from stacks.hot.parse.conversions import CONVERSIONS
from stacks.hot.problems import Mistake

STRATEGIES = ("overwrite", "merge", "deep_merge")


def overlay(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """Returns `old` with `new` laid over it: maps merge at every level, null is ignored, and the rest replaces."""
    result = dict(old)
    for key, value in new.items():
        if isinstance(value, dict):
            result[key] = overlay(old[key] if isinstance(old.get(key), dict) else {}, value)
        elif value is not None:
            result[key] = value
    return result


def merge(old: Any, new: Any, parameter_type: str, strategy: str) -> Any:
    if strategy == "overwrite":
        return new
    if parameter_type == "boolean":
        raise Mistake("a boolean cannot be merged", "Give it the merge strategy overwrite.")
    try:
        one, other = (CONVERSIONS[parameter_type](value) for value in (old, new))
    except ValueError as error:
        raise Mistake(f"cannot be merged, since one of the values {error}") from None
    if parameter_type == "comma_delimited_list" and isinstance(old, str) and isinstance(new, str):
        return ",".join(one + other)
    if isinstance(one, dict) and isinstance(other, dict) and strategy == "merge":
        return one | {key: value for key, value in other.items() if value is not None}
    return one + other if parameter_type == "number" else _deep(one, other)


def _deep(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _deep(old.get(key), value) for key, value in new.items() if value is not None}
    joined = isinstance(new, str | list) and type(old) is type(new)
    return old + new if joined else new
