"""What ExtraRoute and ExtraRouteSet share."""

import threading
from collections.abc import Iterator

from resources.contract import Claim, Context
from resources.neutron import api
from resources.neutron.properties import known
from resources.values import Values

_REWRITING = threading.Lock()


def label(route: Values) -> str:
    return f"{route['destination']} via {route['nexthop']}"


def identify(router: str, route: Values) -> str:
    return f"{router}:{route['destination']}:{route['nexthop']}"


def claim(router: str | None, route: Values, name: str) -> Iterator[Claim]:
    if known(router, route.get("destination"), route.get("nexthop")):
        yield Claim("route", f"{label(route)} on {router}", name, releasable=True, enforced=False)


def held(ctx: Context, router: str) -> list[Values]:
    return list(api.get(ctx, "router", router).get("routes", ()))


def change(ctx: Context, router: str, *, add: list[Values], remove: list[Values]) -> None:
    if not (add or remove):
        return
    if ctx.cloud.supports("network", extension="extraroute-atomic"):
        for action, routes in (("add_extraroutes", add), ("remove_extraroutes", remove)):
            if routes:
                api.act(ctx, "router", router, action, {"router": {"routes": routes}})
        return
    with _REWRITING:  # the list is read and written whole, so two routes made at once would lose one
        kept = [route for route in held(ctx, router) if route not in remove and route not in add]
        api.put(ctx, "router", router, routes=kept + add)
