"""Launching an example, and taking the steps of its guide."""

import itertools

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from stacks.examples import EXAMPLES, GuideAction, example_of
from stacks.models import Role, Stack
from stacks.operations.access import Actor
from stacks.operations.clouds import fault_injection
from stacks.operations.errors import Absent
from stacks.operations.stacks import actions
from stacks.operations.stacks.changes import Options, create_stack
from stacks.operations.stacks.signals import record_at
from stacks.web.change.editing import preview_source
from stacks.web.guards import BOTH, POST, in_project, on_stack
from stacks.web.pages import page


@in_project(Role.VIEWER)
def examples(request: HttpRequest, actor: Actor) -> HttpResponse:
    return page(request, actor, "examples/examples.html", examples=EXAMPLES.values())


@in_project(Role.OPERATOR, POST)
def launch(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    if slug not in EXAMPLES:
        raise Absent("There is no such example.")
    taken = set(
        Stack.objects.live().filter(project=actor.project, name__startswith=slug).values_list("name", flat=True)
    )
    name = next(name for n in itertools.count(1) if (name := f"{slug}-{n}" if n > 1 else slug) not in taken)
    example = EXAMPLES[slug]
    return redirect("stack", create_stack(actor, name, example.source(), Options(tags=[example.tag])).id)


@on_stack(Role.OPERATOR, BOTH)
def take_step(request: HttpRequest, actor: Actor, stack: Stack, number: int) -> HttpResponse:
    example = example_of(stack.tags)
    if example is None or not 1 <= number <= len(example.steps):
        raise Absent("The guide has no such step.")
    step = example.steps[number - 1]
    if step.action is GuideAction.UPDATE:
        return preview_source(request, actor, stack, example.source(step.subject))
    if request.method == "POST":
        _do(request, actor, stack, step.action, step.subject)
    return redirect("stack", stack.id)


def _do(request: HttpRequest, actor: Actor, stack: Stack, action: GuideAction | None, path: str) -> None:
    if action is GuideAction.CHECK:
        actions.check(actor, stack)
    elif action is GuideAction.STRAY_PORT:
        fault_injection.add_stray_port(actor, record_at(stack, path).physical_id)
        messages.success(request, f"A port named JUNK, which no stack owns, is now on {path}.")
    elif action is GuideAction.DELETE_SERVER:
        fault_injection.delete(actor, "server", record_at(stack, path).physical_id)
        messages.success(request, f"{path} was deleted behind the stack's back. The stack does not know yet.")
