"""Running as a service in a Keystone's catalog, whose tokens, projects, roles and passwords replace the local ones."""

from stacks.operations.keystone.accounts import administers_cloud, follow, membership, sign_in
from stacks.operations.keystone.client import Token, configured, validate
from stacks.operations.keystone.delegations import caller_of
from stacks.operations.keystone.mapping import actor_of, is_cloud_admin

__all__ = [
    "Token",
    "actor_of",
    "administers_cloud",
    "caller_of",
    "configured",
    "follow",
    "is_cloud_admin",
    "membership",
    "sign_in",
    "validate",
]
