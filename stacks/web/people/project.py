"""A project's own page: managing its members, renaming it and deleting it."""

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from stacks.models import Role
from stacks.operations.access import Actor
from stacks.operations.accounts import projects
from stacks.operations.errors import BadRequest, Conflict
from stacks.web.change.confirming import Question
from stacks.web.guards import BOTH, POST, in_project
from stacks.web.pages import asked, page, paged, projects_of, user_of

ROLES = {role.name.lower(): role for role in Role}
MOST_SUGGESTED = 500


@in_project(Role.VIEWER)
def project(request: HttpRequest, actor: Actor) -> HttpResponse:
    return _page(request, actor)


@in_project(Role.ADMIN, POST)
def set_member(request: HttpRequest, actor: Actor) -> HttpResponse:
    username, role = asked(request, "username").strip(), ROLES.get(asked(request, "role"))
    try:
        if role is None and "remove" not in request.POST:
            raise BadRequest(f"A role is one of: {', '.join(ROLES)}.")
        projects.set_member(actor, username, role)
    except (BadRequest, Conflict) as refusal:
        return _page(request, actor, str(refusal))
    now = f"now has the {role.label.lower()} role" if role else "is no longer a member"
    messages.success(request, f"{username} {now}.")
    still_in = projects_of(user_of(request)).filter(id=actor.project.id).exists()
    return redirect("project", actor.project.id) if still_in else redirect("home")


@in_project(Role.ADMIN, POST)
def rename(request: HttpRequest, actor: Actor) -> HttpResponse:
    try:
        projects.rename_project(actor, asked(request, "name").strip())
    except (BadRequest, Conflict) as refusal:
        return _page(request, actor, str(refusal))
    messages.success(request, "Renamed.")
    return redirect("project", actor.project.id)


@in_project(Role.ADMIN, BOTH)
def delete(request: HttpRequest, actor: Actor) -> HttpResponse:
    if request.method == "POST":
        projects.delete_project(actor)
        messages.success(request, f"Deleted the project {actor.project.name}.")
        return redirect("home")
    goes = "Its memberships, API secrets, cloud credentials and the history of its deleted stacks go with it."
    question = Question(f"Delete the project {actor.project.name}", f"{goes} Nothing changes in the cloud.", "Delete")
    return page(request, actor, "people/delete.html", question=question, held=projects.why_undeletable(actor.project))


def _page(request: HttpRequest, actor: Actor, objection: str = "") -> HttpResponse:
    members = actor.project.memberships.select_related("user").order_by("-role", "user__username")
    # Only a superuser may know who else has an account.
    others = (
        User.objects.filter(is_active=True, keystone=None)
        .exclude(memberships__project=actor.project)
        .order_by("username")
    )
    suggested = others.values_list("username", flat=True)[:MOST_SUGGESTED] if user_of(request).is_superuser else ()
    context = {"page": paged(request, members, 100), "roles": ROLES, "suggested": suggested, "objection": objection}
    managed = actor.may(Role.ADMIN) and not actor.project.in_keystone
    return page(request, actor, "people/project.html", tab="project", managed=managed, **context)
