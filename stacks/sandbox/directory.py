"""Keystone's directory: domains, projects, users, groups, roles and the catalog's entries. None affects a sign-in."""

import uuid
from dataclasses import replace
from functools import partial
from itertools import product

from stacks.sandbox.core.calls import OPERATOR, Call, Refusal, public
from stacks.sandbox.core.checks import boolean, listed, one_of, optional, text
from stacks.sandbox.core.plain import TABLE, Access, Plain, Refers, serve
from stacks.sandbox.core.store import Doc
from stacks.sandbox.keystone import DOMAIN, REGION, api

__all__ = ["api"]

# Any name is some tenant's or user's, and is also its id. So the ids of those that were registered here begin alike,
# and one that has been deleted can be told.
REGISTERED = "5a4db0c5"
ID, TEXT = optional(text()), optional(text(65535))
NAMED = {"name": text(255, 1), "description": TEXT}
IN_A_DOMAIN = {**NAMED, "domain_id": text()}
FILTERS = {"user.id": "user", "group.id": "group", "role.id": "role", "scope.project.id": "project"}


def _view(call: Call, doc: Doc) -> Doc:
    hidden = {"project_id", *(["default_project_id"] if not doc.get("default_project_id") else [])}
    return {name: value for name, value in public(doc).items() if name not in hidden} | {"links": {}}


def _unregistered(kind: str, name: str) -> list[Doc]:
    known = kind in ("project", "user") and not name.startswith(REGISTERED)
    return [{"id": name, "name": name, "domain_id": "default", "enabled": True, "description": ""}] if known else []


def _need(call: Call, kind: str, id: str) -> Doc:
    if found := next(filter(None, [call.store.get(kind, id), *_unregistered(kind, id)]), None):
        return found
    raise Refusal(404, f"Could not find {kind}: {id}.")


def _untie(kind: str, call: Call, doc: Doc) -> None:
    for ties in ("grant", "membership"):
        call.store.delete_where(ties, **{kind: doc["id"]})


def _saving_project(call: Call, project: Doc) -> None:
    project["parent_id"] = project["parent_id"] or project["domain_id"]
    parent = _need(call, "domain" if project["parent_id"] == project["domain_id"] else "project", project["parent_id"])
    if parent.get("domain_id", parent["id"]) != project["domain_id"]:
        raise Refusal(400, "Cannot create project, since it specifies a parent in a different domain.")
    before = call.store.get("project", project["id"])
    if not (parent["enabled"] or before):
        raise Refusal(400, f"Cannot create a project in a branch containing a disabled project: {parent['id']}")
    if before and project["enabled"] and not (before["enabled"] or parent["enabled"]):
        raise Refusal(403, f"Cannot enable project {project['id']} since it has disabled parents.")
    if not project["enabled"] and call.store.ids("project", parent_id=project["id"], enabled=True):
        raise Refusal(403, f"Cannot disable project {project['id']} since its subtree contains enabled projects.")


def _deleting_project(call: Call, project: Doc) -> None:
    if call.store.ids("project", parent_id=project["id"]):
        raise Refusal(403, f"Cannot delete the project {project['id']} since it is not a leaf in the hierarchy.")
    for user in call.store.find("user", default_project_id=project["id"]):
        call.store.put("user", user | {"default_project_id": None})
    _untie("project", call, project)


def _deleting_domain(call: Call, domain: Doc) -> None:
    if domain["enabled"]:
        raise Refusal(403, "Cannot delete a domain that is enabled, please disable it first.")
    for project in call.store.find("project", domain_id=domain["id"]):
        call.store.put("project", project | {"parent_id": domain["id"]})  # the whole tree goes
    _untie("domain", call, domain)


def _saving_region(call: Call, region: Doc) -> None:
    above = call.store.get("region", region["parent_region_id"])
    while above:
        if above["id"] == region["id"]:
            raise Refusal(400, f"The specified parent region {region['parent_region_id']} would create a circle.")
        above = call.store.get("region", above["parent_region_id"])


def _row(kind: str, fields: Doc, **defaults: object) -> Plain:
    return Plain(
        kind,
        f"/{kind}s",
        fields,
        access=Access.ADMIN,
        required=tuple(fields.keys() & {"type", "url", "interface", "service_id"}),
        defaults={"description": "", **({"enabled": True} if "enabled" in fields else {}), **defaults},
        update_method="PATCH",
        make_id=lambda: REGISTERED + uuid.uuid4().hex[len(REGISTERED) :],
        deleting=partial(_untie, kind),
        view=_view,
    )


def _in_a_domain(kind: str, fields: Doc, **defaults: object) -> Plain:
    row, refers = (
        _row(kind, IN_A_DOMAIN | fields, **{"domain_id": "default", **defaults}),
        {"domain_id": Refers("domain")},
    )
    return replace(row, required=("name",), unique=("name", "domain_id"), fixed=("domain_id",), refers=refers)


