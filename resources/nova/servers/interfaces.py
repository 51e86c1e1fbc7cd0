"""Gives a server the interfaces that its `networks` asks for, judged by what the cloud shows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from resources.contract import Blocker, Claim, Context, Effect, Failure, Impact, InUse, NotYet, Thing
from resources.nova import api, ports, states
from resources.nova.servers import networks
from resources.values import Values, has_unknown

ASK_AGAIN = 20.0  # seconds; a guest can miss the request to give up a device
ASKED_AT_MOST = 10  # libvirt itself tries for 160 seconds


@dataclass(frozen=True)
class _Wiring:
    """How a server's ports compare with the entries that are wanted."""

    held: list[Values]  # the ports that are attached
    spare: list[Values]  # its own ports that are not
    formerly: dict[str, Values]  # by port id: the recorded entry
    placed: list[Values | None]  # for each wanted entry, the port that answers to it
    kept: dict[str, Values]  # by port id: the wanted entry
    surplus: list[Values]  # the ports to detach


def for_boot(ctx: Context, values: Values) -> list[Values] | str:
    """The `networks` of the boot request. Makes the ports that Nova cannot, or finds those of an earlier try."""
    how = networks.allocation(values.get("networks"))
    if how == "unsaid":
        return [{"uuid": network}] if (network := ports.only_network(ctx)) else "none"
    if how:
        return how
    entries = values["networks"]
    own = {n: entry for n, entry in enumerate(entries) if networks.needs_own_port(entry)}
    found = networks.place(list(own.values()), ports.spare(ctx)) if own else []
    made = {
        n: port or ports.make(ctx, own[n], n, values.get("security_groups", ()))
        for n, port in zip(own, found, strict=True)
    }
    return [_requested({**entry, "port": made[n]["id"]} if n in made else entry) for n, entry in enumerate(entries)]


def _requested(entry: Values) -> Values:
    fields = {"port": "port"} if "port" in entry else {"network": "uuid", "fixed_ip": "fixed_ip"}
    return {field: entry[key] for key, field in (fields | {"tag": "tag"}).items() if entry.get(key)}


def point_floating_ips(ctx: Context, entries: Sequence[Values], held: Sequence[Values]) -> None:
    for entry, port in zip(entries, networks.place(entries, held), strict=True):
        if "floating_ip" in entry:
            if port is None:
                raise Failure(f"The server has lost the port for floating IP {entry['floating_ip']}.")
            ports.point(ctx, entry["floating_ip"], port["id"], entry.get("fixed_ip"))


def seen(recorded: Sequence[Values], held: Sequence[Values], floating: Sequence[Values]) -> Sequence[Values]:
    """The recorded entries that still hold, and then the ports that none of them accounts for."""
    if networks.allocation(recorded) in ("auto", "unsaid"):
        return recorded
    entries = networks.entries_of(recorded)
    pointing = {row["id"]: row["port_id"] for row in floating}
    intact = [
        (entry, port)
        for entry, port in zip(entries, networks.place(entries, held), strict=True)
        if port
        and not networks.differing(entry, port)
        and ("floating_ip" not in entry or pointing.get(entry["floating_ip"]) == port["id"])
    ]
    others = [{"port": port["id"]} for port in held if all(port is not taken for _, taken in intact)]
    return recorded if len(intact) == len(entries) and not others else [*(entry for entry, _ in intact), *others]


def rewire(ctx: Context, thing: Thing, server: Values, values: Values) -> NotYet | None:
    """Take the next step toward the wanted interfaces. It detaches first, as a new port may need an old address."""
    new = _wanted(ctx, thing, values) or _allocated(ctx, values)
    wiring = _compare(ctx, thing, server, new)
    held = wiring.held
    ports.withdraw(ctx, networks.floating_ips(thing.values.get("networks")) - networks.floating_ips(new), held)
    if wiring.surplus:
        return _detach(ctx, server, wiring.surplus[0])
    ports.delete(ctx, [port for port in wiring.spare if port["id"] not in wiring.kept])
    groups = values.get("security_groups", ())
    for number, (entry, port) in enumerate(zip(new, wiring.placed, strict=True)):
        if port not in held:
            port_id = entry.get("port") or (port or ports.make(ctx, entry, number, groups))["id"]
            return _attach(ctx, server, port_id, entry.get("tag"))
    for port in held:
        ports.adjust(ctx, port, wiring.formerly.get(port["id"], {}), wiring.kept[port["id"]], groups)
    point_floating_ips(ctx, new, held)
    return _lagging(ctx, server, held)


