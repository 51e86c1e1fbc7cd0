"""The attributes that say where a server can be reached."""

import functools
import ipaddress
from collections.abc import Sequence
from typing import Any

from resources.contract import CloudError, Context, Unreachable
from resources.nova import api
from resources.nova.servers import watch
from resources.values import Values, secret

_MAC, _TYPE = "OS-EXT-IPS-MAC:mac_addr", "OS-EXT-IPS:type"
_CONSOLES = {"novnc": "vnc", "xvpvnc": "vnc", "spice-html5": "spice", "rdp-html5": "rdp", "serial": "serial"}


def first(server: Values) -> str:
    """The first address on the network whose name sorts last, which is the one that templates count on."""
    listed = server["addresses"]
    return next((listed[name][0]["addr"] for name in sorted(listed, reverse=True) if listed[name]), "")


def by_network(
    ctx: Context, server: Values, ports: Sequence[Values], floating: Sequence[Values], *, shared: bool = False
) -> dict[str, Any]:
    """`addresses` and `networks`, each under both the name and the id of every network.

    With `shared`, another server's look at a network will do, if it came after this one's create began.
    """

    @functools.cache
    def row(kind: str, row_id: str) -> Any:
        url = api.path(f"{kind}s", row_id)
        fetch = functools.partial(ctx.cloud.call, "network", "GET", url)
        with api.refusing(404):  # a member may have a port on a subnet that it cannot see
            return (watch.of(ctx.cloud).shared(url, fetch, ctx.now - ctx.started)[0] if shared else fetch())[kind]
        return {"id": row_id}

    addresses: dict[str, list[Values]] = {}
    for port in in_novas_order(server, ports):
        network = row("network", port["network_id"])
        details = {"subnets": [row("subnet", ip["subnet_id"]) for ip in port["fixed_ips"]], "network": network}
        listed = [_address(ip["ip_address"], "fixed", port) | details for ip in port["fixed_ips"]]
        own = (ip["floating_ip_address"] for ip in floating if ip["port_id"] == port["id"])
        listed += [_address(address, "floating", port) for address in sorted(own)]
        for key in {network.get("name") or network["id"]: None, network["id"]: None}:
            addresses.setdefault(key, []).extend(listed)
    return {"addresses": addresses, "networks": {key: [a["addr"] for a in rows] for key, rows in addresses.items()}}


def console_urls(ctx: Context, server_id: str) -> dict[str, str]:
    """For each kind of console, its URL or why there is none."""
    urls = {}
    for kind, protocol in (_CONSOLES | {"webmks": "mks"}).items():
        url, body = api.path("servers", server_id, "remote-consoles"), {"protocol": protocol, "type": kind}
        try:
            answer = ctx.cloud.call("compute", "POST", url, {"remote_console": body}, microversion="2.8")
            urls[kind] = secret(answer["remote_console"]["url"])
        except CloudError as error:
            if isinstance(error, Unreachable) and error.status != 501:
                raise
            urls[kind] = f"No {kind} console: {error}"
    return urls


def _address(address: str, kind: str, port: Values) -> dict[str, Any]:
    return {
        "addr": address,
        "version": ipaddress.ip_address(address).version,
        _MAC: port["mac_address"],
        _TYPE: kind,
        "port": port["id"] if kind == "fixed" else None,
    }


def in_novas_order(server: Values, ports: Sequence[Values]) -> list[Values]:
    macs = [address.get(_MAC) for rows in server["addresses"].values() for address in rows]
    return sorted(ports, key=lambda port: macs.index(port["mac_address"]) if port["mac_address"] in macs else len(macs))
