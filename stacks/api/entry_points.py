"""The two kinds of view: one that anybody may reach, and one for the members of a project."""

import json
import math
from collections.abc import Mapping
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
from stacks.api.calls import Call, Endpoint, origin
from stacks.api.errors import TooLarge, Unauthorized, answer_to
from stacks.api.fields import Commas, checked
from stacks.engine.runtime.clouds import calling_as
from stacks.hot.parse.documents import has_more_items
from stacks.models import Role
from stacks.operations import keystone
from stacks.operations.admission import admission
from stacks.operations.errors import BadRequest, Forbidden
from stacks.operations.stacks.tree import NoStack, level_by_id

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
        if grant_of(request).principal.actor.project.id != view.kwargs["project_id"]:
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
        principal, _, foreign = grant_of(request)
        if not (endpoint.planning and principal.actor.plan_only):
            principal.actor.require(endpoint.role)
        if "stack_id" in parts:
            name, level = parts.pop("stack_name"), level_by_id(principal.actor, parts.pop("stack_id"))
            if level is None or name not in (level.name, level.id):
                raise NoStack(name)
            parts["level"] = level
        base = f"{origin(request)}/v1/{project_id}"
        changing = request.method != "GET" and endpoint.role > Role.VIEWER
        with admission(request, project_id):
            call = Call(request, principal, base, _query(request, endpoint), _body(request, endpoint))
            with calling_as(keystone.caller_of(principal.actor, foreign, changing=changing) if foreign else None):
                answer = endpoint.run(call, **parts)
        if isinstance(answer, StreamingHttpResponse):
            return answer
        response = answer if isinstance(answer, Response) else Response(answer, endpoint.status)
        response.add_post_render_callback(_state_length)
        return response

    get = post = put = patch = delete = serve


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
