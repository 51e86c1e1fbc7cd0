"""Custom constraints: those that can be checked here, and those that name something in a cloud."""

import functools
import ipaddress
import json
import re
import zoneinfo
from collections.abc import Callable, Mapping
from datetime import UTC, datetime

CONSTRAINT_KINDS: Mapping[str, str] = {
    "cinder.backup": "backup",
    "cinder.qos_specs": "qos_specs",
    "cinder.snapshot": "snapshot",
    "cinder.volume": "volume",
    "cinder.vtype": "volume_type",
    "designate.zone": "zone",
    "glance.image": "image",
    "keystone.domain": "domain",
    "keystone.group": "group",
    "keystone.project": "project",
    "keystone.region": "region",
    "keystone.role": "role",
    "keystone.service": "service",
    "keystone.user": "user",
    "manila.share_network": "share_network",
    "manila.share_snapshot": "share_snapshot",
    "manila.share_type": "share_type",
    "neutron.address_scope": "address_scope",
    "neutron.lbaas.listener": "listener",
    "neutron.lbaas.loadbalancer": "loadbalancer",
    "neutron.lbaas.pool": "pool",
    "neutron.network": "network",
    "neutron.port": "port",
    "neutron.qos_policy": "qos_policy",
    "neutron.router": "router",
    "neutron.security_group": "security_group",
    "neutron.segment": "segment",
    "neutron.subnet": "subnet",
    "neutron.subnetpool": "subnetpool",
    "nova.flavor": "flavor",
    "nova.keypair": "keypair",
    "nova.network": "network",
    "nova.server": "server",
    "octavia.availabilityzone": "loadbalancer_zone",
    "octavia.availabilityzoneprofile": "zone_profile",
    "octavia.flavor": "loadbalancer_flavor",
    "octavia.flavorprofile": "flavor_profile",
    "octavia.l7policy": "l7policy",
    "octavia.listener": "listener",
    "octavia.loadbalancer": "loadbalancer",
    "octavia.pool": "pool",
}

# Heat has these too. They name things that Anneal cannot look up, so they pass with a warning.
UNCHECKED = frozenset(
    {
        *("barbican.container", "barbican.secret", "blazar.reservation", "ironic.node"),
        *("ironic.portgroup", "magnum.cluster_template", "mistral.workflow", "neutron.flow_classifier"),
        *("neutron.lbaas.provider", "neutron.port_pair", "neutron.port_pair_group", "neutron.taas.tap_flow"),
        *("neutron.taas.tap_service", "nova.host"),
        *("test_constr", "trove.flavor", "zaqar.queue"),
    }
)

_MAC = r"(?i)[\da-f]{1,2}([:-][\da-f]{1,2}){5}|[\da-f]{1,4}([:.-][\da-f]{1,4}){2}|[\da-f]{6}[:-]?[\da-f]{6}"
_LABEL = r"(?!-)[A-Za-z0-9-]{1,63}(?<!-)"
_zones = functools.cache(zoneinfo.available_timezones)


def _cidr(text: str) -> object:
    return "/" in text and ipaddress.ip_network(text, strict=False)


def _dns_name(text: str) -> bool:
    labels = text.removesuffix(".").split(".")
    numeric_top = len(labels) > 1 and labels[-1].isdecimal()
    return len(text) <= 255 and not numeric_top and all(re.fullmatch(_LABEL, label) for label in labels)


def _future(text: str) -> bool:
    time = datetime.fromisoformat(text.strip())
    return time.replace(tzinfo=time.tzinfo or UTC) > datetime.now(UTC)


def _cron(text: str) -> bool:
    from croniter import croniter  # slow to import, and seldom needed

    return len(text) <= 1000 and croniter.is_valid(text)


LOCAL: Mapping[str, tuple[str, Callable[[str], object]]] = {
    "ip_addr": ("an IP address", ipaddress.ip_address),
    "net_cidr": ("an address range such as 10.0.0.0/24", _cidr),
    "ip_or_cidr": ("an IP address or an address range", lambda text: ipaddress.ip_network(text, strict=False)),
    "mac_addr": ("a MAC address", lambda text: re.fullmatch(_MAC, text)),
    "iso_8601": ("an ISO 8601 time", datetime.fromisoformat),
    "dns_name": ("a DNS name", lambda text: not text or _dns_name(text)),
    "rel_dns_name": ("a relative DNS name", lambda text: not text or (text[-1] != "." and _dns_name(f"{text}.a."))),
    "dns_domain": ("a DNS domain that ends with a dot", lambda text: not text or (text[-1] == "." and _dns_name(text))),
    "cron_expression": ("a cron expression", lambda text: not text or _cron(text)),
    "timezone": ("a time zone such as Europe/Oslo", lambda text: not text or text in _zones()),
    "expiration": ("an ISO 8601 time in the future", lambda text: not text or _future(text)),
    "json_string": ("JSON", lambda text: not text or [json.loads(text)]),
}
NAMES = frozenset({*CONSTRAINT_KINDS, *UNCHECKED, *LOCAL})


def local_complaint(name: str, text: str) -> str:
    """Returns why the text breaks the named constraint, or "" if it passes or only a cloud can tell."""
    if name not in LOCAL:
        return ""
    what, passes = LOCAL[name]
    try:
        return "" if passes(text) else f"is not {what}"
    except (ValueError, RecursionError):
        return f"is not {what}"
