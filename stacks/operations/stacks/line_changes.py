"""The lines in which two texts differ, for revisions and for a preview's changed properties."""

import difflib
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from resources.values import MASK

CONTEXT = 3
MOST_COMPARED = 20_000  # lines, after which finding the shortest difference takes too long
LONGEST_WHOLE = 70  # characters of a list or map that is shown whole, on both sides


class Line(NamedTuple):
    kind: str  # same, removed, added or gap
    old: int | str = ""
    new: int | str = ""
    text: str = ""

    @property
    def sign(self) -> str:
        return {"added": "+", "removed": "-"}.get(self.kind, " ")


def changed_lines(old: list[str], new: list[str], context: int = CONTEXT) -> Iterator[Line]:
    for number, group in enumerate(difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(context)):
        if number:
            yield Line("gap")
        for kind, old_start, old_end, new_start, new_end in group:
            if kind == "equal":
                yield from (
                    Line("same", n + 1, n - old_start + new_start + 1, old[n]) for n in range(old_start, old_end)
                )
            else:
                yield from (Line("removed", n + 1, "", old[n]) for n in range(old_start, old_end))
                yield from (Line("added", "", n + 1, new[n]) for n in range(new_start, new_end))


def value_lines(old: Any, new: Any) -> list[Line]:
    """Return the changed lines of a property's value. Empty if the two values are better shown whole."""
    if isinstance(old, str) and isinstance(new, str):
        before, after = old.split("\n"), new.split("\n")
    elif isinstance(old, dict | list) and isinstance(new, dict | list) and len(json.dumps(old)) > LONGEST_WHOLE:
        before, after = (json.dumps(v, ensure_ascii=False, indent=2, sort_keys=True).split("\n") for v in (old, new))
    else:
        return []
    has_lines = min(len(before), len(after)) > 1 and len(before) + len(after) <= MOST_COMPARED
    return list(changed_lines(before, after, context=2)) if has_lines else []


def why_alike(old: Any, new: Any) -> str:
    """Say why a changed property looks the same before and after; empty if it does not."""
    if json.dumps(old, sort_keys=True) != json.dumps(new, sort_keys=True):
        return ""
    return "a hidden value in it changes" if MASK in json.dumps(new) else "it is set again, to the same value"
