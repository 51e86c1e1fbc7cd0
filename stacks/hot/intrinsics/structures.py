"""Functions of lists and maps. They only move values, so each value stays secret or unknown as it was."""

import json
import re
from collections.abc import Hashable
from typing import Any

from resources.schema import quoted
from resources.values import Unknown, derived, dig, has_unknown
from stacks.hot.evaluate.frame import Frame
from stacks.hot.intrinsics.arguments import NotKnown, as_list, as_map, as_text, as_whole, known, named, positional
from stacks.hot.limits import weigh
from stacks.hot.parse.documents import check_json_items, parse_json, type_in_words
from stacks.hot.problems import Misfit


def map_merge(arguments: Any, frame: Frame) -> Any:
    """Merges maps. A later key wins."""
    maps = [as_map(item, "each item") for item in as_list(arguments, "the argument")]
    return {key: value for item in maps for key, value in item.items()}


def map_replace(arguments: Any, frame: Frame) -> Any:
    """Replaces keys and values in a map."""
    given, changes = positional(arguments, "[map, {keys: ..., values: ...}]", 2, 2)
    changes = named(as_map(changes, "the replacements"), (), ("keys", "values"))
    keys, values = as_map(changes.get("keys"), "keys"), as_map(changes.get("values"), "values")
    original = as_map(given, "the first argument")
    known(keys)
    if values and any(isinstance(value, Unknown) for value in original.values()):
        raise NotKnown
    result = {}
    for old, value in original.items():
        key = old if keys.get(old) is None else _as_key(keys[old])
        if key in result or (key != old and key in original):
            raise Misfit(f"the new key {quoted(key)} is already in the map")
        result[key] = values.get(value, value) if isinstance(value, str) else value
    return result


def _as_key(value: Any) -> Any:
    if isinstance(value, dict | list):
        raise Misfit(f"a key cannot be {type_in_words(value)}")
    return value if isinstance(value, str) else derived(json.dumps(value), value)


def list_concat(arguments: Any, frame: Frame) -> Any:
    """Joins lists into one."""
    return [item for given in as_list(arguments, "the argument") for item in as_list(given, "each item")]


def list_concat_unique(arguments: Any, frame: Frame) -> Any:
    """Joins lists into one, and keeps the first of equal items."""
    items = list_concat(arguments, frame)
    known(items)
    first: dict[Hashable, Any] = {}
    for item in items:
        first.setdefault(_hashable(item), item)
    return list(first.values())


def filter_list(arguments: Any, frame: Frame) -> Any:
    """Removes the given values from a list."""
    unwanted, items = positional(arguments, "[values, list]", 2, 2)
    if not items or not unwanted:
        return items and as_list(items, "what is filtered")
    removed = set(map(_hashable, as_list(unwanted, "the values")))
    known(unwanted, as_list(items, "what is filtered"))
    return [item for item in items if _hashable(item) not in removed]


def _hashable(value: Any) -> Hashable:
    if isinstance(value, dict):
        return frozenset((key, _hashable(item)) for key, item in value.items())
    return tuple(map(_hashable, value)) if isinstance(value, list) else value


def select(arguments: Any, frame: Frame) -> Any:
    """One item of a list or a map, which may be given as JSON text."""
    index, items = positional(arguments, "[index, list] or [key, map]", 2, 2)
    if items in (None, ""):
        return ""
    if isinstance(items, str):
        check_json_items(items, frame.setting.limits)
        try:
            parsed = parse_json(as_text(items, "the collection"))
        except ValueError:
            raise Misfit("the collection is text, and not valid JSON") from None
        weigh(parsed, frame.setting.limits)
        items = derived(parsed, items)
    if isinstance(items, dict):
        return items.get(as_text(index, "the key"), "")
    return dig(as_list(items, "the collection"), [as_whole(index, "the index")], "")


def member_list_to_map(arguments: Any, frame: Frame) -> Any:
    """Makes a map from items such as .member.0.Name=key and .member.0.Value=value."""
    key_name, value_name, items = positional(arguments, "[key name, value name, list]", 3, 3)
    key_name, value_name = as_text(key_name, "the key name"), as_text(value_name, "the value name")
    members: dict[str, dict[str, str]] = {}
    for item in as_list(items, "the members"):
        if match := re.fullmatch(r"\.member\.(\d+)\.([^=]*)=(.*)", as_text(item, "each member"), re.DOTALL):
            members.setdefault(match[1], {})[match[2]] = derived(match[3], item)
    return {m[key_name]: m[value_name] for m in members.values() if key_name in m and value_name in m}


def yaql(arguments: Any, frame: Frame) -> Any:
    """Evaluates a YAQL expression on the given data."""
    named(arguments, ("expression",), ("expression", "data"))
    expression, data = as_text(arguments["expression"], "the expression"), arguments.get("data", {})
    if has_unknown(data):
        frame.setting.bounded.check_yaql(expression)
        raise NotKnown
    result = frame.setting.bounded.yaql(expression, data)
    weigh(result, frame.setting.limits)
    return derived(result, arguments)
