"""Neutron. Importing a module adds its routes."""

from stacks.sandbox.neutron import about, address_groups, agents, metering, qos, security  # noqa: F401
from stacks.sandbox.neutron.base import api
from stacks.sandbox.neutron.networks import networks, pools, rbac, subnets, topology  # noqa: F401
from stacks.sandbox.neutron.ports import ports, trunks  # noqa: F401
from stacks.sandbox.neutron.routers import floating, forwarding, interfaces, routers  # noqa: F401

__all__ = ["api"]
