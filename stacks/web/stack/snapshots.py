"""A stack's snapshots."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from stacks.models import PlanKind, Role, Stack
from stacks.operations.access import Actor
from stacks.operations.approvals.wishes import Wish
from stacks.operations.repairs import Request
from stacks.operations.stacks import actions
from stacks.web.change import repairing
from stacks.web.change.confirming import Question, ask
from stacks.web.guards import BOTH, POST, on_stack
from stacks.web.pages import asked, paged
from stacks.web.stack.frame import stack_page


@on_stack(Role.VIEWER)
def snapshots(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    found = stack.snapshots.select_related("revision").defer("parts", "revision__inputs").order_by("-created_at")
    refusal = actions.snapshot_refusal(stack)
    return stack_page(request, actor, stack, "stack/snapshots.html", page=paged(request, found), refusal=refusal)


@on_stack(Role.OPERATOR, POST)
def take(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    actions.take_snapshot(actor, stack, asked(request, "name").strip())
    return redirect("snapshots", stack.id)


@on_stack(Role.OPERATOR, BOTH)
def restore(request: HttpRequest, actor: Actor, stack: Stack, snapshot_id: str) -> HttpResponse:
    return repairing.answer(request, actor, stack, Request("restore", snapshot=snapshot_id))


@on_stack(Role.OPERATOR, BOTH)
def delete(request: HttpRequest, actor: Actor, stack: Stack, snapshot_id: str) -> HttpResponse:
    snapshot = actions.find_snapshot(stack, snapshot_id)
    question = Question(
        f"Delete {snapshot.name or 'a snapshot'}",
        "Its images and backups are deleted from the cloud. The stack's resources stay as they are.",
        "Delete the snapshot",
        warning=f"The saved copies of these are lost for good: {', '.join(snapshot.parts)}." if snapshot.parts else "",
        danger=True,
        takes_reason=False,
    )
    wish = Wish(PlanKind.DELETE_SNAPSHOT, snapshot=snapshot.id)
    return ask(request, actor, stack, question, lambda _: actions.delete_snapshot(actor, stack, snapshot.id), wish)
