"""Octavia. Importing a module adds its routes."""

from stacks.sandbox.octavia import balancers, l7, listeners, pools, quotas  # noqa: F401
from stacks.sandbox.octavia.parts import api

__all__ = ["api"]
