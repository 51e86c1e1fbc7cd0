"""Proposes a repair, and makes it. What was confirmed is what runs."""

import hashlib
from dataclasses import dataclass

from stacks.engine.lifecycle.amend import Amendment, Edit, amend, edits_of, records_after
from stacks.engine.lifecycle.preview import preview_operation
from stacks.engine.lifecycle.start import target_of
from stacks.engine.state.ledger import Ledger
from stacks.models import Operation, OperationKind, Revision, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import BadRequest, Busy, Conflict
from stacks.operations.repairs.catalogue import REPAIRS, Request
from stacks.operations.repairs.moving import move
from stacks.operations.repairs.relinking import relink
from stacks.operations.repairs.reverting import force_revert
from stacks.operations.repairs.skipping import skip
from stacks.operations.repairs.undo import undo
from stacks.operations.stacks import actions, changes
from stacks.operations.stacks.locking import locked
from stacks.operations.stacks.marks import marking
from stacks.operations.stacks.ownership import require_unowned
from stacks.plan.preview import Preview

RUNS = {"retry": OperationKind.UPDATE, "roll-back": OperationKind.ROLLBACK, "delete": OperationKind.DELETE}


@dataclass(frozen=True)
class Proposal:
    request: Request
    amendment: Amendment | None = None  # what it does to the records
    edits: tuple[Edit, ...] = ()  # the same, to be shown
    kind: OperationKind | None = None  # the operation that it starts, if any
    revision: Revision | None = None  # where that operation goes
    preview: Preview | None = None  # what that operation would do

    @property
    def notes(self) -> list[str]:
        return list(self.amendment.notes) if self.amendment else []

    @property
    def checksum(self) -> str:
        edits = [(edit.path, edit.physical_id, sorted(edit.fields)) for edit in self.edits if edit.physical_id]
        run = (self.kind, self.revision and self.revision.id, self.preview and self.preview.checksum)
        return hashlib.sha256(repr((self.request, edits, run)).encode()).hexdigest()


class Stale(Conflict):
    """The repair would now do something else than what was confirmed."""

    def __init__(self, proposal: Proposal) -> None:
        super().__init__("The stack has changed since the preview. Look at the new one.")
        self.proposal = proposal


def propose(actor: Actor, stack: Stack, request: Request, reason: str = "") -> Proposal:
    """May look at the cloud, and changes nothing."""
    _check(actor, stack, request)
    if request.name == "force-recover":
        return Proposal(request, kind=OperationKind.RECOVER)
    ledger = Ledger(stack.stored_records.all().records())
    amendment = None if request.name in RUNS else _amendment(actor, stack, ledger, request, reason)
    edits = edits_of(ledger, amendment) if amendment else ()
    if amendment and not request.go_on:
        return Proposal(request, amendment, edits)
    kind, revision = _destination(stack, request)
    records = records_after(ledger, amendment) if amendment else list(ledger)
    operation = changes.operation_toward(stack, revision) if revision and kind == OperationKind.UPDATE else None
    preview = preview_operation(stack, target_of(stack, revision) if revision else None, operation, records=records)
    return Proposal(request, amendment, edits, kind, revision, preview)


def make_repair(actor: Actor, stack: Stack, request: Request, reason: str, *, checksum: str | None = None) -> Operation:
    """Returns the operation that was started, or else the repair's own. Raises `Stale` if `checksum` is outdated."""
    if not reason.strip():
        raise BadRequest("A repair needs a reason.")
    proposal = propose(actor, stack, request, reason)
    if checksum is not None and checksum != proposal.checksum:
        raise Stale(proposal)
    with locked(actor, stack, idle=proposal.amendment is not None) as fresh:
        if proposal.amendment and fresh.version != stack.version:
            raise Conflict("The stack changed while the repair was being prepared. Try again.")
        if request.name == "relink" and proposal.amendment:
            require_unowned(fresh.project, request.physical_id, proposal.amendment.put[0].implementation)
        if proposal.amendment:
            repair = amend(fresh, proposal.amendment, actor.name, reason)
            if proposal.kind is None:
                return repair
        options = changes.Options(reason=reason, confirmed=proposal.preview, seen_operation=stack.operation_id)
        return _start(actor, fresh, proposal, options)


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
    if stack.busy and request.name not in (*RUNS, "force-recover"):
        raise Busy(f"Stack {stack.name} has an action ({stack.action}) in progress. Cancel or force-recover it first.")


def _amendment(actor: Actor, stack: Stack, ledger: Ledger, request: Request, reason: str) -> Amendment:
    match request.name:
        case "skip":
            return skip(stack, ledger, request.paths)
        case "relink":
            return relink(stack, ledger, request.paths[0], request.physical_id.strip())
        case "move":
            return move(stack, ledger, request.paths[0], request.to.strip())
        case "force-revert":
            return force_revert(stack, ledger, request.revision or 0)
        case "undo":
            return undo(actor, stack, ledger, request.operation or 0)
        case _:
            return marking(ledger, request.paths, actor.name, unhealthy=request.name == "mark-unhealthy", reason=reason)


def _destination(stack: Stack, request: Request) -> tuple[OperationKind, Revision | None]:
    failed = stack.failure
    if request.go_on and failed and failed.kind in (OperationKind.DELETE, OperationKind.ROLLBACK):
        return OperationKind(failed.kind), failed.revision
    kind = RUNS.get(request.name, OperationKind.UPDATE)
    if kind == OperationKind.DELETE:
        return kind, None
    choose = changes.back_revision if kind == OperationKind.ROLLBACK else changes.forward_revision
    return kind, choose(stack, request.revision)


def _start(actor: Actor, stack: Stack, proposal: Proposal, options: changes.Options) -> Operation:
    number = proposal.revision.number if proposal.revision else None
    match proposal.kind:
        case OperationKind.RECOVER:
            return actions.force_recover(actor, stack, options.reason)
        case OperationKind.DELETE:
            return changes.delete_stack(actor, stack, options)
        case OperationKind.ROLLBACK:
            return changes.roll_back(actor, stack, number, options)
        case _:
            return changes.retry(actor, stack, number, options)
