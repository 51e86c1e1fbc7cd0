"""What the types that point a floating IP at a port share."""

from collections.abc import Iterator
from contextlib import suppress

from resources.contract import Blocker, Claim, Context, Failure, NotFound
from resources.neutron import api, blockers
from resources.neutron.properties import known
from resources.values import Values


def port_claim(values: Values) -> Iterator[Claim]:
    """Each address of a port takes one floating IP."""
    if known(values.get("port_id")):
        address = values["fixed_ip_address"] if known(values.get("fixed_ip_address")) else ""
        yield Claim("floating IP of port", values["port_id"], "port_id", cidr=address, releasable=True)


def target(values: Values) -> dict[str, str | None]:
    """Neutron takes the port and its address only together."""
    address = {"fixed_ip_address": values["fixed_ip_address"]} if "fixed_ip_address" in values else {}
    return {"port_id": values.get("port_id"), **address}


def rivals(ctx: Context, values: Values, error: Failure) -> list[Blocker]:
    if not blockers.refused_as(error, "FloatingIPPortAlreadyAssociated"):
        return []
    return blockers.floating_ips(api.rows(ctx, "floatingips", port_id=values["port_id"]), "already leads to the port")


def stranded(ctx: Context, port: str, kept: list[Values]) -> list[api.Row]:
    """The floating IPs that lead to addresses of the port other than those kept."""
    addresses = {ip["ip_address"] for ip in kept}
    return [row for row in api.rows(ctx, "floatingips", port_id=port) if row["fixed_ip_address"] not in addresses]


def put_back(ctx: Context, port: Values, noted: Values) -> None:
    """Points floating IPs at the port again, at their old address if it can, unless they have found another use."""
    addresses = {ip["ip_address"] for ip in port["fixed_ips"]}
    for floating_ip, address in noted.items():
        with suppress(NotFound):
            if addresses and not api.get(ctx, "floatingip", floating_ip)["port_id"]:
                where = {"fixed_ip_address": address} if address in addresses else {}
                api.put(ctx, "floatingip", floating_ip, port_id=port["id"], **where)
