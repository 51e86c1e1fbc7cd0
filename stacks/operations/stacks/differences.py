"""How two revisions differ."""

from dataclasses import dataclass
from typing import Any

from resources.values import MASK
from stacks.hot.parse.spellings import read_both, say_the_same
from stacks.models import Revision
from stacks.operations.stacks.line_changes import MOST_COMPARED, Line, changed_lines
from stacks.operations.stacks.reading import Reading, as_yaml

MOST_SHOWN = 2000
WITHHELD = "This file holds a hidden value, so only operators may read it."


@dataclass(frozen=True)
class FileDifference:
    name: str
    fate: str
    lines: list[Line]
    remark: str = ""


def setting_differences(before: Reading | None, after: Reading) -> list[tuple[str, Any, Any]]:
    """A hidden parameter stays masked on both sides, even if only one revision hides it."""
    old, new = before.settings() if before else {}, after.settings()
    rows = []
    for name in {**old, **new}:
        sides = [side.get(name) for side in (old, new)]
        values = [side.value if side else None for side in sides]
        if values[0] != values[1]:
            hidden = any(side and side.declared.hidden for side in sides)
            one, other = (MASK if hidden and value is not None else value for value in values)
            rows.append((name, one, other))
    return rows


def option_differences(old: Revision, new: Revision) -> list[tuple[str, Any, Any]]:
    """Empty if either is from a release that did not keep them."""
    labels = {"tags": "Tags", "timeout_minutes": "Timeout in minutes"} if old.options and new.options else {}
    rows = ((label, old.options[name], new.options[name]) for name, label in labels.items())
    return [(label, before, after) for label, before, after in rows if before != after]


def file_differences(before: Reading, after: Reading) -> list[FileDifference]:
    """The two root templates are compared with each other, whatever their names."""
    roots = before.source.name, after.source.name
    pairs = [roots, *((name, name) for name in {**before.texts, **after.texts} if name not in roots)]
    return [_difference(before, after, old, new) for old, new in pairs if before.texts.get(old) != after.texts.get(new)]


def added_files(after: Reading) -> list[FileDifference]:
    """Return each file as wholly new, for a source that follows none."""
    return [_added(name, after.text(name)) for name in after.texts]


def _added(name: str, text: str | None) -> FileDifference:
    if text is None:
        return FileDifference(name, "added", [], WITHHELD)
    lines = list(changed_lines([], text.splitlines()))
    return FileDifference(name, "added", lines[:MOST_SHOWN], _unshown(lines))


def _unshown(lines: list[Line]) -> str:
    return f"And {len(lines) - MOST_SHOWN} more lines." if len(lines) > MOST_SHOWN else ""


def _difference(before: Reading, after: Reading, old_name: str, name: str) -> FileDifference:
    fate = "added" if old_name not in before.texts else "changed" if name in after.texts else "removed"
    old, new = before.text(old_name), after.text(name)
    if old is None or new is None:
        return FileDifference(name, fate, [], WITHHELD)
    written = before.texts.get(old_name, ""), after.texts.get(name, "")
    if say_the_same(*written):
        return FileDifference(name, "rewritten", [], "It says the same as before, and is only written in another way.")
    if documents := read_both(*written):
        old, new = _as_sorted_yaml(before, documents[0]), _as_sorted_yaml(after, documents[1])
    if old.count("\n") + new.count("\n") > MOST_COMPARED:
        return FileDifference(name, fate, [], "This file is too long to compare here. Download both revisions.")
    lines = list(changed_lines(old.splitlines(), new.splitlines()))
    if not lines:
        return FileDifference(name, fate, [], "Only hidden values or line endings differ.")
    more = _unshown(lines)
    recast = "A file in JSON is compared by what it says: both sides are shown as YAML, with their keys sorted."
    return FileDifference(name, fate, lines[:MOST_SHOWN], f"{more} {recast}".strip() if documents else more)


def _as_sorted_yaml(reading: Reading, data: Any) -> str:
    """Values are masked before YAML can escape a secret, and the text afterwards for one that is a key."""
    return str(reading.scrubbed(as_yaml(reading.scrubbed(data), sort_keys=True)))
