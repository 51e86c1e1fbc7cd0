"""Marking resources unhealthy, so that the next update replaces them, or healthy, so that it looks afresh."""

from collections.abc import Iterable

from resources.contract import Health
from stacks.engine.amend import amend
from stacks.models import Operation, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import Absent, BadRequest
from stacks.operations.locking import locked
from stacks.plan.paths import within
from stacks.plan.record import Doubt, Record, State, Status


def mark(actor: Actor, stack: Stack, paths: Iterable[str], *, unhealthy: bool, reason: str = "") -> Operation:
    """Marking a container marks everything in it."""
    with locked(actor, stack, idle=True) as fresh:
        records = fresh.stored_records.all().records()
        chosen = {record.id: record for path in paths for record in _marked_by(path, records, unhealthy)}
        name = "mark unhealthy" if unhealthy else "mark healthy"
        why = reason or f"Marked {'unhealthy' if unhealthy else 'healthy'} by {actor.name}"
        changed = [_unhealthy(record, why) if unhealthy else _healthy(record, why) for record in chosen.values()]
        return amend(fresh, name, actor.name, reason, put=changed)


def _marked_by(path: str, records: list[Record], unhealthy: bool) -> list[Record]:
    below = [record for record in records if within(record.path, path)]
    if not any(record.path == path for record in below):
        raise Absent(f"There is no resource at {path}.")
    if unhealthy and any(record.external and record.path == path for record in below):
        raise BadRequest(f"{path} has an external_id, so it is never replaced.")
    living = [record for record in below if record.state is not State.RETIRED and not record.external]
    return living if unhealthy else [record for record in living if record.ailing or record.status is Status.FAILED]


def _unhealthy(record: Record, why: str) -> Record:
    return record.but(marked="" if record.container else why, action="CHECK", status=Status.FAILED, reason=why)


def _healthy(record: Record, why: str) -> Record:
    doubt = Doubt.NONE if record.container else record.doubt or Doubt.ASKED
    looked_at = record.but(marked="", health=Health.UNKNOWN, problem="", drift={}, doubt=doubt)
    return looked_at.but(action="CHECK", status=Status.COMPLETE, reason=why) if record.made else looked_at
