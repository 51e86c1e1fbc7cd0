"""Nova. Importing a module adds its routes."""

from stacks.sandbox.nova import (  # noqa: F401
    about,
    actions,
    aggregates,
    boot,
    disks,
    flavors,
    groups,
    keypairs,
    labels,
    nics,
    servers,
)
from stacks.sandbox.nova.base import api

__all__ = ["api"]
