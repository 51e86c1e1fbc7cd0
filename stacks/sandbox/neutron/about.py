"""What Neutron says about itself: versions, extensions and quotas."""

from stacks.sandbox.core.calls import ZONE, Call, Refusal
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.base import QUOTAS, api, disallowed
from stacks.sandbox.neutron.bodies import unwrap

EXTENSIONS = (
    *("address-group", "agent", "dhcp_agent_scheduler", "ip_allocation", "l3_agent_scheduler", "segment"),
    "metering",
    *("address-scope", "allowed-address-pairs", "auto-allocated-topology", "availability_zone", "binding"),
    *("default-subnetpools", "dns-integration", "dvr", "ext-gw-mode", "external-net", "extra_dhcp_opt", "extraroute"),
    *("extraroute-atomic", "filter-validation", "fip-port-details", "floating-ip-port-forwarding", "l3-ha"),
    *("ip-substring-filtering", "net-mtu", "net-mtu-writable", "network_availability_zone", "pagination"),
    *("port-security", "port-security-groups-filtering", "project-id", "provider", "qos", "qos-fip", "qos-pps-minimum"),
    *("quota_details", "quotas", "rbac-address-scope", "rbac-policies", "rbac-security-groups", "rbac-subnetpool"),
    *("revision-if-match", "router", "router_availability_zone", "security-group", "sorting", "standard-attr-tag"),
    *("standard-attr-description", "standard-attr-revisions", "standard-attr-timestamp", "stateful-security-group"),
    *("subnet-external-network", "subnet_allocation", "trunk", "trunk-details", "uplink-status-propagation"),
)

api.documents[""] = lambda root: {"versions": [api.describe("v2.0", root)]}


def _extension(alias: str) -> Doc:
    return {"alias": alias, "name": alias, "description": "", "updated": "2025-01-01T00:00:00-00:00", "links": []}


@api.route("GET", "/extensions")
def list_extensions(call: Call) -> Doc:
    return {"extensions": [_extension(alias) for alias in EXTENSIONS]}


@api.route("GET", "/extensions/{alias}")
def show_extension(call: Call, alias: str) -> Doc:
    if alias not in EXTENSIONS:
        raise Refusal(404, "The resource could not be found.", "HTTPNotFound")
    return {"extension": _extension(alias)}


@api.route("GET", "/availability_zones")
def list_zones(call: Call) -> Doc:
    return {
        "availability_zones": [{"name": ZONE, "resource": kind, "state": "available"} for kind in ("network", "router")]
    }


def _check_reader(call: Call, tenant: str) -> None:
    if tenant != call.tenant and not call.caller.admin:
        raise Refusal(403, "Only admin is authorized to access quotas for another tenant.", "AdminRequired")


@api.route("GET", "/quotas/{tenant}")
def show_quota(call: Call, tenant: str) -> Doc:
    _check_reader(call, tenant)
    return {"quota": QUOTAS.limits(call.store, tenant)}


@api.route("GET", "/quotas/{tenant}/default")
def show_default_quota(call: Call, tenant: str) -> Doc:
    return {"quota": dict.fromkeys(QUOTAS.usages, -1)}


@api.route("GET", "/quotas/{tenant}/details")
@api.route("GET", "/quotas/{tenant}/details.json")
def show_quota_details(call: Call, tenant: str) -> Doc:
    _check_reader(call, tenant)
    return {"quota": QUOTAS.details(call.store, tenant, "used")}


@api.route("PUT", "/quotas/{tenant}")
def set_quota(call: Call, tenant: str) -> Doc:
    if not call.caller.admin:
        raise disallowed("update_quota")
    given = unwrap(call.body, "quota")
    QUOTAS.change(call.store, tenant, {name: given[name] for name in given.keys() - {"force", "check_limit"}})
    return show_quota(call, tenant)


@api.route("DELETE", "/quotas/{tenant}", 204)
def reset_quota(call: Call, tenant: str) -> None:
    if not call.caller.admin:
        raise disallowed("delete_quota")
    QUOTAS.reset(call.store, tenant)
