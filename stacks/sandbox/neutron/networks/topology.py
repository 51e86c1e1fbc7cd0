"""A routed network made on demand, for a tenant that has none."""

from stacks.sandbox.core.calls import OPERATOR, Call, Refusal
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.base import api, disallowed
from stacks.sandbox.neutron.networks.networks import NETWORKS
from stacks.sandbox.neutron.networks.subnets import SUBNETS
from stacks.sandbox.neutron.ports.ports import PORTS
from stacks.sandbox.neutron.routers.interfaces import join
from stacks.sandbox.neutron.routers.routers import ROUTERS


def allocate(call: Call, tenant: str) -> Doc:
    if network := call.store.first("network", _automatic_for=tenant):
        return network
    call, external = call.elevated(tenant), _external(call)
    network = NETWORKS.create(call, {"name": "auto_allocated_network", "_automatic_for": tenant})
    block = {"name": "auto_allocated_subnet_v4", "ip_version": 4, "cidr": "10.255.0.0/24"}
    subnet = SUBNETS.create(call, {"network_id": network["id"], **block})
    gateway = {"external_gateway_info": {"network_id": external["id"]}}
    join(call, ROUTERS.create(call, {"name": "auto_allocated_router", "_automatic_for": tenant, **gateway}), subnet)
    return network


def _external(call: Call) -> Doc:
    if network := call.store.first("network", project_id=OPERATOR, **{"router:external": True}):
        return network
    raise Refusal(409, "Deployment error: No default router:external network.", "AutoAllocationFailure")


def _check_own(call: Call, tenant: str, verb: str) -> None:
    if tenant != call.tenant and not call.caller.admin:
        raise disallowed(f"{verb}_auto_allocated_topology")


@api.route("GET", "/auto-allocated-topology/{tenant}")
def show(call: Call, tenant: str) -> Doc:
    _check_own(call, tenant, "get")
    if call.param("fields") == "dry-run":
        _external(call)
        return {"auto_allocated_topology": {"dry-run": "pass"}}
    return {"auto_allocated_topology": {"id": allocate(call, tenant)["id"], "project_id": tenant, "tenant_id": tenant}}


@api.route("DELETE", "/auto-allocated-topology/{tenant}", 204)
def delete(call: Call, tenant: str) -> None:
    _check_own(call, tenant, "delete")
    for router in call.store.find("router", _automatic_for=tenant):
        for port in call.store.find("port", device_id=router["id"]):
            PORTS.delete(call, port)
        ROUTERS.delete(call, router)
    for network in call.store.find("network", _automatic_for=tenant):
        NETWORKS.delete(call, network)
