"""The page that sets which of a project's or a stack's changes need approval."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from stacks.models import Approval, PlanKind, Role, Stack
from stacks.operations.access import Actor
from stacks.operations.approvals.requiring import own_approval, set_approval
from stacks.operations.approvals.wishes import Wish
from stacks.operations.errors import BadRequest
from stacks.web.change.confirming import Question, reason_in
from stacks.web.guards import BOTH, in_project, on_stack
from stacks.web.pages import asked, page
from stacks.web.plans.proposing import proposed

EXPLANATIONS = {
    Approval.NONE: "Any operator changes things alone.",
    Approval.DESTROY: "Whatever may delete, replace, wipe or let go of something, except scaling.",
    Approval.ALL: "Checks, cancels, signals and scaling still go on without it.",
}


@in_project(Role.ADMIN, BOTH)
def of_project(request: HttpRequest, actor: Actor) -> HttpResponse:
    return _answer(request, actor, None, reverse("plans", args=[actor.project.id]))


@on_stack(Role.ADMIN, BOTH)
def of_stack(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    return _answer(request, actor, stack, reverse("stack-settings", args=[stack.id]))


def _answer(request: HttpRequest, actor: Actor, stack: Stack | None, back: str) -> HttpResponse:
    now = own_approval(actor.project, stack)
    if request.method == "POST":
        chosen = next((approval for approval in Approval if approval.word == asked(request, "approval")), None)
        if chosen is None:
            raise BadRequest("Choose which changes need approval.")
        if chosen < now:
            return proposed(request, actor, stack, Wish(PlanKind.RELAX, approval=chosen), reason_in(request))
        set_approval(actor, stack, chosen, reason_in(request))
        messages.success(request, "Saved.")
        return redirect(back)
    what = (
        "A stricter rule holds at once. A laxer one becomes a plan, which a second member has to approve. "
        "So if you work alone here, add an operator first."
    )
    context = {
        "stack": stack,
        "question": Question(f"Approvals in {stack.name if stack else f'project {actor.project.name}'}", what, "Save"),
        "choices": EXPLANATIONS.items(),
        "now": now,
        "of_project": own_approval(actor.project, None) if stack else None,
        "back": back,
    }
    return page(request, actor, "plans/rule.html", **context)
