"""What happened to a stack and everything in it, newest first."""

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse

from stacks.models import Event, Role, Stack
from stacks.operations.access import Actor
from stacks.web.guards import on_stack
from stacks.web.pages import asked, asked_number
from stacks.web.stack.frame import stack_page

PAGE_SIZE = 100
STATUSES = {"FAILED": "Failed", "COMPLETE": "Complete", "IN_PROGRESS": "Started"}
ACTIONS = ("CREATE", "UPDATE", "DELETE", "ROLLBACK", "CHECK", "SIGNAL", "SUSPEND", "RESUME", "SNAPSHOT", "RESTORE")


@on_stack(Role.VIEWER)
def events(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    """Paged by id, so that a page keeps its events while new ones arrive."""
    found = list(_matching(request, stack.events.all()).order_by("-id")[: PAGE_SIZE + 1])
    older = found[PAGE_SIZE - 1].id if len(found) > PAGE_SIZE else None
    context = {"events": found[:PAGE_SIZE], "older": older, "statuses": STATUSES, "actions": ACTIONS}
    return stack_page(request, actor, stack, "stack/events.html", **context)


def _matching(request: HttpRequest, found: QuerySet[Event]) -> QuerySet[Event]:
    if text := asked(request, "q").strip():
        found = found.filter(Q(path__icontains=text) | Q(reason__icontains=text) | Q(physical_id=text))
    if path := asked(request, "path"):
        found = found.filter(Q(path=path) | Q(path__startswith=f"{path}/"))
    exact = {
        "status": asked(request, "status"),
        "action": asked(request, "action"),
        "operation_id": asked_number(request, "operation"),
        "id__lt": asked_number(request, "before"),
    }
    return found.filter(**{name: value for name, value in exact.items() if value})
