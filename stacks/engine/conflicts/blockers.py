"""Asks the types what the cloud shows to be in the way."""

import re
from collections.abc import Sequence
from dataclasses import replace

from resources.contract import Blocker, Change, CloudError, Failure, Health, InUse, NotFound, Unreachable
from resources.values import Unknown
from stacks.engine.runtime.calls import call_once, call_with_retry
from stacks.engine.runtime.refresh import find
from stacks.engine.state.declarations import type_of
from stacks.engine.state.events import under_way
from stacks.engine.state.run import Run
from stacks.plan.cause import Stopped
from stacks.plan.record import Record, Verb
from stacks.plan.relations import UUID, owner_or_holder, users_of


async def against_delete(run: Run, record: Record) -> list[Blocker]:
    if not record.physical_id or record.health is Health.MISSING or isinstance(record.physical_id, Unknown):
        return []
    try:
        blockers = await call_with_retry(run, record, type_of(record).blockers)
    except NotFound:
        return []
    blockers = _not_gone(run, blockers)
    if not all(owner_or_holder(run.ledger, blocker) for blocker in blockers):
        await find_lost(run, list(run.ledger))
    return [_with_holder(run, blocker) for blocker in blockers]


async def against_update(run: Run, record: Record, change: Change) -> list[Blocker]:
    resource_type = type_of(record)
    try:
        hindrances = await call_with_retry(run, record, lambda ctx, t: resource_type.hindrances(ctx, t, change))
    except NotFound:
        return []
    return _not_gone(run, hindrances)


async def behind_failure(run: Run, record: Record | None, error: Exception) -> Sequence[Blocker]:
    """Return what the type says made the record's step fail; nothing if it cannot tell.

    The look is urgent: a slice that ended before it would forget the failure, and the next would send the call again.
    """
    if isinstance(error, Stopped):
        return error.blockers
    if not record or record.container or not isinstance(error, Failure) or isinstance(error, Unreachable):
        return ()
    try:
        resource_type, values = type_of(record), {**record.values, **record.attempted}
        if record.action is Verb.DELETE:
            return await call_once(run, record, resource_type.blockers, urgent=True) if isinstance(error, InUse) else ()
        return await call_once(run, record, lambda ctx, _: resource_type.obstacles(ctx, values, error), urgent=True)
    except Exception:  # the failure is reported all the same
        return ()


async def behind_refusal(run: Run, record: Record, refusal: CloudError) -> list[Blocker]:
    """Return what the type blames for a refusal or, if it is silent, the stack's own things that the cloud blames."""
    ledger, declared = run.ledger, await behind_failure(run, record, refusal)
    if any(blocker.kind == "quota" for blocker in declared):  # earlier tries count against it
        suspects = [earlier for earlier in ledger.at(record.path) if not earlier.made]
    elif declared or not (isinstance(refusal, InUse) or refusal.status == 409):
        return list(declared)
    else:
        needed = {record.id, *record.needs}
        suspects = [r for r in map(ledger.owner, re.findall(UUID, str(refusal))) if r and r.id not in needed]
        if not suspects and isinstance(refusal, InUse):
            suspects = [r for r in users_of(ledger, record.physical_id) if run.this_pass.dispositions.unwanted(r.path)]
    return [Blocker(ledger.kind_of(r) or r.type_name, r.physical_id) for r in suspects if r.physical_id]


async def find_lost(run: Run, records: list[Record]) -> None:
    """Search for the things of those records whose create gave no id."""
    for record in records:
        if not (record.physical_id or record.container or under_way(run, record, Verb.CREATE)):
            await find(run, record)


def _not_gone(run: Run, blockers: list[Blocker]) -> list[Blocker]:
    """Leave out what has been deleted first, which a preview still finds in the cloud."""
    return [blocker for blocker in blockers if blocker.id not in run.checkpoint.gone]


def _with_holder(run: Run, blocker: Blocker) -> Blocker:
    """Name the holder of a part by its token: a server's port is still its own between its detach and its delete."""
    maker = run.ledger.get(blocker.token)
    part = maker and not blocker.held_by and run.ledger.kind_of(maker) != blocker.kind
    return replace(blocker, held_by=maker.physical_id) if maker and part else blocker
