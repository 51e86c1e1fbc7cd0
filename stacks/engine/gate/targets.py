"""The other things that a call falls on, in this stack and in others, and whose they are."""

from collections.abc import AsyncIterator, Iterable

from resources.contract import Change, Effect, Failure, Health, Impact, NotFound
from stacks.engine.gate.effects import removes
from stacks.engine.runtime.calls import call_once
from stacks.engine.state import owners
from stacks.engine.state.declarations import holds_data, type_of
from stacks.engine.state.job import is_protected, parents_of
from stacks.engine.state.run import Run
from stacks.models import StoredRecord
from stacks.plan.dispositions import Disposition
from stacks.plan.gate import LOSSES, Call, Owner
from stacks.plan.paths import within_any
from stacks.plan.record import Record, Status
from stacks.plan.relations import attached_to, claims_of, goes_with, is_link, releasable_claims, users_of

Owned = dict[Effect, Owner | None]  # None where no stack owns the target, or there is no target


async def with_owners(run: Run, call: Call, record: Record, change: Change | None, declared: list[Effect]) -> Owned:
    """Return the declared effects that will really happen and those that the records foretell, with their owners."""
    found: Owned = {}
    if run.ledger.kind_of(record) and removes(run, call, record):
        declared = [*declared, *_on_own_dependents(run, record, {effect.target for effect in declared})]
        found |= {effect: owner async for effect, owner in _on_other_stacks(run, record)}
    elif call in (Call.CREATE, Call.UPDATE) and type_of(record).declares("claims"):
        found |= {effect: owner async for effect, owner in _claimed_elsewhere(run, record, change)}
    if not declared:
        return found
    foretold = {effect.target for effect, owner in found.items() if owner}
    declared = [e for e in declared if not (e.target and (e.target in foretold or _spared(run, call, record, e)))]
    targets = {effect.target for effect in declared if effect.target}
    elsewhere = owners.owners_of(run.job.stack.project, targets, beside=run.job.stack) if targets else []
    for effect in declared:
        rows = (row for row in elsewhere if _is_target(run, row.record, effect))
        found[effect] = next((_owner_elsewhere(run, record, row) for row in rows), None) or _own(run, record, effect)
    return found


def look_up_users(run: Run, records: Iterable[Record]) -> None:
    """Read who else uses these records' things, in one query for all of them."""
    ids = {record.physical_id for record in records if run.ledger.kind_of(record)} - run.cache.users.keys()
    run.cache.users |= owners.users_of(run.job.stack.project, ids, beside=run.job.stack)


def _on_own_dependents(run: Run, record: Record, named: set[str]) -> Iterable[Effect]:
    ledger = run.ledger
    for user in users_of(ledger, record.physical_id):
        # A link's id is that of something that stays, and what can let go of the thing does so first.
        lost = user.is_live and not (is_link(ledger, user) or releasable_claims(ledger, [user], {record.physical_id}))
        if lost and user.physical_id not in named and goes_with(ledger, user, record.physical_id):
            yield Effect(Impact.DESTROYS, f"{user.path} goes with it", user.physical_id, ledger.kind_of(user))


async def _on_other_stacks(run: Run, record: Record) -> AsyncIterator[tuple[Effect, Owner | None]]:
    """What goes with the thing is harmed. A stack that only uses it is named, and the cloud may refuse."""
    look_up_users(run, [record])
    for row in run.cache.users[record.physical_id]:
        if not (owner := _owner_elsewhere(run, record, row)):
            continue
        if goes_with(run.ledger, row.record, record.physical_id) and await _exists(run, row.record):
            yield Effect(Impact.DESTROYS, f"{owner.name} goes with it", row.physical_id), owner
        elif owner.other_stack and not goes_with(run.ledger, row.record, record.physical_id):
            yield Effect(Impact.REACHES, f"{owner.name} uses it"), None


async def _claimed_elsewhere(run: Run, record: Record, change: Change | None) -> AsyncIterator[tuple[Effect, Owner]]:
    """Yield what the call would take from other stacks, where the cloud would simply hand it over."""
    claims = type_of(record).claims(change.values if change else record.values)
    taken = [claim for claim in claims if not claim.enforced and (not change or claim.property in change.names)]
    users = owners.users_of(run.job.stack.project, [claim.key for claim in taken], beside=run.job.stack)
    for claim in taken:
        for row in users[claim.key]:
            holds = any(map(claim.collides, claims_of(run.ledger.type_of(row.record), row.record)))
            if holds and (owner := _owner_elsewhere(run, record, row)) and await _exists(run, row.record):
                yield Effect(Impact.REACHES, f"it takes the {claim} that {owner.name} holds", row.physical_id), owner


