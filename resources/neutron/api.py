"""Neutron calls that several types share."""

from typing import Any
from urllib.parse import quote

from resources import marks
from resources.contract import Context, Failure
from resources.values import Values

Row = dict[str, Any]

INTERFACE_OWNERS = frozenset(
    {"network:router_interface", "network:router_interface_distributed", "network:ha_router_replicated_interface"}
)


def path(*segments: str) -> str:
    return "".join(f"/{quote(segment, safe='')}" for segment in segments)


def get(ctx: Context, singular: str, physical_id: str) -> Row:
    row: Row = ctx.cloud.call("network", "GET", path(f"{singular}s", physical_id))[singular]
    return row


def put(ctx: Context, singular: str, physical_id: str, **fields: Any) -> Row:
    row: Row = ctx.cloud.call("network", "PUT", path(f"{singular}s", physical_id), {singular: fields})[singular]
    return row


def act(ctx: Context, singular: str, physical_id: str, action: str, body: Values) -> Any:
    return ctx.cloud.call("network", "PUT", path(f"{singular}s", physical_id, action), body)


def rows(ctx: Context, plural: str, **filters: Any) -> list[Row]:
    return ctx.cloud.rows("network", path(plural.replace("_", "-")), plural, filters)


def external_network(ctx: Context, occasion: str) -> str:
    """Return the id of the cloud's only external network, or of its default one. `occasion` begins the error."""
    found = [row for row in rows(ctx, "networks", **{"router:external": True}) if row.get("router:external")]
    found = [row for row in found if row.get("is_default")] or found
    if len(found) != 1:
        names = ", ".join(f"{row['name']} ({row['id']})" for row in found) or "none"
        raise Failure(f"{occasion}, the cloud needs one external network or a default one. It has: {names}.")
    return str(found[0]["id"])


def interface_ports(ctx: Context, router: str) -> list[Row]:
    return [port for port in rows(ctx, "ports", device_id=router) if port["device_owner"] in INTERFACE_OWNERS]


def subnets_of(port: Values) -> list[str]:
    return [address["subnet_id"] for address in port["fixed_ips"]]


def shown(row: Values) -> Row:
    """Return the row without its token, as an attribute may show it."""
    return {**row, "description": marks.unmarked(row.get("description"))}


def hosts(ctx: Context, singular: str, physical_id: str, agents: str) -> list[str]:
    """Return the ids of the "dhcp" or "l3" agents that a network or a router is scheduled on."""
    hosting = ctx.cloud.rows("network", path(f"{singular}s", physical_id, f"{agents}-agents"), "agents")
    return [agent["id"] for agent in hosting]


def host_on(ctx: Context, singular: str, physical_id: str, agents: str, wanted: list[str]) -> None:
    """Schedule a network or a router on exactly the wanted agents. `agents` is "dhcp" or "l3"."""
    present = hosts(ctx, singular, physical_id, agents)
    for agent in present:
        if agent not in wanted:
            ctx.cloud.call("network", "DELETE", path("agents", agent, f"{agents}-{singular}s", physical_id))
    for agent in dict.fromkeys(wanted):
        if agent not in present:
            body = {f"{singular}_id": physical_id}
            ctx.cloud.call("network", "POST", path("agents", agent, f"{agents}-{singular}s"), body)
