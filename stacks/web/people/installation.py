"""For superusers: all users and all projects."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import Count, Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from stacks.models import Membership, Project, Stack
from stacks.operations.accounts.projects import create_project
from stacks.operations.accounts.users import create_user, require_superuser, reset_password, set_active, set_superuser
from stacks.operations.errors import BadRequest, Conflict
from stacks.web.change.confirming import Question
from stacks.web.guards import BOTH, POST, signed_in
from stacks.web.pages import asked, page, paged, user_of
from stacks.web.people.confirming import unconfirmed
from stacks.web.people.once import keep_for, take_kept

CHANGES: dict[str, tuple[Callable[..., str | None], dict[str, bool], str]] = {
    "reset": (reset_password, {}, "has a new password"),
    "deactivate": (set_active, {"active": False}, "can no longer sign in or use their API secrets"),
    "activate": (set_active, {"active": True}, "can sign in again"),
    "promote": (set_superuser, {"superuser": True}, "is now a superuser"),
    "demote": (set_superuser, {"superuser": False}, "is no longer a superuser"),
}
QUESTIONS = {
    "reset": ("Reset the password of {}", "Their present password stops working, and their sessions end.", "Reset"),
    "deactivate": ("Deactivate {}", "Their sessions end, and their API secrets stop working.", "Deactivate"),
    "promote": ("Make {} a superuser", "They become an admin of every project, and manage users.", "Make a superuser"),
}


@signed_in(BOTH)
def users(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _users_page(request, **take_kept(request))
    username = asked(request, "username").strip()
    try:
        password = create_user(user_of(request), username, superuser="superuser" in request.POST)
    except (BadRequest, Conflict) as refusal:
        return _users_page(request, objection=str(refusal), typed=username)
    keep_for(request, reverse("users"), holder=username, password=password)
    return redirect("users")


@signed_in(POST)
def change_user(request: HttpRequest) -> HttpResponse:
    username, wish = asked(request, "username"), asked(request, "change")
    try:
        if wish not in CHANGES:
            raise BadRequest("Choose what to do with this user.")
        operation, arguments, result = CHANGES[wish]
        change = partial(operation, user_of(request), username, **arguments)
        if wish in QUESTIONS:
            title, explanation, button = QUESTIONS[wish]
            question = Question(title.format(username), explanation, button)
            if asking := unconfirmed(request, None, question, change, back=reverse("users")):
                return asking
        if password := change():
            keep_for(request, reverse("users"), holder=username, password=password)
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
