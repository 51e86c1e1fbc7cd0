"""A revision's files and parameters: to read, to compare and to download."""

from django.http import HttpRequest, HttpResponse

from stacks.models import Revision, Role, Stack
from stacks.operations.access import Actor
from stacks.operations.stacks.differences import file_differences, option_differences, setting_differences
from stacks.operations.stacks.reading import Reading, numbered
from stacks.web.change.archives import packed
from stacks.web.guards import on_stack
from stacks.web.pages import asked, asked_number, page
from stacks.web.stack.frame import stack_page

MOST_OFFERED = 100


@on_stack(Role.VIEWER)
def template(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    revision = numbered(stack, asked_number(request, "revision"))
    reading = Reading(actor, revision)
    file = asked(request, "file") if asked(request, "file") in reading.texts else reading.source.name
    context = {
        "revision": revision,
        "numbers": _numbers(stack, revision),
        "files": list(reading.texts),
        "file": file,
        "text": reading.text(file),
        "settings": list(reading.settings().items()),
    }
    return stack_page(request, actor, stack, "history/template.html", **context)


@on_stack(Role.VIEWER)
def compare(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    new = numbered(stack, asked_number(request, "to"))
    old = numbered(stack, asked_number(request, "from") or max(new.number - 1, 1))
    before, after = Reading(actor, old), Reading(actor, new)
    context = {
        "stack": stack,
        "old": old,
        "new": new,
        "numbers": _numbers(stack, old, new),
        "files": file_differences(before, after),
        "settings": setting_differences(before, after),
        "options": option_differences(old, new),
    }
    return page(request, actor, "history/compare.html", **context)


@on_stack(Role.OPERATOR)
def download(request: HttpRequest, actor: Actor, stack: Stack, number: int) -> HttpResponse:
    content = packed(Reading(actor, numbered(stack, number)))
    response = HttpResponse(content, "application/zip", headers={"Cache-Control": "no-store"})
    response["Content-Disposition"] = f'attachment; filename="{stack.name}-{number}.zip"'
    return response


def _numbers(stack: Stack, *shown: Revision) -> list[int]:
    latest = stack.revisions.order_by("-number").values_list("number", flat=True)[:MOST_OFFERED]
    return sorted({*latest, *(revision.number for revision in shown)}, reverse=True)
