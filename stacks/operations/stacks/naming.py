"""Finds the names of the things that a preview's changed properties refer to by id."""

import re
from collections.abc import Iterator
from dataclasses import replace

from resources.contract import Failure, Unreachable
from resources.values import MASK, Secret, Unknown, leaves, plain
from stacks.engine.runtime.clouds import cloud_of
from stacks.engine.state.declarations import declaration_of
from stacks.models import Stack
from stacks.operations.clouds.listed import ListedThings
from stacks.plan.preview import PlannedStep, Preview, PropertyChange
from stacks.plan.record import Record

MOST_LOOKUPS = 20  # in one preview; further things keep their ids

# Other ids, such as a key pair's, are names already, and may equal a text that refers to nothing.
_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")


def with_names(preview: Preview, stack: Stack, records: list[Record]) -> Preview:
    """Return the preview with the `names` of its changes filled in. `records` are those that it began from."""
    if not any(step.changes for step in preview.steps):
        return preview
    names = _Names(stack, records)
    return replace(preview, steps=tuple(names.added_to(step) if step.changes else step for step in preview.steps))


class _Names:
    """A thing of the stack is named by its path, and any other as the template last named it, or else by the cloud."""

    def __init__(self, stack: Stack, records: list[Record]) -> None:
        self.stack, self.records = stack, {record.id: record for record in records}
        self.paths = {record.physical_id: record.path for record in records if _UUID.fullmatch(record.physical_id)}
        self.asked: dict[tuple[str, str], str] = {}
        self.cloud_answers = True

    def added_to(self, step: PlannedStep) -> PlannedStep:
        if not (record := self.records.get(step.record_id)):
            return step
        return replace(step, changes=tuple(replace(c, names=self._in_change(record, c)) for c in step.changes))

    def _in_change(self, record: Record, change: PropertyChange) -> dict[str, str]:
        old, new = ({leaf for leaf in leaves(side) if isinstance(leaf, str)} for side in (change.old, change.new))
        names = {text: self.paths[text] for text in sorted(old | new) if text in self.paths}
        for kind, thing_id in _references(record, change):
            if thing_id not in names:
                names[thing_id] = _as_written(record, kind, thing_id) or self._from_cloud(kind, thing_id)
        return {thing_id: name for thing_id, name in names.items() if name not in ("", thing_id)}

    def _from_cloud(self, kind: str, thing_id: str) -> str:
        if (kind, thing_id) not in self.asked and self.cloud_answers and len(self.asked) < MOST_LOOKUPS:
            self.asked[kind, thing_id] = self._look_up(kind, thing_id)
        return self.asked.get((kind, thing_id), "")

    def _look_up(self, kind: str, thing_id: str) -> str:
        try:
            name = next((m.name for m in cloud_of(self.stack).lookup(kind, thing_id) if m.id == thing_id), "")
        except Failure as failure:
            self.cloud_answers = not isinstance(failure, Unreachable)
            return ""
        return name if ListedThings(self.stack.project, [thing_id]).shown_name(thing_id, name) == name else ""


def _references(record: Record, change: PropertyChange) -> Iterator[tuple[str, str]]:
    """Yield the kind and the id of each thing that the property's declaration says its two values refer to."""
    found: list[tuple[str, str]] = []

    def collect(kind: str, text: str) -> str:
        found.append((kind, text))
        return text

    if (declaration := declaration_of(record)) and (declared := declaration.properties.get(change.name)):
        declared.resolve(change.old, collect)
        declared.resolve(change.new, collect)
    yield from ((k, text) for k, text in found if isinstance(text, str) and text != MASK and type(text) is not Unknown)


def _as_written(record: Record, kind: str, thing_id: str) -> str:
    """Return the name by which the record's template referred to the thing, which may be gone by now."""
    hidden = {plain(leaf) for leaf in leaves(record.written) if isinstance(leaf, Secret)}
    texts = (key.partition(":") for key, found in record.references.items() if found == thing_id)
    return next((text for of, _, text in texts if of == kind and text != thing_id and text not in hidden), "")
