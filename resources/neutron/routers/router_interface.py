import ipaddress
from collections.abc import Hashable, Iterable

from resources.contract import Blocker, Claim, CloudError, Context, Done, Failure, InUse, NotYet, Thing
from resources.neutron import api, blockers
from resources.neutron.link import Link
from resources.neutron.properties import exactly_one, known
from resources.neutron.routers import routes
from resources.schema import Flaw, Reference
from resources.values import Values


class RouterInterface(Link):
    """Connects a router to a subnet. Given a port, Neutron deletes that port when the interface is removed."""

    type_name = "OS::Neutron::RouterInterface"
    extension = "router"
    properties = {
        "router": Reference("router", doc="The router.", required=True, formerly="router_id"),
        "subnet": Reference("subnet", doc="The subnet, whose gateway address it takes.", formerly="subnet_id"),
        "port": Reference("port", doc="The port to use, instead of a subnet.", formerly="port_id"),
    }
    id_form = r"(?P<router>[^:]+):(?:port_id=(?P<port>.+)|(?:subnet_id=)?(?P<subnet>.+))"

    def check(self, written: Values) -> Iterable[Flaw]:
        return exactly_one(written, "subnet", "port")

    def provides(self, written: Values) -> Iterable[Hashable]:
        return [("routes",), ("interfaces", written.get("router"))]

    def claims(self, values: Values) -> Iterable[Claim]:
        if known(values.get("subnet")):
            yield Claim("gateway of subnet", values["subnet"], "subnet")
        if known(values.get("port")):
            yield Claim("port", values["port"], "port")

    def identify(self, ctx: Context, values: Values) -> str:
        field, target = _target(values)
        return f"{values['router']}:{field}={target}"

    def taken(self, ctx: Context, values: Values) -> str:
        port = _port_of(ctx, values)
        return f"Router {values['router']} already has this interface, as port {port['id']}." if port else ""

    def look(self, ctx: Context, thing: Thing) -> Values | None:
        """An interface on another port was made after ours was removed, and is somebody else's."""
        port = _port_of(ctx, self.ends(thing))
        return api.shown(port) if port and thing.data.get("port", port["id"]) == port["id"] else None

    def join(self, ctx: Context, values: Values) -> Done:
        try:
            added = api.act(ctx, "router", values["router"], "add_router_interface", dict([_target(values)]))
        except CloudError as error:
            port = _port_of(ctx, values) if error.status in (400, 409) else None
            if port is None:
                raise
            return Done(data={"port": port["id"]})  # an earlier attempt got through
        return Done(data={"port": added["port_id"]})

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        field, target = _target(self.ends(thing))
        if field == "subnet_id" and self.look(ctx, thing) is None:
            return Done()
        try:
            # By subnet where there is one, because one port serves all the IPv6 subnets of a network.
            api.act(ctx, "router", self.ends(thing)["router"], "remove_router_interface", {field: target})
        except CloudError as error:
            if error.status != 409:
                raise
            raise InUse(str(error), status=409, kind=error.kind, request_id=error.request_id) from None
        return Done()

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        port = self.look(ctx, thing)
        if port is None:
            return []
        ends = self.ends(thing)
        subnets = [ends["subnet"]] if "subnet" in ends else api.subnets_of(port)
        ranges = [ipaddress.ip_network(api.get(ctx, "subnet", subnet)["cidr"]) for subnet in subnets]

        def within(address: str | None) -> bool:
            return address is not None and any(ipaddress.ip_address(address) in cidr for cidr in ranges)

        router = ends["router"]
        floating = [ip for ip in api.rows(ctx, "floatingips", router_id=router) if within(ip["fixed_ip_address"])]
        return blockers.floating_ips(floating, "is routed through this interface") + [
            Blocker("route", routes.identify(router, route), routes.label(route), router, "needs this interface")
            for route in routes.held(ctx, router)
            if within(route["nexthop"])
        ]

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        if "overlaps" in str(error):
            return self._overlapping(ctx, values["router"], str(error))
        if "subnet" in values and not blockers.refused_as(error, "OverQuota"):
            subnet = api.get(ctx, "subnet", values["subnet"])
            if subnet["gateway_ip"]:
                return blockers.address_holders(ctx, subnet["network_id"], subnet["gateway_ip"])
        return blockers.reached_quotas(ctx, error)

    def _overlapping(self, ctx: Context, router: str, refusal: str) -> list[Blocker]:
        """Neutron names the subnet that the router has already."""
        subnets = [subnet for port in api.interface_ports(ctx, router) for subnet in api.subnets_of(port)]
        ids = [self.identify(ctx, {"router": router, "subnet": subnet}) for subnet in subnets if subnet in refusal]
        return [
            Blocker("router interface", id_, held_by=router, relation="leads to an overlapping range") for id_ in ids
        ]


def _target(values: Values) -> tuple[str, str]:
    return ("subnet_id", values["subnet"]) if "subnet" in values else ("port_id", values["port"])


def _port_of(ctx: Context, values: Values) -> Values | None:
    _, target = _target(values)
    ports = api.interface_ports(ctx, values["router"])
    return next((port for port in ports if target in (port["id"], *api.subnets_of(port))), None)
