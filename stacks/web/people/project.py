"""A project's own page: managing its members, renaming it and deleting it."""

from functools import partial

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from stacks.models import Role
from stacks.operations.access import Actor
from stacks.operations.accounts import projects
from stacks.operations.clouds import may_connect
from stacks.operations.errors import BadRequest, Conflict
from stacks.web.change.confirming import Question
from stacks.web.guards import BOTH, POST, in_project
from stacks.web.pages import asked, page, paged, projects_of, user_of
from stacks.web.people.confirming import unconfirmed

ROLES = {role.name.lower(): role for role in Role}
MOST_SUGGESTED = 500


@in_project(Role.VIEWER)
def project(request: HttpRequest, actor: Actor) -> HttpResponse:
    return _page(request, actor)


@in_project(Role.ADMIN, POST)
def set_member(request: HttpRequest, actor: Actor) -> HttpResponse:
    username, role = asked(request, "username").strip(), ROLES.get(asked(request, "role"))
    change = partial(projects.set_member, actor, username, role, is_member="add" not in request.POST)
    try:
        if role is None and "remove" not in request.POST:
            raise BadRequest(f"A role is one of: {', '.join(ROLES)}.")
        question = _question(actor, username, role)
        if question and (asking := unconfirmed(request, actor, question, change, back=_address(actor))):
            return asking
        change()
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
    held = projects.why_undeletable(actor.project)
    return page(request, actor, "people/confirm.html", question=question, held=held, back=_address(actor))


def _question(actor: Actor, username: str, role: Role | None) -> Question | None:
    """Returns what to ask before a member is removed, or before an admin gives up their own role."""
    if role is None:
        goes = "Their API secrets for this project are revoked, and do not come back if they are added again."
        return Question(f"Remove {username} from {actor.project.name}", goes, "Remove")
    if username == actor.name and role is not Role.ADMIN:
        left = f"You will have the {role.label.lower()} role. Only an admin or a superuser can change that."
        return Question(f"Stop being an admin of {actor.project.name}", left, "Change my role")
    return None


def _address(actor: Actor) -> str:
    return reverse("project", args=[actor.project.id])


def _page(request: HttpRequest, actor: Actor, objection: str = "") -> HttpResponse:
    members = actor.project.memberships.select_related("user").order_by("-role", "user__username")
    # Only a superuser may know who else has an account.
    others = (
        User.objects.filter(is_active=True, keystone=None)
        .exclude(memberships__project=actor.project)
        .order_by("username")
    )
    suggested = others.values_list("username", flat=True)[:MOST_SUGGESTED] if user_of(request).is_superuser else ()
    admins = list(members.filter(role=Role.ADMIN, user__is_active=True)[:2])
    context = {
        "page": paged(request, members, 100),
        "roles": ROLES,
        "suggested": suggested,
        "objection": objection,
        "last_admin": admins[0] if len(admins) == 1 else None,
        "may_connect": may_connect(actor, superuser=user_of(request).is_superuser),
    }
    managed = actor.may(Role.ADMIN) and not actor.project.in_keystone
    return page(request, actor, "people/project.html", tab="project", managed=managed, **context)
