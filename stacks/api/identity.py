"""The part of Keystone's API that clients need to sign in and find their way. A password here is an API secret."""

import time
from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from stacks import sandbox
from stacks.api import tokens
from stacks.api.calls import origin
from stacks.api.entry_points import PublicView, Token, grant_of, read_json
from stacks.api.errors import Unauthorized
from stacks.api.times import stamp
from stacks.engine.runtime.clouds import sandbox_url
from stacks.models import Project, Role
from stacks.operations.accounts.credentials import Principal, region_in, sign_in
from stacks.operations.errors import Absent, BadRequest

LARGEST_SIGN_IN = 16 * 1024
DOMAIN = {"id": "default", "name": "Default"}
ROLES = {Role.VIEWER: "reader", Role.OPERATOR: "member", Role.ADMIN: "admin"}


def sandbox_caller(token: str) -> sandbox.Caller | None:
    """Returns the sandbox's caller for an API token. A viewer gets None, as a cloud shows secrets unmasked."""
    grant = tokens.check(token)
    if grant is None or not grant.principal.actor.project.on_sandbox or not grant.principal.actor.may(Role.OPERATOR):
        return None
    actor, project = grant.principal.actor, grant.principal.actor.project
    admin = project.sandbox_admin and actor.may(Role.ADMIN)
    return sandbox.Caller(project.tenant, actor.name, admin=admin)


class Versions(PublicView):
    def get(self, request: Request) -> Response:
        return Response({"versions": {"values": [_version(request)]}}, 300)


class Version(PublicView):
    def get(self, request: Request) -> Response:
        return Response({"version": _version(request)})


class Tokens(PublicView):
    authentication_classes = (Token,)

    def post(self, request: Request) -> Response:
        auth = _part(read_json(request, LARGEST_SIGN_IN), "auth")
        grant = _proven(_part(auth, "identity"))
        if grant is None or not _in_scope(auth.get("scope"), grant.principal.actor.project):
            raise Unauthorized("The user, API secret and project do not match. A dashboard password is not accepted.")
        return Response(_described(request, grant), 201, headers={"X-Subject-Token": tokens.issue(grant)})

    def get(self, request: Request) -> Response:
        asker, subject = grant_of(request), request.headers.get("X-Subject-Token", "")
        grant = tokens.check(subject)
        if grant is None or grant.principal.user_id != asker.principal.user_id:
            raise Absent("There is no such token.")
        return Response(_described(request, grant), headers={"X-Subject-Token": subject})


def _proven(identity: dict[str, Any]) -> tokens.Grant | None:
    if "token" in identity:
        return tokens.check(str(_part(identity, "token").get("id")))
    user = _part(_part(identity, "password"), "user")
    principal = sign_in(str(user.get("password")))
    if principal and _names(user, principal.user_id, principal.actor.name):
        return tokens.Grant(principal, int(time.time()) + tokens.LIFETIME)
    return None


def _in_scope(scope: Any, project: Project) -> bool:
    """True if the requested scope is the secret's project. A request that names no scope gets that project."""
    if scope in (None, "unscoped", {}):
        return True
    named = scope.get("project") if isinstance(scope, dict) else None
    return isinstance(named, dict) and _names(named, project.id, project.name)


def _names(given: dict[str, Any], identifier: str, name: str) -> bool:
    return bool(given["id"] == identifier if given.get("id") else given.get("name") == name)


def _part(whole: Any, name: str) -> dict[str, Any]:
    if isinstance(whole, dict) and isinstance(part := whole.get(name), dict):
        return part
    raise BadRequest(f'The request lacks the map "{name}". The methods are password and token.')


def _version(request: Request) -> dict[str, Any]:
    return {"id": "v3.14", "status": "stable", "links": [{"rel": "self", "href": f"{origin(request)}/identity/v3/"}]}


def _described(request: Request, grant: tokens.Grant) -> dict[str, Any]:
    actor = grant.principal.actor
    token = {
        "methods": ["password"],
        "user": {"id": grant.principal.user_id, "name": actor.name, "domain": DOMAIN, "password_expires_at": None},
        "project": {"id": actor.project.id, "name": actor.project.name, "domain": DOMAIN},
        "is_domain": False,
        "roles": [{"id": name, "name": name} for role, name in ROLES.items() if actor.may(role)],
        "audit_ids": [],
        "issued_at": stamp(grant.expires - tokens.LIFETIME),
        "expires_at": stamp(grant.expires),
        "catalog": _catalog(origin(request), grant.principal),
    }
    return {"token": token}


def _catalog(root: str, principal: Principal) -> list[dict[str, Any]]:
    project = principal.actor.project
    own = [
        _service("orchestration", "heat", f"{root}/v1/{project.id}", region_in(project)),
        _service("identity", "keystone", f"{root}/identity/v3", region_in(project)),
    ]
    cloud = sandbox.catalog(sandbox_url(), project.tenant) if project.on_sandbox and sandbox_url() else []
    return [*own, *(service for service in cloud if service["type"] != "identity")]


def _service(kind: str, name: str, url: str, region: str) -> dict[str, Any]:
    place = {"region": region, "region_id": region, "url": url}
    endpoints = [{"id": f"{kind}-{face}", "interface": face, **place} for face in ("public", "internal", "admin")]
    return {"id": kind, "type": kind, "name": name, "endpoints": endpoints}
