"""The actions that need no preview."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from stacks.hot.parse.documents import parse_json
from stacks.models import PlanKind, Role, Stack
from stacks.operations.access import Actor
from stacks.operations.approvals.wishes import Wish
from stacks.operations.errors import BadRequest, Conflict
from stacks.operations.stacks import actions, changes, signals
from stacks.operations.stacks.changes import Options
from stacks.web.change.confirming import Question, ask
from stacks.web.guards import BOTH, POST, on_stack
from stacks.web.pages import asked


@on_stack(Role.OPERATOR, POST)
def check(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    actions.check(actor, stack)
    return redirect("stack", stack.id)


@on_stack(Role.OPERATOR, BOTH)
def cancel(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    if not (stack.busy and stack.operation):
        raise Conflict(f"Stack {stack.name} has nothing to cancel any more.")

    def stop(options: Options) -> HttpResponse:
        """Stopping cannot wait, and a rollback can destroy things, so the rollback is previewed once all is still."""
        changes.cancel(actor, stack, rollback=False, options=options)
        return redirect("roll-back" if asked(request, "rollback") else "stack", stack.id)

    title = f"Cancel the {stack.operation.get_kind_display().lower()}"
    what = "No further step is started. Calls that are already on their way to the cloud finish first."
    question = Question(title, what, "Stop here", template="change/cancel.html")
    return ask(request, actor, stack, question, stop, can_roll_back=changes.has_a_way_back(stack, stack.operation))


@on_stack(Role.OPERATOR, BOTH)
def suspend(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    what = "The stack's servers stop running until it is resumed. Nothing is deleted."
    question = Question("Suspend", what, "Suspend", takes_reason=False)
    return ask(request, actor, stack, question, lambda _: actions.suspend(actor, stack), Wish(PlanKind.SUSPEND))


@on_stack(Role.OPERATOR, POST)
def resume(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    actions.resume(actor, stack)
    return redirect("stack", stack.id)


@on_stack(Role.OPERATOR, POST)
def clear_hook(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    signals.clear_hook(actor, stack, asked(request, "path"), asked(request, "hook"))
    return redirect("stack", stack.id)


@on_stack(Role.OPERATOR, BOTH)
def signal(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    record = signals.record_at(stack, asked(request, "path"))

    def send(_: object) -> None:
        signals.signal(actor, stack, record.path, _message(asked(request, "message").strip()))
        messages.success(request, f"{record.path} took the signal.")

    what = f"Sends {record.path} a message, as a server or an alarm would."
    question = Question("Send a signal", what, "Send", takes_reason=False, template="change/signal.html")
    return ask(request, actor, stack, question, send)


def _message(text: str) -> object:
    if len(text.encode()) > settings.ANNEAL_MAX_SIGNAL_SIZE:
        raise BadRequest(f"The message is larger than the limit of {settings.ANNEAL_MAX_SIGNAL_SIZE:,} bytes.")
    try:
        return parse_json(text) if text else None
    except ValueError as error:
        raise BadRequest(f"The message is not JSON: {error}.") from None
