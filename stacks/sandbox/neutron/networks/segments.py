"""Segments, which only an admin sees. A network's first one is worked out from it, and any others are stored."""

import uuid

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.checks import identifier, optional, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.base import api
from stacks.sandbox.neutron.bodies import REQUIRED, Field
from stacks.sandbox.neutron.collection import Collection
from stacks.sandbox.neutron.networks.networks import NETWORKS, PROVIDER, check_segment
from stacks.sandbox.neutron.serving import serve

FIELDS = {name: name.removeprefix("provider:") for name in PROVIDER}


class Segments(Collection):
    kind, path, admin_writes = "segment", "/segments", True
    fields = {
        "network_id": Field(identifier, REQUIRED, put=False),
        "name": Field(optional(text()), None),
        **{own: Field(NETWORKS.fields[name].check, None, put=False) for name, own in FIELDS.items()},
    }

    def creating(self, call: Call, doc: Doc) -> None:
        NETWORKS.get(call, doc["network_id"])
        check_segment(call, as_network := {name: doc[own] for name, own in FIELDS.items()})
        doc["_segment"] = as_network["_segment"]

    def deleting(self, call: Call, doc: Doc) -> None:
        if subnets := call.store.ids("subnet", segment_id=doc["id"]):
            message = f"Segment '{doc['id']}' cannot be deleted: The segment is still associated with subnet(s)"
            raise Refusal(409, f"{message} {', '.join(subnets)}.", "SegmentInUse")


SEGMENTS = serve(Segments())


def segment_ids(call: Call, network_id: str) -> list[str]:
    return [_first_id(network_id), *call.store.ids("segment", network_id=network_id)]


def _first_id(network_id: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, network_id))


def _visible(call: Call) -> list[Doc]:
    if not call.caller.admin:
        return []
    firsts = [
        {"id": _first_id(network["id"]), "network_id": network["id"], "name": None, "description": None}
        | {own: network[name] for name, own in FIELDS.items()}
        for network in call.store.find("network")
    ]
    return [*firsts, *(SEGMENTS.view(call, doc) for doc in call.store.find("segment"))]


@api.route("GET", "/segments")
def list_segments(call: Call) -> Doc:
    wanted = {name: call.param(name) for name in ("id", "network_id", "name", "description") if call.param(name)}
    return {"segments": [row for row in _visible(call) if wanted.items() <= row.items()]}


@api.route("GET", "/segments/{id}")
def show_segment(call: Call, id: str) -> Doc:
    for row in _visible(call):
        if row["id"] == id:
            return {"segment": row}
    raise SEGMENTS.not_found(id)
