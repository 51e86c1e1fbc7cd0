"""Joining a router to a subnet, and parting them."""

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.checks import record, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.base import api, bad_request
from stacks.sandbox.neutron.bodies import clean
from stacks.sandbox.neutron.networks.rbac import is_shared
from stacks.sandbox.neutron.networks.subnets import SUBNETS
from stacks.sandbox.neutron.ports import addresses
from stacks.sandbox.neutron.ports.ports import INTERFACE, PORTS
from stacks.sandbox.neutron.routers.routers import ROUTERS, subnets_of

BODY = record({"subnet_id": text(), "port_id": text()}, strict=False)


def _given(call: Call) -> Doc:
    if not (given := clean("interface", call.body or {}, BODY)):
        raise bad_request("router", "Either subnet_id or port_id must be specified")
    return dict(given)


@api.route("PUT", "/routers/{id}/add_router_interface")
def add(call: Call, id: str) -> Doc:
    router, given = ROUTERS.get_own(call, id, "add_router_interface"), _given(call)
    if len(given) > 1:
        raise bad_request("router", "Cannot specify both subnet-id and port-id")
    if "subnet_id" in given:
        return _describe(router, join(call, router, SUBNETS.get(call, given["subnet_id"])))
    port = PORTS.get_own(call, given["port_id"], "add_router_interface")
    if port["device_id"]:
        message = f"Unable to complete operation on port {port['id']} for network {port['network_id']}."
        raise Refusal(409, f"{message} Port already has an attached device {port['device_id']}.", "PortInUse")
    if not port["fixed_ips"]:
        raise bad_request("router", "Router port must have at least one fixed IP")
    for fixed in port["fixed_ips"]:
        _check_apart(call, router, call.store.need("subnet", fixed["subnet_id"]))
    return _describe(router, PORTS.save(call, port | {"device_id": id, "device_owner": INTERFACE}))


def join(call: Call, router: Doc, subnet: Doc) -> Doc:
    if not call.owns(subnet) and not is_shared(call, subnet["network_id"]):
        raise bad_request(
            "router",
            f"Cannot add interface to router because subnet {subnet['id']} is not owned by project making the request",
        )
    if not subnet["gateway_ip"]:
        raise bad_request("router", "Subnet for router interface must have a gateway IP")
    _check_apart(call, router, subnet)
    fixed = [{"subnet_id": subnet["id"], "ip_address": subnet["gateway_ip"]}]
    given = {
        "network_id": subnet["network_id"],
        "fixed_ips": fixed,
        "device_id": router["id"],
        "device_owner": INTERFACE,
    }
    return PORTS.create(call.elevated(router["project_id"]), given)


def _check_apart(call: Call, router: Doc, subnet: Doc) -> None:
    low, high = subnet["_span"]
    for other in subnets_of(call, router["id"]):
        if other["id"] == subnet["id"]:
            raise bad_request("router", f"Router already has a port on subnet {subnet['id']}")
        if other["ip_version"] == subnet["ip_version"] and low <= other["_span"][1] and other["_span"][0] <= high:
            reason = f"Cidr {subnet['cidr']} of subnet {subnet['id']} overlaps with cidr {other['cidr']}"
            raise bad_request("router", f"{reason} of subnet {other['id']}")


@api.route("PUT", "/routers/{id}/remove_router_interface")
def remove(call: Call, id: str) -> Doc:
    router = ROUTERS.get_own(call, id, "remove_router_interface")
    port = _find(call, id, _given(call))
    for subnet in call.store.load("subnet", (fixed["subnet_id"] for fixed in port["fixed_ips"])):
        blocked = f"Router interface for subnet {subnet['id']} on router {id} cannot be deleted, as it is required by"
        if any(call.store.ids(kind, _behind=f"{id}/{subnet['id']}") for kind in ("floatingip", "port_forwarding")):
            raise Refusal(409, f"{blocked} one or more floating IPs.", "RouterInterfaceInUseByFloatingIP")
        if any(addresses.holds(subnet, route["nexthop"]) for route in router["routes"]):
            raise Refusal(409, f"{blocked} one or more routes.", "RouterInterfaceInUseByRoute")
    PORTS.delete(call, port)
    return _describe(router, port)


def _find(call: Call, router: str, given: Doc) -> Doc:
    if "port_id" not in given:
        subnet = SUBNETS.get(call, given["subnet_id"])["id"]
        if port := call.store.first("port", device_id=router, device_owner=INTERFACE, fixed_ips__subnet_id=subnet):
            return port
        raise Refusal(404, f"Router {router} has no interface on subnet {subnet}", "RouterInterfaceNotFoundForSubnet")
    port = call.store.get("port", given["port_id"])
    if not port or (port["device_id"], port["device_owner"]) != (router, INTERFACE):
        message = f"Router {router} does not have an interface with id {given['port_id']}"
        raise Refusal(404, message, "RouterInterfaceNotFound")
    if given.get("subnet_id") not in (None, *(fixed["subnet_id"] for fixed in port["fixed_ips"])):
        message = f"Subnet on port {port['id']} does not match the requested subnet {given['subnet_id']}."
        raise Refusal(400, message, "SubnetMismatchForPort")
    return port


def _describe(router: Doc, port: Doc) -> Doc:
    subnets = [fixed["subnet_id"] for fixed in port["fixed_ips"]]
    return {
        "id": router["id"],
        "project_id": port["project_id"],
        "port_id": port["id"],
        "network_id": port["network_id"],
        "subnet_id": next(iter(subnets), None),
        "subnet_ids": subnets,
    }
