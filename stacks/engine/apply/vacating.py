"""Moves what stays off a range that goes, such as a port that names only its network and sits on a replaced subnet."""

import contextlib
import ipaddress
from collections.abc import Awaitable

from resources.contract import Blocker, Claim, Failure
from resources.values import leaves
from stacks.engine.apply.causes import record_failure
from stacks.engine.apply.eviction import blockers_now, delete_first
from stacks.engine.apply.guards import retained
from stacks.engine.state.declarations import type_of
from stacks.engine.state.holdings import behind, claims_of, holders_of, users_of
from stacks.engine.state.run import Run
from stacks.plan.record import Record, State


async def vacate(run: Run) -> bool:
    """After a whole build, and only where another range takes over. False if that failed."""
    going = [r for r in run.ledger if run.dispositions.to_delete(r) and r.physical_id and not retained(run, r)]
    for record, claim in [(r, claim) for r in going for claim in claims_of(r) if claim.cidr and not claim.releasable]:
        if not (await _succeeds(run, record, _begin_if_settled(run, record, claim)) and await finish_vacating(run)):
            return False
    return True


async def finish_vacating(run: Run) -> bool:
    """A slice does this before it builds, or the build would put back what the last slice took off the range."""
    record_id, because = run.notes.get("vacating", ("", ""))
    record = run.ledger.get(record_id)
    done = not record or await _succeeds(run, record, delete_first(run, record, because))
    run.notes.pop("vacating", None)  # not in a `finally`: the note must outlive a slice that ends in that wait
    return done


async def _succeeds(run: Run, record: Record, step: Awaitable[None]) -> bool:
    try:
        await step
    except Failure as error:
        await record_failure(run, record.path, error, record=run.ledger.get(record.id))
        return False
    return True


async def _begin_if_settled(run: Run, record: Record, claim: Claim) -> None:
    if run.ledger.get(record.id) and (settlers := await _settlers(run, record, claim)):
        run.notes["vacating"] = [record.id, f"{settlers[0].path} must leave it"]


async def _settlers(run: Run, record: Record, claim: Claim) -> list[Record]:
    family = "::/0" if ":" in claim.cidr else "0.0.0.0/0"
    anywhere = Claim(claim.kind, claim.key, claim.property, cidr=family)
    successors = [holder for holder, _ in holders_of(run, anywhere) if _stays(run, holder)]
    if not successors:
        return []
    moved = {user.id for successor in successors for user in users_of(run, successor.physical_id)}
    settlers = []
    for blocker in await blockers_now(run, record):
        if not (settler := _answering_for(run, blocker)) or not _stays(run, settler):
            continue
        if _insists(settler, record, claim):
            return []  # clean-up will be refused, and name it
        if run.draft and settler.id in moved:  # only a preview still finds it here
            run.notes.setdefault("gone", []).append(blocker.id)
        else:
            settlers.append(settler)
    return settlers


def _stays(run: Run, record: Record) -> bool:
    return record.state is State.CURRENT and not run.dispositions.to_delete(record)


def _answering_for(run: Run, blocker: Blocker) -> Record | None:
    """A keeper answers only for what it can let go of."""
    found = behind(run, blocker)
    able = found and (found.physical_id == blocker.id or type_of(found).hold_on(found.thing, blocker))
    return found if able else None


def _insists(settler: Record, record: Record, claim: Claim) -> bool:
    """Whether it could not be made again without the range, or may not be."""
    for leaf in leaves(list(settler.values.values())):
        with contextlib.suppress(ValueError):
            if leaf == record.physical_id or ipaddress.ip_address(str(leaf)) in ipaddress.ip_network(claim.cidr):
                return True
    return settler.external
