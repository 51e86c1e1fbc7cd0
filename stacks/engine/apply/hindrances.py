"""Clears what is in the way of a step though no claim foretold it."""

from resources.contract import Change, CloudError, NotFound
from resources.values import has_unknown
from stacks.engine.apply import executors
from stacks.engine.apply.causes import blockers_of
from stacks.engine.apply.claims import await_fate
from stacks.engine.apply.eviction import delete_first
from stacks.engine.runtime.calls import call_with_retry
from stacks.engine.runtime.errors import Stopped
from stacks.engine.state.declarations import type_of
from stacks.engine.state.events import acting_at, ended
from stacks.engine.state.holdings import hold_on
from stacks.engine.state.run import Run
from stacks.plan.record import Doubt, Record, Status


async def clear_hindrances(run: Run, record: Record, change: Change) -> None:
    """Has the stack's own things let go of what a change takes away. Their updates follow, and take hold anew."""
    kind = type_of(record)
    if not (change.names | set(record.released)) & kind.hindered:
        return
    try:
        hindrances = await call_with_retry(run, record, lambda ctx, thing: kind.hindrances(ctx, thing, change))
    except NotFound:
        return
    releases = {blocker: hold_on(run, blocker) for blocker in hindrances}
    outside = [blocker for blocker, release in releases.items() if not release]
    if outside and not has_unknown([change.values.get(name) for name in kind.hindered]):  # it may turn out the same
        raise Stopped("It cannot be changed while something else relies on it as it is.", "InUse", outside)
    for holder, held in filter(None, releases.values()):
        run.again |= holder.path in run.dispositions.staying
        run.notes.setdefault("taken", {}).setdefault(record.path, {})[holder.id] = True
        await executors.release(run, holder.id, held)


async def make_way(run: Run, path: str, refusal: CloudError) -> bool:
    """If what the cloud objects to is outgoing, deletes that first."""
    if not (acting := acting_at(run, path)) or acting.action == "DELETE":
        return False
    blockers = await blockers_of(run, acting, refusal)
    owners = [run.ledger.owner(blocker.id) for blocker in blockers]
    if any(blocker.kind == "quota" for blocker in blockers):  # earlier tries count against it
        owners += [record for record in run.ledger.at(path) if record.physical_id and not record.made]
    cleared = False
    for owner_id in {owner.id for owner in owners if owner and owner.id != acting.id and not owner.external}:
        await await_fate(run, path, owner_id)
        if (owner := run.ledger.get(owner_id)) and run.dispositions.outgoing(owner):
            await delete_first(run, owner, f"it is in the way of {path}")
        cleared |= run.ledger.get(owner_id) is None
    if cleared:
        ended(run, acting.id, Status.FAILED, "What was in the way is gone, so it is tried again.", doubt=Doubt.FAILED)
    return cleared
