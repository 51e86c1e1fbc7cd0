"""Things that no stack owns any longer: listing them, looking at one, and deleting or forgetting it."""

from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from stacks.models import Leftover, PlanKind, Project, Role
from stacks.operations.access import Actor
from stacks.operations.approvals.rule import needs_approval
from stacks.operations.approvals.wishes import Wish
from stacks.operations.errors import BadRequest, Conflict
from stacks.operations.leftovers import delete_leftover, forget_leftover, former_stack, leftover_of, preview_leftover
from stacks.web.change.confirming import reason_in
from stacks.web.guards import BOTH, in_project, signed_in
from stacks.web.pages import asked, page, paged
from stacks.web.plans.proposing import proposed
from stacks.web.repair.frame import live_tab
from stacks.web.searching import saying

FATES = {
    "delete": (delete_leftover, "It is being deleted, and leaves this list once it is gone."),
    "forget": (forget_leftover, "It is off the list. Nothing changed in the cloud."),
}


@signed_in()
def leftovers(request: HttpRequest) -> HttpResponse:
    def content(projects: QuerySet[Project]) -> dict[str, Any]:
        found = Leftover.objects.filter(project__in=projects).select_related("project").defer("body", "project__cloud")
        wanted = saying(asked(request, "q"), "stack_name", "path", "implementation", "physical_id", "project__name")
        return {"page": paged(request, found.filter(wanted).order_by("-id"))}

    return live_tab(request, "repair/leftovers.html", content, tick=5)


@in_project(Role.ADMIN, BOTH)
def leftover(request: HttpRequest, actor: Actor, leftover_id: int) -> HttpResponse:
    """Asks the cloud how it is now, which is the preview of both its dispositions."""
    row, objection = leftover_of(actor, leftover_id), ""
    guarded = needs_approval(former_stack(row), destroying=True)
    if request.method == "POST":
        try:
            if asked(request, "fate") not in FATES:
                raise BadRequest("Choose whether to delete it or to forget it.")
            if guarded and asked(request, "fate") == "delete":
                return proposed(
                    request, actor, None, Wish(PlanKind.DELETE_LEFTOVER, leftover=row.id), reason_in(request)
                )
            decide, result = FATES[asked(request, "fate")]
            decide(actor, row, reason_in(request))
            messages.success(request, f"{row.stack_name}/{row.path}: {result}")
            return redirect("leftovers")
        except (BadRequest, Conflict) as refusal:
            objection = str(refusal)
    return page(
        request, actor, "repair/leftover.html", leftover=row, objection=objection, guarded=guarded, **_look(actor, row)
    )


def _look(actor: Actor, row: Leftover) -> dict[str, Any]:
    try:
        health, blockers = preview_leftover(actor, row)
    except Conflict as refusal:
        return {"undeletable": str(refusal)}
    return {"health": health, "blockers": blockers}
