"""Running as a service in a Keystone's catalog, whose tokens, projects, roles and passwords replace the local ones."""

from stacks.operations.keystone.accounts import follow, membership, sign_in
from stacks.operations.keystone.client import Token, configured, validate
from stacks.operations.keystone.delegations import caller_of
from stacks.operations.keystone.mapping import actor_of

__all__ = ["Token", "actor_of", "caller_of", "configured", "follow", "membership", "sign_in", "validate"]
