"""Passwords and tokens. Both follow from the key, so neither is stored."""

import base64
import hmac
import json
import time

from stacks.sandbox.core.calls import Caller

LIFETIME = 24 * 3600
ADMIN = "admin:"


def password(key: str, user: str) -> str:
    return hmac.new(key.encode(), user.encode(), "sha256").hexdigest()


def sign_in(key: str, user: str, secret: str) -> Caller | None:
    if not hmac.compare_digest(password(key, user).encode(), secret.encode()):
        return None
    return Caller(user.removeprefix(ADMIN), user, admin=user.startswith(ADMIN))


def issue(key: str, caller: Caller, expires: int) -> str:
    claims = json.dumps([expires, caller.tenant, caller.user, caller.admin])
    payload = base64.urlsafe_b64encode(claims.encode()).decode()
    return f"{payload}.{_signature(key, payload)}"


def verify(key: str, token: str) -> tuple[Caller, int] | None:
    """The token's holder, and when it expires."""
    payload, _, signature = token.partition(".")
    if not hmac.compare_digest(_signature(key, payload).encode(), signature.encode()):
        return None
    expires, tenant, user, admin, *_ = json.loads(base64.urlsafe_b64decode(payload))  # an earlier release's has more
    return (Caller(tenant, user, admin), expires) if expires > time.time() else None


def _signature(key: str, payload: str) -> str:
    # Not the key itself: with that, the password of a suitably named tenant would be a signature.
    return hmac.digest(f"token:{key}".encode(), payload.encode(), "sha256").hex()
