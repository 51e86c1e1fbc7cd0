"""What Cinder says about itself: versions, zones, limits and quotas."""

from stacks.sandbox.cinder.base import QUOTAS, api
from stacks.sandbox.core.calls import ZONE, Call
from stacks.sandbox.core.checks import mapping, section
from stacks.sandbox.core.quotas import require_own
from stacks.sandbox.core.store import Doc

LIMITS = {
    "volumes": ("maxTotalVolumes", "totalVolumesUsed"),
    "snapshots": ("maxTotalSnapshots", "totalSnapshotsUsed"),
    "backups": ("maxTotalBackups", "totalBackupsUsed"),
    "gigabytes": ("maxTotalVolumeGigabytes", "totalGigabytesUsed"),
    "backup_gigabytes": ("maxTotalBackupGigabytes", "totalBackupGigabytesUsed"),
}

api.documents[""] = api.documents["/v3"] = lambda root: {"versions": [api.describe("v3.0", root)]}


@api.route("GET", "/os-availability-zone")
def list_zones(call: Call) -> Doc:
    return {"availabilityZoneInfo": [{"zoneName": ZONE, "zoneState": {"available": True}}]}


@api.route("GET", "/limits")
def show_limits(call: Call) -> Doc:
    return {"limits": {"rate": [], "absolute": QUOTAS.absolute(call.store, call.tenant, LIMITS)}}


@api.route("GET", "/os-quota-sets/{tenant}")
def show_quota(call: Call, tenant: str) -> Doc:
    require_own(call, tenant, "volume_extension:quotas:show")
    quotas = QUOTAS.details(call.store, tenant) if call.flag("usage") else QUOTAS.limits(call.store, tenant)
    return {"quota_set": {"id": tenant, **quotas}}


@api.route("GET", "/os-quota-sets/{tenant}/defaults")
def show_default_quota(call: Call, tenant: str) -> Doc:
    return {"quota_set": {"id": tenant, **dict.fromkeys(QUOTAS.usages, -1)}}


@api.route("PUT", "/os-quota-sets/{tenant}")
def set_quota(call: Call, tenant: str) -> Doc:
    call.require_admin("volume_extension:quotas:update")
    given = section(call, "quota_set", mapping())
    QUOTAS.change(call.store, tenant, {name: given[name] for name in given.keys() - {"tenant_id", "id"}})
    return {"quota_set": QUOTAS.limits(call.store, tenant)}


@api.route("DELETE", "/os-quota-sets/{tenant}")
def reset_quota(call: Call, tenant: str) -> None:
    call.require_admin("volume_extension:quotas:delete")
    QUOTAS.reset(call.store, tenant)
