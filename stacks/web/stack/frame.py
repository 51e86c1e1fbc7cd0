"""What stands above every tab of a stack: its state, what is under way, and the actions that apply now."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse

from stacks.models import OperationKind, Stack
from stacks.operations import healing
from stacks.operations.access import Actor
from stacks.operations.stacks.waiting import waits_of
from stacks.plan.verdict import Condition
from stacks.web.pages import page, version_of


@dataclass(frozen=True)
class Progress:
    done: int
    running: int
    total: int | None  # an update finds out as it goes


def stack_page(request: HttpRequest, actor: Actor, stack: Stack, template: str, **context: Any) -> HttpResponse:
    """Render a template that extends `stack/frame.html`."""
    frame = {
        "stack": stack,
        "version": version_of(stack),
        "progress": _progress(stack) if stack.busy else None,
        "waits": [wait for wait in waits_of(stack, stack.operation if stack.busy else None) if not wait.routine],
        "not_healed": () if stack.condition == Condition.HEALTHY else healing.standing_in(stack.heal_entries.all()),
    }
    return page(request, actor, template, **frame | context)


def _progress(stack: Stack) -> Progress | None:
    if stack.operation is None:
        return None
    finished = stack.operation.events.filter(status="COMPLETE", container=False).exclude(
        Q(path="") | Q(action="SIGNAL")
    )
    done = finished.count()
    counts = stack.stored_records.aggregate(
        things=Count("id", filter=Q(container=False)),
        running=Count("id", filter=Q(container=False, status="IN_PROGRESS")),
        begun=Count("id", filter=Q(parent="")),
    )
    totals: dict[str, int] = {
        OperationKind.CREATE: counts["things"] + max(len(stack.outline) - counts["begun"], 0),
        OperationKind.DELETE: counts["things"] + done,
    }
    return Progress(done, counts["running"], totals.get(stack.operation.kind))
