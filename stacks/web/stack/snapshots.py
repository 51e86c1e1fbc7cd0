"""A stack's snapshots."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from stacks.models import Role, Snapshot, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import Absent
from stacks.operations.stacks import actions
from stacks.web.change.confirming import Question, ask
from stacks.web.guards import BOTH, POST, on_stack
from stacks.web.pages import asked, paged
from stacks.web.stack.frame import stack_page


@on_stack(Role.VIEWER)
def snapshots(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    found = stack.snapshots.select_related("revision").defer("parts", "revision__inputs").order_by("-created_at")
    return stack_page(request, actor, stack, "stack/snapshots.html", page=paged(request, found))


@on_stack(Role.OPERATOR, POST)
def take(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    actions.take_snapshot(actor, stack, asked(request, "name").strip())
    return redirect("snapshots", stack.id)


@on_stack(Role.OPERATOR, BOTH)
def restore(request: HttpRequest, actor: Actor, stack: Stack, snapshot_id: str) -> HttpResponse:
    snapshot = _snapshot(stack, snapshot_id)
    question = Question(
        f"Restore {snapshot.name or 'a snapshot'}",
        f"The stack goes back to revision {snapshot.revision.number}, and what was saved is made anew from its copy.",
        "Restore",
        warning="What was written to these since the snapshot is lost: " + ", ".join(snapshot.parts)
        if snapshot.parts
        else "",
        danger=True,
        takes_reason=False,
    )
    return ask(request, actor, stack, question, lambda _: actions.restore_snapshot(actor, stack, snapshot.id))


@on_stack(Role.OPERATOR, BOTH)
def delete(request: HttpRequest, actor: Actor, stack: Stack, snapshot_id: str) -> HttpResponse:
    snapshot = _snapshot(stack, snapshot_id)
    question = Question(
        f"Delete {snapshot.name or 'a snapshot'}",
        "Its images and backups are deleted from the cloud. The stack's resources stay as they are.",
        "Delete the snapshot",
        danger=True,
        takes_reason=False,
    )
    return ask(request, actor, stack, question, lambda _: actions.delete_snapshot(actor, stack, snapshot.id))


def _snapshot(stack: Stack, snapshot_id: str) -> Snapshot:
    if snapshot := stack.snapshots.filter(id=snapshot_id).first():
        return snapshot
    raise Absent(f"Stack {stack.name} has no such snapshot.")
