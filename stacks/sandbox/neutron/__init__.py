"""Neutron. Importing a module adds its routes."""

from stacks.sandbox.neutron import (  # noqa: F401
    about,
    address_groups,
    floating,
    forwarding,
    interfaces,
    networks,
    pools,
    ports,
    qos,
    rbac,
    routers,
    security,
    subnets,
    topology,
    trunks,
)
from stacks.sandbox.neutron.base import api

__all__ = ["api"]