def _spared(run: Run, call: Call, record: Record, effect: Effect) -> bool:
    """True if the target will be out of harm's way by the time of the delete, or has a step of its own that says so."""
    ledger, of = run.ledger, run.this_pass.dispositions.of
    attached = attached_to(ledger, effect.target)
    others = [holder for holder in attached if holder.id != record.id]
    own = own_target(run, record, effect)
    if not own and effect.target in run.checkpoint.gone:
        return True  # only a preview still finds it
    if call in (Call.CREATE, Call.UPDATE):  # what the stack itself owns or holds is for the conflict rule
        return effect.impact is Impact.REACHES and bool(others or (own and not own.external))
    if call is Call.REPLACE and attached:
        return True  # the successor may take it; if it does not, the gate is asked again before the delete
    if (record.id, effect.target) in run.cache.released:
        return True  # only a preview still sees it there
    detached = (of(holder) is Disposition.OUTGOING and not ledger.is_retained(holder) for holder in others)
    if call is Call.DELETE and others and len(others) == len(attached) and all(detached):
        return True  # its attachments are deleted first
    if effect.impact is Impact.REACHES and own:
        return not own.external
    if not own or own.external or ledger.is_retained(own) or _protected(run, own):
        return False
    return call is Call.REPLACE or of(own) is Disposition.OUTGOING


def own_target(run: Run, record: Record, effect: Effect) -> Record | None:
    candidates = (other for other in run.ledger.with_id(effect.target) if other.id != record.id)
    return next((other for other in candidates if _is_target(run, other, effect)), None)


def _own(run: Run, record: Record, effect: Effect) -> Owner | None:
    if not (own := own_target(run, record, effect)):
        return None
    kept = own.external or holds_data(own) or run.ledger.is_retained(own)
    outgoing = run.this_pass.dispositions.of(own) is Disposition.OUTGOING
    replaced = outgoing and effect.impact is Impact.DESTROYS and not run.this_pass.dispositions.unwanted(own.path)
    return Owner(own.path, protected=_protected(run, own) and not replaced, kept=kept and effect.impact in LOSSES)


def _owner_elsewhere(run: Run, record: Record, row: StoredRecord) -> Owner | None:
    """Return whose a record of another stack is; None if the step's own thing is that stack, which has its own gate.

    A parent that asked for this operation, and a child that this operation changes too, are not strangers. What they
    protect or keep still counts.
    """
    job, ledger = run.job, run.ledger
    line = [row, *parents_of(row.stack)]
    if any(link.stack_id == record.physical_id for link in line):
        return None
    related = job.asked_by_parent and any(link.stack_id == above.stack_id for link in line for above in job.parents)
    going = False
    if child := next(filter(None, (ledger.get(link.id) for link in line[1:])), None):
        disposition = run.this_pass.dispositions.of(child)
        going = disposition is Disposition.OUTGOING and not ledger.is_retained(child)
        changes = disposition in (Disposition.UNDECIDED, Disposition.CHANGING) or child.operation == job.number
        related = going or (changes and disposition is not Disposition.OUTGOING)
    kept = any(link.record.deletion_policy == "Retain" for link in line) or (holds_data(row.record) and not going)
    return Owner(owners.name_of(row, job.stack.project), not related, any(map(is_protected, line)), kept)


def _is_target(run: Run, record: Record, effect: Effect) -> bool:
    return record.physical_id == effect.target and effect.target_kind in ("", run.ledger.kind_of(record))


def _protected(run: Run, record: Record) -> bool:
    return within_any(record.path, run.job.protected)


async def _exists(run: Run, record: Record) -> bool:
    """False if another stack's thing is not being made and never was, or is seen to be gone. In doubt, it exists."""
    if not record.physical_id:
        return record.status is Status.IN_PROGRESS
    try:
        return (await call_once(run, record, type_of(record).observe)).health is not Health.MISSING
    except Failure as error:
        return not isinstance(error, NotFound)
