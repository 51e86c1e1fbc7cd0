"""Octavia's quotas, which are kept and shown, but not enforced."""

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.checks import mapping, section
from stacks.sandbox.core.quotas import Quotas, count, require_own
from stacks.sandbox.core.store import Doc
from stacks.sandbox.octavia.parts import api

KINDS = ("loadbalancer", "listener", "pool", "member", "healthmonitor", "l7policy", "l7rule")
QUOTAS = Quotas("load-balancer", {kind: count(kind) for kind in KINDS})


@api.route("GET", "/lbaas/quotas/{tenant}/default")
def show_default_quota(call: Call, tenant: str) -> Doc:
    return {"quota": dict.fromkeys(KINDS, -1)}


@api.route("GET", "/lbaas/quotas/{tenant}")
def show_quota(call: Call, tenant: str) -> Doc:
    require_own(call, tenant, "os_load-balancer_api:quota:get_one")
    return {"quota": {"project_id": tenant, **QUOTAS.limits(call.store, tenant)}}


@api.route("PUT", "/lbaas/quotas/{tenant}", 202)
def set_quota(call: Call, tenant: str) -> Doc:
    call.require_admin("os_load-balancer_api:quota:put")
    QUOTAS.change(call.store, tenant, section(call, "quota", mapping()))
    return show_quota(call, tenant)


@api.route("DELETE", "/lbaas/quotas/{tenant}", 202)
def reset_quota(call: Call, tenant: str) -> None:
    call.require_admin("os_load-balancer_api:quota:delete")
    if not call.store.get("quota", f"{QUOTAS.service}/{tenant}"):
        raise Refusal(404, f"Quotas {tenant} not found.")
    QUOTAS.reset(call.store, tenant)
