"""Proposes a repair, and makes it. What was confirmed is what runs."""

import hashlib
from dataclasses import dataclass

from stacks.engine.lifecycle.amend import Amendment, records_after
from stacks.engine.lifecycle.inbox import drop_scaling_requests
from stacks.engine.state.ledger import Ledger
from stacks.models import Operation, OperationKind, Revision, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import BadRequest, Busy, Conflict
from stacks.operations.repairs.catalogue import REPAIRS, Request
from stacks.operations.repairs.edits import Edit, edits_of
from stacks.operations.repairs.moving import move
from stacks.operations.repairs.relinking import relink
from stacks.operations.repairs.reverting import force_revert
from stacks.operations.repairs.skipping import skip
from stacks.operations.repairs.undo import undo
from stacks.operations.stacks import actions, changes
from stacks.operations.stacks.locking import (
    again_after_a_check,
    locked,
    require_not_being_deleted,
    require_same_version,
    wait_out_scheduled_check,
)
from stacks.operations.stacks.marks import marking
from stacks.operations.stacks.ownership import require_unowned, reserve
from stacks.operations.stacks.previews import preview_stored
from stacks.operations.stacks.protection import delete_refusal, restore_refusal
from stacks.operations.stacks.starting import HARMLESS_EDITS, edit_records, may_destroy
from stacks.plan.preview import Preview

RUNS = ("retry", "roll-back", "delete", "restore")  # the repairs that start an operation and edit no record
OVERTAKING = ("retry", "roll-back", "delete", "force-recover")  # those that may stop a running operation


@dataclass(frozen=True)
class Proposal:
    request: Request
    amendment: Amendment | None = None  # what it does to the records
    edits: tuple[Edit, ...] = ()  # the same, to be shown
    kind: OperationKind | None = None  # the operation that it starts, if any
    revision: Revision | None = None  # where that operation goes
    preview: Preview | None = None  # what that operation would do
    refusal: str = ""  # why it cannot be confirmed as things stand

    @property
    def notes(self) -> list[str]:
        return list(self.amendment.notes) if self.amendment else []

    @property
    def destroys(self) -> bool:
        """True if the approval rule counts the repair as one that destroys."""
        by_edits = bool(self.amendment and self.amendment.name not in HARMLESS_EDITS)
        return by_edits or bool(self.kind and self.preview and may_destroy(self.kind, self.preview))

    @property
    def checksum(self) -> str:
        """A digest of all that the repair would do."""
        edits = [(edit.path, edit.physical_id, sorted(edit.fields)) for edit in self.edits if edit.physical_id]
        shown = self.preview and (self.preview.checksum, self.preview.warnings)
        return self._digest(edits, shown, self._losses)

    @property
    def losses_checksum(self) -> str:
        """A digest of only the data that it would lose. A running operation soon outdates the whole checksum."""
        return self._digest(self._losses)

    @property
    def _losses(self) -> list[tuple[str, str]]:
        steps = self.preview.steps if self.preview else ()
        return sorted((step.path, step.physical_id) for step in steps if step.loses_data)

    def _digest(self, *parts: object) -> str:
        whole = (self.request, self.kind, self.revision and self.revision.id, parts)
        return hashlib.sha256(repr(whole).encode()).hexdigest()


class Stale(Conflict):
    """The repair would now do something else than what was confirmed."""

    def __init__(self, proposal: Proposal) -> None:
        super().__init__("The stack has changed since the preview. Look at the new one.")
        self.proposal = proposal


def propose(actor: Actor, stack: Stack, request: Request, reason: str = "") -> Proposal:
    """Work out what a repair would do. This may look at the cloud, and changes nothing."""
    _check(actor, stack, request)
    if request.name == "force-recover":
        return Proposal(request, kind=OperationKind.RECOVER)
    ledger = Ledger(stack.stored_records.all().records())
    amendment = None if request.name in RUNS else _amendment(actor, stack, ledger, request, reason)
    edits = edits_of(ledger, amendment) if amendment else ()
    if amendment and not request.go_on:
        return Proposal(request, amendment, edits)
    operation = _operation_for(stack, request)
    kind = OperationKind(operation.kind)
    preview = preview_stored(stack, operation, records_after(ledger, amendment) if amendment else list(ledger))
    return Proposal(request, amendment, edits, kind, operation.revision, preview, _refusal(stack, kind, preview))


def make_repair(actor: Actor, stack: Stack, request: Request, reason: str, *, checksum: str | None = None) -> Operation:
    """Make a repair, and return the operation that it started, or else the one that audits its edits.

    `checksum` is one of the two of the proposal that was shown. If that is outdated, `Stale` is raised.
    """
    if not reason.strip():
        raise BadRequest("A repair needs a reason.")
    if request.name not in OVERTAKING:
        wait_out_scheduled_check(stack)
    return again_after_a_check(stack, lambda: _make(actor, stack, request, reason, checksum))


