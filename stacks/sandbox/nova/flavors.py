"""Flavors, with their extra specs and access lists."""

import re
from typing import Any

from stacks.sandbox.core import paging
from stacks.sandbox.core.calls import Call, Refusal, new_id, public
from stacks.sandbox.core.checks import Fields, Since, boolean, integer, mapping, optional, read, section, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.nova.base import api, links

PUBLIC, EPHEMERAL = "os-flavor-access:is_public", "OS-FLV-EXT-DATA:ephemeral"
STOCK = [
    ("tiny", 512, 1, 1),
    ("small", 2048, 20, 1),
    ("medium", 4096, 40, 2),
    ("large", 8192, 80, 4),
    ("xlarge", 16384, 160, 8),
]
DESCRIPTION = Since(55, optional(text(65535)))


def _factor(value: Any) -> float:
    if not 0 < (factor := float(str(value))) < 1e38:
        raise ValueError(f"{value} is not a positive number")
    return factor


def _id(value: Any) -> str | None:
    if value not in (None, "") and not re.fullmatch(r"[a-zA-Z0-9. _-]{1,255}", str(value)):
        raise ValueError(f"'{value}' may hold only letters, digits, spaces, dots, dashes and underscores")
    return None if value is None else str(value)


FIELDS: Fields = {
    "name": text(255, 1),
    "id": _id,
    "ram": integer(1),
    "vcpus": integer(1),
    "disk": integer(),
    "swap": lambda size: integer()(size or 0),
    "rxtx_factor": _factor,
    "description": DESCRIPTION,
    EPHEMERAL: integer(),
    PUBLIC: boolean,
}
DEFAULTS: Doc = {
    "swap": 0,
    "rxtx_factor": 1.0,
    "description": None,
    EPHEMERAL: 0,
    PUBLIC: True,
    "OS-FLV-DISABLED:disabled": False,
}


def _sees(call: Call, flavor: Doc) -> bool:
    return call.caller.admin or flavor[PUBLIC] or call.tenant in flavor["_access"]


def get(call: Call, id: str, status: int = 404) -> Doc:
    flavor = call.store.get("flavor", id)
    if flavor is None or not _sees(call, flavor):
        raise Refusal(status, f"Flavor {id} could not be found.")
    return flavor


def _manage(call: Call, id: str, rule: str) -> Doc:
    call.require_admin(f"os_compute_api:os-flavor-{rule}")
    return get(call, id)


def _view(call: Call, flavor: Doc) -> Doc:
    hidden = ["project_id"] + ["description"] * (not call.since(55)) + ["extra_specs"] * (not call.since(61))
    shown = {name: value for name, value in public(flavor).items() if name not in hidden}
    return shown | {
        "swap": flavor["swap"] or (0 if call.since(75) else ""),
        "links": links(call, "flavors", flavor["id"]),
    }


def _add(call: Call, given: Doc) -> Doc:
    flavor = DEFAULTS | given | {"id": given.get("id") or new_id(), "project_id": call.tenant}
    if call.store.get("flavor", flavor["id"]):
        raise Refusal(409, f"Flavor with ID {flavor['id']} already exists.")
    if call.store.ids("flavor", name=flavor["name"]):
        raise Refusal(409, f"Flavor with name {flavor['name']} already exists.")
    return call.store.put("flavor", flavor | {"extra_specs": {}, "_access": []})


@api.seed
def stock_flavors(call: Call) -> None:
    for number, (size, ram, disk, vcpus) in enumerate(STOCK, 1):
        _add(call, {"id": str(number), "name": f"m1.{size}", "ram": ram, "disk": disk, "vcpus": vcpus})


def _listed(call: Call) -> list[Doc]:
    wanted = call.param("is_public", "true").lower() if call.caller.admin else "none"
    flavors = [flavor for flavor in call.store.find("flavor") if _sees(call, flavor)]
    shown = [f for f in flavors if wanted in ("none", str(f[PUBLIC] or call.tenant in f["_access"]).lower())]
    return sorted(shown, key=lambda flavor: flavor["id"])


