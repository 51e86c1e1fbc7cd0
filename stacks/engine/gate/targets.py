"""The other things that a call falls on, in this stack and in others, and whose they are."""

from collections.abc import AsyncIterator, Iterable

from resources.contract import Change, Effect, Failure, Health, Impact, NotFound
from stacks.engine.runtime.calls import call_once
from stacks.engine.state import owners
from stacks.engine.state.declarations import holds_data, type_of
from stacks.engine.state.job import is_protected, parents_of
from stacks.engine.state.run import Run
from stacks.models import StoredRecord
from stacks.plan.dispositions import Disposition
from stacks.plan.effects import is_spared, is_target, on_dependents, own_target, owner_in_stack, removes
from stacks.plan.gate import Call, Owner
from stacks.plan.record import Record, Status
from stacks.plan.relations import claims_for, claims_of, goes_with

Owned = dict[Effect, Owner | None]  # None where no stack owns the target, or there is no target


async def with_owners(run: Run, call: Call, record: Record, change: Change | None, declared: list[Effect]) -> Owned:
    """Return the declared effects that will really happen and those that the records foretell, with their owners."""
    ledger, dispositions, protected = run.ledger, run.this_pass.dispositions, run.job.protected
    found: Owned = {}
    if ledger.kind_of(record) and removes(ledger, call, record):
        declared = [*declared, *on_dependents(ledger, record, {effect.target for effect in declared})]
        found |= {effect: owner async for effect, owner in _on_other_stacks(run, record)}
        found |= _on_tenants(run, record, declared)
    elif call in (Call.CREATE, Call.UPDATE) and type_of(record).declares("claims"):
        found |= {effect: owner async for effect, owner in _claimed_elsewhere(run, record, change)}
    if not declared:
        return found
    foretold = {effect.target for effect, owner in found.items() if owner}

    def is_void(effect: Effect) -> bool:
        if own := own_target(ledger, record, effect):
            run.this_pass.foresee_policies(own.path)
        gone = effect.target in run.checkpoint.gone and not own  # a preview still finds it
        return gone or effect.target in foretold or is_spared(ledger, dispositions, protected, call, record, effect)

    declared = [effect for effect in declared if not (effect.target and is_void(effect))]
    targets = {effect.target for effect in declared if effect.target}
    elsewhere = owners.owners_of(run.job.stack.project, targets, beside=run.job.stack) if targets else []
    for effect in declared:
        others = (_owner_elsewhere(run, record, row) for row in elsewhere if is_target(ledger, row.record, effect))
        found[effect] = next(others, None) or owner_in_stack(ledger, dispositions, protected, record, effect)
    return found


def look_up_users(run: Run, records: Iterable[Record]) -> None:
    """Read who else uses these records' things, in one query for all of them."""
    ids = {record.physical_id for record in records if run.ledger.kind_of(record)} - run.cache.users.keys()
    run.cache.users |= owners.users_of(run.job.stack.project, ids, beside=run.job.stack)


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


def _on_tenants(run: Run, record: Record, declared: list[Effect]) -> Owned:
    """Return an effect for each Keystone project that the delete destroys, and in which stacks live."""
    going = [
        effect.target for effect in declared if (effect.impact, effect.target_kind) == (Impact.DESTROYS, "project")
    ]
    going += [record.physical_id] if run.ledger.kind_of(record) == "project" else []
    owner = Owner("a stack", other_stack=True)
    return {
        Effect(Impact.DESTROYS, f"a stack lives in the project {tenant}, and would be cut off", tenant): owner
        for tenant in going
        if owners.has_stacks(tenant)
    }


async def _claimed_elsewhere(run: Run, record: Record, change: Change | None) -> AsyncIterator[tuple[Effect, Owner]]:
    """Yield what the call would take from other stacks, where the cloud would simply hand it over."""
    claims = claims_for(type_of(record), record, change.values if change else record.values)
    taken = [claim for claim in claims if not claim.enforced and (not change or claim.property in change.names)]
    users = owners.users_of(run.job.stack.project, [claim.key for claim in taken], beside=run.job.stack)
    for claim in taken:
        for row in users[claim.key]:
            holds = any(map(claim.collides, claims_of(run.ledger.type_of(row.record), row.record)))
            if holds and (owner := _owner_elsewhere(run, record, row)) and await _exists(run, row.record):
                yield Effect(Impact.REACHES, f"it takes the {claim} that {owner.name} holds", row.physical_id), owner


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


async def _exists(run: Run, record: Record) -> bool:
    """False if another stack's thing is not being made and never was, or is seen to be gone. In doubt, it exists."""
    if not record.physical_id:
        return record.status is Status.IN_PROGRESS
    try:
        return (await call_once(run, record, type_of(record).observe)).health is not Health.MISSING
    except Failure as error:
        return not isinstance(error, NotFound)
