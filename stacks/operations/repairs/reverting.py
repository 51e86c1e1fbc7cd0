"""Force revert: makes an earlier revision current from what exists, and says what still differs."""

import copy
from dataclasses import replace

from stacks.engine.lifecycle.amend import Amendment
from stacks.engine.lifecycle.preview import dry_run, preview_of
from stacks.engine.lifecycle.start import adopt_target, target_of
from stacks.engine.state.ledger import Ledger
from stacks.models import Stack
from stacks.operations.repairs.consequences import remainders_of, with_outputs
from stacks.operations.stacks.changes import forward_revision
from stacks.plan.decide import Action
from stacks.plan.record import Record, State, Status, Verb


def force_revert(stack: Stack, ledger: Ledger, number: int) -> Amendment:
    revision = forward_revision(stack, number)
    target = target_of(stack, revision)
    run = dry_run(stack, target, records=list(ledger))
    steps = preview_of(run).steps
    usable = {s.record_id for s in steps if s.action in (Action.KEEP, Action.REVIVE, Action.UPDATE)}
    put = [
        changed
        for record in ledger
        if record.id in usable
        and record.made
        and (planned := run.ledger.get(record.id))
        and planned.path == record.path
        for changed in _made_current(ledger, record, planned)
    ]
    differing = [s for s in steps if s.action not in (Action.KEEP, Action.REVIVE) and not s.container]
    reverted = copy.copy(stack)
    adopt_target(reverted, revision, target)
    remainder = f"{len(differing)} differences remain until the next update" if differing else "nothing differs"
    names = ("revision_id", "description", "parameters", "outline", *revision.options)
    fields = {name: getattr(reverted, name) for name in names}
    fields |= {"good_id": revision.id, "failure_id": None, "action": "ROLLBACK", "status": "COMPLETE"}
    fields["reason"] = f"Force-reverted to revision {number}; {remainder}."
    notes = [f"{step.path} differs: the next update would {step.action} it ({step.because})." for step in differing]
    amendment = Amendment("force revert", put=put, stack=fields, notes=notes, unsettles=bool(differing))
    return with_outputs(stack, ledger, replace(amendment, remainders=remainders_of(ledger, steps)), target)


def _made_current(ledger: Ledger, record: Record, planned: Record) -> list[Record]:
    """Doubt stays, so the next update still looks at whatever was left half done."""
    if record.state is State.CURRENT and record.status is Status.COMPLETE and record.outline == planned.outline:
        return []
    current = ledger.current(record.path)
    displaced = [current.but(state=State.RETIRED)] if current and current.id != record.id else []
    restored = record.but(state=State.CURRENT, action=Verb.UPDATE, status=Status.COMPLETE, reason="Force-reverted.")
    newest = max(other.operation for other in ledger.at(record.path))
    return [*displaced, restored.but(operation=newest, outline=planned.outline)]
