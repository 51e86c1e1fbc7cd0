"""Version discovery and negotiation."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from rest_framework.request import Request
from rest_framework.response import Response

from stacks.api.calls import origin
from stacks.api.entry_points import PublicView
from stacks.operations.errors import Absent

MEDIA_TYPE = "application/vnd.openstack.orchestration-v"
Serve = Callable[[HttpRequest], HttpResponseBase]


class Choices(PublicView):
    def get(self, request: Request) -> Response:
        return Response({"versions": [_version(request)]}, 300)

    post = put = patch = delete = get


class Current(PublicView):
    def get(self, request: Request) -> Response:
        return Response({"version": _version(request)})


class Nowhere(PublicView):
    def get(self, request: Request) -> Response:
        raise Absent("The API has no such address.")

    post = put = patch = delete = get


def negotiate(serve: Serve) -> Serve:
    """Middleware that routes a URL without a version to the API if the Accept header asks for it.

    Otherwise such URLs belong to the dashboard, but for the root: only a browser gets the dashboard there.
    """

    def respond(request: HttpRequest) -> HttpResponseBase:
        accept, path = request.META.get("HTTP_ACCEPT", ""), request.path_info
        if path.startswith("/v1.0/"):
            path = f"/v1/{path.removeprefix('/v1.0/')}"
        elif path == "/" and not _from_a_browser(request, accept):
            path = "/versions"
        elif accept.startswith(MEDIA_TYPE) and not path.startswith("/v1/"):
            path = f"/v1{path}" if accept.removeprefix(MEDIA_TYPE) in ("1", "1.0") else "/versions"
        if path != request.path_info:
            request.path = request.path_info = path
        return serve(request)

    return respond


def _from_a_browser(request: HttpRequest, accept: str) -> bool:
    """A page's own script accepts anything, and is known by its session."""
    if accept.startswith(("application/json", MEDIA_TYPE)):
        return False
    return "text/html" in accept or settings.SESSION_COOKIE_NAME in request.COOKIES


def _version(request: Request) -> dict[str, Any]:
    return {"id": "v1.0", "status": "CURRENT", "links": [{"rel": "self", "href": f"{origin(request)}/v1/"}]}
