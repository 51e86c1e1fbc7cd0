"""Relink: points a record at another thing. What it pointed at is never deleted."""

import time

from resources.contract import Failure, Health
from resources.values import has_unknown
from stacks.engine.lifecycle.amend import Amendment
from stacks.engine.lifecycle.preview import dry_run, refreshed
from stacks.engine.lifecycle.start import target_of
from stacks.engine.state.declarations import lives_outside
from stacks.engine.state.ledger import Ledger
from stacks.models import Stack
from stacks.operations.errors import Absent, BadRequest, Conflict
from stacks.operations.stacks.changes import forward_revision
from stacks.operations.stacks.ownership import require_unowned
from stacks.plan.paths import parent_of
from stacks.plan.record import Doubt, Record, State, Status, shown_record


def relink(stack: Stack, ledger: Ledger, path: str, physical_id: str) -> Amendment:
    old = ledger.current(path) or (shown_record(ledger.at(path)) if ledger.at(path) else None)
    base = old or _as_it_would_be_made(stack, ledger, path)
    if not lives_outside(base):
        raise BadRequest(f"{path} is not something in the cloud that the stack owns, so it cannot be relinked.")
    require_unowned(stack.project, physical_id, base.implementation)
    linked = _look(stack, _pointed_at(base, physical_id, stack.project.tenant))
    if linked.health is Health.MISSING:
        raise BadRequest(f"The cloud has no {base.type_name} with the id {physical_id}.")
    notes = [linked.problem] if linked.problem else []
    left = [old] if old and old.physical_id and _may_exist(stack, old) else []
    notes += [f"{record.physical_id} is left as it is, and listed as a leftover." for record in left]
    return Amendment("relink", put=[linked], leave=left, notes=notes, unsettles=True)


def _pointed_at(record: Record, physical_id: str, tenant: str) -> Record:
    """The values stay as wanted, so that what differs is drift: that is put back in place, and replaces nothing."""
    same_thing = {"attributes": {}, "data": {}, "attempted": {}, "released": (), "progress": {}, "marked": ""}
    done = {"action": "UPDATE", "status": Status.COMPLETE, "reason": "Relinked.", "updated": time.time()}
    here = {"physical_id": physical_id, "tenant": tenant, "state": State.CURRENT, "made": True, "doubt": Doubt.NONE}
    return record.but(**same_thing, **done, **here)


def _as_it_would_be_made(stack: Stack, ledger: Ledger, path: str) -> Record:
    planned = dry_run(stack, target_of(stack, forward_revision(stack))).ledger.current(path)
    if planned is None or (parent_of(path) and not ledger.at(parent_of(path))):
        raise Absent(f"There is no resource at {path}.")
    if has_unknown(dict(planned.values)):
        raise Conflict(f"{path} depends on something that has not been made yet. Make or relink that first.")
    return planned.but(operation=0, needs=tuple(need for need in planned.needs if ledger.get(need)))


def _look(stack: Stack, record: Record) -> Record:
    try:
        return refreshed(stack, record)
    except Failure as error:
        raise Conflict(f"{record.physical_id} could not be looked at: {error}") from None


def _may_exist(stack: Stack, record: Record) -> bool:
    try:
        return refreshed(stack, record).health is not Health.MISSING
    except Failure:
        return True
