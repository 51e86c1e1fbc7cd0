"""Changes things. The intent is recorded before each call, and is committed before the call leaves.

In a preview the same functions only change the ledger, which is then thrown away.
"""

import contextlib
import time
from typing import Any

from resources.contract import (
    Change,
    Claim,
    Context,
    Done,
    Failure,
    Health,
    LeftBehind,
    NotFound,
    NotYet,
    Thing,
    Unreachable,
)
from resources.values import Unknown
from stacks.engine.evaluate.references import forget_lookups
from stacks.engine.runtime.calls import call_once, poll, record_result, wait_for, wait_to_retry
from stacks.engine.runtime.refresh import find, refresh
from stacks.engine.state.declarations import type_of
from stacks.engine.state.events import begun, ended, open_containers
from stacks.engine.state.run import Run
from stacks.plan.record import Doubt, Record

SOUND: dict[str, Any] = {"doubt": Doubt.NONE, "health": Health.HEALTHY, "problem": "", "drift": {}}


async def create(run: Run, record: Record, because: str = "") -> Record:
    """Makes the thing, and makes its record the current one."""
    repeat = run.ledger.get(record.id) is not None
    record = begun(run, record, "CREATE", because, doubt=Doubt.CUT_OFF)
    if run.draft:
        run.draft.predicted.add(record.id)
        attributes = type_of(record).predict(record.values, None, frozenset())
        run.ledger.change(record.id, physical_id=Unknown(f"(id of the new {record.path})"), attributes=attributes)
        return _made(run, record.id)
    answer = await _create_once(run, record, repeat)
    if isinstance(answer, Done):
        return _made(run, record.id)
    await wait_for(run, run.ledger[record.id], answer)
    return await finish_create(run, run.ledger[record.id])


async def _create_once(run: Run, record: Record, repeat: bool) -> Done | NotYet:
    """After a lost reply, looks before it repeats; after a repeat, looks for a twin."""
    kind = type_of(record)

    def send(ctx: Context, thing: Thing) -> Done | NotYet:
        answer = kind.create(ctx, thing.values)
        if not kind.pure:
            run.uncommitted[record.id] = answer.physical_id or ""
        return answer

    while True:
        try:
            answer = await call_once(run, record, send)
        except Unreachable:
            if not await wait_to_retry(run, f"create {record.id}"):
                raise
            if (await find(run, record)).physical_id:
                return NotYet(seconds=0)
            repeat = True
            continue
        record = record_result(run, record.id, answer)
        if record.physical_id:
            if repeat:
                await find(run, record)
            return answer
        if isinstance(answer, Done):
            run.ledger.change(record.id, physical_id=record.id)
            return answer
        await wait_for(run, record, answer)


async def finish_create(run: Run, record: Record) -> Record:
    begun(run, record, "CREATE", doubt=Doubt.CUT_OFF, progress=record.progress)
    if run.draft:
        run.draft.predicted.add(record.id)
    else:
        await poll(run, record.id, type_of(record).settle)
    return _made(run, record.id)


def _made(run: Run, record_id: str) -> Record:
    run.ledger.promote(record_id)
    return _changed(run, ended(run, record_id, made=True, **SOUND))


async def update(run: Run, record_id: str, change: Change, because: str = "", **fields: Any) -> Record:
    """`fields` are recorded with the new values, once those are confirmed."""
    async with run.holding(record_id):
        record = run.ledger[record_id]
        kind, change = type_of(record), Change(change.values, change.names | frozenset(record.released))
        attempted = {**record.attempted, **{name: change.values.get(name) for name in change.names}}
        begun(run, record, "UPDATE", because, attempted=attempted, doubt=Doubt.CUT_OFF)
        if run.draft:
            run.draft.predicted.add(record_id)
            run.ledger.change(record_id, attributes=kind.predict(change.values, record.thing, change.names))
        else:
            await poll(run, record_id, lambda ctx, thing: kind.update(ctx, thing, change))
        fields |= SOUND | {"values": change.values, "attempted": {}, "released": (), "revision": run.revision}
        if lasting := {name: value for name, value in record.drift.items() if name not in change.names}:
            fields |= {"health": Health.DRIFTED, "drift": lasting, "problem": record.problem}
        return _changed(run, ended(run, record_id, **fields))


async def release(run: Run, record_id: str, claim: Claim) -> None:
    """The release is recorded first, so whatever happens next, an update will see to the claim."""
    async with run.holding(record_id):
        if not (record := run.ledger.get(record_id)):
            return
        released = tuple(dict.fromkeys((*record.released, claim.property)))
        run.ledger.change(record_id, released=released, started=time.time())
        if not run.draft:
            try:
                await poll(run, record_id, lambda ctx, thing: type_of(record).release(ctx, thing, claim))
            except NotFound:
                pass
            except Failure:
                run.ledger.change(record_id, progress={})  # the next try starts afresh
                raise
        run.changes += 1


async def delete(run: Run, record_id: str, *, keep_record: bool = False) -> None:
    """Needs only the record. What is already gone counts as deleted."""
    async with run.holding(record_id):
        if not (record := run.ledger.get(record_id)):
            return
        if run.draft:  # the record is about to be dropped, so only its containers have anything to note
            open_containers(run, record.path, "DELETE")
        else:
            record = begun(run, record, "DELETE", doubt=record.doubt or Doubt.CUT_OFF)
            if not record.container:
                await _delete_thing(run, record)
                _changed(run, record)
            ended(run, record_id)
        if not keep_record:
            run.ledger.drop(record_id)


async def _delete_thing(run: Run, record: Record) -> None:
    kind = type_of(record)
    if not record.physical_id:
        record = await find(run, record)
    # An id such as a key's name may since have been taken by somebody else's thing.
    there = record.physical_id and not (record.health is Health.MISSING and await _still_missing(run, record))
    if there or kind.tidies_without_id:
        try:
            with contextlib.suppress(NotFound):
                await poll(run, record.id, kind.delete)
        except LeftBehind as why:
            run.ledger.leave(record, run.scrub(str(why)))


async def _still_missing(run: Run, record: Record) -> bool:
    return (await refresh(run, record)).health is Health.MISSING


def _changed(run: Run, record: Record) -> Record:
    kind = type_of(record)
    if not kind.pure:
        run.changes += 1
        forget_lookups(run, kind.kind)
        run.read_at.update(((record.id, name), run.changes) for name in record.attributes)
    return record
