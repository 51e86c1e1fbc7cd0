"""Relink: points a record at another thing. What it pointed at is never deleted."""

import re
import time
from dataclasses import replace

from resources.contract import Failure, Health
from resources.values import has_unknown, leaves
from stacks.engine.lifecycle.amend import Amendment, records_after
from stacks.engine.lifecycle.preview import dry_run, preview_of, refreshed
from stacks.engine.lifecycle.start import target_of
from stacks.engine.state.declarations import lives_outside
from stacks.engine.state.ledger import Ledger
from stacks.hot import Invalid
from stacks.models import Stack
from stacks.operations.errors import Absent, BadRequest, Conflict
from stacks.operations.repairs.consequences import remainders_of, with_outputs
from stacks.operations.repairs.new_records import id_for_new_record, missing_containers
from stacks.operations.stacks.changes import forward_revision
from stacks.operations.stacks.ownership import require_unowned
from stacks.plan.decide import Action
from stacks.plan.record import Doubt, Record, State, Status, Verb, shown_record
from stacks.plan.relations import is_link

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def relink(stack: Stack, ledger: Ledger, path: str, given_id: str, *, go_on: bool = False) -> Amendment:
    """Return the amendment that makes the stack own a thing at a path, which may have no record or an external one."""
    physical_id = _as_the_cloud_writes(given_id)
    old = ledger.current(path) or (shown_record(ledger.at(path)) if ledger.at(path) else None)
    base = old or _as_it_would_be_made(stack, ledger, path)
    if not lives_outside(base.but(external=False)):
        raise BadRequest(f"{path} is not a thing in the cloud, so it cannot be relinked.")
    if is_link(ledger, base) and physical_id not in leaves(dict(base.values)):
        raise BadRequest(f"{path} has no id of its own. Relink what it joins instead.")
    if base.external and go_on:
        raise BadRequest(f"{path} has an external_id. Relink only the record, then update without the external_id.")
    require_unowned(stack.project, physical_id, base.implementation)
    linked = _look(stack, _pointed_at(base, physical_id, stack.project.tenant))
    if linked is None or linked.health is Health.MISSING:
        raise BadRequest(f"The cloud has no {base.type_name} with the id {physical_id}.")
    notes = [linked.problem] if linked.problem else []
    if base.external:
        notes.append(f"The stack owns {physical_id} from now on. Take its external_id out with the next update.")
        notes.append("Preview that update: a property that the cloud does not show, such as user_data, may replace it.")
    left = [old] if old and _becomes_a_leftover(stack, old, physical_id) else []
    notes += [f"{record.physical_id} is left as it is, and listed as a leftover." for record in left]
    put = [*missing_containers(stack, ledger, path), linked]
    amendment = Amendment("relink", put=put, leave=left, notes=notes, unsettles=True)
    return _followed_through(stack, ledger, amendment, go_on=go_on)


def _followed_through(stack: Stack, ledger: Ledger, amendment: Amendment, *, go_on: bool) -> Amendment:
    """Return the amendment with the new outputs and, unless an update is due anyway, what still names the old thing."""
    try:
        target = target_of(stack, stack.good) if stack.good else None
    except Invalid:
        target = None
    if target is None:
        return amendment
    if not (go_on or stack.failure_id):
        after = Ledger(records_after(ledger, amendment))
        steps = preview_of(dry_run(stack, target, records=list(after))).steps
        # A step that changes no property, as for a child stack, is part of every update.
        remainders = remainders_of(after, (step for step in steps if step.changes or step.action is Action.STOP))
        notes = [f"{path} differs until the next update ({rest.because})." for path, rest in remainders.items()]
        amendment = replace(amendment, remainders=remainders, notes=[*amendment.notes, *notes])
    return with_outputs(stack, ledger, amendment, target)


def _as_the_cloud_writes(given_id: str) -> str:
    """Return a UUID in lower case. A cloud on MySQL answers to either case, and the search for an owner does not."""
    given_id = given_id.strip()
    return given_id.lower() if UUID.fullmatch(given_id) else given_id


def _pointed_at(record: Record, physical_id: str, tenant: str) -> Record:
    """Return the record for another thing. It keeps its values, so what differs is drift and replaces nothing."""
    blank = record.but(attributes={}, data={}, attempted={}, released=(), progress={}, marked="", doubt=Doubt.NONE)
    done = blank.but(action=Verb.UPDATE, status=Status.COMPLETE, reason="Relinked.", updated=time.time(), made=True)
    return done.but(physical_id=physical_id, tenant=tenant, state=State.CURRENT, external=False, handed_over=False)


def _as_it_would_be_made(stack: Stack, ledger: Ledger, path: str) -> Record:
    """Return the record that going forward would make at a path that has none."""
    planned = dry_run(stack, target_of(stack, forward_revision(stack))).ledger.current(path)
    if planned is None:
        raise Absent(f"There is no resource at {path}, or an update would stop before it.")
    if has_unknown(dict(planned.values)):
        raise Conflict(f"{path} depends on something that has not been made yet. Make or relink that first.")
    needs = tuple(need for need in planned.needs if ledger.get(need))
    return planned.but(id=id_for_new_record(stack, path), operation=0, needs=needs)


def _becomes_a_leftover(stack: Stack, old: Record, new_id: str) -> bool:
    """True if the stack made the thing that the record pointed at, and that may still exist."""
    if old.physical_id in ("", new_id) or (old.external and not old.handed_over):
        return False
    try:
        return refreshed(stack, old).health is not Health.MISSING
    except Failure:
        return True


def _look(stack: Stack, record: Record) -> Record | None:
    """Return the record with what the cloud shows. None if the answer is no such thing, as "detail" gives a list."""
    try:
        return refreshed(stack, record)
    except (LookupError, TypeError):
        return None
    except Failure as error:
        raise Conflict(f"{record.physical_id} could not be looked at: {error}") from None