def effects(ctx: Context, thing: Thing, server: Values, values: Values) -> Iterator[Effect]:
    """Yield what `rewire` would interrupt. Adding an interface interrupts nothing."""
    if has_unknown(values.get("networks")) and not networks.entries_of(values["networks"]):
        yield Effect(Impact.INTERRUPTS, "its ports may be detached")
        return
    new = _wanted(ctx, thing, values)
    wiring = _compare(ctx, thing, server, new)
    verb = "may be" if has_unknown(new) else "is"
    for port in wiring.held:
        old, entry = wiring.formerly.get(port["id"], {}), wiring.kept.get(port["id"], {})
        if port in wiring.surplus:
            goes = not entry and "port" not in old and ports.is_disposable(ctx, port)
            yield Effect(Impact.INTERRUPTS, f"{ports.named(port)} {verb} detached{' and deleted' * goes}")
        elif networks.differing(entry, port) or networks.settings(old).keys() - networks.settings(entry).keys():
            yield Effect(Impact.INTERRUPTS, f"the settings of {ports.named(port)} change, which can cut its traffic")
    held = {row["id"]: row for row in ports.floating_ips(ctx, wiring.held)}
    staying = {entry.get("floating_ip"): port_id for port_id, entry in wiring.kept.items()}
    named = networks.floating_ips(thing.values.get("networks")) | networks.floating_ips(new)
    for row in held.values():
        leaves = row["id"] in named and staying.get(row["id"]) != row["port_id"]
        if leaves or any(row["port_id"] == port["id"] for port in wiring.surplus):
            yield ports.cut_off(row)
    yield from ports.taking(ctx, networks.floating_ips(new) - held.keys())


def overrun(ctx: Context, thing: Thing, server: Values, values: Values) -> list[Blocker]:
    """Return the floating IPs that `rewire` would cut off, as they lead to ports that the server gives up."""
    if has_unknown(values.get("networks")) and not networks.entries_of(values["networks"]):
        return []
    surplus = _compare(ctx, thing, server, _wanted(ctx, thing, values)).surplus
    rows = ports.floating_ips(ctx, surplus)
    return [Blocker("floatingip", row["id"], relation="leads to a port that goes", overrun=True) for row in rows]


def _compare(ctx: Context, thing: Thing, server: Values, new: Sequence[Values]) -> _Wiring:
    old = networks.entries_of(thing.values.get("networks"))
    held, spare = ports.attached(ctx, server["id"]), ports.spare(ctx)
    formerly = {port["id"]: entry for entry, port in zip(old, networks.place(old, held), strict=True) if port}
    placed = networks.place(new, [port for port in held + spare if _reusable(ctx, port, formerly, new)])
    kept = {port["id"]: entry for entry, port in zip(new, placed, strict=True) if port}
    mistagged = _mistagged(ctx, server, kept) if any("tag" in entry for entry in (*old, *new)) else set()
    surplus = [port for port in held if port["id"] not in kept or port["id"] in mistagged]
    return _Wiring(held, spare, formerly, placed, kept, surplus)


def release(ctx: Context, thing: Thing, server: Values, claim: Claim) -> NotYet | None:
    held = ports.attached(ctx, server["id"])
    if claim.kind == "floating IP":
        ports.withdraw(ctx, {claim.key}, held)
        return None
    if port := next((port for port in held if networks.holds(port, claim)), None):
        ports.withdraw(ctx, networks.floating_ips(thing.values.get("networks")), [port])
        return states.open_to_detach(ctx, server) or _detach(ctx, server, port)
    ports.delete(ctx, [port for port in ports.spare(ctx) if networks.holds(port, claim)])
    return _lagging(ctx, server, held)


