"""Reads a project's limits, and what it has used of them, from Nova, Neutron and Cinder."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

from resources.cloud.lookup import KINDS
from resources.contract import Cloud, CloudError, NotFound, Unreachable


class QuotaApi(NamedTuple):
    title: str
    path: str
    key: str  # around the quotas
    used: str  # the field that has what is used


APIS = {
    "compute": QuotaApi("Nova", "/os-quota-sets/{}/detail", "quota_set", "in_use"),
    "network": QuotaApi("Neutron", "/quotas/{}/details", "quota", "used"),
    "block-storage": QuotaApi("Cinder", "/os-quota-sets/{}?usage=true", "quota_set", "in_use"),
}
_DEFAULT_GROUP = {"security_group": 1, "security_group_rule": 4}


class Limit(NamedTuple):
    limit: int  # below 0 for none
    used: int  # with what is reserved for creates that are under way


def read_limits(cloud: Cloud, service: str, *, key_pairs: bool = False) -> dict[str, Limit]:
    """Return the quotas by name. Nova says that no key pair is used, so with `key_pairs` they are counted."""
    api = APIS[service]
    answer = cloud.call(service, "GET", api.path.format(quote(cloud.tenant, safe="")))
    try:
        rows = {name: row for name, row in answer[api.key].items() if isinstance(row, dict)}
        limits = {n: Limit(int(r["limit"]), int(r[api.used]) + int(r.get("reserved", 0))) for n, r in rows.items()}
    except (AttributeError, LookupError, TypeError, ValueError):
        raise Unreachable(f"{api.title} did not answer with quotas.") from None
    if key_pairs and "key_pairs" in limits and limits["key_pairs"].limit >= 0:
        limits["key_pairs"] = limits["key_pairs"]._replace(used=len(cloud.lookup("keypair")))
    return limits


def first_use(limits: Mapping[str, Limit], taken: Collection[str]) -> Mapping[str, int]:
    """Return what Neutron takes for a project's default security group, if one of these things brings that about."""
    unborn = "security_group" in limits and not limits["security_group"].used
    return _DEFAULT_GROUP if unborn and not {"network", "port", "security_group"}.isdisjoint(taken) else {}


def read_thing(cloud: Cloud, kind_name: str, thing_id: str) -> dict[str, Any]:
    """Return all fields of the thing; none if it is gone or may not be seen."""
    kind = KINDS[kind_name]
    try:
        answer = cloud.call(kind.service, "GET", f"{kind.path}/{quote(thing_id, safe='')}")
    except CloudError as error:
        if isinstance(error, NotFound) or error.status == 403:
            return {}
        raise
    return dict(answer[kind.singular] if kind.singular else answer)
