"""The views that create and update a stack: which draft they open, and whose it is."""

from dataclasses import replace

from django.http import HttpRequest, HttpResponse, JsonResponse

from stacks.examples import EXAMPLES
from stacks.hot import Source
from stacks.models import Role, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import BadRequest, Forbidden
from stacks.operations.stacks.reading import numbered
from stacks.web.change.autosave import Autosave, Saving
from stacks.web.change.draft import Draft
from stacks.web.change.editor import Editor
from stacks.web.change.origin import Origin
from stacks.web.guards import BOTH, in_project, on_stack
from stacks.web.pages import asked, asked_number


@in_project(Role.OPERATOR, BOTH)
def create(request: HttpRequest, actor: Actor) -> HttpResponse:
    if request.method == "POST":
        return _answer(request, actor, None)
    example = EXAMPLES.get(asked(request, "example"))
    chosen = Draft.of(example.source(), name=example.slug, tags=example.tag) if example else None
    return _open(request, actor, None, chosen)


@on_stack(Role.OPERATOR, BOTH)
def update(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    if request.method == "POST":
        return _answer(request, actor, stack)
    number = asked_number(request, "revision")
    return _open(request, actor, stack, _untouched(stack, number) if number else None)


def preview_source(request: HttpRequest, actor: Actor, stack: Stack, source: Source) -> HttpResponse:
    """Preview an update to a source that did not come from the editor. The person's saved draft is left alone."""
    draft = Draft.at(Origin.of(stack), source)
    return Editor.of(request, actor, stack, draft).preview(draft)


def _untouched(stack: Stack | None, number: int | None = None) -> Draft:
    return Draft.at(Origin.of(stack, number), numbered(stack, number).source()) if stack else Draft()


def _open(request: HttpRequest, actor: Actor, stack: Stack | None, chosen: Draft | None) -> HttpResponse:
    """Show the editor with the draft that the address chose, or else the saved one, or else an untouched one."""
    autosave = Autosave(request, actor, stack)
    if chosen:
        autosave.recognise(chosen)
    draft = chosen or autosave.resume() or _untouched(stack)
    return Editor.of(request, actor, stack, draft, autosave).edit(draft)


def _answer(request: HttpRequest, actor: Actor, stack: Stack | None) -> HttpResponse:
    try:
        if asked(request, "author") not in ("", str(request.user.pk)):
            raise Forbidden("Somebody else has signed in since that editor was opened.")
        draft = Draft.posted(request.POST)
    except (BadRequest, Forbidden) as refusal:
        if asked(request, "do") != "save":
            raise
        state = Saving.SIGNED_OUT if isinstance(refusal, Forbidden) else Saving.FAILED
        return JsonResponse({"state": state, "why": str(refusal)})
    origin = (draft.origin or Origin.of(stack, asked_number(request, "revision"))) if stack else None
    draft = replace(draft, origin=origin)
    return Editor.of(request, actor, stack, draft).answer(draft)
