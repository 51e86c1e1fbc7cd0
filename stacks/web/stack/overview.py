"""A stack's resources and outputs."""

from django.http import HttpRequest, HttpResponse

from resources.values import has_secret, plain
from stacks.examples import example_of
from stacks.models import Role, Stack
from stacks.operations.access import Actor
from stacks.operations.stacks.outputs import outputs_of
from stacks.operations.stacks.tree import StackNode
from stacks.web.guards import on_stack
from stacks.web.pages import asked, paged
from stacks.web.stack.diagnosis import panel_for, records_to_diagnose
from stacks.web.stack.frame import stack_page
from stacks.web.stack.tree import Tree

PAGE_SIZE = 150


@on_stack(Role.VIEWER)
def resources(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    records = records_to_diagnose(stack)
    panel = panel_for(actor, stack, records)
    tree = Tree(stack, records, panel.diagnosis.verdict if panel else None)
    only_troubled = asked(request, "show") == "attention"
    shown = paged(request, tree.paths(asked(request, "q").strip(), only_troubled=only_troubled), PAGE_SIZE)
    return stack_page(
        request,
        actor,
        stack,
        "stack/resources.html",
        page=shown,
        rows=tree.rows(list(shown)),
        tree=tree,
        panel=panel,
        only_troubled=only_troubled,
        example=None if stack.deleted_at else example_of(stack.tags),
    )


@on_stack(Role.VIEWER)
def outputs(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    """A secret output is sent only to an operator who asks for that one."""
    revealed = asked(request, "reveal") if actor.may(Role.OPERATOR) else None
    shown = paged(request, list(outputs_of(actor, StackNode(stack)).items()), PAGE_SIZE)
    rows = []
    for name, output in shown:
        value = plain(output.value) if name == revealed else output.value
        about = {"name": name, "description": output.description, "error": output.error}
        rows.append({**about, "value": value, "secret": has_secret(value), "text": type(value) is str})
    response = stack_page(request, actor, stack, "stack/outputs.html", rows=rows, page=shown)
    response["Cache-Control"] = "no-store"
    return response
