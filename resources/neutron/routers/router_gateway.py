from collections.abc import Hashable, Iterable

from resources.contract import Blocker, Claim, Context, Done, NotYet, Thing
from resources.neutron import api, blockers
from resources.neutron.link import Link
from resources.neutron.properties import known
from resources.schema import Reference
from resources.values import Values


class RouterGateway(Link):
    """Connects a router to an external network. Newer templates use the router's external_gateway_info."""

    type_name = "OS::Neutron::RouterGateway"
    extension = "router"
    properties = {
        "router_id": Reference("router", doc="The router.", required=True),
        "network": Reference("network", doc="The external network.", required=True, formerly="network_id"),
    }
    id_form = r"(?P<router_id>[^:]+):(?P<network>.+)"

    def provides(self, written: Values) -> Iterable[Hashable]:
        return [("routes",), ("gateway", written.get("router_id"))]

    def awaits(self, written: Values) -> Iterable[Hashable]:
        return [("subnets", written.get("network")), ("interfaces", written.get("router_id"))]

    def claims(self, values: Values) -> Iterable[Claim]:
        if known(values.get("router_id")):
            yield Claim("gateway of router", values["router_id"], "router_id")

    def identify(self, ctx: Context, values: Values) -> str:
        return f"{values['router_id']}:{values['network']}"

    def look(self, ctx: Context, thing: Thing) -> Values | None:
        gateway = api.get(ctx, "router", self.ends(thing)["router_id"])["external_gateway_info"]
        return gateway if gateway and gateway["network_id"] == self.ends(thing)["network"] else None

    def join(self, ctx: Context, values: Values) -> Done:
        api.put(ctx, "router", values["router_id"], external_gateway_info={"network_id": values["network"]})
        return Done()

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        if self.look(ctx, thing):
            api.put(ctx, "router", self.ends(thing)["router_id"], external_gateway_info={})
        return Done()

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        floating = api.rows(ctx, "floatingips", router_id=self.ends(thing)["router_id"])
        return blockers.floating_ips(floating, "is routed through this gateway")
