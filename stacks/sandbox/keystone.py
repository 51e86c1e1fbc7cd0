"""Keystone: signing in, and the little that clients ask about who they are."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from stacks.sandbox.core import tokens
from stacks.sandbox.core.calls import Call, Caller, Refusal, Reply, timestamp
from stacks.sandbox.core.checks import checked, record, text
from stacks.sandbox.core.service import Service
from stacks.sandbox.core.store import Doc

DOMAIN = {"id": "default", "name": "Default"}
REGION = "RegionOne"
UNAUTHORIZED = "The request you have made requires authentication."

_NAMED = {"id": text(1024), "name": text(1024)}
_USER = record({**_NAMED, "password": text(1024)}, ["password"], strict=False)
_IDENTITY = record(
    {"password": record({"user": _USER}, ["user"], strict=False), "token": record({"id": text(8192)}, ["id"])},
    strict=False,
)
_SCOPE = record({"project": record(_NAMED, strict=False)}, strict=False)
_AUTH = record(
    {"identity": _IDENTITY, "scope": lambda scope: {} if scope == "unscoped" else _SCOPE(scope)},
    ["identity"],
    strict=False,
)


def word_error(refusal: Refusal) -> Any:
    return {"error": {"code": refusal.status, "message": refusal.message, "title": HTTPStatus(refusal.status).phrase}}


api = Service("identity", "v3", ("identity",), "/identity/v3", "keystone", word_error)
api.documents[""] = lambda root: {"versions": {"values": [api.describe("v3.14", root)]}}
api.documents["/v3"] = lambda root: {"version": api.describe("v3.14", root)}


@dataclass(frozen=True)
class Keystone:
    """Answers /auth/tokens, which needs the key and not the store."""

    key: str
    catalog: Callable[[str, str], list[Doc]]
    foreign: Callable[[str], Caller | None]

    def caller_of(self, token: str) -> tuple[Caller, int] | None:
        if known := tokens.verify(self.key, token):
            return known
        caller = self.foreign(token) if token else None
        return (caller, int(time.time()) + tokens.LIFETIME) if caller else None

    def authenticate(self, token: str) -> Caller:
        if not (known := self.caller_of(token)):
            raise Refusal(401, UNAUTHORIZED)
        return known[0]

    def sign_in(self, root: str, body: Any) -> Reply:
        auth = checked("auth", body.get("auth") if isinstance(body, dict) else None, _AUTH)
        token, known = self._prove(auth["identity"])
        if known is None or set(auth.get("scope", {}).get("project", {}).values()) - {known[0].tenant}:
            raise Refusal(401, UNAUTHORIZED)
        return Reply(201, self._describe(root, *known), {"X-Subject-Token": token})

    def validate(self, root: str, token: str, subject: str) -> Reply:
        asker, known = self.authenticate(token), self.caller_of(subject)
        if known is None:
            raise Refusal(404, "Failed to validate token")
        if not asker.admin and asker.user != known[0].user:
            raise Refusal(403, "You are not authorized to perform the requested action: identity:validate_token.")
        return Reply(200, self._describe(root, *known), {"X-Subject-Token": subject})

    def _prove(self, identity: Doc) -> tuple[str, tuple[Caller, int] | None]:
        if "token" in identity:
            # The same token again, so that a foreign one cannot be traded for one that outlives its revocation.
            return identity["token"]["id"], self.caller_of(identity["token"]["id"])
        user = identity.get("password", {}).get("user", {})
        caller = tokens.sign_in(self.key, user.get("name") or user.get("id", ""), user.get("password", ""))
        expires = int(time.time()) + tokens.LIFETIME
        return (tokens.issue(self.key, caller, expires), (caller, expires)) if caller else ("", None)

    def _describe(self, root: str, caller: Caller, expires: int) -> Doc:
        roles = ["admin"] * caller.admin + ["member", "reader"]
        token = {
            "methods": ["password"],
            "user": {"id": caller.user, "name": caller.user, "domain": DOMAIN, "password_expires_at": None},
            "project": {"id": caller.tenant, "name": caller.tenant, "domain": DOMAIN},
            "is_domain": False,
            "roles": [{"id": role, "name": role} for role in roles],
            "audit_ids": [],
            "issued_at": timestamp(expires - tokens.LIFETIME, ".000000Z"),
            "expires_at": timestamp(expires, ".000000Z"),
            "catalog": self.catalog(root, caller.tenant),
        }
        return {"token": token}


def _project(tenant: str) -> Doc:
    return {"id": tenant, "name": tenant, "domain_id": "default", "enabled": True, "description": "", "links": {}}


@api.route("GET", "/auth/projects")
@api.route("GET", "/users/{user}/projects")
def own_projects(call: Call, user: str = "") -> Doc:
    return {"projects": [_project(call.tenant)], "links": {"next": None}}
