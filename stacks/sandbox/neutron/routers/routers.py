"""Routers, with their gateways and extra routes."""

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.checks import boolean, identifier, listed, optional, record, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.base import api, bad_request, disallowed
from stacks.sandbox.neutron.bodies import NAME, Field, clean, unwrap
from stacks.sandbox.neutron.collection import Collection
from stacks.sandbox.neutron.networks.networks import NETWORKS
from stacks.sandbox.neutron.networks.subnets import ROUTES
from stacks.sandbox.neutron.ports import addresses
from stacks.sandbox.neutron.ports.ports import FIXED_IPS, GATEWAY, INTERFACE, PORTS
from stacks.sandbox.neutron.serving import serve

GATEWAY_FIELDS = {
    "network_id": identifier,
    "enable_snat": boolean,
    "external_fixed_ips": FIXED_IPS,
    "qos_policy_id": optional(identifier),
}
GATEWAY_INFO = record(GATEWAY_FIELDS, ["network_id"])


class Routers(Collection):
    kind = "router"
    path = "/routers"
    missing = "RouterNotFound: Router {} could not be found"
    fields = {
        "name": NAME,
        "admin_state_up": Field(boolean, True),
        "external_gateway_info": Field(lambda info: GATEWAY_INFO(info) if info else None, None),
        "routes": Field(ROUTES, [], post=False),
        "availability_zone_hints": Field(listed(text()), [], put=False),
        "distributed": Field(boolean, admin=True),
        "ha": Field(boolean, admin=True),
        "flavor_id": Field(optional(identifier), None, put=False),
    }
    derived = ("status", "availability_zones")
    admin_sees = ("distributed", "ha")

    def creating(self, call: Call, doc: Doc) -> None:
        doc |= {"status": "ACTIVE", "availability_zones": []} | {name: doc.get(name, False) for name in self.admin_sees}
        _set_gateway(call, "create_router", doc)

    def updating(self, call: Call, old: Doc, doc: Doc, given: Doc) -> None:
        if "external_gateway_info" in given:
            _set_gateway(call, "update_router", doc)
        if "routes" in given:
            _check_routes(call, doc)

    def deleting(self, call: Call, doc: Doc) -> None:
        if ports := call.store.ids("port", device_id=doc["id"], device_owner=INTERFACE):
            raise Refusal(409, f"Router {doc['id']} has ports still attached: {', '.join(ports)}", "RouterInUse")
        _set_gateway(call, "delete_router", doc | {"external_gateway_info": None})


def _set_gateway(call: Call, action: str, router: Doc) -> None:
    info, port = router["external_gateway_info"], call.store.first("port", device_id=router["id"], device_owner=GATEWAY)
    if port and port["network_id"] != (info or {}).get("network_id"):
        if call.store.ids("floatingip", router_id=router["id"]):
            message = f"Gateway cannot be updated for router {router['id']}, since a gateway to external network"
            message += f" {port['network_id']} is required by one or more floating IPs."
            raise Refusal(409, message, "RouterExternalGatewayInUseByFloatingIp")
        PORTS.delete(call, port)
        port = None
    if not info:
        return
    chosen = info.keys() & {"enable_snat", "external_fixed_ips"}
    if chosen and not call.caller.admin:
        raise disallowed(action, "external_gateway_info")
    if not NETWORKS.get(call, info["network_id"])["router:external"]:
        raise bad_request("router", f"Network {info['network_id']} is not an external network")
    fixed = {"fixed_ips": info["external_fixed_ips"]} if info.get("external_fixed_ips") else {}
    if port:
        port = PORTS.update(call.elevated(), port, fixed)
    else:
        given = {"network_id": info["network_id"], "device_id": router["id"], "device_owner": GATEWAY, **fixed}
        port = PORTS.create(call.elevated(""), given)
    router["external_gateway_info"] = {"enable_snat": True} | info | {"external_fixed_ips": port["fixed_ips"]}


def subnets_of(call: Call, router: str) -> list[Doc]:
    ports = call.store.find("port", device_id=router)
    return call.store.load("subnet", (fixed["subnet_id"] for port in ports for fixed in port["fixed_ips"]))


def _check_routes(call: Call, router: Doc) -> None:
    subnets = subnets_of(call, router["id"])
    for route in router["routes"]:
        near = [subnet for subnet in subnets if addresses.holds(subnet, route["nexthop"])]
        port = call.store.get("port", addresses.holder(call, near[0]["id"], route["nexthop"])) if near else None
        if router["routes"].count(route) > 1:
            raise Refusal(400, f"Invalid input for routes. Reason: Duplicate hostroute '{route}'.")
        if not near or (port and port["device_id"] == router["id"]):
            reason = "the nexthop is used by router" if near else "the nexthop is not connected with router"
            raise Refusal(400, f"Invalid format for routes: {router['routes']}, {reason}", "InvalidRoutes")


ROUTERS = serve(Routers(), quota=True)


@api.route("PUT", "/routers/{id}/add_extraroutes")
def add_routes(call: Call, id: str) -> Doc:
    router, routes = ROUTERS.get_own(call, id, "add_extraroutes"), _routes_given(call)
    routes = router["routes"] + [route for route in routes if route not in router["routes"]]
    return {"router": ROUTERS.view(call, ROUTERS.update(call, router, {"routes": routes}))}


@api.route("PUT", "/routers/{id}/remove_extraroutes")
def remove_routes(call: Call, id: str) -> Doc:
    router, routes = ROUTERS.get_own(call, id, "remove_extraroutes"), _routes_given(call)
    router["routes"] = [route for route in router["routes"] if route not in routes]
    return {"router": ROUTERS.view(call, ROUTERS.save(call, router))}


def _routes_given(call: Call) -> list[Doc]:
    return list(clean("routes", unwrap(call.body, "router").get("routes"), ROUTES))
