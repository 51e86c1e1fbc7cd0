"""The two kinds of view: one that anybody may reach, and one for the members of a project."""

import json
import math
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.http import HttpResponseBase, StreamingHttpResponse
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import MethodNotAllowed
from rest_framework.permissions import BasePermission
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.encoders import JSONEncoder
from rest_framework.views import APIView

from resources.schema import ListOf
from stacks.api import tokens
from stacks.api.calls import Call, Endpoint, origin, stack_id_in
from stacks.api.errors import TooLarge, Unauthorized, answer_to
from stacks.api.fields import Commas, checked
from stacks.engine.runtime.clouds import calling_as
from stacks.hot.parse.documents import has_more_items
from stacks.models import Project, Role
from stacks.operations import keystone
from stacks.operations.accounts.credentials import Principal
from stacks.operations.admission import admission
from stacks.operations.errors import BadRequest, Forbidden
from stacks.operations.stacks.outsiders import as_cloud_admin
from stacks.operations.stacks.tree import NoStack, StackNode, level_by_id, project_holding

MIB = 1024 * 1024


class Json(JSONRenderer):
    # It writes ASCII: half a surrogate pair, which JSON allows, has no UTF-8.
    _encode = JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode

    def render(self, data: Any, *_: Any, **__: Any) -> bytes:
        return b"" if data is None else self._encode(data).encode()


class PublicView(APIView):
    """A view that needs no token. It answers in JSON whatever the headers say, as Heat does, and ignores sessions."""

    authentication_classes: Any = ()
    permission_classes: Any = ()

    def perform_content_negotiation(self, request: Request, force: bool = False) -> tuple[Json, str]:
        return Json(), Json.media_type

    def perform_authentication(self, request: Request) -> None:
        """Does nothing, so that a token is checked only when `request.auth` is read."""

    def handle_exception(self, exc: Exception) -> Response:
        response = answer_to(exc)
        if isinstance(exc, Unauthorized):
            keystone_url = settings.ANNEAL_KEYSTONE_URL or f"{origin(self.request)}/identity"
            response["WWW-Authenticate"] = f'Keystone uri="{keystone_url}"'
        return response

    @property
    def default_response_headers(self) -> dict[str, str]:
        return {"Allow": ", ".join(self.allowed_methods), "Cache-Control": "no-store"}


class Token(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, tokens.Grant] | None:
        grant = tokens.check_any(request.META.get("HTTP_X_AUTH_TOKEN", ""))
        return (None, grant) if grant else None


def grant_of(request: Request) -> tokens.Grant:
    if isinstance(grant := request.auth, tokens.Grant):
        return grant
    raise Unauthorized("This needs a valid token in the X-Auth-Token header.")


class InProject(BasePermission):
    def has_permission(self, request: Request, view: APIView) -> bool:
        principal = grant_of(request).principal
        about_a_stack = "stack_id" in view.kwargs or "wanted" in view.kwargs
        own = principal.actor.project.id == view.kwargs["project_id"]
        if not (own or (about_a_stack and principal.sees_other_projects)):
            raise Forbidden("The token is for another project.")
        return True


class ProjectView(PublicView):
    """Checks the token, the project, the role and the request's fields, in that order, and runs an endpoint."""

    authentication_classes = (Token,)
    permission_classes = (InProject,)
    endpoints: Mapping[str, Endpoint] = {}

    @property
    def allowed_methods(self) -> list[str]:
        return list(self.endpoints)

    def options(self, request: Any, *args: Any, **kwargs: Any) -> Response:
        return Response(status=204)

    def serve(self, request: Request, project_id: str, **parts: Any) -> HttpResponseBase:
        endpoint = self.endpoints.get(str(request.method))
        if endpoint is None:
            raise MethodNotAllowed(str(request.method))
        grant = grant_of(request)
        principal = _toward_the_stack(grant.principal, project_id, parts.get("stack_id") or parts.get("wanted"))
        if not (endpoint.planning and principal.actor.plan_only):
            principal.actor.require(endpoint.role)
        if "stack_id" in parts:
            name, level = parts.pop("stack_name"), level_by_id(principal.actor, parts.pop("stack_id"))
            if level is None or name not in (level.name, level.id):
                raise NoStack(name)
            parts["level"] = level
        base = f"{origin(request)}/v1/{principal.actor.project.id}"
        with admission(request, principal.actor.project.id):
            call = Call(request, principal, base, _query(request, endpoint), _body(request, endpoint))
            with _credentials(call, grant, endpoint.role, parts.get("level")):
                answer = endpoint.run(call, **parts)
        if isinstance(answer, StreamingHttpResponse):
            return answer
        response = answer if isinstance(answer, Response) else Response(answer, endpoint.status)
        response.add_post_render_callback(_state_length)
        return response

    get = post = put = patch = delete = serve


