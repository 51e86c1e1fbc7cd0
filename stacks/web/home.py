"""The root address."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from stacks.web.guards import signed_in
from stacks.web.pages import last_actor, page


@signed_in()
def home(request: HttpRequest) -> HttpResponse:
    if actor := last_actor(request):
        return redirect("stacks", actor.project.id)
    why = "You are not a member of any project. Ask an admin to add you to one."
    return page(request, None, "layout/refused.html", heading="No project yet", why=why)
