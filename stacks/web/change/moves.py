"""Forward, back, stop and away: the changes that need no new template."""

from dataclasses import replace

from django.http import HttpRequest, HttpResponse

from stacks.models import CHANGES, Role, Stack
from stacks.operations import changes
from stacks.operations.access import Actor
from stacks.operations.errors import Conflict
from stacks.operations.previews import preview_revision
from stacks.web.change.confirming import Question, ask
from stacks.web.guards import BOTH, on_stack
from stacks.web.pages import asked, asked_number


@on_stack(Role.OPERATOR, BOTH)
def retry(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    revision = changes.forward_revision(stack, asked_number(request, "revision"))
    converge = bool(asked(request, "converge"))
    if stack.failure or revision.id != stack.revision_id:
        title, what = "Retry", f"Carries on toward revision {revision.number}. What is already done is kept."
    else:
        title = "Put things back"
        what = f"Makes the cloud match revision {revision.number} again. What is sound is kept."
    question = Question(title, what, title, preview_revision(actor, stack, revision, converge=converge))
    return ask(
        request,
        actor,
        stack,
        question,
        lambda options: changes.retry(actor, stack, revision.number, replace(options, converge=converge)),
    )


@on_stack(Role.OPERATOR, BOTH)
def roll_back(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    number = asked_number(request, "revision")
    revision = changes.back_revision(stack, number)
    if revision:
        title = f"Roll back to revision {revision.number}"
        what = "What still exists and is sound is kept as it is, even if an attempt to change or delete it failed."
    else:
        title, what = "Roll back to nothing", "No revision was ever reached, so all that was made is deleted."
    question = Question(title, what, "Roll back", preview_revision(actor, stack, revision), danger=not revision)
    return ask(request, actor, stack, question, lambda options: changes.roll_back(actor, stack, number, options))


@on_stack(Role.OPERATOR, BOTH)
def cancel(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    if not (stack.busy and stack.operation):
        raise Conflict(f"Stack {stack.name} has nothing to cancel any more.")
    question = Question(
        f"Cancel the {stack.operation.get_kind_display().lower()}",
        "No further step is started. Calls that are already on their way to the cloud finish first.",
        "Stop here",
        template="change/cancel.html",
    )
    rollback = bool(asked(request, "rollback"))
    return ask(
        request,
        actor,
        stack,
        question,
        lambda options: changes.cancel(actor, stack, rollback=rollback, options=options),
        can_roll_back=stack.operation.kind in CHANGES,
    )


@on_stack(Role.OPERATOR, BOTH)
def delete(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    question = Question(
        f"Delete {stack.name}",
        "Deletes what the stack owns, each thing before what it depends on. Its history stays readable.",
        "Delete the stack",
        preview_revision(actor, stack, None),
        binding=not stack.busy,  # a running operation would outdate every preview
        danger=True,
    )
    return ask(request, actor, stack, question, lambda options: changes.delete_stack(actor, stack, options))
