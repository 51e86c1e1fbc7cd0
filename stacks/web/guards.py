"""The decorators that check sign-in and role for every view but the sign-in.

Each records its demands as `view.guard`.
"""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect
from django.urls import reverse
from django_htmx.http import HttpResponseClientRefresh

from resources.contract import Failure
from stacks.engine.runtime.clouds import calling_as
from stacks.models import Project, Role, Stack
from stacks.operations.access import Actor, actor_for
from stacks.operations.admission import admission
from stacks.operations.errors import Absent, Conflict, Forbidden, Refusal, TooManyRequests, Unavailable
from stacks.operations.stacks.outsiders import as_cloud_admin
from stacks.web import keystone
from stacks.web.pages import LAST_PROJECT, asked, is_refresh, page, unchanged, user_of, version_of

View = Callable[..., HttpResponse]
GET, POST, BOTH = ("GET", "HEAD"), ("POST",), ("GET", "HEAD", "POST")
REFUSALS: tuple[tuple[type[Exception], int, str], ...] = (
    (Absent, 404, "Not found"),
    (Forbidden, 403, "Not allowed"),
    (Conflict, 409, "Not now"),
    (TooManyRequests, 429, "Not now"),
    (Unavailable, 503, "No answer"),
    (Exception, 400, "That did not work"),
)


@dataclass(frozen=True)
class Guard:
    scope: str  # "user", "project" or "stack"
    role: Role | None
    methods: tuple[str, ...]


def signed_in(methods: tuple[str, ...] = GET) -> Callable[[View], View]:
    """Guards a page that belongs to no project. The view is called as `view(request, ...)`."""
    return lambda view: _guarded(view, view, Guard("user", None, methods))


def in_project(role: Role, methods: tuple[str, ...] = GET) -> Callable[[View], View]:
    """Guards a URL with `project_id`. The view is called as `view(request, actor, ...)`."""

    def decorate(view: View) -> View:
        def enter(request: HttpRequest, project_id: str, **arguments: Any) -> HttpResponse:
            project = Project.objects.filter(id=project_id).first()
            with _acting(request, project, role, "project") as actor:
                return view(request, actor, **arguments)

        return _guarded(view, enter, Guard("project", role, methods))

    return decorate


def on_stack(role: Role, methods: tuple[str, ...] = GET) -> Callable[[View], View]:
    """Guards a URL with `stack_id`. The view is called as `view(request, actor, stack, ...)`.

    If a change is refused, the user goes back to the stack's page with the reason.
    """

    def decorate(view: View) -> View:
        def enter(request: HttpRequest, stack_id: str, **arguments: Any) -> HttpResponse:
            stack = Stack.objects.brief().select_related("project").filter(id=stack_id).first()
            with _acting(request, stack.project if stack else None, role, "stack", stack) as actor:
                assert stack
                if same := unchanged(request, version_of(stack)):
                    return same
                try:
                    return view(request, actor, _whole(stack), **arguments)
                except (Refusal, Failure) as refusal:
                    if role is Role.VIEWER or isinstance(refusal, Absent | Forbidden):
                        raise
                    messages.error(request, str(refusal))
                    return redirect("stack", stack.id)

        return _guarded(view, enter, Guard("stack", role, methods))

    return decorate


def _whole(stack: Stack) -> Stack:
    return Stack.objects.select_related("project", "operation", "failure", "revision", "good").get(id=stack.id)


@contextmanager
def _acting(
    request: HttpRequest, project: Project | None, role: Role, sought: str, stack: Stack | None = None
) -> Iterator[Actor]:
    """Yields the user's actor in the project. A non-member gets the same 404 as for something that does not exist."""
    if project and keystone.as_outsider(request, project):
        with _as_outsider(request, project, role, stack) as outsider:
            yield outsider
        return
    try:
        caller = keystone.caller_in(request, project)
        actor = actor_for(user_of(request), project) if project else None
    except Absent:
        actor = None
    if actor is None:
        raise Absent(f"There is no such {sought}.")
    actor.require(role)
    if not is_refresh(request) and request.session.get(LAST_PROJECT) != actor.project.id:
        request.session[LAST_PROJECT] = actor.project.id
    with calling_as(caller), admission(request, actor.project.id):
        yield actor


@contextmanager
def _as_outsider(request: HttpRequest, project: Project, role: Role, stack: Stack | None) -> Iterator[Actor]:
    """The cloud's admin is an admin of each of the project's stacks, and a viewer of the rest, so creates nothing."""
    user = user_of(request)
    actor = Actor(user.username, project, Role.ADMIN if stack else Role.VIEWER, keystone_id=user.keystone.id)
    actor.require(role)
    looking = request.method != "POST" and role is Role.VIEWER and "reveal" not in request.GET
    line, repeats = f"{request.method} {request.get_full_path()}", request.method != "POST" or _is_typing(request)
    rights = as_cloud_admin(actor, stack, line, looking=looking, repeats=repeats) if stack else calling_as(None)
    with rights, admission(request, project.id):
        yield actor


def _is_typing(request: HttpRequest) -> bool:
    """True for the posts with which the editor saves and validates a draft."""
    in_editor = request.resolver_match is not None and request.resolver_match.url_name == "update"
    return in_editor and asked(request, "do") in ("save", "validate")


def _guarded(view: View, enter: View, guard: Guard) -> View:
    @functools.wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            keystone.follow(request)
        except Refusal as refusal:
            return _refused(request, refusal)
        if not request.user.is_authenticated:
            if is_refresh(request):
                return HttpResponseClientRefresh()
            return redirect_to_login(request.get_full_path() if "GET" in guard.methods else "/", reverse("sign-in"))
        if request.method not in guard.methods:
            return HttpResponseNotAllowed(guard.methods)
        try:
            if "\0" in request.path:
                raise Absent("There is no page at this address.")
            response = enter(request, **arguments)
        except (Refusal, Failure) as refusal:
            response = _refused(request, refusal)
        response.headers.setdefault("Cache-Control", "no-store" if is_refresh(request) else "private, no-cache")
        return response

    vars(guarded)["guard"] = guard
    return guarded


def _refused(request: HttpRequest, refusal: Exception) -> HttpResponse:
    if is_refresh(request):
        return HttpResponseClientRefresh()
    status, heading = next((status, heading) for kind, status, heading in REFUSALS if isinstance(refusal, kind))
    return page(request, None, "layout/refused.html", status=status, heading=heading, why=str(refusal))
