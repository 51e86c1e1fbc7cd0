"""The way to an OpenStack cloud."""

from resources.cloud.client import OpenStack
from resources.cloud.identity import TokenInfo

__all__ = ["OpenStack", "TokenInfo"]
