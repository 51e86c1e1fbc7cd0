"""Host aggregates, and the one host that they can have. They do not affect where servers go."""

import secrets

from stacks.sandbox.core.calls import HOST, ZONE, Call, Refusal
from stacks.sandbox.core.checks import mapping, optional, read, text
from stacks.sandbox.core.plain import Access, Plain, serve
from stacks.sandbox.core.store import Doc
from stacks.sandbox.nova.base import api


def _view(call: Call, doc: Doc) -> Doc:
    zone = {"availability_zone": doc["availability_zone"]} if doc["availability_zone"] else {}
    shown = {name: doc[name] for name in ("name", "availability_zone", "hosts")}
    return shown | {"id": int(doc["id"]), "metadata": doc["metadata"] | zone}


def _require_empty(call: Call, doc: Doc) -> None:
    if doc["hosts"]:
        raise Refusal(400, f"Cannot remove host from aggregate {doc['id']}. Reason: Host aggregate is not empty.")


AGGREGATES = Plain(
    "aggregate",
    "/os-aggregates",
    {"name": text(255, 1), "availability_zone": text(255, 1)},
    access=Access.ADMIN,
    required=("name",),
    defaults={"hosts": [], "metadata": {}},
    unique=("name",),
    statuses=(200, 200),
    make_id=lambda: str(10**9 + secrets.randbelow(10**9)),
    deleting=_require_empty,
    view=_view,
)
serve(api, AGGREGATES)


@api.route("POST", "/os-aggregates/{id}/action")
def act(call: Call, id: str) -> Doc:
    doc, body = AGGREGATES.get(call, id, to_change=True), call.body if isinstance(call.body, dict) else {}
    if "set_metadata" in body:
        given = read(call, "set_metadata", {"metadata": mapping(optional(text()))}, ["metadata"])["metadata"]
        if not given.get("availability_zone", True):
            raise Refusal(400, f"Aggregate {doc['name']} does not support empty named availability zone.")
        doc["availability_zone"] = given.pop("availability_zone", doc["availability_zone"])
        doc["metadata"] = {key: value for key, value in (doc["metadata"] | given).items() if value is not None}
    else:
        adding = "add_host" in body
        host = read(call, "add_host" if adding else "remove_host", {"host": text()}, ["host"])["host"]
        if host != HOST or not (adding or doc["hosts"]):
            raise Refusal(404, f"Compute host {host} could not be found.")
        if adding and doc["hosts"]:
            raise Refusal(409, f"Aggregate {id} already has host {host}.")
        doc["hosts"] = [host] * adding
    return AGGREGATES.answer(call, AGGREGATES.save(call, doc))


@api.route("GET", "/os-services")
def list_services(call: Call) -> Doc:
    call.require_admin("os_compute_api:os-services:list")
    return {
        "services": [
            {"id": 1, "binary": "nova-compute", "host": HOST, "zone": ZONE, "status": "enabled", "state": "up"}
        ]
    }
