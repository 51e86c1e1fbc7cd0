"""For superusers: all users and all projects."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import Count, Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from stacks.models import Membership, Project, Stack
from stacks.operations.accounts.projects import create_project
from stacks.operations.accounts.users import create_user, require_superuser, reset_password, set_active, set_superuser
from stacks.operations.errors import BadRequest, Conflict
from stacks.web.guards import BOTH, POST, signed_in
from stacks.web.pages import asked, page, paged, user_of

CHANGES: dict[str, tuple[Callable[..., None], dict[str, bool], str]] = {
    "deactivate": (set_active, {"active": False}, "can no longer sign in or use their API secrets"),
    "activate": (set_active, {"active": True}, "can sign in again"),
    "promote": (set_superuser, {"superuser": True}, "is now a superuser"),
    "demote": (set_superuser, {"superuser": False}, "is no longer a superuser"),
}


@signed_in(BOTH)
def users(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _users_page(request)
    username = asked(request, "username").strip()
    try:
        password = create_user(user_of(request), username, superuser="superuser" in request.POST)
    except (BadRequest, Conflict) as refusal:
        return _users_page(request, objection=str(refusal), typed=username)
    return _users_page(request, holder=username, password=password)


@signed_in(POST)
def change_user(request: HttpRequest) -> HttpResponse:
    by, username, wish = user_of(request), asked(request, "username"), asked(request, "change")
    try:
        if wish == "reset":
            return _users_page(request, holder=username, password=reset_password(by, username))
        if wish not in CHANGES:
            raise BadRequest("Choose what to do with this user.")
        change, arguments, result = CHANGES[wish]
        change(by, username, **arguments)
    except (BadRequest, Conflict) as refusal:
        return _users_page(request, objection=str(refusal))
    messages.success(request, f"{username} {result}.")
    return redirect("users")


@signed_in(BOTH)
def projects(request: HttpRequest) -> HttpResponse:
    require_superuser(user_of(request))
    objection = ""
    if request.method == "POST":
        try:
            return redirect("project", create_project(user_of(request), asked(request, "name").strip()).id)
        except (BadRequest, Conflict) as refusal:
            objection = str(refusal)
    found = Project.objects.filter(name__icontains=asked(request, "q").strip())
    shown = paged(request, found.annotate(members=Count("memberships")).order_by("name"))
    theirs = Stack.objects.live().filter(project__in=[project.id for project in shown])
    sizes = dict(theirs.values_list("project_id").annotate(Count("id")))
    rows = [(project, sizes.get(project.id, 0)) for project in shown]
    return page(request, None, "people/projects.html", page=shown, rows=rows, objection=objection)


def _users_page(request: HttpRequest, **context: Any) -> HttpResponse:
    """Renders the list of users. It is never cached, as it may show a new password."""
    require_superuser(user_of(request))
    memberships = Membership.objects.select_related("project").defer("project__cloud").order_by("project__name")
    found = User.objects.filter(username__icontains=asked(request, "q").strip()).order_by("-is_active", "username")
    shown = paged(request, found.select_related("keystone").prefetch_related(Prefetch("memberships", memberships)))
    response = page(request, None, "people/users.html", page=shown, tab="users", **context)
    response["Cache-Control"] = "no-store"
    return response
