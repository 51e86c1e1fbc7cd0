"""Outputs and attributes as they are now. The API has the volatile ones read afresh; a page never does."""

import functools
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from django.db.models import Q

from resources.contract import Failure, ResourceType
from stacks.engine.evaluate.standing import Outputs, Standing, stored_outputs
from stacks.engine.runtime.volatile import read_quickly
from stacks.engine.state.declarations import declaration_of, type_of
from stacks.models import Role, Stack
from stacks.operations.access import Actor
from stacks.operations.stacks.tree import Entry, StackNode
from stacks.plan.paths import parent_of
from stacks.plan.record import Record
from stacks.plan.verdict import Condition

T = TypeVar("T")
REST = 10  # while an operation runs, worked-out outputs serve for this many times as long as they took


@dataclass(frozen=True)
class _Answer:
    """Outputs that were worked out from the records. Clients poll, so it is kept for the next request."""

    outputs: Outputs | None  # None if the stored ones are right
    volatile: bool
    version: int
    operation_id: int | None
    rests_until: float

    def holds_for(self, stack: Stack) -> bool:
        resting = stack.busy and stack.operation_id == self.operation_id and time.monotonic() < self.rests_until
        return resting or stack.version == self.version


@functools.lru_cache(maxsize=256)
def _kept(level_id: str, stack_id: str) -> list[_Answer]:
    return []


def outputs_of(actor: Actor, level: StackNode, *, afresh: bool = False) -> Outputs:
    """Return the outputs of a stack or a nested stack, with their secrets marked. `afresh` may ask the cloud."""
    actor.require(Role.VIEWER, stack := level.stack)
    stored, afresh = stored_outputs(stack, level.container), afresh and not _changing(stack)
    if stack.deleted_at or (_stored_whole(level) and not (stored and afresh)):
        return stored
    for answer in (kept := _kept(level.id, stack.id))[:1]:
        if answer.holds_for(stack) and not (answer.volatile and afresh):
            return stored if answer.outputs is None else answer.outputs
    began, standing = time.monotonic(), _standing(level)
    outputs: Outputs | None = standing.outputs(level.container)
    if _stored_whole(level) and not standing.reads:
        outputs = None
    rests_until = began + (REST + 1) * (time.monotonic() - began)
    kept[:] = [_Answer(outputs, bool(standing.reads), stack.version, stack.operation_id, rests_until)]
    if afresh and _read_afresh(actor, standing):
        outputs = standing.outputs(level.container)
    return stored if outputs is None else outputs


def attributes_of(actor: Actor, entry: Entry, more: Iterable[str] = ()) -> dict[str, Any]:
    """Return a resource's attributes and those that `more` names, with the volatile ones read afresh."""
    actor.require(Role.VIEWER, stack := entry.level.stack)
    if (record := entry.record) is None:
        return {}
    if record.container:
        return _with_fresh(actor, _standing(StackNode(stack, record)), lambda it: it.attributes(record, more))
    standing = Standing(stack, filter(None, [record, entry.level.container]))
    if isinstance(kind := declaration_of(record), ResourceType) and record.made:
        shown = ("show", *more) if "show" in kind.attributes else kind.attributes
        standing.reads[record.id] = {
            name for name in shown if name in kind.attributes and kind.attributes[name].volatile
        }
    return _with_fresh(actor, standing, lambda it: _own_attributes(it.records[record.id], more))


def stored_attributes(actor: Actor, level: StackNode, entries: list[Entry]) -> list[dict[str, Any]]:
    """Return the attributes of each of a level's entries, for a list: the cloud is not asked."""
    actor.require(Role.VIEWER, level.stack)
    standing = functools.cache(lambda: _standing(level))

    def stored(record: Record) -> dict[str, Any]:
        finished_template = record.template and record.made
        return standing().attributes(record) if record.container and not finished_template else _own_attributes(record)

    return [stored(entry.record) if entry.record else {} for entry in entries]


def _own_attributes(record: Record, more: Iterable[str] = ()) -> dict[str, Any]:
    """Like Heat, it gives the cloud's own view of the thing where the type has one."""
    kind = declaration_of(record)
    if not isinstance(kind, ResourceType) or not record.physical_id:
        return dict.fromkeys([*(kind.attributes if kind else ()), *more]) | dict(record.attributes)
    whole = _attribute(kind, record, "show") if "show" in kind.attributes else None
    if isinstance(whole, dict):
        return {name: _attribute(kind, record, name) for name in more} | whole
    return {name: _attribute(kind, record, name) for name in (*kind.attributes, *more) if name != "show"}


def _attribute(kind: ResourceType, record: Record, name: str) -> Any:
    try:
        return kind.attribute(record.thing, name)
    except Failure:
        return None


def _with_fresh(actor: Actor, standing: Standing, work_out: Callable[[Standing], T]) -> T:
    """Working it out shows which volatile attributes it uses. If the cloud gives any of them, it is done again."""
    first = work_out(standing)
    return work_out(standing) if not _changing(standing.stack) and _read_afresh(actor, standing) else first


def _read_afresh(actor: Actor, standing: Standing) -> bool:
    """True if the cloud gave anything. A viewer sees no secret, so none is fetched: a console's URL is made anew."""
    records, reads = standing.records, standing.reads
    if not actor.may(Role.OPERATOR):
        reads = {
            key: {n for n in names if not type_of(records[key]).attributes[n].secret} for key, names in reads.items()
        }
    standing.learn(fresh := read_quickly(standing.stack, records, reads) if reads else {})
    return bool(fresh)


def _changing(stack: Stack) -> bool:
    """While it is, clients poll it and the operation does the reading, so the cloud is not asked."""
    return stack.busy and stack.condition == Condition.CHANGING


def _stored_whole(level: StackNode) -> bool:
    """True if the stored outputs are those of the level as it is. A group stores none."""
    stack, container = level.stack, level.container
    return not (stack.failure_id or _changing(stack) or (container and not container.template))


def _standing(level: StackNode) -> Standing:
    rows, path = level.stack.stored_records.all(), level.path
    needed = rows.filter(Q(path__startswith=f"{path}/") | Q(path__in=(path, parent_of(path)))) if path else rows
    return Standing(level.stack, needed.records())
