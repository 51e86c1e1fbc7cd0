"""Marking resources unhealthy, so that the next update replaces them, or healthy, so that it looks afresh."""

from collections.abc import Iterable

from resources.contract import Health
from stacks.engine.lifecycle.amend import Amendment
from stacks.engine.state.ledger import Ledger
from stacks.models import Operation, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import Absent, BadRequest
from stacks.operations.stacks.locking import locked
from stacks.operations.stacks.starting import edit_records
from stacks.plan.record import UNSOUND, Doubt, Record, State, Status, Verb


def mark(actor: Actor, stack: Stack, paths: Iterable[str], *, unhealthy: bool, reason: str = "") -> Operation:
    with locked(actor, stack, idle=True) as fresh:
        ledger = Ledger(fresh.stored_records.all().records())
        return edit_records(
            actor, fresh, marking(ledger, paths, actor.name, unhealthy=unhealthy, reason=reason), reason
        )


def marking(ledger: Ledger, paths: Iterable[str], by: str, *, unhealthy: bool, reason: str = "") -> Amendment:
    """Marking a container marks everything in it."""
    word, change = ("unhealthy", _unhealthy) if unhealthy else ("healthy", _healthy)
    chosen = {record.id: record for path in paths for record in _marked_by(ledger, path, unhealthy)}
    why = reason or f"Marked {word} by {by}"
    return Amendment(f"mark {word}", put=[change(record, why) for record in chosen.values()])


def _marked_by(ledger: Ledger, path: str, unhealthy: bool) -> list[Record]:
    if not (here := ledger.at(path)):
        raise Absent(f"There is no resource at {path}.")
    if unhealthy and any(record.external for record in here):
        raise BadRequest(f"{path} has an external_id, so it is never replaced.")
    living = [r for r in (*here, *ledger.under(path)) if r.state is not State.RETIRED]
    if unhealthy:
        return [record for record in living if not record.external]
    return [record for record in living if record.unhealthy or record.status is Status.FAILED]


def _unhealthy(record: Record, why: str) -> Record:
    return record.but(marked="" if record.container else why, action=Verb.CHECK, status=Status.FAILED, reason=why)


def _healthy(record: Record, why: str) -> Record:
    doubt = Doubt.NONE if record.container else record.doubt or Doubt.ASKED
    health = Health.UNKNOWN if record.health in UNSOUND else record.health
    refreshed = record.but(marked="", health=health, problem="", drift={}, doubt=doubt)
    return refreshed.but(action=Verb.CHECK, status=Status.COMPLETE, reason=why) if record.made else refreshed
