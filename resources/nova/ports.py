"""A server's ports in Neutron. Those that it makes for itself carry its token, so that none is ever lost."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from resources import marks
from resources.contract import Context, Effect, Failure, Thing
from resources.neutron.floating_ips import floating
from resources.nova import api
from resources.nova.servers import networks, watch
from resources.values import Values, has_unknown

_MADE_FOR_A_SERVER = re.compile(r"-port-\d+\Z")
_RESETS = {"admin_state_up": True, "allowed_address_pairs": [], "qos_policy_id": None, "propagate_uplink_status": True}


def attached(ctx: Context, server_id: str) -> list[Values]:
    return _oldest_first(_having(ctx, "ports", "device_id", [server_id]))


def spare(ctx: Context, server_id: str = "") -> list[Values]:
    """The server's own ports that nothing holds, or that only the deleted `server_id` does."""
    rows = _having(ctx, "ports", "description", [marks.marked("", ctx.token)])
    return _oldest_first(row for row in rows if row["device_id"] in ("", server_id))


def is_own(ctx: Context, port: Values) -> bool:
    return marks.carries(port.get("description"), ctx.token)


def is_disposable(ctx: Context, port: Values) -> bool:
    """Whether the port exists only for this server. Nova gives those that it makes no name and no description."""
    return is_own(ctx, port) or not (port.get("name") or port.get("description"))


def deleted_with(ctx: Context, thing: Thing) -> list[Values]:
    """Return the attached ports that go when the server does: Nova's, its own, and those that Heat made for it."""
    entries = networks.entries_of(thing.values.get("networks"))
    lent = {entry["port"] for entry in entries if "port" in entry}
    held = [port for port in attached(ctx, thing.physical_id) if port["id"] not in lent]
    inherited = _inherited(ctx, thing)
    return [port for port in held if is_disposable(ctx, port) or port in inherited]


def named(port: Values) -> str:
    """Return how a preview calls one of a server's ports."""
    addresses = ", ".join(ip["ip_address"] for ip in port["fixed_ips"])
    return f"its port {addresses or port['name'] or port['id']}"


def adopt(ctx: Context, thing: Thing) -> None:
    """Put the token on the ports that Heat, or an earlier record, made for a server that was taken over."""
    for port in _inherited(ctx, thing):
        body = {"description": marks.marked("", ctx.token)}
        ctx.cloud.call("network", "PUT", api.path("ports", port["id"]), {"port": body})


def _inherited(ctx: Context, thing: Thing) -> list[Values]:
    entries = networks.entries_of(thing.values.get("networks"))
    if "booted_with" in thing.data or not any(map(networks.needs_own_port, entries)):
        return []
    placed = zip(entries, networks.place(entries, attached(ctx, thing.physical_id)), strict=True)
    made = [port for entry, port in placed if port and networks.needs_own_port(entry)]
    return [port for port in made if _MADE_FOR_A_SERVER.search(port["name"]) and not is_own(ctx, port)]


def made_for(thing: Thing) -> list[str]:
    """The ids of the ports made for the server, Nova's too: its recorded addresses cannot tell them apart. Pure."""
    held: dict[str, dict[str, Any]] = {}
    for address in (a for rows in (thing.attributes.get("addresses") or {}).values() for a in rows if a["port"]):
        port = {"id": address["port"], "network_id": address["network"]["id"], "fixed_ips": []}
        port["mac_address"] = address["OS-EXT-IPS-MAC:mac_addr"]
        fixed = [{"ip_address": address["addr"], "subnet_id": subnet["id"]} for subnet in address["subnets"]]
        held.setdefault(address["port"], port)["fixed_ips"] += fixed
    entries = networks.entries_of(thing.values.get("networks"))
    placed = zip(entries, networks.place(entries, list(held.values())), strict=True)
    return [port["id"] for entry, port in placed if port and "port" not in entry]


def make(ctx: Context, entry: Values, number: int, security_groups: Sequence[str]) -> Values:
    extra = entry.get(networks.EXTRA, {})
    body: dict[str, Any] = {"name": f"{ctx.name}-port-{number}", "network_id": _network_of(ctx, entry)}
    if address := networks.wanted_address(entry):
        body["fixed_ips"] = [address]
    if extra.get("no_fixed_ips"):
        body["fixed_ips"] = []
    if security_groups and extra.get("port_security_enabled", True):
        body["security_groups"] = security_groups
    body |= {name: extra[name] for name in ("mac_address", "binding:vnic_type") if name in extra}
    body |= {**networks.settings(entry), **extra.get("value_specs", {}), "description": marks.marked("", ctx.token)}
    port: Values = ctx.cloud.call("network", "POST", "/ports", {"port": body})["port"]
    return port


