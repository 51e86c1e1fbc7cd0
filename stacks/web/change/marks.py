"""Marking one resource or many."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from stacks.models import Role, Stack
from stacks.operations.access import Actor
from stacks.operations.changes import Options
from stacks.operations.errors import BadRequest
from stacks.operations.marks import mark
from stacks.plan.paths import ancestors
from stacks.plan.record import Record, State
from stacks.web.change.confirming import Question, ask
from stacks.web.guards import BOTH, on_stack
from stacks.web.pages import asked


@on_stack(Role.OPERATOR, BOTH)
def unhealthy(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    paths = _paths(request)

    def do(options: Options) -> HttpResponse:
        mark(actor, stack, paths, unhealthy=True, reason=options.reason)
        return redirect("retry" if asked(request, "replace") else "stack", stack.id)

    what = "The next update replaces what is marked. Marking alone changes nothing in the cloud, and can be taken back."
    question = Question("Mark unhealthy", what, "Only mark", template="change/mark.html")
    return ask(request, actor, stack, question, do, records=_affected(stack, paths), can_replace=True)


@on_stack(Role.OPERATOR, BOTH)
def healthy(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    paths = _paths(request)
    what = "Takes back a mark or a finding. The next update looks afresh, and replaces only what is really broken."
    return ask(
        request,
        actor,
        stack,
        Question("Mark healthy", what, "Mark healthy", template="change/mark.html"),
        lambda options: mark(actor, stack, paths, unhealthy=False, reason=options.reason),
        records=_affected(stack, paths),
    )


def _paths(request: HttpRequest) -> list[str]:
    if paths := [path for path in request.GET.getlist("path") if path]:
        return paths
    raise BadRequest("Tick the resources to mark first.")


def _affected(stack: Stack, paths: list[str]) -> list[Record]:
    chosen = set(paths)
    living = stack.stored_records.all().filter(container=False).exclude(state=State.RETIRED).records()
    return [record for record in living if not chosen.isdisjoint((record.path, *ancestors(record.path)))]
