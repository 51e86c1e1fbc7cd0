"""The ports of the server that runs a load balancer. They are Octavia's, but the network's owner sees them."""

from stacks.sandbox.core.calls import Call
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.ports.ports import PORTS

PROJECT = "5e271ce0000040008000000000000001"


def plug_in(call: Call, balancer: Doc) -> None:
    """Give the amphora the port from which it answers for the load balancer's address."""
    if "_amphora" in balancer:
        pairs = [{"ip_address": balancer["vip_address"]}]
        _add_port(call, balancer, "vrrp", balancer["vip_network_id"], [balancer["vip_subnet_id"]], pairs)


def follow_members(call: Call, balancer: Doc) -> None:
    """Give the amphora an address on each subnet that has a member, and take away those on the others."""
    if "_amphora" not in balancer:
        return
    wanted = {balancer["vip_network_id"]: {balancer["vip_subnet_id"]}}
    for member in call.store.find("member", _balancer=balancer["id"]):
        if subnet := call.store.get("subnet", member["subnet_id"]):
            wanted.setdefault(subnet["network_id"], set()).add(subnet["id"])
    for port in call.store.find("port", device_id=balancer["_amphora"]):
        if not (subnets := wanted.pop(port["network_id"], None)):
            PORTS.delete(call, port)
        elif subnets != {fixed["subnet_id"] for fixed in port["fixed_ips"]}:
            PORTS.update(call, port, {"fixed_ips": [{"subnet_id": id} for id in sorted(subnets)]})
    for network, subnets in wanted.items():
        _add_port(call, balancer, "member", network, sorted(subnets), [])


def unplug(call: Call, balancer: Doc) -> None:
    """Delete the amphora's ports. Only a cascade looks for those on the members' networks."""
    for port in call.store.find("port", device_id=balancer["_amphora"]) if "_amphora" in balancer else ():
        if balancer.get("_cascade") or port["network_id"] == balancer["vip_network_id"]:
            PORTS.delete(call, port)


def _add_port(call: Call, balancer: Doc, role: str, network: str, subnets: list[str], pairs: list[Doc]) -> None:
    amphora = balancer["_amphora"]
    port: Doc = {"name": f"octavia-lb-{role}-{amphora}", "device_id": amphora, "device_owner": "compute:nova"}
    port |= {"network_id": network, "fixed_ips": [{"subnet_id": id} for id in subnets], "security_groups": []}
    PORTS.create(call.elevated(PROJECT), port | {"port_security_enabled": True, "allowed_address_pairs": pairs})
