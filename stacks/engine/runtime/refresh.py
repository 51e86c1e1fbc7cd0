"""Looks at things and records what was seen. Looking changes nothing in the cloud, and never destroys knowledge."""

import time
from collections.abc import Iterable
from dataclasses import replace

from resources.contract import Context, Failure, Health, NotFound, Observation, Thing
from resources.values import Values, derived, leaves
from stacks.engine.runtime.calls import call_once, call_with_retry, marked
from stacks.engine.state.declarations import type_of
from stacks.engine.state.owners import listed_leftovers, owners_of
from stacks.engine.state.run import Run
from stacks.models import OperationKind
from stacks.plan.diff import drift
from stacks.plan.healing import STOPPED
from stacks.plan.record import Doubt, Record


async def refresh(run: Run, record: Record, *, patient: bool = True) -> Observation:
    """Raises if the cloud cannot say, which leaves the health unknown."""
    kind, before = type_of(record), run.ledger.get(record.id) or record
    try:
        if record.id in run.ledger.predicted_gone:
            raise NotFound(record.physical_id)
        seen = await (call_with_retry if patient else call_once)(run, record, kind.observe)
    except NotFound:
        seen = Observation(Health.MISSING)
    except Failure as error:
        if run.ledger.get(record.id):
            doubt = record.doubt or (Doubt.ASKED if record.in_doubt else Doubt.NONE)
            run.ledger.change(record.id, health=Health.UNKNOWN, doubt=doubt, problem=run.scrub(str(error)))
        raise
    if seen.stopped and _stopped_is_broken(run) and not record.external:
        seen = replace(seen, health=Health.BROKEN, problem=STOPPED)
    # If its own step went on while another step looked, what was seen may be from before that.
    if (fresh := run.ledger.get(record.id)) and (fresh.started, fresh.status) == (before.started, before.status):
        run.ledger.put(_as_seen(run, fresh, seen))
    return seen


def _stopped_is_broken(run: Run) -> bool:
    """True in a check or a heal, if the stack asks for that. Only a heal minds whose disk may go with its server."""
    looking = (OperationKind.CHECK, OperationKind.RECOVER, OperationKind.HEAL)
    return run.job.operation.kind in looking and run.job.heal_policy.stopped


def _as_seen(run: Run, record: Record, seen: Observation) -> Record:
    if seen.health is Health.MISSING:
        return record.but(health=seen.health, problem="It no longer exists in the cloud.", checked=time.time())
    differing = {} if record.external else drift(type_of(record), record, seen)
    drifted = bool(differing) and seen.health is Health.HEALTHY
    if seen.building and seen.health is Health.HEALTHY:
        seen = replace(seen, health=Health.UNKNOWN, problem="The cloud is still building it.")
    return record.but(
        health=Health.DRIFTED if drifted else seen.health,
        problem=f"Changed outside the stack: {', '.join(differing)}." if drifted else run.scrub(seen.problem),
        drift={name: derived(value, record.values[name]) for name, value in differing.items()},
        attributes=_merged(record, seen.attributes),
        checked=time.time(),
    )


async def read_again(run: Run, record: Record, names: Iterable[str]) -> None:
    """Refreshes volatile attributes. A failed read keeps the old values."""
    wanted, changes = frozenset(names), run.cache.changes
    try:
        values = await call_once(run, record, lambda ctx, thing: type_of(record).read(ctx, thing, wanted))
    except Failure:
        return
    run.cache.read_at.update(dict.fromkeys(((record.id, name) for name in (*wanted, *values)), changes))
    if fresh := run.ledger.get(record.id):
        attributes = _merged(fresh, {**dict.fromkeys(wanted), **values})
        if attributes != fresh.attributes:
            run.ledger.change(record.id, attributes=attributes)


def _merged(record: Record, attributes: Values) -> Values:
    news = {name: value for name, value in attributes.items() if value is not None or name not in record.attributes}
    return {**record.attributes, **marked(type_of(record), record, news)}


async def find(run: Run, record: Record) -> Record:
    """Takes over what a create with this record's token made, if anything. Its twins become leftovers."""
    kind = type_of(record)

    def search(ctx: Context, thing: Thing) -> list[str]:
        absent = kind.service and not ctx.cloud.supports(kind.service)  # then nothing can have been made
        return [] if absent else kind.find(ctx, thing.values)

    found = _not_others(run, record, await call_with_retry(run, record, search))
    if not found or not run.ledger.get(record.id):
        return record
    record = run.ledger.change(record.id, physical_id=record.physical_id or found[0])
    for twin in found:
        if twin != record.physical_id:
            run.ledger.leave(record.but(physical_id=twin), "A twin, made by a create that was sent twice.")
    run.ledger.on_commit(listed_leftovers(run.job.stack.project_id, record).delete)
    return record


def _not_others(run: Run, record: Record, found: list[str]) -> list[str]:
    """Leave out what another record has made. A type without a token cannot tell that from a lookalike of its own.

    An id that the template gave is not left out: another record with that id describes something earlier.
    """
    if not (chosen := set(found).difference(leaves(dict(record.values)))):
        return found
    rows = owners_of(run.job.stack.project, chosen, beside=run.job.stack)
    holders = [*(row.record for row in rows), *(other for each in chosen for other in run.ledger.with_id(each))]
    alike = (other for other in holders if other.id != record.id and other.implementation == record.implementation)
    taken = {other.physical_id for other in alike if not other.external and other.health is not Health.MISSING}
    return [each for each in found if each not in taken]
