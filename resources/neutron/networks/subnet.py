import ipaddress
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from resources.contract import Blocker, Change, Claim, Context, Failure, Thing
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

    def translate(self, given: Values) -> Values:
        """A gateway of null is no gateway, where any other null is a property left out."""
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
        if known(values.get("network"), values.get("cidr")):
            yield Claim("range", values["network"], "cidr", cidr=values["cidr"])

    def fields(self, ctx: Context, values: Values) -> dict[str, Any]:
        body = super().fields(ctx, values)
        return body | {"gateway_ip": None} if body.get("gateway_ip") == "" else body

    def noted(self, row: Values, values: Values) -> Values:
        return {name: row[name] for name in _FILLED_IN if name not in values}

    def update_body(self, ctx: Context, thing: Thing, change: Change) -> dict[str, Any]:
        """Left out, the gateway and the pools go back to what Neutron had chosen, or to none if it never chose."""
        chosen = {name: thing.data[name] for name in _FILLED_IN if name in thing.data}
        return super().update_body(ctx, thing, Change({**chosen, **change.values}, change.names))

    def forces_replacement(self, thing: Thing, change: Change) -> Iterable[str]:
        """Neutron gives a subnet a segment only once."""
        moves = "segment" in change.names and thing.values.get("segment") not in (None, change.values.get("segment"))
        return [*super().forces_replacement(thing, change), *(["segment"] if moves else [])]

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        ports = blockers.lasting(api.rows(ctx, "ports", fixed_ips=f"subnet_id={thing.physical_id}"))
        if thing.values.get("ipv6_address_mode", thing.values.get("ipv6_ra_mode")) in ("slaac", "dhcpv6-stateless"):
            ports = [port for port in ports if port["device_owner"] in api.INTERFACE_OWNERS]  # others just lose it
        return blockers.ports(ports, "is on this subnet")

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        if "cidr" not in values or "overlaps" not in str(error):
            return super().obstacles(ctx, values, error)
        return [
            Blocker("subnet", row["id"], row["name"], relation=f"has the overlapping range {row['cidr']}")
            for row in api.rows(ctx, "subnets", network_id=values["network"])
            if ipaddress.ip_network(row["cidr"]).overlaps(ipaddress.ip_network(values["cidr"]))
        ]
