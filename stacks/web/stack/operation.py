"""One operation: who asked for it and why, and its steps along a time axis."""

import time
from dataclasses import dataclass
from typing import Any

from django.db.models import Max, Min
from django.http import HttpRequest, HttpResponse

from stacks.models import Event, Operation, OperationKind, Role, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import Absent
from stacks.operations.repairs import undoable_by
from stacks.operations.repairs.edits import audited_edits
from stacks.operations.stacks.waiting import waits_of
from stacks.web.badges import Badge, event_badge, status_badge
from stacks.web.guards import on_stack
from stacks.web.pages import page, paged, version_of
from stacks.web.stack.diagnosis import located_causes

PAGE_SIZE = 150
MOST_CAUSES = 10
THINNEST = 0.4  # per cent of the axis


@dataclass(frozen=True)
class Bar:
    last: Event
    badge: Badge
    seconds: float
    left: float
    width: float


@on_stack(Role.VIEWER)
def operation(request: HttpRequest, actor: Actor, stack: Stack, operation_id: int) -> HttpResponse:
    shown = stack.operations.select_related("revision", "after").filter(id=operation_id).first()
    if shown is None:
        raise Absent(f"Stack {stack.name} has no such operation.")
    begin, end = shown.created_at.timestamp(), shown.ended_at.timestamp() if shown.ended_at else time.time()
    steps = paged(request, _steps(shown), PAGE_SIZE)
    events = Event.objects.in_bulk([step["last"] for step in steps])
    bars = [_bar(events[step["last"]], step["start"], begin, end, over=bool(shown.ended_at)) for step in steps]
    context = {"stack": stack, "operation": shown, "page": steps, "bars": bars, "seconds": end - begin}
    context["causes"] = located_causes(shown, MOST_CAUSES)
    context["waits"] = waits_of(stack, shown)
    if shown.kind == OperationKind.REPAIR:
        context |= {
            "edits": audited_edits(shown),
            "notes": shown.audit.get("notes"),
            "undoable": undoable_by(actor, stack),
        }
    return page(request, actor, "history/operation.html", version=version_of(stack), **context)


def _steps(shown: Operation) -> Any:
    steps = shown.events.exclude(path="").values("path", "action")
    return steps.annotate(start=Min("at"), first=Min("id"), last=Max("id")).order_by("first")


def _bar(last: Event, start: float, begin: float, end: float, *, over: bool) -> Bar:
    badge = event_badge(last) if over else status_badge(last.action, last.status)
    seconds = max((end if last.status == "IN_PROGRESS" else last.at) - start, 0)
    scale = 100 / max(end - begin, 0.001)
    left = min(max(start - begin, 0) * scale, 100 - THINNEST)
    return Bar(last, badge, seconds, round(left, 2), round(min(max(seconds * scale, THINNEST), 100 - left), 2))
