"""Security group rules: how they are written, and when Neutron takes two for the same."""

import ipaddress
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from resources.neutron.properties import known
from resources.schema import Cidr, Flaw, Integer, Schema, Text, Where
from resources.values import Values

_PROTOCOLS = {
    "icmp": 1, "igmp": 2, "ipip": 4, "tcp": 6, "egp": 8, "udp": 17, "dccp": 33, "ipv6-encap": 41, "ipv6-route": 43,
    "ipv6-frag": 44, "rsvp": 46, "gre": 47, "esp": 50, "ah": 51, "icmpv6": 58, "ipv6-icmp": 58, "ipv6-nonxt": 59,
    "ipv6-opts": 60, "ospf": 89, "vrrp": 112, "pgm": 113, "sctp": 132, "udplite": 136,
}  # fmt: skip
_ICMP, _ICMP_V6 = 1, 58
ANY = "any"
KIND = "security_group_rule"


@dataclass(frozen=True, kw_only=True)
class Protocol(Text):
    def convert(self, value: Any, where: Where, flaws: list[Flaw]) -> Any:
        word = super().convert(value, where, flaws).lower() or ANY
        if word != ANY and word not in _PROTOCOLS and not (word.isdecimal() and len(word) < 4 and int(word) < 256):
            raise ValueError('is not a protocol: give a name such as tcp, a number up to 255, or "any"')
        return word


FIELDS: Schema = {
    "direction": Text(doc="Which way the traffic goes.", default="ingress", allowed=("ingress", "egress")),
    "ethertype": Text(doc="The address family.", default="IPv4", allowed=("IPv4", "IPv6")),
    "protocol": Protocol(doc="A name such as tcp, or a number. By default any."),
    "port_range_min": Integer(doc="The first port; for ICMP, the type.", minimum=0, maximum=65535),
    "port_range_max": Integer(doc="The last port; for ICMP, the code.", minimum=0, maximum=65535),
    "remote_ip_prefix": Cidr(doc="The addresses at the other end. By default all."),
    "description": Text(doc="What the rule is for.", max_length=255),
}


def reversed_ports(rule: Values, protocol: Any, where: Where = ()) -> Iterator[Flaw]:
    first, last = rule.get("port_range_min"), rule.get("port_range_max")
    icmp = not known(protocol) or str(_PROTOCOLS.get(protocol, protocol)) in (str(_ICMP), str(_ICMP_V6))
    if isinstance(first, int) and isinstance(last, int) and first > last and not icmp:
        yield Flaw((*where, "port_range_max"), 'is less than "port_range_min"')


def sent(rule: Values) -> dict[str, Any]:
    return {field: value for field, value in rule.items() if (field, value) != ("protocol", ANY)}


def meaning(rule: Values) -> str:
    """Return a text that is equal for rules, given in Neutron's fields, which let the same traffic through."""
    protocol = rule.get("protocol") or ANY
    number = int(protocol) if str(protocol).isdecimal() else _PROTOCOLS.get(protocol, protocol)
    if number == _ICMP and rule["ethertype"] == "IPv6":
        number = _ICMP_V6
    first, last = rule.get("port_range_min"), rule.get("port_range_max")
    ports = "any" if (first, last) in ((None, None), (1, 65535)) else f"{first}-{last}"
    prefix = ipaddress.ip_network(rule.get("remote_ip_prefix") or "0.0.0.0/0", strict=False)
    remote = rule.get("remote_group_id") or rule.get("remote_address_group_id") or (prefix if prefix.prefixlen else ANY)
    return f"{rule['direction']} {rule['ethertype']} protocol {number} ports {ports} remote {remote}"
