"""Shows what a change would do, and does it once the person confirms what they were shown."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from stacks.models import Stack
from stacks.operations.access import Actor
from stacks.operations.changes import Options
from stacks.operations.errors import BadRequest
from stacks.operations.locking import require_unchanged
from stacks.plan.preview import Preview
from stacks.web.change.plans import Plan
from stacks.web.pages import asked, asked_number, page

STALE = "Things changed after that preview was made, so nothing was done. This is the new one."
LONGEST_REASON = 1000


@dataclass(frozen=True)
class Question:
    title: str
    explanation: str
    button: str
    preview: Preview | None = None
    binding: bool = True  # the operation may destroy only what the preview shows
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
    **context: Any,
) -> HttpResponse:
    """`do` may return the response. Otherwise the person is taken to the stack."""
    objection = ""
    if request.method == "POST":
        seen = asked_number(request, "seen")
        require_unchanged(stack, seen)
        bound = question.preview if question.binding else None
        try:
            if is_stale(request, bound):
                raise BadRequest(STALE)
            done = do(Options(reason=reason_in(request), confirmed=bound, seen_operation=seen))
            return done if isinstance(done, HttpResponse) else redirect("stack", stack.id)
        except BadRequest as refusal:
            objection = str(refusal)
    plan = Plan.of(question.preview) if question.preview else None
    context |= {"stack": stack, "question": question, "plan": plan, "objection": objection}
    return page(request, actor, question.template, **context)


def is_stale(request: HttpRequest, preview: Preview | None) -> bool:
    return preview is not None and asked(request, "checksum") != preview.checksum


def reason_in(request: HttpRequest) -> str:
    return asked(request, "reason").strip()[:LONGEST_REASON]
