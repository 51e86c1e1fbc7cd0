"""Finds things by name or id. To add a kind, add a row to `KINDS`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote

from resources.cloud.identity import TokenInfo
from resources.contract import Cloud, CloudError, Failure, Match, NotFound
from resources.values import Values, plain

_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_MAPPED_ID = re.compile(r"[0-9a-f]{64}")  # of a user or a group that Keystone has from a directory
_IN_A_DOMAIN = re.compile(r"(?P<name>[^{]+)\{(?P<domain>[^{}]+)\}")


@dataclass(frozen=True)
class Endpoint:
    service: str
    path: str
    plural: str
    singular: str = ""  # the key around one row, if there is one
    name_field: str = "name"
    name_filter: Callable[[str], str] | None = str  # None: the list cannot be filtered, and its ids may be any text
    own_first: bool = False  # every project has one of the same name, and an admin sees them all
    hides_private: str = ""  # the value of `is_public` without which an admin's list has only the public ones
    in_a_domain: bool = False  # it may be written as name{domain}


def _longest_word(name: str) -> str:
    """Nova reads the filter as a regular expression in its database's dialect."""
    return max(re.split(r"[^\w-]", name), key=len)


def _without_operator(name: str) -> str:
    """Glance reads what comes before a colon as an operator."""
    return f"eq:{name}" if ":" in name else name


KINDS = {
    "network": Endpoint("network", "/networks", "networks", "network"),
    "subnet": Endpoint("network", "/subnets", "subnets", "subnet"),
    "port": Endpoint("network", "/ports", "ports", "port"),
    "router": Endpoint("network", "/routers", "routers", "router"),
    "security_group": Endpoint("network", "/security-groups", "security_groups", "security_group", own_first=True),
    "floatingip": Endpoint("network", "/floatingips", "floatingips", "floatingip", "floating_ip_address"),
    "subnetpool": Endpoint("network", "/subnetpools", "subnetpools", "subnetpool"),
    "address_scope": Endpoint("network", "/address-scopes", "address_scopes", "address_scope"),
    "qos_policy": Endpoint("network", "/qos/policies", "policies", "policy"),
    "segment": Endpoint("network", "/segments", "segments", "segment"),
    "metering_label": Endpoint("network", "/metering/metering-labels", "metering_labels", "metering_label"),
    "trunk": Endpoint("network", "/trunks", "trunks", "trunk"),
    "image": Endpoint("image", "/images", "images", name_filter=_without_operator),
    "flavor": Endpoint("compute", "/flavors", "flavors", "flavor", name_filter=None, hides_private="None"),
    "keypair": Endpoint("compute", "/os-keypairs", "keypairs", "keypair", name_filter=None),
    "server": Endpoint("compute", "/servers", "servers", "server", name_filter=_longest_word),
    "server_group": Endpoint("compute", "/os-server-groups", "server_groups", "server_group", name_filter=None),
    "volume": Endpoint("block-storage", "/volumes", "volumes", "volume"),
    "volume_type": Endpoint(
        "block-storage", "/types", "volume_types", "volume_type", name_filter=None, hides_private="None"
    ),
    "snapshot": Endpoint("block-storage", "/snapshots", "snapshots", "snapshot"),
    "backup": Endpoint("block-storage", "/backups", "backups", "backup"),
    "project": Endpoint("identity", "/projects", "projects", "project", in_a_domain=True),
    "user": Endpoint("identity", "/users", "users", "user", in_a_domain=True),
    "group": Endpoint("identity", "/groups", "groups", "group", in_a_domain=True),
    "role": Endpoint("identity", "/roles", "roles", "role", in_a_domain=True),
    "domain": Endpoint("identity", "/domains", "domains", "domain", name_filter=None),
    "region": Endpoint("identity", "/regions", "regions", "region", "id", name_filter=None),
    "service": Endpoint("identity", "/services", "services", "service"),
    "loadbalancer": Endpoint("load-balancer", "/lbaas/loadbalancers", "loadbalancers", "loadbalancer"),
    "listener": Endpoint("load-balancer", "/lbaas/listeners", "listeners", "listener"),
    "pool": Endpoint("load-balancer", "/lbaas/pools", "pools", "pool"),
    "l7policy": Endpoint("load-balancer", "/lbaas/l7policies", "l7policies", "l7policy"),
    "loadbalancer_flavor": Endpoint("load-balancer", "/lbaas/flavors", "flavors", "flavor"),
    "qos_specs": Endpoint("block-storage", "/qos-specs", "qos_specs", "qos_specs", name_filter=None),
    "share_type": Endpoint(
        "shared-file-system", "/types", "share_types", "share_type", name_filter=None, hides_private="all"
    ),
    "share_network": Endpoint("shared-file-system", "/share-networks", "share_networks", "share_network"),
    "share_snapshot": Endpoint("shared-file-system", "/snapshots", "snapshots", "snapshot"),
    "security_service": Endpoint("shared-file-system", "/security-services", "security_services", "security_service"),
    "loadbalancer_zone": Endpoint(
        "load-balancer", "/lbaas/availabilityzones", "availability_zones", "availability_zone"
    ),
    "flavor_profile": Endpoint("load-balancer", "/lbaas/flavorprofiles", "flavorprofiles", "flavorprofile"),
    "zone_profile": Endpoint(
        "load-balancer", "/lbaas/availabilityzoneprofiles", "availability_zone_profiles", "availability_zone_profile"
    ),
    "zone": Endpoint("dns", "/zones", "zones"),
}