def _make(actor: Actor, stack: Stack, request: Request, reason: str, checksum: str | None) -> Operation:
    proposal = propose(actor, stack, request, reason)
    if proposal.refusal:
        raise Conflict(proposal.refusal)
    if checksum not in (None, proposal.checksum, proposal.losses_checksum):
        raise Stale(proposal)
    return make_proposed(actor, stack, proposal, reason)


def make_proposed(actor: Actor, stack: Stack, proposal: Proposal, reason: str) -> Operation:
    """Make a repair that has just been proposed for `stack`, unless that has changed since. It calls no cloud."""
    with locked(actor, stack, idle=proposal.amendment is not None) as fresh:
        if proposal.kind != OperationKind.RECOVER:
            require_same_version(stack, fresh)
        if proposal.amendment:
            _require_still_free(fresh, proposal.amendment)
            drop_scaling_requests(fresh, f"{actor.name} repaired the stack first")
            repair = edit_records(actor, fresh, proposal.amendment, reason)
            if proposal.kind is None:
                return repair
        return _start(actor, fresh, proposal, changes.Options(reason=reason, confirmed=proposal.preview))


def _require_still_free(stack: Stack, amendment: Amendment) -> None:
    """Refuse if another stack has, since the proposal, taken a thing that a relink or an undo gives to this one."""
    held = {(r.id, r.physical_id) for r in stack.stored_records.all().records() if not r.external}
    owned = [record for record in amendment.put if record.physical_id and not (record.external or record.container)]
    if taken := [record for record in owned if (record.id, record.physical_id) not in held]:
        reserve(stack.project, {record.physical_id for record in taken})
    for record in taken:
        require_unowned(stack.project, record.physical_id, record.implementation, beside=stack)


def _check(actor: Actor, stack: Stack, request: Request) -> None:
    if not (repair := REPAIRS.get(request.name)):
        raise BadRequest(f"There is no repair {request.name}. The repairs are: {', '.join(REPAIRS)}.")
    actor.require(repair.role, stack)
    for name, value in vars(request).items():
        if name in repair.needs and not value:
            raise BadRequest(f"{repair.label} needs {name}.")
        if value and name not in ("name", *repair.needs, *repair.takes):
            raise BadRequest(f"{repair.label} takes no {name}.")
    if "" in request.paths or (len(request.paths) > 1 and request.name in ("relink", "move")):
        raise BadRequest(f"{repair.label} takes {'one path' if len(request.paths) > 1 else 'the path of a resource'}.")
    if stack.busy and request.name not in OVERTAKING:
        raise Busy(f"Stack {stack.name} has an action ({stack.action}) in progress. Cancel or force-recover it first.")
    if request.name == "retry":
        require_not_being_deleted(stack)


def _amendment(actor: Actor, stack: Stack, ledger: Ledger, request: Request, reason: str) -> Amendment:
    match request.name:
        case "skip":
            return skip(stack, ledger, request.paths)
        case "relink":
            return relink(stack, ledger, request.paths[0], request.physical_id, go_on=request.go_on)
        case "move":
            return move(stack, ledger, request.paths[0], request.to.strip())
        case "force-revert":
            return force_revert(stack, ledger, request.revision or 0)
        case "undo":
            return undo(actor, stack, ledger, request.operation or 0)
        case _:
            return marking(ledger, request.paths, actor.name, unhealthy=request.name == "mark-unhealthy", reason=reason)


def _operation_for(stack: Stack, request: Request) -> Operation:
    """Return, unsaved, the operation that `_start` will start, so that the preview is of that very kind."""
    failed = stack.failure
    if request.go_on and failed and failed.kind in (OperationKind.DELETE, OperationKind.ROLLBACK):
        return Operation(kind=failed.kind, revision=failed.revision)
    match request.name:
        case "delete":
            return Operation(kind=OperationKind.DELETE)
        case "roll-back":
            return Operation(kind=OperationKind.ROLLBACK, revision=changes.back_revision(stack, request.revision))
        case "restore":
            return actions.restore_operation(stack, request.snapshot)
        case _:
            return changes.operation_toward(stack, changes.forward_revision(stack, request.revision))


def _refusal(stack: Stack, kind: OperationKind, preview: Preview) -> str:
    if kind == OperationKind.RESTORE:
        return restore_refusal(stack, preview)
    return delete_refusal(stack) if kind == OperationKind.DELETE else ""


def _start(actor: Actor, stack: Stack, proposal: Proposal, options: changes.Options) -> Operation:
    number = proposal.revision.number if proposal.revision else None
    match proposal.kind:
        case OperationKind.RECOVER:
            return actions.force_recover(actor, stack, options.reason)
        case OperationKind.DELETE:
            return changes.delete_stack(actor, stack, options)
        case OperationKind.ROLLBACK:
            return changes.roll_back(actor, stack, number, options)
        case OperationKind.RESTORE if proposal.request.snapshot:
            return actions.restore_snapshot(actor, stack, proposal.request.snapshot, options)
        case _:
            return changes.retry(actor, stack, number, options)
