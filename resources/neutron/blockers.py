"""Names what Neutron's refusals leave unnamed."""

from collections.abc import Iterable

from resources import marks
from resources.contract import Blocker, CloudError, Context, Failure
from resources.neutron import amphorae, api
from resources.values import Values

# Neutron deletes these by itself, with their network or subnet.
_AUTOMATIC_OWNERS = frozenset({"network:dhcp", "network:distributed", "network:floatingip_agent_gateway"})


def refused_as(error: Failure, *kinds: str) -> bool:
    return isinstance(error, CloudError) and error.kind in kinds


def ports(ctx: Context, rows: Iterable[Values], relation: str, subnet: str = "") -> list[Blocker]:
    """Return what must go for these ports to go, or to leave the given subnet."""
    found: list[Blocker] = []
    for row in rows:
        subnets = [subnet] if subnet else api.subnets_of(row)
        found += amphorae.served_by(ctx, row, subnets, relation) or [_port(row, relation)]
    return list({(blocker.kind, blocker.id): blocker for blocker in found}.values())


def _port(row: Values, relation: str) -> Blocker:
    """Return the blocker for a port. For a load balancer's port, that is the load balancer."""
    if row["device_owner"] == "Octavia" and row["device_id"].startswith("lb-"):
        return Blocker("loadbalancer", row["device_id"].removeprefix("lb-"), relation=relation)
    return Blocker("port", row["id"], row["name"], row["device_id"], relation, marks.token_in(row.get("description")))


def lasting(rows: Iterable[Values]) -> list[Values]:
    return [row for row in rows if row["device_owner"] not in _AUTOMATIC_OWNERS]


def named(ctx: Context, kind: str, physical_id: str, relation: str) -> Blocker:
    name = next((match.name for match in ctx.cloud.lookup(kind, physical_id)), "")
    return Blocker(kind, physical_id, name, physical_id, relation)


def device(ctx: Context, port: Values, relation: str) -> list[Blocker]:
    """Return the server, router interface, router or trunk that has the port."""
    if port["device_owner"] in api.INTERFACE_OWNERS:
        return [
            Blocker("router interface", f"{port['device_id']}:port_id={port['id']}", "", port["device_id"], relation)
        ]
    kind = {"compute": "server", "network": "router", "trunk": "trunk"}.get(port["device_owner"].partition(":")[0])
    return [named(ctx, kind, port["device_id"], relation)] if kind and port["device_id"] else []


def interfaces(port: Values) -> list[Blocker]:
    """Return a router's port as the RouterInterface resources that it stands for."""
    ends = [f"port_id={port['id']}", *(f"subnet_id={subnet}" for subnet in api.subnets_of(port))]
    ends = ends[:1] if port["name"] else ends[1:]  # Neutron gives no name to a port that it makes for a subnet
    router = port["device_id"]
    return [Blocker("router interface", f"{router}:{end}", held_by=router, relation="has the address") for end in ends]


def floating_ips(rows: Iterable[Values], relation: str) -> list[Blocker]:
    return [Blocker("floatingip", row["id"], row["floating_ip_address"], relation=relation) for row in rows]


def address_holders(ctx: Context, network: str, address: str) -> list[Blocker]:
    rows = api.rows(ctx, "ports", network_id=network, fixed_ips=f"ip_address={address}")
    return ports(ctx, rows, f"has the address {address}")


def reached_quotas(ctx: Context, error: Failure, project: str | None = None) -> list[Blocker]:
    if not refused_as(error, "OverQuota"):
        return []
    quotas = ctx.cloud.call("network", "GET", api.path("quotas", project or ctx.cloud.tenant, "details"))["quota"]
    return [
        Blocker("quota", name, relation=f"is reached: {quota['used']} of {quota['limit']} used")
        for name, quota in quotas.items()
        if f"'{name}'" in str(error)
    ]
