"""A server's attributes."""

from collections.abc import Sequence
from typing import Any

from resources.contract import Context, Thing
from resources.nova import addresses, ports
from resources.nova.servers import boot, guest, user_data
from resources.rest import SHOW
from resources.schema import Attribute
from resources.values import Values

DECLARED = {
    "name": Attribute("Its name."),
    "addresses": Attribute(
        "Its addresses, with their ports and subnets, by network name and id.", heat_type="map", volatile=True
    ),
    "networks": Attribute("Its addresses alone, by network name and id.", heat_type="map", volatile=True),
    "first_address": Attribute("One of its addresses.", volatile=True),
    "instance_name": Attribute("The hypervisor's name for it, which only admins may see."),
    "accessIPv4": Attribute("The IPv4 address that was set as the way in."),
    "accessIPv6": Attribute("The IPv6 address that was set as the way in."),
    "console_urls": Attribute("A URL for each kind of console.", heat_type="map", volatile=True, secret=True),
    "tags": Attribute("Its tags.", heat_type="list"),
    "os_collect_config": guest.ATTRIBUTE,
    "show": SHOW,
}


def every(ctx: Context, thing: Thing, server: Values, held: Sequence[Values] | None = None) -> dict[str, Any]:
    """All but the consoles, whose URLs expire. `held` has the ports of a server that has just been built."""
    attached = ports.attached(ctx, server["id"]) if held is None else held
    located = addresses.by_network(ctx, server, attached, ports.floating_ips(ctx, attached), shared=held is not None)
    return _from_nova(ctx, thing, server) | located


def named(ctx: Context, thing: Thing, server: Values, names: frozenset[str]) -> Values:
    """At least the named ones, with as few calls as they need."""
    fresh = every(ctx, thing, server) if names & {"addresses", "networks"} else _from_nova(ctx, thing, server)
    return fresh | ({"console_urls": addresses.console_urls(ctx, server["id"])} if "console_urls" in names else {})


def _from_nova(ctx: Context, thing: Thing, server: Values) -> dict[str, Any]:
    polls = user_data.polls(thing.values)
    return {
        "name": server["name"],
        "first_address": addresses.first(server),
        "instance_name": server.get("OS-EXT-SRV-ATTR:instance_name"),
        "accessIPv4": server.get("accessIPv4"),
        "accessIPv6": server.get("accessIPv6"),
        "tags": boot.unmarked(server["tags"]),
        "os_collect_config": guest.collect_config(ctx, thing.values, user_data.COLLECTORS) if polls else {},
        "show": boot.shown(server),
    }
