"""Nova. Importing a module adds its routes."""

from stacks.sandbox.nova import about, actions, boot, disks, flavors, groups, keypairs, labels, nics, servers  # noqa: F401
from stacks.sandbox.nova.base import api

__all__ = ["api"]
