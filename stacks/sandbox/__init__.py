"""The embedded cloud: OpenStack's services as one WSGI application. It boots no machines."""

from stacks.sandbox.app import Sandbox
from stacks.sandbox.core.calls import Caller
from stacks.sandbox.services import catalog

__all__ = ["Caller", "Sandbox", "catalog"]
