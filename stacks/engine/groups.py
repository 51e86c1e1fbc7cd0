"""What a container type is told of its group."""

import math
import time
from dataclasses import replace
from typing import Any

from resources.contract import ContainerType, Existing, Expansion, Group
from resources.values import Values
from stacks.engine.place import Place
from stacks.engine.reader import RecordReader
from stacks.engine.run import Run
from stacks.models import Kind
from stacks.plan.paths import name_of, parent_of
from stacks.plan.record import Record, State, Status


def group_of(run: Run, kind: ContainerType, record: Record, values: Values, policy: Values | None = None) -> Group:
    existing = {}
    if run.operation.kind == Kind.ADOPT:  # a scaling group's members have the names that they come with
        existing = {name: Existing("") for name in run.operation.audit["members"].get(record.path, ())}
    for member in sorted(run.ledger.members(record.path), key=lambda r: r.created):
        if member.state is not State.RETIRED:
            existing[name_of(member.path)] = _as_member(run, member)
    owners = filter(None, map(run.ledger.owner, kind.related(values)))
    related = {r.physical_id: {**r.data, **r.values, "Metadata": r.metadata} for r in owners}
    old = record.values if record.made else None
    known: dict[str, Any] = {"related": related, "sources": run.sources, "token": record.id, "now": time.time()}
    return Group(values, old, policy or {}, record.data, existing, **known)


def expands_alike(run: Run, place: Place, kind: ContainerType, values: Values, last: Expansion) -> bool:
    """Whether the next update would leave the group as it is, however much later that comes."""
    record = run.ledger[run.fates.staying[place.path]]
    group = replace(group_of(run, kind, record, values, place.evaluated.update_policy), old=values, now=math.inf)
    return not kind.related(values) and kind.expand(group) == last


def _as_member(run: Run, member: Record) -> Existing:
    """Each batch asks this of every member, and changes only a few."""
    known = run.as_members.get(member.id)
    if not (known and known[0] is member and member.state is State.CURRENT):
        reference = RecordReader(run, parent_of(member.path)).reference(name_of(member.path))
        existing = Existing(reference, member.status is Status.FAILED or member.ailing)
        known = run.as_members[member.id] = (member, existing)
    return known[1]