def matches(cloud: Cloud, kind_name: str, text: str | None) -> list[Match]:
    if kind_name not in KINDS:
        raise Failure(f'Things of the kind "{kind_name}" cannot be looked up.')
    kind = KINDS[kind_name]
    if text is None:
        return [_match(kind, row) for row in _listed(cloud, kind, None)]
    text = str(plain(text))
    is_id = _UUID.fullmatch(text) or (kind.in_a_domain and _MAPPED_ID.fullmatch(text))
    if kind_name != "keypair" and is_id and (row := _by_id(cloud, kind, text)):
        return [_match(kind, row)]
    if kind.in_a_domain and (placed := _IN_A_DOMAIN.fullmatch(text)):
        queries = [{"name": placed["name"], "domain_id": it.id} for it in matches(cloud, "domain", placed["domain"])]
        return [_match(kind, row) for query in queries for row in _listed(cloud, kind, query)]
    rows = _listed(cloud, kind, {kind.name_field: kind.name_filter(text)} if kind.name_filter else None)
    found = [row for row in rows if _match(kind, row).id == text]
    found = found or [row for row in rows if row.get(kind.name_field) == text]
    if kind.own_first:
        found = [row for row in found if row.get("project_id", row.get("tenant_id")) == cloud.tenant] or found
    return [_match(kind, row) for row in found]


def projects(cloud: Cloud, own: TokenInfo, text: str | None) -> list[Match]:
    """A member may not see other projects, yet may name one by its id, as when sharing a network."""
    this = Match(own.project_id, own.project_name)
    if text == own.project_id:
        return [this]
    try:
        return matches(cloud, "project", text)
    except CloudError as error:
        if error.status != 403:
            raise
    if text is None or text == own.project_name:
        return [this]
    return [Match(text, "")] if _UUID.fullmatch(text) else []


def _by_id(cloud: Cloud, kind: Endpoint, text: str) -> Values | None:
    try:
        answer: Values = cloud.call(kind.service, "GET", f"{kind.path}/{quote(text)}")
    except NotFound:
        return None
    return answer[kind.singular] if kind.singular else answer


def _listed(cloud: Cloud, kind: Endpoint, params: Values | None) -> list[Values]:
    params = {**(params or {}), "is_public": kind.hides_private} if kind.hides_private else params
    # Nova wraps each key pair once more.
    return [row.get("keypair", row) for row in cloud.rows(kind.service, kind.path, kind.plural, params)]


def _match(kind: Endpoint, row: Values) -> Match:
    return Match(str(row.get("id") or row["name"]), row.get(kind.name_field) or "")


def tenant_of(row: Values) -> str:
    """Return the project that a service's row belongs to; empty if it names none."""
    fields = ("project_id", "tenant_id", "os-vol-tenant-attr:tenant_id", "owner")
    return next((str(row[name]) for name in fields if row.get(name)), "")
