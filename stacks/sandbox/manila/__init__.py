"""Manila. Importing a module adds its routes."""

from stacks.sandbox.manila import shares  # noqa: F401
from stacks.sandbox.manila.settings import api

__all__ = ["api"]
