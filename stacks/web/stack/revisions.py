"""A revision's files and parameters: to read, to compare and to download."""

import io
import zipfile

from django.http import HttpRequest, HttpResponse

from stacks.models import Revision, Role, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import Absent
from stacks.operations.stacks.reading import INLINE, Reading, as_yaml
from stacks.web.guards import on_stack
from stacks.web.pages import asked, asked_number, page
from stacks.web.stack.differences import file_differences, setting_differences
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
    }
    return page(request, actor, "history/compare.html", **context)


@on_stack(Role.OPERATOR)
def download(request: HttpRequest, actor: Actor, stack: Stack, number: int) -> HttpResponse:
    """The files as they were given. Of the parameters given beside them, the hidden ones are left out."""
    reading = Reading(actor, numbered(stack, number))
    texts = {"environment.yaml" if name == INLINE else name: text for name, text in reading.texts.items()}
    hidden = {name for name, setting in reading.settings().items() if setting.declared.hidden}
    given = {name: value for name, value in reading.source.parameters.items() if name not in hidden}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in [*texts.items(), *([("parameters.yaml", as_yaml({"parameters": given}))] if given else [])]:
            archive.writestr(_entry_name(name, archive), text)
    response = HttpResponse(packed.getvalue(), "application/zip", headers={"Cache-Control": "no-store"})
    response["Content-Disposition"] = f'attachment; filename="{stack.name}-{number}.zip"'
    return response


def _entry_name(name: str, archive: zipfile.ZipFile) -> str:
    """Inside the archive whatever the name says, and not yet taken."""
    path = name.partition("://")[2] or name
    entry = "/".join(part for part in path.replace("\\", "/").split("/") if part not in ("", ".", "..")) or "file"
    while entry in archive.NameToInfo:
        entry = f"_{entry}"
    return entry


def numbered(stack: Stack, number: int | None) -> Revision:
    """By default the stack's own."""
    found = stack.revisions.filter(number=number).first() if number else stack.revision
    if found := found or (None if number else stack.revisions.order_by("number").last()):
        return found
    raise Absent(f"Stack {stack.name} has no such revision.")


def _numbers(stack: Stack, *shown: Revision) -> list[int]:
    latest = stack.revisions.order_by("-number").values_list("number", flat=True)[:MOST_OFFERED]
    return sorted({*latest, *(revision.number for revision in shown)}, reverse=True)
