"""A server's ports. Those that Nova made go with the server; the others are only let go of."""

import time

from stacks.sandbox.core.calls import HOST, ZONE, Call, Refusal
from stacks.sandbox.core.checks import Fields, Since, address, identifier, listed, read, record, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.core.transitions import later, step
from stacks.sandbox.neutron.collection import lent_ids
from stacks.sandbox.neutron.networks.networks import NETWORKS
from stacks.sandbox.neutron.networks.rbac import is_shared
from stacks.sandbox.neutron.ports import addresses
from stacks.sandbox.neutron.ports.ports import PORTS
from stacks.sandbox.nova.base import api, get, ports_of, require

ATTACHMENT: Fields = {
    "port_id": identifier,
    "net_id": identifier,
    "fixed_ips": listed(record({"ip_address": address}, ["ip_address"]), 1),
    "tag": Since(49, text(60, 1)),
}
PLUGGABLE = ("active", "paused", "stopped")


def only_network(call: Call) -> str | None:
    """The network for a request that names none."""
    shared = [id for id in lent_ids(call, "network") if is_shared(call, id)]
    own = call.store.ids("network", project_id=call.tenant)
    if len(own) > 1 or len(choices := {*own, *shared}) > 1:
        raise Refusal(409, "Multiple possible networks found, use a Network ID to be more specific.")
    return next(iter(choices), None)


def plug(call: Call, server: Doc, wanted: Doc, groups: list[str], missing: int) -> Doc:
    """`wanted` has a `port`, or a network's `uuid` and perhaps a `fixed_ip`. If not there: status `missing`."""
    if wanted.get("port"):
        port = free_port(call, wanted["port"], missing)
        if port["project_id"] != server["project_id"]:
            raise Refusal(400, f"Port {port['id']} not usable for instance {server['id']}.")
    else:
        port = _new_port(call, server, wanted, groups, missing) | {"_made_for": server["id"]}
    port |= {"device_id": server["id"], "device_owner": f"compute:{ZONE}", "binding:host_id": HOST, "status": "ACTIVE"}
    return PORTS.save(call, port | {"_tag": wanted.get("tag"), "_slot": time.time()})


def free_port(call: Call, id: str, missing: int) -> Doc:
    port = call.store.get("port", id)
    if port is None or not call.owns(port):
        raise Refusal(missing, f"Port id {id} could not be found.")
    if port["device_id"]:
        raise Refusal(409, f"Port {id} is still in use.")
    return port


def _new_port(call: Call, server: Doc, wanted: Doc, groups: list[str], missing: int) -> Doc:
    id, fixed = wanted["uuid"], wanted.get("fixed_ip")
    network = call.store.get("network", id)
    if network is None or not NETWORKS.sees(call, network):
        raise Refusal(missing, f"Network {id} could not be found.")
    if not call.owns(network) and not is_shared(call, id):
        raise Refusal(403, f"It is not allowed to create an interface on external network {id}", "External")
    if not (subnets := call.store.ids("subnet", network_id=id)):
        raise Refusal(400, f"Network {id} requires a subnet in order to boot instances on.")
    if fixed and any(addresses.holder(call, subnet, fixed) for subnet in subnets):
        raise Refusal(400 if missing == 400 else 409, f"Fixed IP address {fixed} is already in use.")
    given: Doc = {"network_id": id} | ({"fixed_ips": [{"ip_address": fixed}]} if fixed else {})
    if groups and network["port_security_enabled"]:
        given["security_groups"] = groups
    elif [call.store.need("security_group", group)["name"] for group in groups] not in ([], ["default"]):
        message = "Network requires port_security_enabled and subnet associated in order to apply security groups."
        raise Refusal(400, message, "SecurityGroupCannotBeApplied")
    try:
        return PORTS.create(call.elevated(server["project_id"]), given)
    except Refusal as refusal:
        if refusal.kind == "OverQuota":
            raise Refusal(403, "Maximum number of ports exceeded") from None
        raise Refusal(400, refusal.message, refusal.kind) from None


def unplug(call: Call, server: Doc, port: Doc) -> None:
    if port.get("_made_for") == server["id"] and not call.store.ids("trunk", port_id=port["id"]):
        PORTS.delete(call, port)
    else:
        PORTS.save(call, port | {"device_id": "", "device_owner": "", "binding:host_id": "", "status": "DOWN"})


def unplug_all(call: Call, server: Doc) -> None:
    for port in ports_of(call, server):
        unplug(call, server, port)


def _view(call: Call, port: Doc) -> Doc:
    shown = {"port_id": port["id"], "net_id": port["network_id"], "mac_addr": port["mac_address"]}
    shown |= {"port_state": port["status"], "fixed_ips": port["fixed_ips"]}
    return shown | ({"tag": port.get("_tag")} if call.since(70) else {})


@api.route("GET", "/servers/{id}/os-interface")
def index(call: Call, id: str) -> Doc:
    ports = ports_of(call, get(call, id))
    return {"interfaceAttachments": [_view(call, port) for port in ports]}


@api.route("GET", "/servers/{id}/os-interface/{port}")
def show(call: Call, id: str, port_id: str) -> Doc:
    if not (port := next((port for port in ports_of(call, get(call, id)) if port["id"] == port_id), None)):
        raise Refusal(404, f"Instance {id} does not have a port with id {port_id}")
    return {"interfaceAttachment": _view(call, port)}


@api.route("POST", "/servers/{id}/os-interface")
def attach(call: Call, id: str) -> Doc:
    server, given = get(call, id), read(call, "interfaceAttachment", ATTACHMENT) if call.body else {}
    if "port_id" in given and "net_id" in given:
        raise Refusal(400, "Must not input both network_id and port_id")
    if given.get("fixed_ips") and "net_id" not in given:
        raise Refusal(400, "Must input network_id when request IP address")
    require(call, server, "attach_interface", *PLUGGABLE)
    wanted = {"port": given.get("port_id"), "uuid": given.get("net_id"), "tag": given.get("tag")}
    wanted["fixed_ip"] = next((fixed["ip_address"] for fixed in given.get("fixed_ips", ())), None)
    if not wanted["port"] and not wanted["uuid"]:
        wanted["uuid"] = only_network(call)
    return {"interfaceAttachment": _view(call, plug(call, server, wanted, [], missing=404))}


@api.route("DELETE", "/servers/{id}/os-interface/{port}", 202)
def detach(call: Call, id: str, port_id: str) -> None:
    server = get(call, id)
    require(call, server, "detach_interface", *PLUGGABLE)
    later(call, "server", server, detached, port_id)


@step("server")
def detached(call: Call, server: Doc, port_id: str) -> None:
    for port in ports_of(call, server):
        if port["id"] == port_id and not call.doom:
            unplug(call, server, port)