@api.route("GET", "/flavors")
def index(call: Call) -> Doc:
    brief = ("id", "name", "links", "description")
    return paging.page(
        call, "flavors", _listed(call), lambda call, f: {n: v for n, v in _view(call, f).items() if n in brief}
    )


@api.route("GET", "/flavors/detail")
def index_in_detail(call: Call) -> Doc:
    return paging.page(call, "flavors", _listed(call), _view)


@api.route("GET", "/flavors/{id}")
def show(call: Call, id: str) -> Doc:
    return {"flavor": _view(call, get(call, id))}


@api.route("POST", "/flavors")
def create(call: Call) -> Doc:
    call.require_admin("os_compute_api:os-flavor-manage:create")
    return {"flavor": _view(call, _add(call, read(call, "flavor", FIELDS, ["name", "ram", "vcpus", "disk"])))}


@api.route("PUT", "/flavors/{id}", since=55)
def update(call: Call, id: str) -> Doc:
    flavor = _manage(call, id, "manage:update") | read(call, "flavor", {"description": DESCRIPTION}, ["description"])
    return {"flavor": _view(call, call.store.put("flavor", flavor))}


@api.route("DELETE", "/flavors/{id}", 202)
def delete(call: Call, id: str) -> None:
    call.store.delete("flavor", _manage(call, id, "manage:delete")["id"])


@api.route("GET", "/flavors/{id}/os-extra_specs")
def show_specs(call: Call, id: str) -> Doc:
    return {"extra_specs": get(call, id)["extra_specs"]}


@api.route("POST", "/flavors/{id}/os-extra_specs")
def add_specs(call: Call, id: str) -> Doc:
    flavor = _manage(call, id, "extra-specs:create")
    given = section(call, "extra_specs", mapping(lambda v: text()(str(v) if type(v) in (int, float) else v)))
    call.store.put("flavor", flavor | {"extra_specs": flavor["extra_specs"] | given})
    return {"extra_specs": given}


@api.route("DELETE", "/flavors/{id}/os-extra_specs/{key}")
def remove_spec(call: Call, id: str, key: str) -> None:
    flavor = _manage(call, id, "extra-specs:delete")
    if flavor["extra_specs"].pop(key, None) is None:
        raise Refusal(404, f"Flavor {id} has no extra specs with key {key}.")
    call.store.put("flavor", flavor)


@api.route("GET", "/flavors/{id}/os-flavor-access")
def show_access(call: Call, id: str) -> Doc:
    flavor = _manage(call, id, "access")
    if flavor[PUBLIC]:
        raise Refusal(404, "Access list not available for public flavors.")
    return _access(flavor)


@api.route("POST", "/flavors/{id}/action")
def change_access(call: Call, id: str) -> Doc:
    flavor, adding = _manage(call, id, "access"), isinstance(call.body, dict) and "addTenantAccess" in call.body
    tenant = read(call, "addTenantAccess" if adding else "removeTenantAccess", {"tenant": text()}, ["tenant"])["tenant"]
    if adding and flavor[PUBLIC] and call.since(7):
        raise Refusal(409, "Can not add access to a public flavor.")
    if adding and tenant in flavor["_access"]:
        raise Refusal(409, f"Flavor access already exists for flavor {id} and project {tenant} combination.")
    if not adding and tenant not in flavor["_access"]:
        raise Refusal(404, f"Flavor access not found for {id} / {tenant} combination.")
    return _access(call.store.put("flavor", flavor | {"_access": sorted({*flavor["_access"]} ^ {tenant})}))


def _access(flavor: Doc) -> Doc:
    return {"flavor_access": [{"flavor_id": flavor["id"], "tenant_id": tenant} for tenant in flavor["_access"]]}
