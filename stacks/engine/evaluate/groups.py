"""What a container type is told of its group."""

import time
from typing import Any

from resources.contract import ContainerType, Existing, Group, Unreachable
from resources.values import Values
from stacks.engine.runtime.calls import wait_to_retry
from stacks.engine.runtime.scheduler import call
from stacks.engine.state.run import Run
from stacks.models import OperationKind
from stacks.plan.attributes import RecordReader
from stacks.plan.paths import name_of, parent_of
from stacks.plan.record import Record, State, Status
from stacks.plan.record_set import RecordSet


def group_of(run: Run, kind: ContainerType, record: Record, values: Values, policy: Values | None = None) -> Group:
    existing = {}
    if run.job.operation.kind == OperationKind.ADOPT:  # a scaling group's members have the names that they come with
        existing = {name: Existing("") for name in run.job.operation.audit["members"].get(record.path, ())}
    for member in sorted(run.ledger.members(record.path), key=lambda r: r.created):
        if member.state is not State.RETIRED:
            existing[name_of(member.path)] = _as_member(run, member)
    related = {text: _as_related(owner) for text in kind.related(values) if (owner := _referred_to(run, text))}
    old = record.values if record.made else None
    known: dict[str, Any] = {
        "related": related,
        "sources": run.this_pass.sources,
        "token": record.id,
        "now": time.time(),
    }
    return Group(values, old, policy or {}, record.data, existing, **known)


async def learn(run: Run, kind: ContainerType, record: Record, values: Values) -> None:
    """Add to a group's state what it needs from the cloud, if it lacks anything."""
    while kind.lacks(values, record.data):
        try:
            learnt = await call(lambda: kind.learn(run.job.cloud, values), run.job.endpoint("lookup"))
        except Unreachable:
            if not await wait_to_retry(run, f"learn {record.id}"):
                raise
        else:
            run.ledger.change(record.id, data={**run.ledger[record.id].data, **learnt})
            return


def _referred_to(run: Run, text: str) -> Record | None:
    return run.ledger.owner(text) or next(iter(run.ledger.where(_by_reference, text)), None)


def _by_reference(_: RecordSet, record: Record) -> tuple[str, ...]:
    return (record.reference,) if record.reference else ()


def _as_related(record: Record) -> Values:
    return {**record.data, **record.values, "Metadata": record.metadata, "Written": record.written}


def _as_member(run: Run, member: Record) -> Existing:
    reference = RecordReader(run.ledger, parent_of(member.path)).reference(name_of(member.path))
    own = [*run.ledger.at(member.path), *(run.ledger.under(member.path) if member.container else ())]
    ids = frozenset(record.physical_id for record in own if record.physical_id and not record.external)
    unhealthy = member.unhealthy or any(record.unhealthy for record in own if record.state is State.CURRENT)
    return Existing(reference, member.status is Status.FAILED or unhealthy, ids)
