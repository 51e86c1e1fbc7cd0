"""Cinder. Importing a module adds its routes."""

from stacks.sandbox.cinder import about, actions, backups, qos, snapshots, types, volumes  # noqa: F401
from stacks.sandbox.cinder.base import api

__all__ = ["api"]
