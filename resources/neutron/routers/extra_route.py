from collections.abc import Hashable, Iterable

from resources.contract import Blocker, Change, Claim, Context, Done, NotYet, Thing
from resources.neutron.link import Link
from resources.neutron.properties import ROUTE_FIELDS
from resources.neutron.routers import routes
from resources.schema import Reference
from resources.values import Values


class ExtraRoute(Link):
    """One static route on a router."""

    type_name = "OS::Neutron::ExtraRoute"
    extension = "extraroute"
    properties = {"router_id": Reference("router", doc="The router.", required=True), **ROUTE_FIELDS}
    id_form = r"(?P<router_id>[^:]+):(?P<destination>[^/]+/\d+):(?P<nexthop>.+)"
    kind = "route"
    goes_with = acts_on = ("router_id",)

    def awaits(self, written: Values) -> Iterable[Hashable]:
        return [("interfaces", written.get("router_id")), ("gateway", written.get("router_id"))]

    def claims(self, values: Values) -> Iterable[Claim]:
        return routes.claim(values.get("router_id"), values, "destination")

    def identify(self, ctx: Context, values: Values) -> str:
        return routes.identify(values["router_id"], values)

    def look(self, ctx: Context, thing: Thing) -> Values | None:
        route = _route(self.ends(thing))
        return route if route in routes.held(ctx, self.ends(thing)["router_id"]) else None

    def join(self, ctx: Context, values: Values) -> Done:
        routes.change(ctx, values["router_id"], add=[_route(values)], remove=[])
        return Done(data={})

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        """Put back a route that was released."""
        return self.settle(ctx, thing)

    def release(self, ctx: Context, thing: Thing, claim: Claim) -> Done | NotYet:
        self.delete(ctx, thing)
        return Done(data={"released": True})

    def hold_on(self, thing: Thing, blocker: Blocker) -> Claim | None:
        return next(iter(self.claims(thing.values)), None) if blocker.id == thing.physical_id else None

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        """Remove the route, unless it was released: then one that is there is its successor's."""
        if not thing.data.get("released"):
            routes.change(ctx, self.ends(thing)["router_id"], add=[], remove=[_route(self.ends(thing))])
        return Done()


def _route(values: Values) -> Values:
    return {name: values[name] for name in ROUTE_FIELDS}
