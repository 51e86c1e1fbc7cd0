"""The entries of a server's `networks`: what they may say, what they hold, and which port answers to which."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from resources.contract import Claim
from resources.schema import Address, Boolean, Flaw, ListOf, Mac, Map, Reference, Text
from resources.values import Unknown, Values, has_unknown

EXTRA = "port_extra_properties"

_VNIC_TYPES = ("normal", "direct", "macvtap", "direct-physical", "baremetal", "virtio-forwarder", "smart-nic")
_EXTRA_FIELDS = {
    "value_specs": Map(doc="Further fields for Neutron, sent as they are."),
    "admin_state_up": Boolean(doc="Whether the port passes traffic.", default=True),
    "mac_address": Mac(doc="Its MAC address."),
    "allowed_address_pairs": ListOf(
        Map({"ip_address": Text(required=True), "mac_address": Mac()}), doc="Other addresses that it may send from."
    ),
    "binding:vnic_type": Text(doc="The kind of interface.", default="normal", allowed=_VNIC_TYPES),
    "port_security_enabled": Boolean(doc="Whether security groups and anti-spoofing apply."),
    "qos_policy": Reference("qos_policy", doc="Its QoS policy."),
    "propagate_uplink_status": Boolean(doc="Whether its link follows the physical link."),
    "no_fixed_ips": Boolean(doc="Gives it no address."),
}
ENTRY = Map(
    {
        "port": Reference("port", doc="An existing port."),
        "network": Reference("network", doc="The network on which to make a port.", formerly="uuid"),
        "subnet": Reference("subnet", doc="The subnet on which to make a port."),
        "fixed_ip": Address(doc="The address of the port that is made."),
        EXTRA: Map(_EXTRA_FIELDS, doc="Settings of the port that is made. Not used with `port`."),
        "floating_ip": Reference("floatingip", doc="A floating IP to point at the port."),
        "allocate_network": Text(doc="No interface at all, or one that Nova picks.", allowed=("none", "auto")),
        "tag": Text(doc="A device tag that the guest can read in its metadata."),
    }
)


def entries_of(networks: Any) -> list[Values]:
    """The entries that are known and name a place."""
    listed = networks if isinstance(networks, list) else []
    return [entry for entry in listed if isinstance(entry, dict) and "allocate_network" not in entry]


def extra_of(entry: Values) -> Values:
    """Return the settings of the entry's port; nothing while they are unknown."""
    extra = entry.get(EXTRA)
    return extra if isinstance(extra, dict) else {}


def floating_ips(networks: Any) -> set[str]:
    return {entry["floating_ip"] for entry in entries_of(networks) if "floating_ip" in entry}


def allocation(networks: Sequence[Values] | None) -> str:
    """Empty if the entries name their places; otherwise "auto", "none" or "unsaid"."""
    return str(networks[0].get("allocate_network", "")) if networks else "unsaid"


def check(written: Values) -> Iterator[Flaw]:
    listed = written.get("networks")
    groups = written.get("security_groups")
    for n, entry in enumerate(listed if isinstance(listed, list) else ()):
        if not isinstance(entry, dict):
            continue
        where = ("networks", n)
        if "allocate_network" in entry and (len(entry) > 1 or len(listed or ()) > 1):
            yield Flaw((*where, "allocate_network"), "must be all that networks says")
        elif not entry.keys() & {"port", "network", "subnet", "allocate_network"}:
            yield Flaw(where, "needs one of: port, network, subnet, allocate_network")
        if "port" in entry and "fixed_ip" in entry and not has_unknown([entry["port"], entry["fixed_ip"]]):
            yield Flaw((*where, "fixed_ip"), "cannot be given with port", "Set the address on the port.")
        if "port" in entry and groups and not isinstance(groups, Unknown):
            yield Flaw(("security_groups",), "cannot be given with a port in networks", "Set them on the port.")


