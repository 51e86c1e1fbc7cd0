"""The button on a confirmation page that stores the change as a plan instead of making it."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from stacks.models import Stack
from stacks.operations.access import Actor
from stacks.operations.approvals.plans import awaits_approval, store_plan
from stacks.operations.approvals.wishes import Wish
from stacks.web.pages import asked


def wants_a_plan(request: HttpRequest) -> bool:
    return asked(request, "do") == "propose"


def proposed(
    request: HttpRequest, actor: Actor, stack: Stack | None, wish: Wish, reason: str, seen: str | None = None
) -> HttpResponse:
    """Store a plan, and go to its page."""
    plan = store_plan(actor, stack, wish, reason, seen=seen)
    then = "Send this page's address to another member, who can approve it." if awaits_approval(plan) else ""
    messages.success(request, f"The plan is stored, and nothing has been changed. {then}".strip())
    return redirect("plan", actor.project.id, plan.id)