def _wanted(ctx: Context, thing: Thing, values: Values) -> list[Values]:
    how = networks.allocation(values.get("networks"))
    if how not in ("auto", "unsaid"):
        return networks.entries_of(values["networks"])
    # The network that it was once given stays its own, however many the project has by now.
    given = [network for network in thing.data.get("given", ()) if ctx.cloud.lookup("network", network)]
    network = given[0] if given else ports.only_network(ctx)
    return [{"network": network}] if network else []


def _allocated(ctx: Context, values: Values) -> list[Values]:
    """Return an entry for the network that Neutron makes for a project that has none, if `values` ask for that."""
    if networks.allocation(values.get("networks")) != "auto":
        return []
    url = api.path("auto-allocated-topology", ctx.cloud.tenant)
    return [{"network": ctx.cloud.call("network", "GET", url)["auto_allocated_topology"]["id"]}]


def _reusable(ctx: Context, port: Values, formerly: dict[str, Values], new: Sequence[Values]) -> bool:
    """A port that was lent to the server serves only an entry that names it: its owner may be about to delete it."""
    if any(entry.get("port") == port["id"] for entry in new) or port["id"] in ctx.progress.get("attached", ()):
        return True
    entry = formerly.get(port["id"], {})
    if (_addressless(entry) if entry else not port["fixed_ips"]) and not any(map(_addressless, new)):
        return False
    return ports.is_own(ctx, port) or ("port" not in entry and ports.is_disposable(ctx, port))


def _addressless(entry: Values) -> bool:
    return bool(networks.extra_of(entry).get("no_fixed_ips"))


def _mistagged(ctx: Context, server: Values, kept: dict[str, Values]) -> set[str]:
    """A tag is given only when attaching."""
    if not ctx.cloud.supports("compute", microversion="2.70"):
        return set()
    url = api.path("servers", server["id"], "os-interface")
    rows = ctx.cloud.call("compute", "GET", url, microversion="2.70")["interfaceAttachments"]
    wrong = {row["port_id"] for row in rows if (row.get("tag") or "") != kept.get(row["port_id"], {}).get("tag", "")}
    return wrong - set(ctx.progress.get("attached", ()))


def _attach(ctx: Context, server: Values, port_id: str, tag: str | None) -> NotYet:
    attached = ctx.progress.get("attached", [])
    if port_id in attached:
        raise Failure(f"Nova accepted port {port_id}, but the server does not have it.")
    body = {"interfaceAttachment": {"port_id": port_id} | ({"tag": tag} if tag else {})}
    ctx.cloud.call("compute", "POST", api.path("servers", server["id"], "os-interface"), body, microversion="2.49")
    return api.waiting(ctx, "attaching ports", at_once=True, attached=[*attached, port_id])


def _detach(ctx: Context, server: Values, port: Values) -> NotYet:
    reason = f"detaching port {port['id']}"
    asked: dict[str, Any] = ctx.progress.get("detaching", {})
    last, times = asked.get(port["mac_address"], (0.0, 0))
    if times and ctx.now - last < ASK_AGAIN:
        return api.waiting(ctx, reason)
    if times >= ASKED_AT_MOST:
        raise InUse(f"Server {server['id']} does not let go of port {port['id']}. Is its host down?")
    with api.refusing(404):
        ctx.cloud.call("compute", "DELETE", api.path("servers", server["id"], "os-interface", port["id"]))
    return api.waiting(ctx, reason, detaching={**asked, port["mac_address"]: [ctx.now, times + 1]})


def _lagging(ctx: Context, server: Values, held: Sequence[Values]) -> NotYet | None:
    """Nova lists a detached port a little longer than Neutron does."""
    listed = {address.get("OS-EXT-IPS-MAC:mac_addr") for rows in server["addresses"].values() for address in rows}
    gone = listed - {port["mac_address"] for port in held}
    recent = any(mac in gone and ctx.now - at < ASK_AGAIN for mac, (at, _) in ctx.progress.get("detaching", {}).items())
    return api.waiting(ctx, "detaching ports") if recent else None
