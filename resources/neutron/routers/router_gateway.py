from collections.abc import Hashable, Iterable
from dataclasses import replace

from resources.contract import Blocker, Claim, Context, Done, Effect, Failure, Impact, NotYet, Thing
from resources.neutron import api, blockers
from resources.neutron.floating_ips import floating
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
    kind = "router gateway"
    goes_with = acts_on = ("router_id",)

    def provides(self, written: Values) -> Iterable[Hashable]:
        return [("routes",), ("gateway", written.get("router_id"))]

    def awaits(self, written: Values) -> Iterable[Hashable]:
        return [("subnets", written.get("network")), ("interfaces", written.get("router_id"))]

    def claims(self, values: Values) -> Iterable[Claim]:
        if known(values.get("router_id")):
            yield Claim("gateway of router", values["router_id"], "router_id", enforced=False)

    def create_effects(self, ctx: Context, values: Values) -> Iterable[Effect]:
        """Report a gateway that the router has already. It may be the Router resource's own, which no claim shows."""
        router = values.get("router_id")
        if not (known(router) and (held := api.get(ctx, "router", values["router_id"])["external_gateway_info"])):
            return []
        verb = "shares" if held["network_id"] == values.get("network") else "replaces"
        return [
            Effect(Impact.REACHES, f"it {verb} the gateway that router {router} has", values["router_id"], "router")
        ]

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        """Note a gateway that is there already. Its delete leaves that, as the Router resource may still want it."""
        shared = self.look(ctx, Thing(self.identify(ctx, values), values)) is not None
        return replace(super().create(ctx, values), data={"shared": True} if shared else None)

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        if not blockers.refused_as(error, "RouterExternalGatewayInUseByFloatingIp"):
            return []
        return floating.routed_through(ctx, values["router_id"], "needs the gateway that the router has")

    def identify(self, ctx: Context, values: Values) -> str:
        return f"{values['router_id']}:{values['network']}"

    def look(self, ctx: Context, thing: Thing) -> Values | None:
        gateway = api.get(ctx, "router", self.ends(thing)["router_id"])["external_gateway_info"]
        return gateway if gateway and gateway["network_id"] == self.ends(thing)["network"] else None

    def join(self, ctx: Context, values: Values) -> Done:
        api.put(ctx, "router", values["router_id"], external_gateway_info={"network_id": values["network"]})
        return Done()

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        if not thing.data.get("shared") and self.look(ctx, thing):
            api.put(ctx, "router", self.ends(thing)["router_id"], external_gateway_info={})
        return Done()

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        if thing.data.get("shared") or not self.look(ctx, thing):
            return []
        return floating.routed_through(ctx, self.ends(thing)["router_id"], "is routed through this gateway")
