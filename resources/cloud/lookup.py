"""Finds things by name or id. To add a kind, add a row to `KINDS`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote

from resources.cloud.identity import TokenInfo
from resources.contract import Cloud, CloudError, Failure, Match, NotFound
from resources.values import Values, plain

_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)


@dataclass(frozen=True)
class Endpoint:
    service: str
    path: str
    plural: str
    singular: str = ""  # the key around one row, if there is one
    name_field: str = "name"
    name_filter: Callable[[str], str] | None = str  # None: the list cannot be filtered, and its ids may be any text
    own_first: bool = False  # every project has one of the same name, and an admin sees them all
    hides_private: bool = False  # an admin's list has only the public ones unless it asks for all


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
    "trunk": Endpoint("network", "/trunks", "trunks", "trunk"),
    "image": Endpoint("image", "/images", "images", name_filter=_without_operator),
    "flavor": Endpoint("compute", "/flavors", "flavors", "flavor", name_filter=None, hides_private=True),
    "keypair": Endpoint("compute", "/os-keypairs", "keypairs", "keypair", name_filter=None),
    "server": Endpoint("compute", "/servers", "servers", "server", name_filter=_longest_word),
    "server_group": Endpoint("compute", "/os-server-groups", "server_groups", "server_group", name_filter=None),
    "volume": Endpoint("block-storage", "/volumes", "volumes", "volume"),
    "volume_type": Endpoint(
        "block-storage", "/types", "volume_types", "volume_type", name_filter=None, hides_private=True
    ),
    "snapshot": Endpoint("block-storage", "/snapshots", "snapshots", "snapshot"),
    "backup": Endpoint("block-storage", "/backups", "backups", "backup"),
    "project": Endpoint("identity", "/projects", "projects", "project"),
    "loadbalancer": Endpoint("load-balancer", "/lbaas/loadbalancers", "loadbalancers", "loadbalancer"),
    "listener": Endpoint("load-balancer", "/lbaas/listeners", "listeners", "listener"),
    "pool": Endpoint("load-balancer", "/lbaas/pools", "pools", "pool"),
    "l7policy": Endpoint("load-balancer", "/lbaas/l7policies", "l7policies", "l7policy"),
    "loadbalancer_flavor": Endpoint("load-balancer", "/lbaas/flavors", "flavors", "flavor"),
    "zone": Endpoint("dns", "/zones", "zones"),
}


def matches(cloud: Cloud, kind_name: str, text: str | None) -> list[Match]:
    if kind_name not in KINDS:
        raise Failure(f'Things of the kind "{kind_name}" cannot be looked up.')
    kind = KINDS[kind_name]
    if text is None:
        return [_match(kind, row) for row in _listed(cloud, kind, None)]
    text = str(plain(text))
    if kind_name != "keypair" and _UUID.fullmatch(text) and (row := _by_id(cloud, kind, text)):
        return [_match(kind, row)]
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
    params = {**(params or {}), "is_public": "None"} if kind.hides_private else params
    # Nova wraps each key pair once more.
    return [row.get("keypair", row) for row in cloud.rows(kind.service, kind.path, kind.plural, params)]


def _match(kind: Endpoint, row: Values) -> Match:
    return Match(str(row.get("id") or row["name"]), row.get(kind.name_field) or "")
