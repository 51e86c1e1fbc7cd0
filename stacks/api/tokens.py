"""Tokens. One is signed, not stored: it names an API secret and the time at which it expires."""

import time
from typing import NamedTuple

from django.core import signing

from stacks.operations import keystone
from stacks.operations.accounts.credentials import Principal, principal_of

LIFETIME = 3600


class Grant(NamedTuple):
    principal: Principal
    expires: int
    foreign: keystone.Token | None = None


def issue(grant: Grant) -> str:
    return _signer().sign(f"{grant.principal.secret_id}.{grant.expires}")


def check(token: str) -> Grant | None:
    """Returns the grant of a token that Anneal issued, or None if it is invalid, expired or revoked."""
    try:
        secret_id, _, expires = _signer().unsign(token).partition(".")
    except (signing.BadSignature, UnicodeError):
        return None
    principal = principal_of(secret_id) if int(expires) > time.time() else None
    return Grant(principal, int(expires)) if principal else None


def check_any(token: str) -> Grant | None:
    """Returns the grant of a token from Anneal or from Keystone, or None if neither accepts it."""
    if grant := check(token):
        return grant
    if not (foreign := keystone.validate(token)):
        return None
    actor, admin = keystone.actor_of(foreign), keystone.is_cloud_admin(foreign)
    return Grant(Principal(actor, foreign.facts["user"]["id"], cloud_admin=admin), int(foreign.expires), foreign)


def _signer() -> signing.Signer:
    return signing.Signer(salt="api-token", sep=".")
