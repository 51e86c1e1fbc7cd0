"""What Nova says about itself: versions, zones, limits and quotas."""

from stacks.sandbox.core.calls import ZONE, Call
from stacks.sandbox.core.checks import mapping, section
from stacks.sandbox.core.quotas import require_own
from stacks.sandbox.core.store import Doc
from stacks.sandbox.nova.base import QUOTAS, api

LIMITS = {
    "instances": ("maxTotalInstances", "totalInstancesUsed"),
    "cores": ("maxTotalCores", "totalCoresUsed"),
    "ram": ("maxTotalRAMSize", "totalRAMUsed"),
    "key_pairs": ("maxTotalKeypairs", ""),
    "server_groups": ("maxServerGroups", "totalServerGroupsUsed"),
}
FIXED_LIMITS = {"maxServerMeta": 128, "maxPersonality": 5, "maxPersonalitySize": 10240, "maxServerGroupMembers": -1}

api.documents[""] = lambda root: {"versions": [api.describe("v2.1", root)]}
api.documents["/v2.1"] = lambda root: {"version": api.describe("v2.1", root)}


@api.route("GET", "/os-availability-zone")
def list_zones(call: Call) -> Doc:
    return {"availabilityZoneInfo": [{"zoneName": ZONE, "zoneState": {"available": True}, "hosts": None}]}


@api.route("GET", "/os-availability-zone/detail")
def list_zones_in_detail(call: Call) -> Doc:
    call.require_admin("os_compute_api:os-availability-zone:detail")
    return list_zones(call)


@api.route("GET", "/limits")
def show_limits(call: Call) -> Doc:
    return {"limits": {"rate": [], "absolute": FIXED_LIMITS | QUOTAS.absolute(call.store, call.tenant, LIMITS)}}


@api.route("GET", "/os-quota-sets/{tenant}")
def show_quota(call: Call, tenant: str) -> Doc:
    require_own(call, tenant, "os_compute_api:os-quota-sets:show")
    return {"quota_set": {"id": tenant, **QUOTAS.limits(call.store, tenant)}}


@api.route("GET", "/os-quota-sets/{tenant}/detail")
def show_quota_details(call: Call, tenant: str) -> Doc:
    require_own(call, tenant, "os_compute_api:os-quota-sets:detail")
    return {"quota_set": {"id": tenant, **QUOTAS.details(call.store, tenant)}}


@api.route("GET", "/os-quota-sets/{tenant}/defaults")
def show_default_quota(call: Call, tenant: str) -> Doc:
    return {"quota_set": {"id": tenant, **dict.fromkeys(QUOTAS.usages, -1)}}


@api.route("PUT", "/os-quota-sets/{tenant}")
def set_quota(call: Call, tenant: str) -> Doc:
    call.require_admin("os_compute_api:os-quota-sets:update")
    given = section(call, "quota_set", mapping())
    QUOTAS.change(call.store, tenant, {name: given[name] for name in given.keys() - {"force"}})
    return {"quota_set": QUOTAS.limits(call.store, tenant)}


@api.route("DELETE", "/os-quota-sets/{tenant}", 202)
def reset_quota(call: Call, tenant: str) -> None:
    call.require_admin("os_compute_api:os-quota-sets:delete")
    QUOTAS.reset(call.store, tenant)
