import ipaddress
from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any

from resources.contract import (
    Blocker,
    Claim,
    CloudError,
    Context,
    Done,
    Effect,
    Failure,
    Impact,
    InUse,
    NotFound,
    NotYet,
    QuotaUse,
    Thing,
)
from resources.neutron import api, blockers
from resources.neutron.floating_ips import floating
from resources.neutron.link import Link
from resources.neutron.properties import exactly_one, known
from resources.neutron.routers import routes
from resources.rest import about_something_else, going_along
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
    kind = "router interface"
    acts_on = ("router",)

    def check(self, written: Values) -> Iterable[Flaw]:
        return exactly_one(written, "subnet", "port")

    def provides(self, written: Values) -> Iterable[Hashable]:
        return [("routes",), ("interfaces", written.get("router"))]

    def claims(self, values: Values) -> Iterable[Claim]:
        if known(values.get("subnet")):
            yield Claim("gateway of subnet", values["subnet"], "subnet", enforced=False)
        if known(values.get("router")) and values.get("subnet"):
            yield Claim("route to", values["router"], "subnet", range_of=values["subnet"])
        if known(values.get("port")):
            yield Claim("port", values["port"], "port", enforced=False, pins=True)

    def quota_use(self, values: Values) -> Iterable[QuotaUse]:
        return [QuotaUse("network", "port")] if "subnet" in values else []

    def identify(self, ctx: Context, values: Values) -> str:
        field, target = _target(values)
        return f"{values['router']}:{field}={target}"

    def taken(self, ctx: Context, values: Values) -> str:
        """Refuse an interface that was added by port when a subnet is wanted, or the other way round.

        The two have different claims, so it could be another stack's. Neutron's own ports have no name.
        """
        port = _port_of(ctx, values)
        if port is None or bool(port["name"] or port.get("description")) == ("port" in values):
            return ""
        return f"Router {values['router']} already has an interface there, added in another way, as port {port['id']}."

    def look(self, ctx: Context, thing: Thing) -> Values | None:
        """Return the interface's port. Another port than the recorded one is that of a later interface, not ours."""
        port = _port_of(ctx, self.ends(thing))
        return api.shown(port) if port and thing.data.get("port", port["id"]) == port["id"] else None

    def join(self, ctx: Context, values: Values) -> Done:
        try:
            added = api.act(ctx, "router", values["router"], "add_router_interface", dict([_target(values)]))
        except CloudError as error:
            port = _port_of(ctx, values) if error.status in (400, 409) else None
            if port is None:
                raise
            return Done(data={"port": port["id"]})  # it is taken over, or an earlier attempt got through
        return Done(data={"port": added["port_id"]})

    def create_effects(self, ctx: Context, values: Values) -> Iterable[Effect]:
        """Add the port forwardings through an interface on an overlapping range, which must go before this comes."""
        effects = list(super().create_effects(ctx, values))
        if effects or not known(values["router"], values.get("subnet")):
            return effects
        if not any(row.get("port_forwardings") for row in api.rows(ctx, "floatingips", router_id=values["router"])):
            return []
        [wanted] = _ranges(ctx, [values["subnet"]])
        held = [subnet for port in api.interface_ports(ctx, values["router"]) for subnet in api.subnets_of(port)]
        within = partial(_is_within, [cidr for cidr in _ranges(ctx, held) if cidr.overlaps(wanted)])
        return [
            Effect(Impact.DESTROYS, f"the forwarding of {each.name} must be deleted first", each.id, each.kind)
            for each in floating.routed_through(ctx, values["router"], "", within)
            if each.kind == floating.FORWARDING
        ]

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        port = self.ends(thing).get("port")
        if not (port and self.look(ctx, thing)):
            return []
        return going_along("port", [{"id": port}])

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        field, target = _target(self.ends(thing))
        if field == "subnet_id" and self.look(ctx, thing) is None:
            return Done()
        try:
            # By subnet where there is one, because one port serves all the IPv6 subnets of a network.
            api.act(ctx, "router", self.ends(thing)["router"], "remove_router_interface", {field: target})
        except NotFound as error:
            if self.look(ctx, thing):
                raise about_something_else(error) from None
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
        router, within = ends["router"], partial(_is_within, _ranges(ctx, subnets))
        return floating.routed_through(ctx, router, "is routed through this interface", within) + [
            Blocker("route", routes.identify(router, route), routes.label(route), router, "needs this interface")
            for route in routes.held(ctx, router)
            if within(route["nexthop"])
        ]

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        if "overlaps" in str(error) or ("port" in values and "already has a port" in str(error)):
            return self._overlapping(ctx, values["router"], str(error))
        if "subnet" in values and not blockers.refused_as(error, "OverQuota"):
            subnet = api.get(ctx, "subnet", values["subnet"])
            if subnet["gateway_ip"]:
                return blockers.address_holders(ctx, subnet["network_id"], subnet["gateway_ip"])
        return blockers.reached_quotas(ctx, error)

    def _overlapping(self, ctx: Context, router: str, refusal: str) -> list[Blocker]:
        """Return the router's interfaces on the subnets that Neutron's refusal names."""
        ends = [
            {"port": port["id"]} if port["name"] else {"subnet": subnet}  # Neutron's own ports have no name
            for port in api.interface_ports(ctx, router)
            for subnet in api.subnets_of(port)
            if subnet in refusal
        ]
        ids = [self.identify(ctx, {"router": router, **end}) for end in ends]
        return [Blocker(self.kind, id_, held_by=router, relation="leads to an overlapping range") for id_ in ids]


def _ranges(ctx: Context, subnets: list[str]) -> list[Any]:
    return [ipaddress.ip_network(api.get(ctx, "subnet", subnet)["cidr"]) for subnet in subnets]


def _is_within(ranges: list[Any], address: str | None) -> bool:
    return address is not None and any(ipaddress.ip_address(address) in cidr for cidr in ranges)


def _target(values: Values) -> tuple[str, str]:
    return ("subnet_id", values["subnet"]) if "subnet" in values else ("port_id", values["port"])


def _port_of(ctx: Context, values: Values) -> Values | None:
    _, target = _target(values)
    ports = api.interface_ports(ctx, values["router"])
    return next((port for port in ports if target in (port["id"], *api.subnets_of(port))), None)
