"""A three-way merge of lines: what two people changed in one text, put together."""

import difflib
from collections.abc import Iterator
from typing import NamedTuple

from stacks.operations.stacks.line_changes import MOST_COMPARED


class Hunk(NamedTuple):
    """A run of the original's lines, and what each side has in its place."""

    base: list[str]
    mine: list[str]
    theirs: list[str]

    @property
    def merged(self) -> list[str] | None:
        """The lines with both sides' changes, or None if those conflict."""
        if self.mine in (self.base, self.theirs):
            return self.theirs
        return self.mine if self.theirs == self.base else None


class _Edit(NamedTuple):
    start: int  # in the original
    end: int
    lines: list[str]
    mine: bool

    @property
    def shifts(self) -> bool:
        """True if it adds or removes lines. In YAML, that can give the lines beside it another parent."""
        return self.end - self.start != len(self.lines)


def hunks(base: list[str], mine: list[str], theirs: list[str]) -> Iterator[Hunk]:
    """Split three versions of a text into hunks. Edits that overlap, or touch and shift lines, share a hunk."""
    if len(base) + max(len(mine), len(theirs)) > MOST_COMPARED:
        yield Hunk(base, mine, theirs)
        return
    done = 0
    for group in _groups(sorted([*_edits(base, mine, mine=True), *_edits(base, theirs, mine=False)])):
        start, end = group[0].start, max(edit.end for edit in group)
        if same := base[done:start]:
            yield Hunk(same, same, same)
        sides = (_edited(base, start, end, [edit for edit in group if edit.mine is side]) for side in (True, False))
        yield Hunk(base[start:end], *sides)
        done = end
    if same := base[done:]:
        yield Hunk(same, same, same)


def _edits(base: list[str], lines: list[str], *, mine: bool) -> Iterator[_Edit]:
    for kind, start, end, new_start, new_end in difflib.SequenceMatcher(None, base, lines).get_opcodes():
        if kind != "equal":
            yield _Edit(start, end, lines[new_start:new_end], mine)


def _groups(edits: list[_Edit]) -> list[list[_Edit]]:
    groups: list[list[_Edit]] = []
    for edit in edits:
        if groups and any(_meet(earlier, edit) for earlier in groups[-1]):
            groups[-1].append(edit)
        else:
            groups.append([edit])
    return groups


def _meet(earlier: _Edit, later: _Edit) -> bool:
    return later.start < earlier.end or (later.start == earlier.end and (earlier.shifts or later.shifts))


def _edited(base: list[str], start: int, end: int, edits: list[_Edit]) -> list[str]:
    lines = []
    for edit in edits:
        lines += base[start : edit.start] + edit.lines
        start = edit.end
    return lines + base[start:end]
