"""Properties and rules that several Neutron types share."""

import ipaddress
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from resources.schema import Address, Attribute, Boolean, Cidr, Flaw, Formatted, ListOf, Map, Reference, Text
from resources.values import Unknown, Values

NAME = Text(doc="Its name in the cloud. By default one is made up.", updatable=True, max_length=255)
DESCRIPTION = Text(doc="What it is for.", updatable=True, max_length=255)
TAGS = ListOf(Text(max_length=255), doc="Labels to find it by.", updatable=True, ordered=False)
VALUE_SPECS = Map(doc="Further fields, sent to Neutron as they are.", updatable=True, default={})
ADMIN_STATE_UP = Boolean(doc="Whether it is switched on.", updatable=True, default=True)
TENANT_ID = Formatted(doc="The id of the project that owns it. Only an admin may name another.")
QOS_POLICY = Reference("qos_policy", doc="The QoS policy that applies to it.", updatable=True)
FIXED_IP = Map(
    {
        "subnet": Reference("subnet", doc="The subnet to take the address from.", formerly="subnet_id"),
        "ip_address": Address(doc="The address. By default a free one."),
    }
)
ROUTE_FIELDS = {
    "destination": Cidr(doc="The range that the route leads to.", required=True),
    "nexthop": Address(doc="The address that traffic is sent through.", required=True),
}
ROUTE = Map(ROUTE_FIELDS)

COMMON_ATTRIBUTES = {"name": Attribute("Its name."), "tenant_id": Attribute("The id of the project that owns it.")}
STATUS = Attribute("Its status, such as ACTIVE.", volatile=True)


@dataclass(frozen=True, kw_only=True)
class AddressOrRange(Formatted):
    what = "an IP address or an address range"

    def parse(self, text: str) -> str:
        return str(ipaddress.ip_interface(text) if "/" in text else ipaddress.ip_address(text))


@dataclass(frozen=True, kw_only=True)
class DnsName(Formatted):
    """Neutron keeps these in lower case."""

    max_length: int | None = 255

    def parse(self, text: str) -> str:
        return text.lower()


@dataclass(frozen=True)
class FixedIps(ListOf):
    """A list in which a repeated item counts: naming a subnet twice asks for two addresses on it."""

    def same(self, one: Any, other: Any) -> bool:
        if not (isinstance(one, list) and isinstance(other, list)):
            return super().same(one, other)
        return len(one) == len(other) and all(one.count(item) == other.count(item) for item in one)


def known(*values: Any) -> bool:
    return all(value is not None and not isinstance(value, Unknown) for value in values)


def maps_in(value: Any) -> list[Values]:
    """Return the items of a list of maps, without any that are not known yet."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def not_both(written: Values, one: str, other: str) -> Iterator[Flaw]:
    # A value that is not known yet may turn out empty, which counts as not given.
    if all(known(written.get(name)) and written[name] for name in (one, other)):
        yield Flaw((other,), f'cannot be given together with "{one}"')


def exactly_one(written: Values, one: str, other: str) -> Iterator[Flaw]:
    yield from not_both(written, one, other)
    if one not in written and other not in written:
        yield Flaw((one,), f'is required, unless "{other}" is given')


def fixed_ips_sent(wanted: list[Values]) -> list[Values]:
    return [{"subnet_id" if key == "subnet" else key: value for key, value in ip.items()} for ip in wanted if ip]


def addresses_named(held: list[Values], asked: list[Values]) -> list[Values]:
    """Return `asked`, with an address that the port holds in place of each bare subnet.

    Neutron would keep that address anyway, but under a floating IP it refuses unless the address is named.
    """
    spare = [ip for ip in held if all(one.get("ip_address") != ip["ip_address"] for one in asked)]
    named = []
    for one in asked:
        match = None if "ip_address" in one else next((ip for ip in spare if one.items() <= ip.items()), None)
        spare = [ip for ip in spare if ip is not match]
        named.append(match or one)
    return named


def addresses_kept(held: list[Values], asked: list[Values]) -> list[Values]:
    """Return those of a port's addresses that it keeps when `asked` is wanted."""
    named = {one.get("ip_address") for one in addresses_named(held, asked)}
    return [ip for ip in held if ip["ip_address"] in named]


def fixed_ips_seen(held: list[Values], recorded: list[Values]) -> list[Values]:
    """Return `recorded` if the addresses held are what it asks for, else those addresses."""
    seen: list[Values] = [{"subnet": ip["subnet_id"], "ip_address": ip["ip_address"]} for ip in held]
    spare = list(seen)
    for wanted in sorted((ip for ip in recorded if ip), key=lambda ip: "ip_address" not in ip):
        match = next((ip for ip in spare if wanted.items() <= ip.items()), None)
        if match is None:
            return seen
        spare.remove(match)
    # Neutron adds an IPv6 address for each self-configuring subnet, asked for or not.
    return seen if any(recorded) and any(":" not in ip["ip_address"] for ip in spare) else recorded


def runs_in_zones(row: Values, name: str, values: Values) -> bool:
    """True if the name is availability_zone_hints, and the wanted zones are those that Neutron has put the thing in."""
    zones = set(row.get("availability_zones") or ())
    return name == "availability_zone_hints" and bool(zones) and zones == set(values.get(name, ()))
