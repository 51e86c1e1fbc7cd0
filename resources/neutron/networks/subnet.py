import ipaddress
import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from resources.contract import Blocker, Change, Claim, Context, Effect, Failure, Impact, Thing
from resources.neutron import api, blockers
from resources.neutron.base import NeutronObject
from resources.neutron.properties import (
    COMMON_ATTRIBUTES,
    NAME,
    ROUTE,
    TAGS,
    TENANT_ID,
    VALUE_SPECS,
    exactly_one,
    known,
    not_both,
)
from resources.schema import Address, Attribute, Boolean, Cidr, Flaw, Integer, ListOf, Map, Reference, Text, Where
from resources.values import Values

_IPV6_MODES = ("dhcpv6-stateful", "dhcpv6-stateless", "slaac")
_FILLED_IN = ("gateway_ip", "allocation_pools")


@dataclass(frozen=True, kw_only=True)
class _Gateway(Address):
    def convert(self, value: Any, where: Where, flaws: list[Flaw]) -> Any:
        if value in ("", "~"):
            return ""
        return None if value == "auto" else super().convert(value, where, flaws)


class Subnet(NeutronObject):
    """An address range on a network."""

    type_name = "OS::Neutron::Subnet"
    kind = "subnet"
    path, singular, plural = "/subnets", "subnet", "subnets"
    properties = {
        "network": Reference("network", doc="The network that it is on.", required=True, formerly="network_id"),
        "cidr": Cidr(doc="Its addresses."),
        "subnetpool": Reference("subnetpool", doc="The pool to take its addresses from, instead of cidr."),
        "prefixlen": Integer(doc="The size of the range to take from the pool.", minimum=0),
        "ip_version": Integer(doc="The address family.", default=4, allowed=(4, 6)),
        "name": NAME,
        "gateway_ip": _Gateway(doc="The gateway. Empty or null for none; by default Neutron picks.", updatable=True),
        "enable_dhcp": Boolean(doc="Whether DHCP serves it.", updatable=True, default=True),
        "dns_nameservers": ListOf(Address(), doc="The resolvers that DHCP announces.", updatable=True, default=[]),
        "allocation_pools": ListOf(
            Map({"start": Address(doc="The first.", required=True), "end": Address(doc="The last.", required=True)}),
            doc="The addresses that ports get unless they ask for one.",
            updatable=True,
            ordered=False,
        ),
        "host_routes": ListOf(ROUTE, doc="The routes that DHCP announces.", updatable=True, ordered=False),
        "ipv6_ra_mode": Text(doc="What router advertisements say.", allowed=_IPV6_MODES),
        "ipv6_address_mode": Text(doc="How guests get their IPv6 addresses.", allowed=_IPV6_MODES),
        "segment": Reference("segment", doc="The segment that it is limited to.", updatable=True),
        "tenant_id": TENANT_ID,
        "tags": TAGS,
        "value_specs": VALUE_SPECS,
    }
    attributes = {
        **COMMON_ATTRIBUTES,
        "network_id": Attribute("The id of its network."),
        "cidr": Attribute("Its addresses."),
        "ip_version": Attribute("4 or 6."),
        "gateway_ip": Attribute("The gateway's address."),
        "enable_dhcp": Attribute("Whether DHCP serves it."),
        "dns_nameservers": Attribute("The resolvers that DHCP announces.", heat_type="list"),
        "allocation_pools": Attribute("The ranges that ports get addresses from.", heat_type="list"),
        "host_routes": Attribute("The routes that DHCP announces.", heat_type="list"),
    }
    renamed = {"network": "network_id", "subnetpool": "subnetpool_id", "segment": "segment_id"}
    goes_with = ("network",)
    hindered = frozenset({"gateway_ip"})
    interrupting = {
        "gateway_ip": "guests have no way out of it until they learn of its new gateway",
        "enable_dhcp": "DHCP stops, so guests lose their addresses when their leases end",
        "host_routes": "guests lose a route that it announced",
    }

    def translate(self, given: Values) -> Values:
        """Read a gateway of null as no gateway. Any other null means that the property is left out."""
        return {**given, "gateway_ip": ""} if given.get("gateway_ip", "") is None else given

    def check(self, written: Values) -> Iterable[Flaw]:
        yield from super().check(written)
        yield from exactly_one(written, "cidr", "subnetpool")
        yield from not_both(written, "cidr", "prefixlen")
        modes = {name: written[name] for name in ("ipv6_ra_mode", "ipv6_address_mode") if known(written.get(name))}
        if written.get("ip_version", 4) == 4:
            yield from (Flaw((name,), "needs ip_version 6") for name in modes)
        elif len(set(modes.values())) > 1:
            yield Flaw(("ipv6_address_mode",), 'must be the same as "ipv6_ra_mode"')

    def provides(self, written: Values) -> Iterable[Hashable]:
        return [("subnets", written.get("network")), ("subnets",)]

    def claims(self, values: Values) -> Iterable[Claim]:
        if values.get("network") and known(values.get("cidr")):
            yield Claim("range", values["network"], "cidr", cidr=values["cidr"])

    def fields(self, ctx: Context, values: Values) -> dict[str, Any]:
        body = super().fields(ctx, values)
        return body | {"gateway_ip": None} if body.get("gateway_ip") == "" else body

    def satisfies(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        if name == "gateway_ip":
            return bool((row[name] or "") == values.get(name, _usual_gateway(row["cidr"])))
        if name == "prefixlen" and row["subnetpool_id"]:
            wanted = values.get(name) or api.get(ctx, "subnetpool", row["subnetpool_id"])["default_prefixlen"]
            return ipaddress.ip_network(row["cidr"]).prefixlen == int(wanted)
        return super().satisfies(ctx, row, name, values)

    def disturbs(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        if name == "host_routes":
            return any(route not in values.get(name, ()) for route in row[name])
        return bool(row[name]) and super().disturbs(ctx, row, name, values)

    def noted(self, row: Values, values: Values) -> Values:
        return {name: row[name] for name in _FILLED_IN if name not in values}

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        return super().update_effects(ctx, thing, _with_none(thing, change))

    def update_body(self, ctx: Context, thing: Thing, change: Change) -> dict[str, Any]:
        """Send, for a gateway or pools that are left to Neutron, what it would give a new subnet."""
        change = _with_none(thing, change)
        if not change.names.intersection(_FILLED_IN) or change.values.get("value_specs", {}).keys() & _FILLED_IN:
            return super().update_body(ctx, thing, change)
        row, values, names = self.get(ctx, thing), dict(change.values), change.names
        gateway = values.setdefault(
            "gateway_ip", _usual_gateway(row["cidr"]) if "gateway_ip" in names else row["gateway_ip"]
        )
        if "allocation_pools" not in values or not (values["allocation_pools"] or "allocation_pools" in names):
            values["allocation_pools"] = _all_but(gateway, row["cidr"])
            if row["allocation_pools"] == _all_but(row["gateway_ip"], row["cidr"]):  # Neutron's own, so they follow
                names |= {"allocation_pools"}
        return super().update_body(ctx, thing, Change(values, names))

    def forces_replacement(self, thing: Thing, change: Change) -> Iterable[str]:
        """Add the segment if it moves, because Neutron gives a subnet a segment only once."""
        moves = "segment" in change.names and thing.values.get("segment") not in (None, change.values.get("segment"))
        return [*super().forces_replacement(thing, change), *(["segment"] if moves else [])]

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        if not addresses_every_port(thing.values):
            return []
        ports = _ports_on(ctx, thing)
        losing = any(port["device_owner"] not in api.INTERFACE_OWNERS for port in ports)
        return [Effect(Impact.INTERRUPTS, "the ports on it lose their addresses from it")] if losing else []

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        ports = _ports_on(ctx, thing)
        if addresses_every_port(thing.values):
            ports = [port for port in ports if port["device_owner"] in api.INTERFACE_OWNERS]  # others just lose it
        return blockers.ports(ctx, ports, "is on this subnet", thing.physical_id)

    def hindrances(self, ctx: Context, thing: Thing, change: Change) -> list[Blocker]:
        """Return the router interface that has the gateway address, if that is to change."""
        row = self.get(ctx, thing)
        if not row["gateway_ip"] or self.satisfies(ctx, row, "gateway_ip", _with_none(thing, change).values):
            return []
        ports = api.rows(ctx, "ports", network_id=row["network_id"], fixed_ips=f"ip_address={row['gateway_ip']}")
        return [
            link for port in ports if port["device_owner"] in api.INTERFACE_OWNERS for link in blockers.interfaces(port)
        ]

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        if blockers.refused_as(error, "GatewayIpInUse"):
            ports = api.rows(ctx, "ports", network_id=values["network"])
            return [link for port in ports if port["id"] in str(error) for link in blockers.interfaces(port)]
        if blockers.refused_as(error, "NetworkSubnetPoolAffinityError"):
            rows = api.rows(ctx, "subnets", network_id=values["network"], ip_version=values["ip_version"])
            others = (row for row in rows if row["subnetpool_id"] != values.get("subnetpool"))
            return [Blocker("subnet", row["id"], row["name"], relation="is not from the same pool") for row in others]
        if not (refused := re.search(r"cidr: (\S+) for network.* overlaps", str(error))):  # a pool may have chosen it
            return super().obstacles(ctx, values, error)
        return [
            Blocker("subnet", row["id"], row["name"], relation=f"has the overlapping range {row['cidr']}")
            for row in api.rows(ctx, "subnets", network_id=values["network"])
            if ipaddress.ip_network(row["cidr"]).overlaps(ipaddress.ip_network(refused[1]))
        ]


def _ports_on(ctx: Context, thing: Thing) -> list[Values]:
    """Return the ports on the subnet, without those that Neutron deletes by itself."""
    return blockers.lasting(api.rows(ctx, "ports", fixed_ips=f"subnet_id={thing.physical_id}"))


def addresses_every_port(values: Values) -> bool:
    """True if Neutron gives each port of the network an address from it, and takes that away when it is deleted."""
    return values.get("ipv6_address_mode", values.get("ipv6_ra_mode")) in ("slaac", "dhcpv6-stateless")


def _with_none(thing: Thing, change: Change) -> Change:
    """Spell out that a gateway or pools which the subnet was made with, and which are now left out, go, as in Heat."""
    dropped = change.names - change.values.keys() - thing.data.keys() - set(change.values.get("value_specs", ()))
    none = {"gateway_ip": "", "allocation_pools": []}
    return Change({**{name: none[name] for name in dropped & none.keys()}, **change.values}, change.names)


def _usual_gateway(cidr: str) -> str:
    block = ipaddress.ip_network(cidr)
    return str(block[1 if block.version == 4 and block.num_addresses > 1 else 0])


def _all_but(gateway: str | None, cidr: str) -> list[Values]:
    """Return the allocation pools that Neutron makes by itself: every usable address except the gateway."""
    block = ipaddress.ip_network(cidr)
    first, last = 0, block.num_addresses - 1
    if last > 1:
        first, last = 1, last - (block.version == 4)
    gap = int(ipaddress.ip_address(gateway)) - int(block[0]) if gateway else -1
    spans = [(first, gap - 1), (gap + 1, last)] if first <= gap <= last else [(first, last)]
    return [{"start": str(block[start]), "end": str(block[end])} for start, end in spans if start <= end]
