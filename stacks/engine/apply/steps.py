"""The changing steps. Each waits for its turn, records its intent, has the executor act, and records the result.

The scheduler commits the intent before the executor's first call leaves.
"""

import contextlib
import time
from collections.abc import AsyncIterator
from typing import Unpack

from resources.contract import Change, Claim, Effect, Failure, Health, Impact
from stacks.engine.evaluate.references import forget_lookups
from stacks.engine.gate.permits import plain_permit
from stacks.engine.runtime.refresh import refresh
from stacks.engine.runtime.scheduler import until
from stacks.engine.state.events import begun, ended
from stacks.engine.state.run import Run
from stacks.plan.gate import LOSSES, Call, Permit
from stacks.plan.record import Doubt, Fields, Record, Status, Verb
from stacks.plan.record_set import RecordSet
from stacks.plan.relations import ids_in, parents_of


async def create(run: Run, permit: Permit, because: str = "") -> None:
    """Make the thing, and make its record the current one."""
    async with _turn(run, permit) as turns:
        earlier = run.ledger.get(permit.record_id)
        begun(run, earlier or permit.request.record, Verb.CREATE, because, doubt=Doubt.CUT_OFF, turns=turns)
        _note_harmed(run, permit)
        await run.executor.create(run, permit, repeat=earlier is not None)
        _made(run, permit.record_id)
    await _look_at_harmed(run, permit)


async def finish_create(run: Run, permit: Permit) -> None:
    async with _turn(run, permit) as turns:
        record = run.ledger[permit.record_id]
        begun(run, record, Verb.CREATE, doubt=Doubt.CUT_OFF, progress=record.progress, turns=turns)
        await run.executor.finish_create(run, permit)
        _made(run, record.id)


async def update(run: Run, permit: Permit, change: Change, because: str, /, **fields: Unpack[Fields]) -> None:
    """`fields` are recorded with the new values, once those are confirmed."""
    async with _turn(run, permit) as turns:
        if not (record := run.ledger.get(permit.record_id)):
            return
        change = Change(change.values, change.names.union(record.released), change.restoring)
        attempted = {**record.attempted, **{name: change.values.get(name) for name in change.names}}
        begun(run, record, Verb.UPDATE, because, attempted=attempted, doubt=Doubt.CUT_OFF, turns=turns)
        _note_harmed(run, permit)
        await run.executor.update(run, permit, change)
        run.ledger.put(run.ledger[record.id].updated_to(change).but(**fields))
        _changed(run, ended(run, record.id, revision=run.job.revision))
    await _look_at_harmed(run, permit)


async def release(run: Run, record_id: str, claim: Claim) -> None:
    """Give up a claim. That is recorded first, so whatever happens next, an update will see to the claim."""
    if not (record := run.ledger.get(record_id)):
        return
    permit = plain_permit(run, Call.RELEASE, record, Effect(Impact.INTERRUPTS, f"it gives up the {claim}"))
    run.this_pass.disturbed.add(record.path)
    async with _turn(run, permit):
        if record := run.ledger.get(record_id):
            run.ledger.put(record.releasing(claim.property, time.time()))
            await run.executor.release(run, permit, claim)
            run.cache.changes += 1


async def delete(run: Run, permit: Permit, *, keep_record: bool = False) -> None:
    """Delete a thing, which needs only its record. What is already gone counts as deleted."""
    for claim in permit.request.sparing:
        await release(run, permit.record_id, claim)
    async with _turn(run, permit) as turns:
        if not (record := run.ledger.get(permit.record_id)):
            return
        record = begun(run, record, Verb.DELETE, doubt=record.doubt or Doubt.CUT_OFF, turns=turns)
        if not record.container:
            _note_harmed(run, permit)
            await run.executor.delete(run, permit)
            _changed(run, record)
        ended(run, record.id)
        if not keep_record:
            run.ledger.drop(record.id)
    await _look_at_harmed(run, permit)


def _made(run: Run, record_id: str) -> None:
    run.ledger.promote(record_id)
    _changed(run, ended(run, record_id, made=True, doubt=Doubt.NONE, health=Health.HEALTHY, problem="", drift={}))


def _changed(run: Run, record: Record) -> None:
    if (resource_type := run.ledger.type_of(record)) and not resource_type.pure:
        run.cache.changes += 1
        forget_lookups(run, resource_type.kind)
        run.cache.read_at.update(((record.id, name), run.cache.changes) for name in record.attributes)


def _note_harmed(run: Run, permit: Permit) -> None:
    """Record, with the intent, which of the stack's other things the step said that it would take along or over."""
    for taken in filter(None, map(run.ledger.get, permit.request.taken_over)):
        alike = taken.implementation == permit.request.record.implementation  # then clean-up sees that it lives on
        if not (alike or taken.external or taken.released or taken.path in run.this_pass.dispositions.built):
            run.ledger.change(taken.id, external=True, handed_over=True)
    for effect in permit.request.owners:
        if effect.impact in LOSSES and (harmed := run.ledger.owner(effect.target)):
            run.checkpoint.harmed.setdefault(permit.record_id, []).append(harmed.id)
            run.ledger.change(harmed.id, doubt=harmed.doubt or Doubt.ASKED)


async def _look_at_harmed(run: Run, permit: Permit) -> None:
    harmed = filter(None, map(run.ledger.get, run.checkpoint.harmed.pop(permit.record_id, ())))
    for record in [run.ledger.change(r.id, doubt=r.doubt or Doubt.ASKED, health=Health.UNKNOWN) for r in harmed]:
        run.this_pass.disturbed.add(record.path)
        with contextlib.suppress(Failure):
            await refresh(run, record, patient=False)


@contextlib.asynccontextmanager
async def _turn(run: Run, permit: Permit) -> AsyncIterator[tuple[str, ...]]:
    """Wait until no other step acts on the thing, on its parents or on what the step interrupts. Yields their ids.

    A step that an earlier slice began keeps its turn, for as long as anything is still running that may resume it.
    """
    ledger, record, held = run.ledger, permit.request.record, run.scheduler.turns
    if not (resource_type := ledger.type_of(record)) or resource_type.pure:
        yield ()
        return
    interrupted = (effect.target for effect in permit.request.effects if effect.impact is Impact.INTERRUPTS)
    names = ids_in(record.values, ["name"]) if resource_type.found_by_name else ()
    turns = tuple(sorted({record.physical_id, *parents_of(ledger, record), *interrupted, *names} - {""}))
    keys = {record.id, *turns}

    def free() -> bool:
        carriers = (other for key in turns for other in ledger.where(_turns_of, key))
        return held.isdisjoint(keys) and all(r.id == record.id or r.operation != run.job.number for r in carriers)

    while not (free() or (not await until(free, patient=True) and held.isdisjoint(keys))):
        pass
    held |= keys
    try:
        yield turns
    except Exception:  # a slice that ends here raises GeneratorExit instead, and the record keeps the turn
        if ledger.get(record.id):
            ledger.change(record.id, turns=())
        raise
    finally:
        held -= keys


def _turns_of(_: RecordSet, record: Record) -> tuple[str, ...]:
    return record.turns if record.status is Status.IN_PROGRESS else ()
