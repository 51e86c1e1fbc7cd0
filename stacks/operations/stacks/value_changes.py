"""What differs between a property's old value and its new one, for the preview page and for `anneal plan`."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from resources.schema import Where
from resources.values import map_leaves
from stacks.hot.parse.spellings import read_both
from stacks.hot.problems import dotted
from stacks.operations.stacks.line_changes import Line, changed_lines, shared_ends
from stacks.plan.preview import PropertyChange

LONGEST_WHOLE = 70  # characters of a line that is shown whole
AROUND = 25  # characters that are kept on each side of what changes in a longer one
HIDDEN = "a part that holds a hidden value changes"

_canonical = json.JSONEncoder(sort_keys=True).encode


class ValueChange(NamedTuple):
    kind: str  # changed, added, removed, lines or note
    where: Where = ()  # within the property
    old: Any = None
    new: Any = None
    lines: Sequence[Line] = ()
    note: str = ""

    @property
    def place(self) -> str:
        return dotted(self.where)


def value_changes(change: PropertyChange) -> list[ValueChange]:
    """Return only the parts that differ, with names in place of ids."""
    old, new = _named(change)
    found = list(_between(old, new, ()))
    return [*found, ValueChange("note", note=HIDDEN)] if change.hidden or not found else found


def _named(change: PropertyChange) -> list[Any]:
    """Return both values with names in place of ids. A name that two things share is followed by the id."""
    sides, names = [change.old, change.new], change.names
    values: set[Any] = set()
    map_leaves(sides, values.add)  # unlike `leaves`, it passes over keys
    uses = Counter(names.get(value, value) for value in values)
    shown = {thing_id: name if uses[name] == 1 else f"{name} ({thing_id})" for thing_id, name in names.items()}
    return [map_leaves(side, lambda leaf: shown.get(leaf, leaf)) for side in sides]


def _between(old: Any, new: Any, where: Where) -> Iterator[ValueChange]:
    if _canonical(old) == _canonical(new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        yield from _in_maps(old, new, where)
    elif isinstance(old, list) and isinstance(new, list):
        yield from _in_lists(old, new, where)
    elif isinstance(old, str) and isinstance(new, str):
        documents = read_both(old, new)
        yield from (documents and list(_in_maps(*documents, where))) or _in_texts(old, new, where)
    else:
        yield ValueChange("changed", where, old, new)


def _in_maps(old: dict[str, Any], new: dict[str, Any], where: Where) -> Iterator[ValueChange]:
    for key in {**old, **new}:
        if key not in new:
            yield ValueChange("removed", (*where, key), old=old[key])
        elif key not in old:
            yield ValueChange("added", (*where, key), new=new[key])
        else:
            yield from _between(old[key], new[key], (*where, key))


def _in_lists(old: list[Any], new: list[Any], where: Where) -> Iterator[ValueChange]:
    """An item that both lists have is left out, wherever it is. Two others at the same index are compared."""
    before, after = list(map(_canonical, old)), list(map(_canonical, new))
    gone, come = _unmatched(before, after), _unmatched(after, before)
    for index in sorted(gone | come):
        if index not in come:
            yield ValueChange("removed", where, old=old[index])
        elif index not in gone:
            yield ValueChange("added", where, new=new[index])
        else:
            yield from _between(old[index], new[index], (*where, index))
    if [item for n, item in enumerate(before) if n not in gone] != [i for n, i in enumerate(after) if n not in come]:
        yield ValueChange("note", where, note="the order of its items changes")


def _unmatched(items: list[str], others: list[str]) -> set[int]:
    """Return the indexes of the items that `others` lacks, or has fewer of. A twin at the same index counts first."""
    in_place = {index for index, (one, other) in enumerate(zip(items, others, strict=False)) if one == other}
    left = Counter(other for index, other in enumerate(others) if index not in in_place)
    unmatched = set()
    for index, item in enumerate(items):
        if index not in in_place:
            left[item] -= 1
            if left[item] < 0:
                unmatched.add(index)
    return unmatched


def _in_texts(old: str, new: str, where: Where) -> Iterator[ValueChange]:
    before, after = (text.replace("\r\n", "\n").split("\n") for text in (old, new))
    if len(before) == len(after) == 1:
        old_part, new_part = _excerpts(old, new)
        yield ValueChange("changed", where, old_part, new_part)
    elif list(map(str.rstrip, old.rstrip().split("\n"))) == list(map(str.rstrip, new.rstrip().split("\n"))):
        yield ValueChange("note", where, note="only line endings or trailing spaces change")
    else:
        yield ValueChange("lines", where, lines=list(changed_lines(before, after, context=2)))
        if ("\r\n" in old) != ("\r\n" in new):
            yield ValueChange("note", where, note="its line endings change too")


def _excerpts(old: str, new: str) -> list[str]:
    """Shorten two long lines by most of the start and the end that they share."""
    if max(len(old), len(new)) <= LONGEST_WHOLE:
        return [old, new]
    start, end = (max(shared - AROUND, 0) for shared in shared_ends(old, new))
    return ["…" * bool(start) + text[start : len(text) - end] + "…" * bool(end) for text in (old, new)]
