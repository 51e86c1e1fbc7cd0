"""Takes and deletes snapshots. Restoring one is an ordinary walk toward its revision."""

import contextlib
import time
import uuid
from collections.abc import Callable
from dataclasses import replace

from resources.contract import Context, Done, NotFound, NotYet, Thing
from stacks.engine.apply.causes import record_failure
from stacks.engine.gate.permits import plain_permit
from stacks.engine.runtime.calls import call_with_retry, wait_for
from stacks.engine.state.declarations import type_of
from stacks.engine.state.events import begun, ended
from stacks.engine.state.run import Run
from stacks.models import Snapshot
from stacks.plan.cause import CauseKind, Stopped
from stacks.plan.gate import Call
from stacks.plan.record import Record, State, Status, Verb


async def take(run: Run) -> None:
    snapshot = Snapshot.objects.get(id=run.job.operation.snapshot_id)
    current = [record for record in run.ledger if record.state is State.CURRENT]
    await run.scheduler.each(_take_part(run, snapshot, r) for r in current if not (r.container or r.external))
    for record in reversed(current):
        if record.container and not run.causes:
            ended(run, record.id, action=Verb.SNAPSHOT)
    snapshot.status = "FAILED" if run.causes else "COMPLETE"
    snapshot.reason = str(next(iter(run.causes.values()), "Stack SNAPSHOT completed successfully"))
    run.ledger.on_commit(snapshot.save)


async def _take_part(run: Run, snapshot: Snapshot, record: Record) -> None:
    if record.operation == run.job.number and record.status is not Status.IN_PROGRESS:
        return
    record = begun(run, record, Verb.SNAPSHOT)

    def keep(answer: Done | NotYet) -> None:
        if answer.data:
            part = {"implementation": record.implementation, "tenant": record.tenant, "data": answer.data}
            snapshot.parts[record.path] = part
            _save_parts(run, snapshot)

    try:
        await _see_through(run, record, snapshot, type_of(record).snapshot, keep)
    except Exception as error:
        await record_failure(run, record.path, error)
    else:
        ended(run, record.id)


async def drop(run: Run, snapshots: list[Snapshot]) -> None:
    for snapshot in snapshots:
        await run.scheduler.each(_drop_part(run, snapshot, path) for path in list(snapshot.parts))
        if not snapshot.parts:
            run.ledger.on_commit(Snapshot.objects.filter(id=snapshot.id).delete)


async def _drop_part(run: Run, snapshot: Snapshot, path: str) -> None:
    """Needs only the snapshot: the resource may be long gone."""
    part = snapshot.parts[path]
    record = Record(snapshot.id, path, part["implementation"], part["implementation"], tenant=part["tenant"])
    try:
        kind, record = type_of(record), record.but(started=time.time())
        with contextlib.suppress(NotFound):
            await _see_through(run, record, snapshot, lambda ctx, _: kind.delete_snapshot(ctx, part["data"]))
    except Exception as error:
        problem = Stopped(
            f"What snapshot {snapshot.name or snapshot.id} saved of it was not deleted: {error}", CauseKind.SNAPSHOT
        )
        await record_failure(run, path, problem, record=record)
    else:
        del snapshot.parts[path]
        _save_parts(run, snapshot)


def _save_parts(run: Run, snapshot: Snapshot) -> None:
    """Not its status, which whoever supersedes this operation sets."""
    run.ledger.on_commit(lambda: snapshot.save(update_fields=["parts"]), key=snapshot.id)


async def _see_through(
    run: Run,
    record: Record,
    snapshot: Snapshot,
    function: Callable[[Context, Thing], Done | NotYet],
    keep: Callable[[Done | NotYet], None] = lambda _: None,
) -> None:
    token = str(uuid.uuid5(uuid.UUID(snapshot.id), record.path))
    permit = plain_permit(run, Call.SNAPSHOT, record)
    while True:
        answer = await call_with_retry(run, record, lambda ctx, t: function(replace(ctx, token=token), t), permit)
        keep(answer)
        if isinstance(answer, Done):
            return
        record = record.but(progress=answer.progress or record.progress)
        if run.ledger.get(record.id):
            run.ledger.change(record.id, progress=record.progress)
        await wait_for(run, record, answer)
