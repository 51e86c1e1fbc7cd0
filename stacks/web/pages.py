"""Renders a page inside the shell that all pages share."""

import time
from typing import Any, cast

from django.contrib.auth.models import User
from django.core.paginator import Page, Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from stacks.models import Project, Role, Stack
from stacks.operations.access import Actor, actor_for

LAST_PROJECT = "project"  # in the session
CLOUD_ADMIN = "cloud admin"  # in the session, where every request brings it up to date


def user_of(request: HttpRequest) -> User:
    """Returns the signed-in user. Behind a guard, the user is never anonymous."""
    return cast(User, request.user)


def projects_of(user: User) -> QuerySet[Project]:
    projects = Project.objects.order_by("name")
    return projects if user.is_superuser else projects.filter(memberships__user=user)


def _switchable(request: HttpRequest) -> QuerySet[Project]:
    own = projects_of(user_of(request))
    if not request.session.get(CLOUD_ADMIN):
        return own
    return Project.objects.filter(Q(id__in=own.values("id")) | Q(in_keystone=True)).order_by("name")


def last_actor(request: HttpRequest) -> Actor | None:
    """Returns the user's actor in the project that they last viewed, or else in their oldest project."""
    projects = projects_of(user_of(request))
    project = projects.filter(id=request.session.get(LAST_PROJECT)).first() or projects.order_by("created_at").first()
    return actor_for(user_of(request), project) if project else None


def page(request: HttpRequest, actor: Actor | None, template: str, **context: Any) -> HttpResponse:
    """Renders a template in the shared layout. `status` in the context sets the HTTP status.

    A page whose context has a `version` keeps itself up to date: see `unchanged`.
    """
    actor, status = actor or last_actor(request), context.pop("status", 200)
    shell: dict[str, Any] = {
        "actor": actor,
        "may_operate": bool(actor and actor.may(Role.OPERATOR)),
        "may_administer": bool(actor and actor.may(Role.ADMIN)),
        "switchable": _switchable(request).values_list("id", "name"),
        "version": None,
    }
    if is_refresh(request):
        shell["messages"] = ()  # they wait for a page that will show them
    return render(request, template, shell | context, status=status)


def is_refresh(request: HttpRequest) -> bool:
    """True if a live page sent this request to update itself: see `static/js/live.js`."""
    return "X-Version" in request.headers


def unchanged(request: HttpRequest, version: object) -> HttpResponse | None:
    """Returns a 204 response if the live page that asks already shows this version, and otherwise None."""
    return HttpResponse(status=204) if request.headers.get("X-Version") == str(version) else None


def version_of(stack: Stack) -> str:
    """Returns the version of a stack's pages.

    While the stack runs it also changes every five seconds, since progress bars grow and an operation may stall.
    """
    return f"{stack.version}.{time.time() // 5:.0f}" if stack.busy else str(stack.version)


def paged(request: HttpRequest, rows: Any, size: int = 50) -> "Page[Any]":
    return Paginator(rows, size).get_page(request.GET.get("page"))


def asked(request: HttpRequest, name: str) -> str:
    """Returns one field of the form or the query, without NUL characters, which PostgreSQL refuses."""
    return (request.POST.get(name) or request.GET.get(name, "")).replace("\0", "")


def asked_number(request: HttpRequest, name: str) -> int | None:
    text = asked(request, name)
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None
