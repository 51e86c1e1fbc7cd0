"""The lines in which two texts differ, for revisions and for a preview's changed properties."""

import difflib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

CONTEXT = 3
MOST_COMPARED = 20_000  # lines, after which finding the shortest difference takes too long


class Line(NamedTuple):
    kind: str  # same, removed, added or gap
    old: int | str = ""
    new: int | str = ""
    text: str = ""

    @property
    def sign(self) -> str:
        return {"added": "+", "removed": "-"}.get(self.kind, " ")


def changed_lines(old: list[str], new: list[str], context: int = CONTEXT) -> Iterator[Line]:
    for number, group in enumerate(_matcher(old, new).get_grouped_opcodes(context)):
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


def shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """Return how many lines, or characters, two texts share at their start, and how many more at their end."""
    shortest = min(len(old), len(new))
    start = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    return start, next((n for n in range(shortest - start) if old[-1 - n] != new[-1 - n]), shortest - start)


def _matcher(old: list[str], new: list[str]) -> difflib.SequenceMatcher[str]:
    return (difflib.SequenceMatcher if len(old) + len(new) <= MOST_COMPARED else _EndsMatcher)(None, old, new)


class _EndsMatcher(difflib.SequenceMatcher[str]):
    """Matches only the lines with which both texts start and end, which is quick however long they are."""

    a: list[str]
    b: list[str]

    def get_matching_blocks(self) -> list[difflib.Match]:
        start, end = shared_ends(self.a, self.b)
        old, new = len(self.a), len(self.b)
        return [difflib.Match(0, 0, start), difflib.Match(old - end, new - end, end), difflib.Match(old, new, 0)]
