"""The Bring in page: from the ids of things that exist to the template text that imports them."""

from django.http import HttpRequest, HttpResponse

from stacks.models import Role
from stacks.operations.access import Actor
from stacks.operations.errors import BadRequest, Conflict, Unavailable
from stacks.operations.stacks.describing import describe
from stacks.web.guards import in_project
from stacks.web.pages import asked, page


@in_project(Role.OPERATOR)
def bring_in(request: HttpRequest, actor: Actor) -> HttpResponse:
    ids, text, objection = asked(request, "ids"), "", ""
    try:
        text = describe(actor, ids.replace(",", "\n").splitlines()) if ids.strip() else ""
    except (BadRequest, Conflict, Unavailable) as refusal:
        objection = str(refusal)
    return page(request, actor, "find/bring_in.html", ids=ids, text=text, objection=objection)
