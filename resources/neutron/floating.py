"""What the types that point a floating IP at a port share."""

from collections.abc import Iterator

from resources.contract import Blocker, Claim, Context, Failure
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
