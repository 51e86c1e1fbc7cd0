"""The services of this cloud. One that is listed here is routed to, seeded and put in the catalog."""

from typing import Any
from urllib.parse import quote

from stacks.sandbox import (
    aodh,
    barbican,
    cinder,
    control,
    designate,
    directory,
    glance,
    keystone,
    manila,
    neutron,
    nova,
    octavia,
    swift,
)

SERVICES = {
    module.api.name: module.api
    for module in (directory, neutron, nova, cinder, glance, octavia, designate, swift, aodh, barbican, manila, control)
}


def catalog(base_url: str, tenant: str) -> list[dict[str, Any]]:
    """Keystone's catalog entries for a sandbox that is served at `base_url`."""
    return [
        _entry(kind, api.product, base_url.rstrip("/") + api.endpoint.format(tenant=quote(tenant, safe="")))
        for api in SERVICES.values()
        for kind in api.types
    ]


def _entry(kind: str, name: str, url: str) -> dict[str, Any]:
    place = {"region": keystone.REGION, "region_id": keystone.REGION, "url": url}
    endpoints = [{"id": f"{kind}-{face}", "interface": face, **place} for face in ("public", "internal", "admin")]
    return {"id": kind, "type": kind, "name": name, "endpoints": endpoints}