def adjust(ctx: Context, port: Values, old: Values, new: Values, security_groups: Sequence[str]) -> None:
    """Takes a port from the settings of one entry to those of another."""
    left_out = networks.settings(old).keys() - networks.settings(new).keys()
    body = {name: _RESETS[name] for name in left_out if name in _RESETS} | networks.differing(new, port)
    if "port_security_enabled" in left_out:
        network = ctx.cloud.call("network", "GET", api.path("networks", port["network_id"]))["network"]
        body["port_security_enabled"] = network["port_security_enabled"]
    if body.get("port_security_enabled"):
        default = (match.id for match in ctx.cloud.lookup("security_group", "default"))
        body["security_groups"] = security_groups or port["security_groups"] or list(default)[:1]
    elif "port_security_enabled" in body:
        body["security_groups"] = []
    specs = {} if "port" in new else new.get(networks.EXTRA, {}).get("value_specs", {})
    body |= {name: value for name, value in specs.items() if name != "description" and port.get(name) != value}
    if body:
        ctx.cloud.call("network", "PUT", api.path("ports", port["id"]), {"port": body})


def delete(ctx: Context, ports: Iterable[Values]) -> None:
    for port in ports:
        with api.refusing(404):
            ctx.cloud.call("network", "DELETE", api.path("ports", port["id"]))


def floating_ips(ctx: Context, ports: Sequence[Values]) -> list[Values]:
    ids = [port["id"] for port in ports]
    if not (ids and ctx.cloud.supports("network", extension="router")):
        return []
    return _having(ctx, "floatingips", "port_id", ids)


def point(ctx: Context, floating_ip: str, port_id: str | None, address: str | None = None) -> None:
    body = {"port_id": port_id} | ({"fixed_ip_address": address} if address else {})
    ctx.cloud.call("network", "PUT", api.path("floatingips", floating_ip), {"floatingip": body})


def cut_off(row: Values) -> Effect:
    """Return the effect of a floating IP losing the port that it leads to."""
    return replace(floating.interruption(row), target=row["id"], target_kind="floatingip")


def taking(ctx: Context, ids: Iterable[str], staying: Collection[str] = ()) -> list[Effect]:
    """Return the effects of pointing floating IPs away from where they lead now, unless that is a `staying` port."""
    known = sorted(one for one in ids if not has_unknown(one))
    rows = _having(ctx, "floatingips", "id", known) if known else []
    moving = (row for row in rows if row["port_id"] and row["port_id"] not in staying)
    return [floating.taking(row, row["id"], "floatingip") for row in moving]


def withdraw(ctx: Context, ids: set[str], ports: Sequence[Values]) -> None:
    """Disassociates those of the floating IPs that still point at one of the ports."""
    for row in floating_ips(ctx, ports) if ids else ():
        if row["id"] in ids:
            with api.refusing(404):
                point(ctx, row["id"], None)


def only_network(ctx: Context) -> str | None:
    """The network for a server that names none, chosen by the rule that Nova once applied."""
    own = ctx.cloud.rows("network", "/networks", "networks", {"project_id": ctx.cloud.tenant})
    shared = ctx.cloud.rows("network", "/networks", "networks", {"shared": True})
    usable = {row["id"]: row for row in own + shared if row.get("shared") or row["project_id"] == ctx.cloud.tenant}
    if len(usable) > 1:
        names = ", ".join(f"{row['name']} ({row['id']})" for row in list(usable.values())[:5])
        raise Failure(f"The server names no network, and the project can use {len(usable)}: {names}. Name one.")
    return next(iter(usable), None)


def _having(ctx: Context, plural: str, field: str, values: Sequence[str]) -> list[Values]:
    def listed(wanted: list[str]) -> Sequence[Values]:
        return ctx.cloud.rows("network", f"/{plural}", plural, {field: wanted})

    rows = watch.of(ctx.cloud).lines[f"{plural} by {field}"].ask(values, listed)
    return [row for row in rows if row.get(field) in values]


def _network_of(ctx: Context, entry: Values) -> str:
    if "network" in entry:
        return str(entry["network"])
    return str(ctx.cloud.call("network", "GET", api.path("subnets", entry["subnet"]))["subnet"]["network_id"])


def _oldest_first(ports: Iterable[Values]) -> list[Values]:
    return sorted(ports, key=lambda port: (port.get("created_at") or "", port["id"]))
