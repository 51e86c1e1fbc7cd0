"""Builds JSON data from YAML events, noting lines and duplicate keys, and stopping at the limits."""

import json
import math
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import yaml

from resources.schema import quoted
from stacks.hot.limits import ITEM, Limits, too_deep, too_large
from stacks.hot.problems import Mistake

Lines = dict[Any, tuple[int, Any]]  # key or index -> its line, and the Lines of what it holds

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TAG = "tag:yaml.org,2002:"
_TEXT = {_TAG + name for name in ("str", "timestamp", "value", "merge", "yaml")}
_TYPED = {_TAG + name for name in ("int", "float", "bool", "null")}
_COLLECTIONS = {None, "!", _TAG + "map", _TAG + "seq"}
_LONGEST_NUMBER = 400
# Unicode spaces, as pasted from a web page. Where YAML needs a space, they would silently change the data.
_FALSE_SPACE = re.compile(r"(-|[\w.-]+:)?[\u00a0\u2002-\u200b\u202f\u3000\ufeff]")


@dataclass(frozen=True)
class _Anchored:
    value: Any
    lines: Lines | None
    size: int


class YamlReader:
    """Reads one text. After an error, `line` says where it was."""

    def __init__(self, text: str, limits: Limits, *, in_python: bool = False) -> None:
        self.line = 1
        self.duplicates: list[tuple[str, int, int]] = []  # key, its line, its earlier line
        self._loader: Any = yaml.SafeLoader(text) if in_python else _Loader(text)
        self._limits = limits
        self._anchors: dict[str, _Anchored] = {}
        self._size = 0

    def read(self) -> tuple[Any, Lines | None]:
        self._next()
        if isinstance(self._next(), yaml.StreamEndEvent):
            return None, None
        result = self._node(self._next(), 0)
        self._next()
        while isinstance(self._next(), yaml.DocumentStartEvent):
            line = self.line
            if self._node(self._next(), 0)[0] is not None:
                self.line = line
                raise Mistake("a second YAML document starts here", "A file holds one: remove the --- line.")
            self._next()
        return result

    def _next(self) -> Any:
        event: Any = self._loader.get_event()
        self.line = event.start_mark.line + 1
        return event

    def _node(self, event: Any, depth: int) -> tuple[Any, Lines | None]:
        before, kind = self._size, type(event)
        if kind is yaml.AliasEvent:
            return self._alias(event.anchor)
        if kind is yaml.ScalarEvent:
            self._grow(ITEM // 2 + len(event.value))
            value, lines = self._scalar(event), None
        else:
            if depth >= self._limits.nesting:
                raise too_deep(self._limits)
            if event.tag not in _COLLECTIONS:
                raise _unknown_tag(event.tag)
            self._grow(ITEM)
            value, lines = self._map(depth + 1) if kind is yaml.MappingStartEvent else self._list(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(value, lines, self._size - before)
        return value, lines

    def _alias(self, name: str) -> tuple[Any, Lines | None]:
        if name not in self._anchors:
            hint = "An anchor must be complete before its alias. If this is text, put it in quotes."
            raise Mistake("this alias names no earlier anchor", hint)
        anchored = self._anchors[name]
        self._grow(anchored.size)
        return anchored.value, anchored.lines

    def _grow(self, size: int) -> None:
        self._size += size
        if self._size > self._limits.value_size:
            raise too_large(self._limits)

    def _scalar(self, event: Any) -> Any:
        tag = event.tag
        if tag in (None, "!"):
            tag = self._loader.resolve(yaml.ScalarNode, event.value, event.implicit)
        if not event.style and not event.value.isascii() and _FALSE_SPACE.match(event.value):
            hint = "Replace it with an ordinary space, or put the text in quotes."
            raise Mistake("a no-break space or a like character stands where YAML needs a space", hint)
        if tag in _TEXT:
            return event.value
        if tag not in _TYPED:
            raise _unknown_tag(tag)
        try:
            if len(event.value) > _LONGEST_NUMBER:
                raise ValueError
            value = self._loader.yaml_constructors[tag](self._loader, yaml.ScalarNode(tag, event.value))
            if isinstance(value, float) and not math.isfinite(value):
                raise ValueError
        except (ValueError, LookupError, OverflowError):
            raise Mistake(
                f"this is not a usable {tag.removeprefix(_TAG)}", "If it is text, put it in quotes."
            ) from None
        return value

    def _list(self, depth: int) -> tuple[Any, Lines]:
        items: list[Any] = []
        lines: Lines = {}
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            line = self.line
            item, below = self._node(event, depth)
            lines[len(items)] = (line, below)
            items.append(item)
        return items, lines

    def _map(self, depth: int) -> tuple[Any, Lines]:
        own: dict[str, Any] = {}
        lines: Lines = {}
        merged: list[tuple[Any, Any]] = []
        while type(event := self._next()) is not yaml.MappingEndEvent:
            line = self.line
            key = _as_key(self._node(event, depth)[0])
            value, below = self._node(self._next(), depth)
            if key == "<<" and type(event) is yaml.ScalarEvent and event.implicit[0]:
                self.line = line
                merged += _merged(value, below)
                continue
            if key in own:
                self.duplicates.append((key, line, lines[key][0]))
            own[key], lines[key] = value, (line, below)
        if not merged:
            return own, lines
        merged.append((own, lines))
        return {k: v for part, _ in merged for k, v in part.items()}, {k: v for _, at in merged for k, v in at.items()}


def check_item_count(text: str, limits: Limits) -> None:
    """Raises `TooMuch` if a text has more items than its data may. Counting is many times cheaper than building."""
    most = limits.value_size // ITEM
    if len(text) < 2 * most:  # an item takes a character and a separator
        return
    loader: Any = _Loader(text)
    items, shares = 0.0, [0.0]  # for each open collection, how much of an item one node in it is
    with suppress(yaml.YAMLError):  # reading reports it, with its line
        while len(shares) <= limits.nesting and (event := loader.get_event()):
            if isinstance(event, yaml.CollectionEndEvent):
                shares.pop()
                continue
            if (items := items + shares[-1]) > most:
                raise too_large(limits)
            if isinstance(event, yaml.CollectionStartEvent):
                shares.append(0.5 if isinstance(event, yaml.MappingStartEvent) else 1.0)


def _as_key(key: Any) -> str:
    """Returns a map's key as text, as it would be had a client sent the template as JSON."""
    if isinstance(key, dict | list):
        raise Mistake("a key must be text", "If it starts with { or [, put it in quotes.")
    return key if isinstance(key, str) else json.dumps(key)


def _merged(value: Any, lines: Any) -> list[tuple[Any, Any]]:
    """Returns the maps that a `<<` key merges in, with their lines, lowest priority first."""
    parts = [(item, lines[n][1]) for n, item in enumerate(value)] if isinstance(value, list) else [(value, lines)]
    if not all(isinstance(part, dict) for part, _ in parts):
        raise Mistake("<< merges a map or a list of maps")
    return parts[::-1]


def _unknown_tag(tag: str) -> Mistake:
    # An unquoted password that starts with ! reads as a tag, so only YAML's own tags are shown.
    shown = f" {quoted('!!' + tag.removeprefix(_TAG))}" if tag.startswith(_TAG) else ""
    hint = "Write a function as a map, such as {Ref: name}. If this is text, put it in quotes."
    return Mistake(f"the YAML tag{shown} is not supported", hint)