def _toward_the_stack(principal: Principal, project_id: str, wanted: str | None) -> Principal:
    """Returns an admin as they act in the project of the stack that the URL names. Others stay in their own.

    Clients put their own project into every URL, so a stack's id decides, and only its name leaves it to the URL.
    """
    if not (wanted and principal.sees_other_projects):
        return principal
    own, project = principal.actor.project, project_holding(stack_id_in(wanted))
    if project is None and project_id != own.id and not (project := Project.objects.filter(id=project_id).first()):
        raise NoStack(wanted)
    if project is None or project.id == own.id:
        return principal
    if (actor := principal.actor_in(project)) is None:
        raise NoStack(wanted)
    return replace(principal, actor=actor)


def _credentials(call: Call, grant: tokens.Grant, role: Role, level: StackNode | None) -> AbstractContextManager[None]:
    """Returns the block in which a request calls the cloud, and starts operations, with the right credential."""
    request = call.request
    if call.principal is not grant.principal:
        if level is None:
            return calling_as(None)
        asked, looking = f"{request.method} {request.path}", role is Role.VIEWER
        return as_cloud_admin(call.actor, level.stack, asked, looking=looking, repeats=request.method == "GET")
    changing = request.method != "GET" and role > Role.VIEWER
    return calling_as(keystone.caller_of(call.actor, grant.foreign, changing=changing) if grant.foreign else None)


def read_json(request: Request, most_bytes: int) -> Any:
    """Returns the body parsed as JSON, whatever its stated content type, or None if it is empty."""
    if int(request.META.get("CONTENT_LENGTH") or 0) > most_bytes:
        raise TooLarge(f"The request is larger than the limit of {most_bytes:,} bytes.")
    content = request.read(most_bytes)
    try:
        text = content.decode(json.detect_encoding(content), "surrogatepass")
        if has_more_items(text, most_items := settings.ANNEAL_MAX_BODY_ITEMS):
            raise TooLarge(f"The request has more items in its lists and maps than the limit of {most_items:,}.")
        return json.loads(text, parse_constant=_finite, parse_float=_finite) if text.strip() else None
    except ValueError as error:
        raise BadRequest(f"The request's body is not JSON: {error}.") from None
    except RecursionError:
        raise BadRequest("The request's body is nested too deeply.") from None


def _state_length(response: Any) -> None:
    """Sets Content-Length. Without it the server closes the connection, and a polling client must reconnect."""
    response["Content-Length"] = str(len(response.content))


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:20]} is not a finite number")
    return number


def _query(request: Request, endpoint: Endpoint) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for name, values in request.query_params.lists():
        declared = endpoint.query.get(name)
        if filled := [value for value in values if value]:
            if isinstance(declared, Commas):
                given[name] = ",".join(filled)
            else:
                given[name] = filled if isinstance(declared, ListOf) else filled[-1]
    return checked(endpoint.query, given, strict=endpoint.strict)


def _body(request: Request, endpoint: Endpoint) -> dict[str, Any]:
    if endpoint.body is None:
        return {}
    given = read_json(request, settings.ANNEAL_MAX_BODY_SIZE)
    if not isinstance(given, dict | None):
        raise BadRequest("The request's body is not a JSON object.")
    return checked(endpoint.body, given or {}, strict=endpoint.strict)
