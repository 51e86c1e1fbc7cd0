"""A stack's operations and revisions."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from stacks.models import Role, Stack
from stacks.operations.access import Actor
from stacks.operations.repairs import undoable_by
from stacks.web.guards import on_stack
from stacks.web.pages import paged
from stacks.web.stack.frame import stack_page

PAGE_SIZE = 25


@on_stack(Role.VIEWER)
def history(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    operations = stack.operations.select_related("revision").defer("revision__inputs", "notes").order_by("-id")
    revisions = Paginator(stack.revisions.defer("inputs", "files").order_by("-number"), PAGE_SIZE)
    context = {
        "page": paged(request, operations, PAGE_SIZE),
        "revisions": revisions.get_page(request.GET.get("revisions")),
        "undoable": undoable_by(actor, stack),
    }
    return stack_page(request, actor, stack, "history/history.html", **context)
