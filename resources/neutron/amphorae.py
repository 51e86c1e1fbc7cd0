"""Traces the ports of Octavia's own servers, the amphorae, to the load balancer or the members that they serve."""

from resources.contract import Blocker, Context
from resources.neutron import api
from resources.values import Values

_OCTAVIA = "load-balancer"
_FRONT, _BACK = "octavia-lb-vrrp-", "octavia-lb-member-"


def served_by(ctx: Context, port: Values, subnets: list[str], relation: str) -> list[Blocker]:
    """Return what must go for an amphora's port to leave these subnets; nothing if the port is not an amphora's.

    A port on a member's subnet goes with the last member there. One that outlived them goes with the load balancer.
    """
    if not (port["name"].startswith((_FRONT, _BACK)) and ctx.cloud.supports(_OCTAVIA)):
        return []
    balancer = _balancer(ctx, port)
    if not (balancer and balancer["vip_subnet_id"] in subnets) and (members := _members(ctx, balancer, subnets)):
        return [Blocker("member", row["id"], row["name"], relation=relation) for row in members]
    return [Blocker("loadbalancer", balancer["id"], balancer["name"], relation=relation)] if balancer else []


def _balancer(ctx: Context, port: Values) -> Values | None:
    """Return the load balancer whose address the amphora may send from, if this project can see both."""
    siblings = api.rows(ctx, "ports", device_id=port["device_id"]) if port["device_id"] else [port]
    fronts = [each for each in siblings if each["name"].startswith(_FRONT)]
    shared = {(each["network_id"], p["ip_address"]) for each in fronts for p in each.get("allowed_address_pairs", ())}
    rows = _rows(ctx, "loadbalancers") if shared else []
    return next((row for row in rows if (row["vip_network_id"], row["vip_address"]) in shared), None)


def _members(ctx: Context, balancer: Values | None, subnets: list[str]) -> list[api.Row]:
    """Return the members on these subnets: the load balancer's, or any of the project's if that is not known."""
    pools = balancer["pools"] if balancer else _rows(ctx, "pools")
    return [row for pool in pools for row in _rows(ctx, "pools", pool["id"], "members") if row["subnet_id"] in subnets]


def _rows(ctx: Context, *path: str) -> list[api.Row]:
    return ctx.cloud.rows(_OCTAVIA, "/".join(("/lbaas", *path)), path[-1])
