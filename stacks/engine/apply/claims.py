"""Frees what a step needs exclusively: by moving its holder, releasing the claim, or deleting the holder first."""

import contextlib

from resources.contract import Change, Claim, Failure, Health, InUse
from stacks.engine.apply import executors
from stacks.engine.apply.eviction import delete_first, delete_what_needs_it_alive
from stacks.engine.apply.guards import guard_protection, protected
from stacks.engine.runtime.errors import Skipped
from stacks.engine.runtime.refresh import find
from stacks.engine.runtime.scheduler import until
from stacks.engine.state.events import ended, under_way
from stacks.engine.state.holdings import claims_of, holders_of
from stacks.engine.state.run import Run
from stacks.plan.diff import Wanted, compare
from stacks.plan.record import Doubt, Record, State, Status

_AS_IT_WAS = ("operation", "revision", "doubt", "health", "problem", "drift")


async def acquire(run: Run, path: str, wanted: Wanted, own: str = "", *, may_move: bool = False) -> Record | None:
    """Returns a holder that is the same thing under another path, if `may_move`; then nothing has been touched."""
    conflicts = [
        (holder.id, held)
        for claim in wanted.kind.claims(wanted.values)
        for holder, held in holders_of(run, claim)
        if holder.id != own
    ]
    for holder_id, held in conflicts:
        await await_fate(run, path, holder_id)
        if may_move and (holder := run.ledger.get(holder_id)) and _is_the_same_thing(run, path, holder, held, wanted):
            return holder
    for holder_id, held in sorted(conflicts, key=lambda conflict: not conflict[1].releasable):
        await _take(run, path, holder_id, held)
    return None


async def await_fate(run: Run, path: str, holder_id: str) -> None:
    def known() -> bool:
        holder = run.ledger.get(holder_id)
        return not holder or holder.path == path or run.dispositions.outgoing(holder) is not None

    # If the wait cannot end and nothing has failed, the holder itself waits for this claimant.
    if not await until(known) and run.causes:
        raise Skipped


def _is_the_same_thing(run: Run, path: str, holder: Record, held: Claim, wanted: Wanted) -> bool:
    free = holder.path != path and (run.dispositions.unwanted(holder.path) or holder.state is State.RETIRED)
    alike = holder.made and holder.implementation == wanted.kind.type_name
    exposed = protected(run, holder.path) and not protected(run, path)
    if not (free and alike) or holder.marked or holder.external or exposed:
        return False
    difference = compare(holder.but(attempted={}, released=()), wanted)
    return not (difference.forcing or difference.immutable or (held.releasable and difference.names - {"name"}))


async def _take(run: Run, path: str, holder_id: str, held: Claim) -> None:
    holder = run.ledger.get(holder_id)
    if holder and not holder.physical_id and not under_way(run, holder, "CREATE"):
        holder = await find(run, holder)
    if not holder or not holder.physical_id or holder.external:
        return
    outgoing = True if holder.path == path else run.dispositions.outgoing(holder)
    if outgoing and held.releasable:
        await _release_outgoing(run, path, holder, held)
    elif outgoing:
        await delete_first(run, holder, f"{path} needs its {held}")
    elif outgoing is None:
        if held.releasable or holder.state is not State.CURRENT:
            await (executors.release(run, holder_id, held) if held.releasable else delete_first(run, holder, str(held)))
    else:
        await _wait_for_update(run, holder, held)


async def _release_outgoing(run: Run, path: str, holder: Record, held: Claim) -> None:
    """One that is no good and will not let go, such as a server on a dead host, is deleted first instead."""
    if run.dispositions.unwanted(holder.path):
        guard_protection(run, holder)
    await delete_what_needs_it_alive(run, holder)
    if not under_way(run, holder, "DELETE"):
        run.notes.setdefault("taken", {}).setdefault(path, {})[holder.id] = True
        try:
            return await executors.release(run, holder.id, held)
        except InUse:
            if holder.made and not holder.marked and holder.health is not Health.BROKEN:
                raise
    return await delete_first(run, holder, f"it does not let go of the {held} that {path} needs")


async def _wait_for_update(run: Run, holder: Record, held: Claim) -> None:
    """The holder stays. If it keeps the claim as well, the template asks for it twice, and the cloud will say so."""

    def settled() -> bool:
        return holder.path in run.dispositions.built or holder.path in run.causes

    swapping = not await until(settled)
    still = run.ledger.get(holder.id)
    if not still or not any(held.collides(claim) for claim in claims_of(still)):
        return
    if holder.path in run.causes:
        raise Skipped
    if swapping and held.releasable:
        await executors.release(run, holder.id, held)


async def give_back(run: Run, path: str) -> None:
    """After a failed replacement, returns to the original what was taken from it. If this fails, an update will."""
    for record_id in run.notes.get("taken", {}).pop(path, ()):
        original = run.ledger.get(record_id)
        if original and original.state is State.CURRENT and original.released and not original.attempted:
            await _give_back_to(run, path, original)


async def _give_back_to(run: Run, path: str, original: Record) -> None:
    with contextlib.suppress(Failure):
        for claim in claims_of(original):
            for holder, held in holders_of(run, claim):
                if holder.path == path and holder.id != original.id and holder.physical_id and held.releasable:
                    await executors.release(run, holder.id, held)
        await executors.update(
            run, original.id, Change(original.values, frozenset()), "to take back what it had released"
        )
        # The failed replacement is what to show, and the original is no sounder than it was.
        run.ledger.change(original.id, **{name: getattr(original, name) for name in _AS_IT_WAS})
        return
    if under_way(run, run.ledger[original.id], "UPDATE"):
        ended(run, original.id, Status.FAILED, "It could not take back what it had released.", doubt=Doubt.FAILED)
