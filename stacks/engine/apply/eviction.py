"""Deletes a holder before its successor exists. Everything is checked before the first destructive call."""

from collections import deque
from dataclasses import dataclass, field, replace

from resources.contract import Blocker, Claim, Health, NotFound
from resources.values import Unknown
from stacks.engine.apply import executors
from stacks.engine.apply.drafting import draft_removal
from stacks.engine.apply.guards import guard_early_delete
from stacks.engine.runtime.calls import call_with_retry
from stacks.engine.runtime.errors import Stopped
from stacks.engine.runtime.refresh import find
from stacks.engine.state.declarations import type_of
from stacks.engine.state.events import ended, under_way
from stacks.engine.state.holdings import behind, claims_of, hold_on, users_of
from stacks.engine.state.run import Run
from stacks.plan.decide import Action
from stacks.plan.record import Doubt, Record, Status


@dataclass
class _Eviction:
    to_delete: dict[str, Record] = field(default_factory=dict)  # by physical id; later ones are deleted first
    releases: list[tuple[Record, Claim]] = field(default_factory=list)
    outside: list[Blocker] = field(default_factory=list)


async def delete_first(run: Run, holder: Record, because: str) -> None:
    eviction = await _survey(run, holder)
    if eviction.outside:
        raise Stopped(
            f"{holder.path} must be deleted first, as {because}, and it is in use.", "InUse", eviction.outside
        )
    for record in eviction.to_delete.values():
        guard_early_delete(run, record)
    for record in eviction.to_delete.values():
        await delete_what_needs_it_alive(run, record)
    for record, claim in eviction.releases:
        if record.physical_id not in eviction.to_delete:
            run.again |= record.path in run.dispositions.built
            await executors.release(run, record.id, claim)
    for record in reversed(eviction.to_delete.values()):
        why = because if record.id == holder.id else f"it cannot outlive {holder.path}"
        await _delete_early(run, record, why)


async def delete_what_needs_it_alive(run: Run, record: Record) -> None:
    """A DELETE deployment runs while its server still has its ports."""
    for user in users_of(run, record.physical_id):
        if user.physical_id and record.physical_id in type_of(user).needs_alive(user.thing):
            guard_early_delete(run, user)
            await _delete_early(run, user, f"it needs {record.path} to be working")


async def _delete_early(run: Run, record: Record, because: str) -> None:
    draft_removal(run, record, Action.DELETE, f"deleted first, as {because}", early=True)
    run.again |= record.path in run.dispositions.built and run.ledger.current(record.path) == run.ledger.get(record.id)
    run.notes.setdefault("gone", []).append(record.physical_id)
    try:
        await executors.delete(run, record.id)
    except Exception as error:
        if (failed := run.ledger.get(record.id)) and under_way(run, failed, "DELETE"):
            ended(run, record.id, Status.FAILED, run.scrub(str(error)), doubt=Doubt.FAILED)
        raise


async def _survey(run: Run, holder: Record) -> _Eviction:
    """Breadth first, so that a blocker can be released from anything that is to_delete on a level above it."""
    eviction, waiting = _Eviction({holder.physical_id: holder}), deque([holder])
    while waiting:
        record = waiting.popleft()
        for user in users_of(run, record.physical_id):
            eviction.releases += _releases_from(user, {record.physical_id})
        for blocker in await blockers_now(run, record):
            owner = _clear(run, eviction, record, blocker)
            if owner and (key := owner.physical_id or owner.id) not in eviction.to_delete:
                eviction.to_delete[key] = owner
                waiting.append(owner)
    return eviction


def _clear(run: Run, eviction: _Eviction, record: Record, blocker: Blocker) -> Record | None:
    """Arranges for a blocker to be released, or returns the record that must be deleted to be rid of it."""
    concerned = [*filter(None, [behind(run, blocker)]), *users_of(run, blocker.id)]
    if releases := [release for other in concerned for release in _releases_from(other, set(eviction.to_delete))]:
        eviction.releases += releases
        return None
    if release := hold_on(run, blocker):
        eviction.releases.append(release)
        return None
    if owner := run.ledger.owner(blocker.id):
        return owner
    if (maker := run.ledger.get(blocker.token)) and not (maker.physical_id or under_way(run, maker, "CREATE")):
        return maker  # its create made only this part
    # Such as a router's port on a subnet, which stands for the interface that joins the two.
    joining = {user.id for user in users_of(run, record.physical_id)}
    for link in (user for other in (blocker.held_by, blocker.id) if other for user in users_of(run, other)):
        if link.id in joining and link.physical_id:
            return link
    eviction.outside.append(blocker)
    return None


def _releases_from(record: Record, physical_ids: set[str]) -> list[tuple[Record, Claim]]:
    claims = claims_of(record) if record.physical_id else []
    return [(record, claim) for claim in claims if claim.releasable and claim.key in physical_ids]


async def blockers_now(run: Run, record: Record) -> list[Blocker]:
    if not record.physical_id or record.health is Health.MISSING or isinstance(record.physical_id, Unknown):
        return []
    try:
        blockers = await call_with_retry(run, record, type_of(record).blockers)
    except NotFound:
        return []
    blockers = [blocker for blocker in blockers if blocker.id not in run.notes.get("gone", ())]
    if not all(behind(run, blocker) for blocker in blockers):
        for unsure in [r for r in run.ledger if not (r.physical_id or r.container or under_way(run, r, "CREATE"))]:
            await find(run, unsure)
    return [_with_keeper(run, blocker) for blocker in blockers]


def _with_keeper(run: Run, blocker: Blocker) -> Blocker:
    """A server's own port is still its own between being detached and being deleted."""
    maker = run.ledger.get(blocker.token)
    spare = maker and not blocker.held_by and type_of(maker).kind != blocker.kind
    return replace(blocker, held_by=maker.physical_id) if maker and spare else blocker
