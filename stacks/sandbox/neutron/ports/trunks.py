"""Trunks and their subports."""

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.checks import boolean, identifier, integer, listed, one_of, record
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.base import api, invalid
from stacks.sandbox.neutron.bodies import NAME, REQUIRED, Field, clean
from stacks.sandbox.neutron.collection import Collection
from stacks.sandbox.neutron.ports.ports import PORTS
from stacks.sandbox.neutron.serving import serve

SUBPORT = {"port_id": identifier, "segmentation_type": one_of("vlan", "inherit"), "segmentation_id": integer(1, 4094)}
SUBPORTS = listed(record(SUBPORT, ["port_id"]), 4094)


class Trunks(Collection):
    kind = "trunk"
    path = "/trunks"
    fields = {
        "name": NAME,
        "admin_state_up": Field(boolean, True),
        "port_id": Field(identifier, REQUIRED, put=False),
        "sub_ports": Field(SUBPORTS, [], put=False),
    }
    derived = ("status",)

    def derive(self, call: Call, doc: Doc) -> Doc:
        return {"status": "ACTIVE" if _is_bound(call, doc) else "DOWN"}

    def creating(self, call: Call, doc: Doc) -> None:
        _free_port(call, doc["port_id"])
        wanted, doc["sub_ports"] = doc["sub_ports"], []
        _add(call, doc, wanted)

    def deleting(self, call: Call, doc: Doc) -> None:
        if not doc["admin_state_up"]:
            raise Refusal(409, f"Trunk {doc['id']} is currently disabled.", "TrunkDisabled")
        if _is_bound(call, doc):
            raise Refusal(409, f"Trunk {doc['id']} is currently in use.", "TrunkInUse")
        for subport in doc["sub_ports"]:
            _release(call, subport["port_id"])


TRUNKS = serve(Trunks(), quota=True)


def _is_bound(call: Call, trunk: Doc) -> bool:
    return bool(call.store.need("port", trunk["port_id"])["binding:host_id"])


def _free_port(call: Call, id: str) -> Doc:
    port = PORTS.get_own(call, id, "create_trunk")
    if call.store.ids("trunk", port_id=id) or call.store.ids("trunk", sub_ports__port_id=id):
        raise Refusal(409, f"Port {id} is in use by another trunk.", "TrunkPortInUse")
    return port


def _add(call: Call, trunk: Doc, subports: list[Doc]) -> None:
    for subport in subports:
        port = _free_port(call, subport["port_id"])
        if port["device_id"] or port["id"] == trunk["port_id"]:
            raise Refusal(409, f"Port {port['id']} is currently in use and cannot be a subport.", "PortInUse")
        network = call.store.need("network", port["network_id"])
        if subport.get("segmentation_type") == "inherit" and network["provider:network_type"] == "vlan":
            subport |= {"segmentation_type": "vlan", "segmentation_id": network["provider:segmentation_id"]}
        if subport.get("segmentation_type") != "vlan" or not subport.get("segmentation_id"):
            raise invalid(f"Invalid subport details '{subport}': missing segmentation information")
        if any(other["segmentation_id"] == subport["segmentation_id"] for other in trunk["sub_ports"]):
            message = f"segmentation_type vlan and segmentation_id {subport['segmentation_id']} already in use on trunk"
            raise Refusal(409, f"{message} {trunk['id']}.", "DuplicateSubPort")
        trunk["sub_ports"].append(subport)
        PORTS.save(call, port | {"device_id": trunk["id"], "device_owner": "trunk:subport"})


def _release(call: Call, port: str) -> None:
    PORTS.save(call, call.store.need("port", port) | {"device_id": "", "device_owner": ""})


def _open(call: Call, id: str, action: str) -> tuple[Doc, list[Doc]]:
    trunk = TRUNKS.get_own(call, id, action)
    if not trunk["admin_state_up"]:
        raise Refusal(409, f"Trunk {id} is currently disabled.", "TrunkDisabled")
    return trunk, clean("sub_ports", call.body, record({"sub_ports": SUBPORTS}, ["sub_ports"]))["sub_ports"]


@api.route("PUT", "/trunks/{id}/add_subports")
def add_subports(call: Call, id: str) -> Doc:
    trunk, subports = _open(call, id, "add_subports")
    _add(call, trunk, subports)
    return TRUNKS.view(call, TRUNKS.save(call, trunk))


@api.route("PUT", "/trunks/{id}/remove_subports")
def remove_subports(call: Call, id: str) -> Doc:
    trunk, subports = _open(call, id, "remove_subports")
    kept = {subport["port_id"]: subport for subport in trunk["sub_ports"]}
    for subport in subports:
        if not kept.pop(subport["port_id"], None):
            raise Refusal(
                404, f"SubPort on trunk {id} with port {subport['port_id']} could not be found.", "SubPortNotFound"
            )
        _release(call, subport["port_id"])
    return TRUNKS.view(call, TRUNKS.save(call, trunk | {"sub_ports": list(kept.values())}))


@api.route("GET", "/trunks/{id}/get_subports")
def get_subports(call: Call, id: str) -> Doc:
    return {"sub_ports": TRUNKS.get(call, id)["sub_ports"]}
