"""What the types that point a floating IP at a port share."""

import re
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress

from resources.contract import Blocker, Claim, Context, Effect, Failure, Impact, NotFound
from resources.neutron import api, blockers
from resources.neutron.properties import known
from resources.values import Values

ASSOCIATION, FORWARDING = "floating IP association", "port_forwarding"  # the kinds of those resources
OF_PORT = "floating IP of port"  # the kind of a claim


def forwarded(port: object) -> Hashable:
    """Return the tag by which a port's floating IP waits for its forwardings, the one order that Neutron allows."""
    return "forwardings to", port


def port_claim(values: Values) -> Iterator[Claim]:
    """Claim the port's address, which takes one floating IP.

    Neutron would let a second resource point the same floating IP there again, and then either could undo it.
    """
    if known(values.get("port_id")):
        address = values["fixed_ip_address"] if known(values.get("fixed_ip_address")) else ""
        yield Claim(OF_PORT, values["port_id"], "port_id", cidr=address, releasable=True, enforced=False)


def target(values: Values) -> dict[str, str | None]:
    """Return the fields that point a floating IP. Neutron takes the port and its address only together."""
    address = {"fixed_ip_address": values["fixed_ip_address"]} if "fixed_ip_address" in values else {}
    return {"port_id": values.get("port_id"), **address}


def leads_elsewhere(row: Values, values: Values) -> bool:
    """True if the floating IP leads somewhere, and may have to leave there to be as `values` want it."""
    return bool(row["port_id"]) and any(row[field] != value for field, value in target(values).items())


def interruption(row: Values) -> Effect:
    return Effect(Impact.INTERRUPTS, f"{row['floating_ip_address']} stops leading to {row['fixed_ip_address']}")


def taking(row: Values, physical_id: str, kind: str) -> Effect:
    """Return the effect of pointing a floating IP away from where the given thing has pointed it."""
    return Effect(
        Impact.REACHES, f"{row['floating_ip_address']} is taken from port {row['port_id']}", physical_id, kind
    )


def forwardings(ctx: Context, floating_ip: Values) -> list[api.Row]:
    """Return a floating IP's port forwardings. Its own row lists them, but not always with their ids."""
    if not floating_ip.get("port_forwardings"):
        return []
    return ctx.cloud.rows("network", api.path("floatingips", floating_ip["id"], "port_forwardings"), "port_forwardings")


def forwarding_blockers(rows: list[api.Row], relation: str) -> list[Blocker]:
    return [
        Blocker(FORWARDING, row["id"], f"{row['protocol']} {row['external_port']}", relation=relation) for row in rows
    ]


def routed_through(ctx: Context, router: str, relation: str, to: Callable[[str], bool] = bool) -> list[Blocker]:
    """Return the floating IPs and port forwardings that need the router, and lead to an address that `to` accepts."""
    found: list[Blocker] = []
    for row in api.rows(ctx, "floatingips", router_id=router):
        if row["port_id"] and to(row["fixed_ip_address"]):
            found += blockers.floating_ips([row], relation)
        found += forwarding_blockers(
            [each for each in forwardings(ctx, row) if to(each["internal_ip_address"])], relation
        )
    return found


def rivals(ctx: Context, values: Values, error: Failure) -> list[Blocker]:
    if not blockers.refused_as(error, "FloatingIPPortAlreadyAssociated"):
        return unrouted(error)
    return blockers.floating_ips(api.rows(ctx, "floatingips", port_id=values["port_id"]), "already leads to the port")


def unrouted(error: Failure) -> list[Blocker]:
    """Return the subnet that keeps a port out of a floating IP's reach. Neutron may have chosen it for the port."""
    named = re.search(r"is not reachable from subnet ([0-9a-f-]{36})", str(error))
    return [Blocker("subnet", named[1], relation="has the port's address, and no router leads out")] if named else []


def stranded(ctx: Context, port: str, kept: list[Values]) -> list[api.Row]:
    """Return the floating IPs that lead to addresses of the port other than those kept."""
    addresses = {ip["ip_address"] for ip in kept}
    return [row for row in api.rows(ctx, "floatingips", port_id=port) if row["fixed_ip_address"] not in addresses]


def put_back(ctx: Context, port: Values, noted: Values) -> None:
    """Point floating IPs at the port again, at their old address if it can, unless they have found another use."""
    addresses = {ip["ip_address"] for ip in port["fixed_ips"]}
    for floating_ip, address in noted.items():
        with suppress(NotFound):
            if addresses and not api.get(ctx, "floatingip", floating_ip)["port_id"]:
                where = {"fixed_ip_address": address} if address in addresses else {}
                api.put(ctx, "floatingip", floating_ip, port_id=port["id"], **where)
