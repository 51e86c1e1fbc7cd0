"""The one segment that each network has. It is worked out from the network, and only an admin sees it."""

import uuid

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.base import api
from stacks.sandbox.neutron.networks.networks import PROVIDER


def segment_id(network_id: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, network_id))


def _visible(call: Call) -> list[Doc]:
    return [
        {"id": segment_id(network["id"]), "network_id": network["id"], "name": None, "description": None}
        | {name.removeprefix("provider:"): network[name] for name in PROVIDER}
        for network in (call.store.find("network") if call.caller.admin else ())
    ]


@api.route("GET", "/segments")
def list_segments(call: Call) -> Doc:
    wanted = {name: call.param(name) for name in ("id", "network_id", "name") if call.param(name)}
    return {"segments": [row for row in _visible(call) if wanted.items() <= row.items()]}


@api.route("GET", "/segments/{id}")
def show_segment(call: Call, id: str) -> Doc:
    for row in _visible(call):
        if row["id"] == id:
            return {"segment": row}
    raise Refusal(404, f"Segment {id} could not be found.", "SegmentNotFound")
