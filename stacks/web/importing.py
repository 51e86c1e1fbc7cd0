"""Heat's stacks, and the preview and confirmation of an import."""

import base64
from typing import Any

from django.contrib import messages
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from resources.contract import Failure
from stacks.models import Role
from stacks.models.encrypted import decrypt, encrypt
from stacks.operations.access import Actor
from stacks.operations.errors import BadRequest, Forbidden, Refusal
from stacks.operations.importing import ImportRequest, heat_stacks, import_stack, preview_import
from stacks.web.badges import Badge, status_badge
from stacks.web.guards import BOTH, in_project
from stacks.web.pages import asked, page, paged, user_of

TYPED = "hidden:"  # starts the name of a hidden parameter's field
TYPED_KEPT = 3600  # seconds


@in_project(Role.OPERATOR, BOTH)
def import_heat(request: HttpRequest, actor: Actor) -> HttpResponse:
    return _preview(request, actor) if asked(request, "stack") else _listing(request, actor)


def _listing(request: HttpRequest, actor: Actor) -> HttpResponse:
    url = asked(request, "url").strip()
    try:
        address, stacks = heat_stacks(actor, url)
    except Forbidden:
        raise
    except (Refusal, Failure) as refusal:
        return page(request, actor, "importing/stacks.html", url=url, objection=str(refusal))
    rows = paged(request, [(stack, _badge(stack.status)) for stack in stacks])
    all_here = bool(stacks) and all(stack.imported_as for stack in stacks)
    return page(request, actor, "importing/stacks.html", url=url, address=address, page=rows, all_here=all_here)


def _preview(request: HttpRequest, actor: Actor) -> HttpResponse:
    choices = {name: bool(asked(request, name)) for name in ("leave_unsupported", "stuck")}
    stack, url, name = (asked(request, field).strip() for field in ("stack", "url", "name"))
    wish, objection = ImportRequest(stack, url, name, _typed(request, stack), **choices), ""
    if request.POST.get("checksum"):
        try:
            made, _ = import_stack(actor, wish, checksum=request.POST["checksum"])
        except Refusal as refusal:
            objection = str(refusal)
        else:
            messages.success(request, "Imported. Do not update or delete this stack in Heat any more.")
            return redirect("stack", made.id)
    plan = preview_import(actor, wish)
    kept = _signer(request, stack).sign(base64.urlsafe_b64encode(encrypt(dict(wish.hidden))).decode())
    shown = {"wish": wish, "plan": plan, "heat_status": _badge(plan.heat_stack.status), "kept": kept}
    return page(request, actor, "importing/preview.html", objection="" if plan.refusals else objection, **shown)


def _typed(request: HttpRequest, stack: str) -> dict[str, Any]:
    """Returns the hidden parameters typed so far. Earlier ones travel encrypted, so that no page shows them."""
    earlier = {}
    if kept := request.POST.get("kept"):
        try:
            earlier = decrypt(base64.urlsafe_b64decode(_signer(request, stack).unsign(kept, max_age=TYPED_KEPT)))
        except signing.BadSignature:
            raise BadRequest("This preview has expired. Begin the import again.") from None
    fields = (name for name in request.POST if name.startswith(TYPED) and request.POST[name])
    return earlier | {name.removeprefix(TYPED): request.POST[name] for name in fields}


def _signer(request: HttpRequest, stack: str) -> signing.TimestampSigner:
    return signing.TimestampSigner(salt=f"import-{user_of(request).pk}-{stack}")


def _badge(status: str) -> Badge:
    action, _, outcome = status.partition("_")
    return status_badge(action, outcome)