ENABLED = {"enabled": boolean}
PROJECT = {**ENABLED, "parent_id": ID, "tags": listed(text())}
ENDPOINT = {**NAMED, **ENABLED, "url": text(4096, 1), "interface": one_of("public", "internal", "admin")}
serve(
    api,
    replace(_row("domain", NAMED | ENABLED), required=("name",), unique=("name",), deleting=_deleting_domain),
    replace(
        _in_a_domain("project", PROJECT, tags=[], is_domain=False),
        fixed=("domain_id", "parent_id"),
        saving=_saving_project,
        deleting=_deleting_project,
    ),
    replace(
        _in_a_domain(
            "user", {**ENABLED, "email": ID, "password": TEXT, "default_project_id": ID}, password_expires_at=None
        ),
        saving=lambda call, user: user.pop("password", None),
    ),
    _in_a_domain("group", {}),
    _in_a_domain("role", {"domain_id": ID}, domain_id=None),
    replace(
        _row("region", {**ENABLED, "id": ID, "description": text(), "parent_region_id": ID}),
        refers={"parent_region_id": Refers("region")},
        saving=_saving_region,
    ),
    _row("service", NAMED | ENABLED | {"type": text(255, 1)}),
    replace(
        _row("endpoint", ENDPOINT | {"service_id": text(), "region_id": ID}),
        refers={"service_id": Refers("service", 400), "region_id": Refers("region", 400, in_use=403)},
    ),
)


@api.seed
def directory(call: Call) -> None:
    given = {"project_id": OPERATOR, "description": ""}
    call.store.put("domain", {**given, **DOMAIN, "enabled": True})
    call.store.put("region", {**given, "id": REGION, "parent_region_id": None})
    for name in ("admin", "member", "reader"):
        call.store.put("role", {**given, "id": uuid.uuid4().hex, "name": name, "domain_id": None})


def _index(kind: str, call: Call) -> Doc:
    """A name that nothing has been registered under is a tenant's, or a user's."""
    docs, own = TABLE[kind].matching(call), call.tenant if kind == "project" else call.caller.user
    if not call.query or (not docs and "name" in call.query and call.param("domain_id", "default") == "default"):
        docs += _unregistered(kind, call.param("name", own))
    if kind == "role" and "domain_id" not in call.query:
        docs = [doc for doc in docs if not doc["domain_id"]]
    return {f"{kind}s": [_view(call, doc) for doc in docs], "links": {"next": None}}


def _show(kind: str, call: Call, id: str) -> Doc:
    if id != (call.tenant if kind == "project" else call.caller.user):
        call.require_admin(f"identity:get_{kind}")
    return {kind: _view(call, _need(call, kind, id))}


def _tie(ties: str, kinds: tuple[str, ...], call: Call, *ids: str) -> None:
    call.require_admin(f"identity:create_{ties}")
    ends = {kind: _need(call, kind, id)["id"] for kind, id in zip(kinds, ids, strict=True)}
    domain = _need(call, "role", ends["role"])["domain_id"] if "project" in ends else None
    if domain and domain != _need(call, "project", ends["project"])["domain_id"]:
        same = f"must be in the same domain as the role {ends['role']} being assigned"
        raise Refusal(403, f"Project {ends['project']} {same}.")
    if not call.store.ids(ties, **ends):
        call.store.put(ties, {"id": uuid.uuid4().hex, "project_id": call.tenant, **ends})


def _untie_one(ties: str, kinds: tuple[str, ...], call: Call, *ids: str) -> None:
    call.require_admin(f"identity:revoke_{ties}")
    if not (doc := call.store.first(ties, **dict(zip(kinds, ids, strict=True)))):
        raise Refusal(404, f"Could not find the {ties} of {', '.join(ids)}.")
    call.store.delete(ties, doc["id"])


for _kind in ("project", "user", "role"):
    api.route("GET", f"/{_kind}s")(partial(_index, _kind))
for _kind in ("project", "user"):
    api.route("GET", f"/{_kind}s/{{id}}")(partial(_show, _kind))
for _kinds in (("group", "user"), *product(("project", "domain"), ("user", "group"), ["role"])):
    _path, _ties = "".join(f"/{kind}s/{{id}}" for kind in _kinds), "grant" if "role" in _kinds else "membership"
    api.route("PUT", _path, 204)(partial(_tie, _ties, _kinds))
    api.route("DELETE", _path, 204)(partial(_untie_one, _ties, _kinds))


@api.route("GET", "/users/{user}/groups")
def list_groups_of(call: Call, user: str) -> Doc:
    call.require_admin("identity:list_groups_for_user")
    ties = call.store.find("membership", user=_need(call, "user", user)["id"])
    return {"groups": [_view(call, call.store.need("group", tie["group"])) for tie in ties]}


@api.route("GET", "/role_assignments")
def list_grants(call: Call) -> Doc:
    call.require_admin("identity:list_role_assignments")
    docs = call.store.find(
        "grant", **{field: call.param(name) for name, field in FILTERS.items() if name in call.query}
    )

    def ends(doc: Doc, *kinds: str) -> Doc:
        return {kind: {"id": doc[kind]} for kind in kinds if kind in doc}

    shown = [ends(doc, "user", "group", "role") | {"scope": ends(doc, "project", "domain")} for doc in docs]
    return {"role_assignments": shown}
