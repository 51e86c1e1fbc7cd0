"""One page for every repair: say what is missing, see what it would do, give a reason, confirm."""

from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from resources.contract import Failure
from stacks.models import OperationKind, PlanKind, Stack
from stacks.operations.access import Actor
from stacks.operations.approvals.wishes import Wish, repair_needs_approval
from stacks.operations.errors import Absent, BadRequest, Conflict, NeedsApproval
from stacks.operations.repairs import REPAIRS, Proposal, Request, Stale, make_repair, propose
from stacks.operations.stacks.actions import find_snapshot
from stacks.operations.stacks.locking import require_unchanged
from stacks.operations.stacks.verdicts import verdict_of
from stacks.plan.verdict import Condition
from stacks.web.change.confirming import STALE, Question, reason_in
from stacks.web.change.plans import Plan
from stacks.web.guards import BOTH, View, on_stack
from stacks.web.pages import asked, asked_number, page
from stacks.web.plans.proposing import proposed, wants_a_plan

# What the person may have to type, with its label.
INPUTS = {"physical_id": "Physical id", "to": "New path", "revision": "Revision"}


def view_of(name: str) -> View:
    @on_stack(REPAIRS[name].role, BOTH)
    def repair(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
        return answer(request, actor, stack, _wish(request, name))

    return repair


def answer(request: HttpRequest, actor: Actor, stack: Stack, wish: Request) -> HttpResponse:
    """Show what a repair would do, or make it if the request confirms what was shown."""
    if request.method != "POST":
        return _show(request, actor, stack, wish)
    require_unchanged(stack, asked_number(request, "seen"))
    try:
        if wants_a_plan(request):
            return proposed(
                request,
                actor,
                stack,
                Wish(PlanKind.REPAIR, repair=wish),
                reason_in(request),
                asked(request, "checksum"),
            )
        made = make_repair(actor, stack, wish, reason_in(request), checksum=asked(request, "checksum"))
    except Stale:
        return _show(request, actor, stack, wish, STALE)
    except (BadRequest, NeedsApproval) as refusal:
        return _show(request, actor, stack, wish, str(refusal))
    if made.kind == OperationKind.REPAIR:
        messages.success(request, f"{made.summary}. Nothing in the cloud was changed.")
    return redirect("stack", stack.id)


def address_of(stack: Stack, wish: Request) -> str:
    fields = {"path" if name == "paths" else name: value for name, value in vars(wish).items() if name != "name"}
    query = urlencode({name: value for name, value in fields.items() if value}, doseq=True)
    return reverse(wish.name, args=[stack.id]) + (f"?{query}" if query else "")


def _wish(request: HttpRequest, name: str) -> Request:
    paths = tuple(path.replace("\0", "") for path in request.GET.getlist("path"))
    if "paths" in REPAIRS[name].needs and not paths:
        raise BadRequest("Choose a resource first.")
    numbers = asked_number(request, "revision"), asked_number(request, "operation")
    texts = asked(request, "physical_id").strip(), asked(request, "to").strip()
    return Request(name, paths, *texts, *numbers, go_on=bool(asked(request, "go_on")))


def _show(request: HttpRequest, actor: Actor, stack: Stack, wish: Request, objection: str = "") -> HttpResponse:
    repair, proposal = REPAIRS[wish.name], None
    inputs = [(name, INPUTS[name], getattr(wish, name) or "") for name in repair.needs if name in INPUTS]
    if all(value for _, _, value in inputs):
        try:
            proposal = propose(actor, stack, wish)
        except (Absent, BadRequest, Conflict, Failure) as refusal:
            if not inputs:
                raise
            objection = str(refusal)
    title, button = _words(stack, wish, proposal)
    context = {
        "needs_approval": proposal and repair_needs_approval(stack, proposal),
        "storable": wish.name != "force-recover" and not stack.busy,
        "stack": stack,
        "question": Question(title, repair.effect, button, danger=bool(proposal and _removes_all(proposal))),
        "wish": wish,
        "inputs": inputs,
        "can_go_on": "go_on" in repair.takes,
        "proposal": proposal,
        "plan": Plan.of(proposal.preview) if proposal and proposal.preview else None,
        "objection": proposal.refusal or objection if proposal else objection,
        "refused": bool(proposal and proposal.refusal),
        # A running operation soon outdates a preview. A delete takes all there is, so only new data is news.
        "overtakes_to_delete": stack.busy and wish.name == "delete",
    }
    return page(request, actor, "change/repair.html", **context)


def _removes_all(proposal: Proposal) -> bool:
    return proposal.kind in (OperationKind.DELETE, OperationKind.ROLLBACK) and proposal.revision is None


def _words(stack: Stack, wish: Request, proposal: Proposal | None) -> tuple[str, str]:
    """Return the page's title and its button's label."""
    label = REPAIRS[wish.name].label
    target = f"revision {proposal.revision.number}" if proposal and proposal.revision else "nothing"
    subject = wish.paths[0] if len(wish.paths) == 1 else f"{len(wish.paths)} resources"
    match wish.name:
        case "retry" if verdict_of(stack).condition is Condition.UNSETTLED and not wish.revision:
            return f"Update to {target}", "Update"
        case "retry" if not (stack.failure or wish.revision):
            return f"Put things back as {target} has them", "Put things back"
        case "retry" | "roll-back":
            return f"{label} to {target}", label
        case "restore":
            return f"Restore {find_snapshot(stack, wish.snapshot).name or 'a snapshot'} of {target}", label
        case "delete":
            return f"Delete {stack.name}", "Delete the stack"
        case "mark-unhealthy" if wish.go_on:
            return f"Replace {subject}", "Mark unhealthy and replace"
        case "undo" if proposal and proposal.amendment:
            return proposal.amendment.name.capitalize(), label
    return f"{label}: {subject}" if wish.paths else label, label
