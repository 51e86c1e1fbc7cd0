from collections.abc import Hashable, Iterable

from resources.contract import Blocker, Change, Claim, Context, Done, Effect, Impact, NotYet, Thing
from resources.neutron.link import Link
from resources.neutron.properties import ROUTE, known, maps_in
from resources.neutron.routers import routes
from resources.rest import taking_over
from resources.schema import ListOf, Reference
from resources.values import Values, has_unknown


class ExtraRouteSet(Link):
    """Some of a router's static routes. It leaves the router's other routes alone."""

    type_name = "OS::Neutron::ExtraRouteSet"
    extension = "extraroute"
    properties = {
        "router": Reference("router", doc="The router.", required=True),
        "routes": ListOf(ROUTE, doc="The routes.", updatable=True, default=[], ordered=False),
    }
    id_form = r"(?P<router>[^:]+)(:.+)?"  # a router may have several sets, so the token follows
    goes_with = acts_on = ("router",)

    def awaits(self, written: Values) -> Iterable[Hashable]:
        return [("interfaces", written.get("router")), ("gateway", written.get("router"))]

    def claims(self, values: Values) -> Iterable[Claim]:
        for route in maps_in(values.get("routes")):
            yield from routes.claim(values.get("router"), route, "routes")

    def identify(self, ctx: Context, values: Values) -> str:
        return f"{values['router']}:{ctx.token}"

    def look(self, ctx: Context, thing: Thing) -> Values | None:
        held = routes.held(ctx, self.ends(thing)["router"])
        return {"routes": [route for route in _own(thing) if route in held]}

    def seen(self, row: Values, recorded: Values) -> Values:
        return row

    def join(self, ctx: Context, values: Values) -> Done:
        routes.change(ctx, values["router"], add=_distinct(values["routes"]), remove=[])
        return Done()

    def create_effects(self, ctx: Context, values: Values) -> Iterable[Effect]:
        return _takeovers(ctx, values["router"], maps_in(values["routes"])) if known(values["router"]) else []

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        own, wanted = _own(thing), maps_in(change.values["routes"])
        verb = "may be" if has_unknown(change.values["routes"]) else "is"
        dropped = [routes.label(route) for route in own if route not in wanted]
        taken = _takeovers(ctx, self.ends(thing)["router"], [route for route in wanted if route not in own])
        return [*(Effect(Impact.INTERRUPTS, f"the route {label} {verb} removed") for label in dropped), *taken]

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        """Set the routes. New ones are recorded first, so that they count as its own even if the reply is lost."""
        router, own, wanted = self.ends(thing)["router"], _own(thing), _distinct(change.values["routes"])
        if new := [route for route in wanted if route not in own]:
            return NotYet("adding routes", seconds=0, data={"own": own + new})
        routes.change(ctx, router, add=wanted, remove=[route for route in own if route not in wanted])
        return Done(data={"own": wanted})

    def release(self, ctx: Context, thing: Thing, claim: Claim) -> Done | NotYet:
        router, own = self.ends(thing)["router"], _own(thing)
        given_up = [route for route in own if claim in routes.claim(router, route, "routes")]
        routes.change(ctx, router, add=[], remove=given_up)
        return Done(data={"own": [route for route in own if route not in given_up]})

    def hold_on(self, thing: Thing, blocker: Blocker) -> Claim | None:
        router = self.ends(thing)["router"]
        blocking = [route for route in _own(thing) if routes.identify(router, route) == blocker.id]
        return next(routes.claim(router, blocking[0], "routes")) if blocking else None

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        routes.change(ctx, self.ends(thing)["router"], add=[], remove=_own(thing))
        return Done()


def _takeovers(ctx: Context, router: str, new: list[Values]) -> list[Effect]:
    there = [route for route in routes.held(ctx, router) if route in new] if new else []
    return [taking_over("route", routes.identify(router, route), f"route {routes.label(route)}") for route in there]


def _own(thing: Thing) -> list[Values]:
    return _distinct(thing.data.get("own", thing.values["routes"]))


def _distinct(listed: list[Values]) -> list[Values]:
    return list({routes.label(route): route for route in listed}.values())
