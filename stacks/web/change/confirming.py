"""Asks before a change is made."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from stacks.models import Stack
from stacks.operations.access import Actor
from stacks.operations.approvals.rule import needs_approval
from stacks.operations.approvals.wishes import Wish, show
from stacks.operations.errors import BadRequest
from stacks.operations.stacks.changes import Options
from stacks.operations.stacks.locking import require_unchanged, wait_out_scheduled_check
from stacks.web.pages import asked, asked_number, page
from stacks.web.plans.proposing import proposed, wants_a_plan

STALE = "Things changed after that preview was made, so nothing was done. This is the new one."
LONGEST_REASON = 1000


@dataclass(frozen=True)
class Question:
    title: str
    explanation: str
    button: str
    warning: str = ""
    danger: bool = False
    takes_reason: bool = True
    template: str = "change/confirm.html"


def ask(
    request: HttpRequest,
    actor: Actor,
    stack: Stack,
    question: Question,
    do: Callable[[Options], object],
    wish: Wish | None = None,
    **context: Any,
) -> HttpResponse:
    """Show a question, or call `do` once it is confirmed. Unless `do` returns a response, the stack's page follows.

    `wish` is the same change as a plan, for one that the approval rule may cover.
    """
    objection = ""
    if request.method == "POST":
        seen = asked_number(request, "seen")
        if seen != stack.operation_id:
            wait_out_scheduled_check(stack)
        require_unchanged(stack, seen)
        try:
            if wish and wants_a_plan(request):
                return proposed(request, actor, stack, wish, reason_in(request))
            done = do(Options(reason=reason_in(request), seen_operation=seen))
            return done if isinstance(done, HttpResponse) else redirect("stack", stack.id)
        except BadRequest as refusal:
            objection = str(refusal)
    if wish:
        context["needs_approval"] = needs_approval(stack, destroying=show(actor, stack, wish).destroys)
    return page(request, actor, question.template, stack=stack, question=question, objection=objection, **context)


def reason_in(request: HttpRequest) -> str:
    return asked(request, "reason").strip()[:LONGEST_REASON]