def awaits(networks: Any) -> Iterator[Hashable]:
    if not isinstance(networks, list) or not networks:
        yield ("subnets",)
    for entry in entries_of(networks):
        if "floating_ip" in entry:
            yield ("routes",)
        if "network" in entry and not entry.keys() & {"port", "subnet"}:
            # A plain name may well be that of a network whose subnets mention it with get_resource.
            yield ("subnets", entry["network"]) if isinstance(entry["network"], Unknown) else ("subnets",)


def claims(networks: Any) -> Iterator[Claim]:
    """An address is claimed on the subnet too, for an entry that leaves its network unsaid."""
    for entry in entries_of(networks):
        places = [] if "port" in entry else [entry[key] for key in ("network", "subnet") if key in entry]
        mac = extra_of(entry).get("mac_address")
        held = [("port", [entry.get("port")]), ("floating IP", [entry.get("floating_ip")])]
        for where in places:
            held += [("address", [entry.get("fixed_ip"), where]), ("MAC address", [mac, where])]
        for kind, key in held:
            if all(key) and not has_unknown(key):
                yield Claim(
                    kind, " on ".join(map(str, key)), "networks", releasable=True, enforced=kind != "floating IP"
                )


def holds(port: Values, claim: Claim) -> bool:
    """Whether the port is, or has, what is claimed."""
    if claim.kind == "port":
        return bool(port["id"] == claim.key)
    what, _, where = claim.key.partition(" on ")
    places = {port["network_id"], *(ip["subnet_id"] for ip in port["fixed_ips"])}
    return where in places and what in (port["mac_address"], *(ip["ip_address"] for ip in port["fixed_ips"]))


def needs_own_port(entry: Values) -> bool:
    """Whether the entry says more than Nova can make by itself."""
    return "port" not in entry and bool("subnet" in entry or entry.get(EXTRA))


def settings(entry: Values) -> dict[str, Any]:
    """The fields of the entry's port that can change in place."""
    extra = {} if "port" in entry else extra_of(entry)
    names = ("admin_state_up", "allowed_address_pairs", "port_security_enabled", "propagate_uplink_status")
    fields = {name: extra[name] for name in names if name in extra}
    return fields | ({"qos_policy_id": extra["qos_policy"]} if "qos_policy" in extra else {})


def differing(entry: Values, port: Values) -> dict[str, Any]:
    """The entry's settings that the port does not have."""

    def comparable(name: str, value: Any) -> Any:
        if name != "allowed_address_pairs" or has_unknown(value):
            return value
        return {(pair["ip_address"], pair.get("mac_address", port["mac_address"])) for pair in value}

    wanted = settings(entry)
    return {n: value for n, value in wanted.items() if n in port and comparable(n, value) != comparable(n, port[n])}


def place(entries: Sequence[Values], ports: Sequence[Values]) -> list[Values | None]:
    """For each entry, the port that answers to it. The most particular entries choose first."""
    free = list(ports)
    placed: list[Values | None] = [None] * len(entries)
    for n in sorted(range(len(entries)), key=lambda n: _particularity(entries[n]), reverse=True):
        fitting = [port for port in free if _fits(entries[n], port)]
        if fitting:
            placed[n] = chosen = next((port for port in fitting if not differing(entries[n], port)), fitting[0])
            free.remove(chosen)
    return placed


def _particularity(entry: Values) -> tuple[bool, ...]:
    extra = extra_of(entry)
    return ("port" in entry, "fixed_ip" in entry, "mac_address" in extra, "subnet" in entry, bool(extra))


def _fits(entry: Values, port: Values) -> bool:
    if "port" in entry:
        return bool(port["id"] == entry["port"])
    extra = extra_of(entry)
    wanted = {"network_id": entry.get("network")} | {n: extra.get(n) for n in ("mac_address", "binding:vnic_type")}
    if any(value and port.get(name, value) != value for name, value in wanted.items()):
        return False
    if extra.get("no_fixed_ips"):
        return not port["fixed_ips"]
    address = wanted_address(entry)
    return not address or any(address.items() <= ip.items() for ip in port["fixed_ips"])


def wanted_address(entry: Values) -> dict[str, str]:
    return {field: entry[key] for key, field in (("subnet", "subnet_id"), ("fixed_ip", "ip_address")) if key in entry}
