"""Deletes a thing ahead of clean-up, with what cannot outlive it. All of it passes the gate before any of it goes."""

from collections import deque
from collections.abc import Iterable

from resources.contract import Blocker, Claim, Failure
from stacks.engine.apply import steps
from stacks.engine.apply.causes import record_failure
from stacks.engine.conflicts.blockers import against_delete
from stacks.engine.gate.permits import permit_for, plain_permit
from stacks.engine.runtime.scheduler import Abandoned, until
from stacks.engine.state.events import ended, under_way
from stacks.engine.state.run import Run
from stacks.plan.cause import CauseKind, Stopped
from stacks.plan.conflicts import Answer, Need, Purpose, resolve, successors
from stacks.plan.gate import Call, Permit
from stacks.plan.record import Doubt, Record, Status, Verb
from stacks.plan.relations import needing_alive, users_of


async def delete_first(run: Run, holder: Record, because: str) -> None:
    await until(lambda: run.cache.resumed.isdisjoint(run.checkpoint.deleting), patient=True)
    going, releases, outside = await _survey(run, holder)
    if outside:
        message = f"{holder.path} must be deleted first, as {because}, and it is in use."
        raise Stopped(message, CauseKind.IN_USE, outside, about=holder.id)
    permits = [await permit_for(run, Call.DELETE_FIRST, record) for record in going.values()]
    releases = [(record, claim) for record, claim in releases if record.id not in going]
    for record, _ in releases:
        plain_permit(run, Call.RELEASE, record)
    await delete_what_needs_it_alive(run, *going.values())
    for record, claim in releases:  # all are noted first, as one release can hide the next from a later slice's survey
        if fresh := run.ledger.get(record.id):
            run.ledger.put(fresh.releasing(claim.property, fresh.started))
    for record, claim in releases:
        await steps.release(run, record.id, claim)
    for permit in reversed(permits):
        await _delete(run, permit, because if permit.record_id == holder.id else f"it cannot outlive {holder.path}")


async def delete_what_needs_it_alive(run: Run, *records: Record) -> None:
    """Run the deletes that need these records whole, as a DELETE deployment needs its server's ports."""
    users = [(user, record) for record in records for user in needing_alive(run.ledger, record)]
    for permit, record in [(await permit_for(run, Call.DELETE_FIRST, user), record) for user, record in users]:
        await _delete(run, permit, f"it needs {record.path} to be working")


async def finish_deleting(run: Run) -> None:
    """See through what an earlier slice had begun to delete first. A new survey might no longer find it."""

    async def finish(record: Record) -> None:
        try:
            await _delete(run, await permit_for(run, Call.DELETE_FIRST, record), "it was in the way")
        except Abandoned:
            return
        except Exception as error:
            await record_failure(run, record.path, error, record=run.ledger.get(record.id))

    begun = filter(None, map(run.ledger.get, run.checkpoint.deleting))
    run.checkpoint.deleting = [record.id for record in begun if under_way(run, record, Verb.DELETE)]
    await run.scheduler.each(finish(run.ledger[record_id]) for record_id in run.checkpoint.deleting)


async def vacate(run: Run, top: str = "", names: Iterable[str] | None = None) -> bool:
    """After a whole build, delete first whatever is to go while things that stay can move off it. False on failure.

    A port that names only its network, and sits on a replaced subnet, is such a thing. The next pass makes it again.
    With `top` and `names`, it does so for one batch of a group.
    """
    dispositions = run.this_pass.dispositions
    outgoing = filter(dispositions.to_delete, run.ledger.under(top, names))
    going = [record for record in outgoing if record.physical_id and not run.ledger.is_retained(record)]
    for record in going:
        try:
            if run.ledger.get(record.id) and (occupant := await _occupant_to_move(run, record)):
                run.checkpoint.vacating = [record.id, f"{occupant.path} must leave it"]
        except Failure as error:
            await record_failure(run, record.path, error, record=run.ledger.get(record.id))
            return False
        if not await finish_vacating(run):
            return False
    return True


async def finish_vacating(run: Run) -> bool:
    """A slice does this before it builds, or the build would put back what the last slice has moved off."""
    record_id, because = run.checkpoint.vacating or ("", "")
    if record := run.ledger.get(record_id):
        try:
            await delete_first(run, record, because)
        except Failure as error:
            await record_failure(run, record.path, error, record=run.ledger.get(record.id))
            run.checkpoint.vacating = []
            return False
    run.checkpoint.vacating = []  # not in a `finally`: it must outlive a slice that ends in the wait above
    return True


async def _occupant_to_move(run: Run, record: Record) -> Record | None:
    """Return one that stays and must move off the record; none if another cannot, so that clean-up will name it."""
    ledger, dispositions = run.ledger, run.this_pass.dispositions
    if not (taking_over := successors(record, ledger, dispositions)):
        return None
    moved = {user.id for _, other in taking_over for user in users_of(ledger, other.physical_id)} & ledger.predicted
    need, occupants = Need(Purpose.DELETE, record.path, record), []
    for resolution in resolve(need, ledger, dispositions, await against_delete(run, record)):
        holder, blocker = resolution.conflict.holder, resolution.conflict.blocker
        if holder and resolution.answer is Answer.REFUSE:
            return None
        if holder and blocker and resolution.target is record:
            if holder.id in moved:  # a preview has updated it, so only the cloud still shows it here
                run.checkpoint.gone.append(blocker.id)
            else:
                occupants.append(holder)
    return occupants[0] if occupants else None


async def _survey(run: Run, holder: Record) -> tuple[dict[str, Record], list[tuple[Record, Claim]], list[Blocker]]:
    """Return what must be deleted (the later, the sooner), what must be released, and what the stack cannot clear."""
    going, releases, waiting = {holder.id: holder}, [], deque([holder])
    outside: list[Blocker] = []
    while waiting:
        record = waiting.popleft()
        blockers = await against_delete(run, record)
        need = Need(Purpose.DELETE_FIRST, record.path, record, going=frozenset(r.physical_id for r in going.values()))
        for resolution in resolve(need, run.ledger, run.this_pass.dispositions, blockers):
            conflict, target = resolution.conflict, resolution.target
            if resolution.answer is Answer.REFUSE or not target:
                outside += filter(None, [conflict.blocker])
            elif resolution.answer is Answer.RELEASE and conflict.claim:
                releases.append((target, conflict.claim))
            elif target.id not in going:
                going[target.id] = target
                waiting.append(target)
    return going, releases, outside


async def _delete(run: Run, permit: Permit, because: str) -> None:
    if not (record := run.ledger.get(permit.record_id)):
        return
    run.executor.note_removal(run, permit.request, f"deleted first, as {because}")
    run.this_pass.disturbed.add(record.path)
    checkpoint = run.checkpoint
    checkpoint.deleting = list(dict.fromkeys([*checkpoint.deleting, record.id]))  # each slice comes here again
    try:
        await steps.delete(run, permit)
    except Exception as error:
        checkpoint.deleting = [other for other in checkpoint.deleting if other != record.id]
        if (failed := run.ledger.get(record.id)) and under_way(run, failed, Verb.DELETE):
            ended(run, record.id, Status.FAILED, run.scrub(str(error)), doubt=Doubt.FAILED)
        raise
    checkpoint.deleting = [other for other in checkpoint.deleting if other != record.id]
    checkpoint.gone.append(record.physical_id)
