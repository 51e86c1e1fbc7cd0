"""Keystone's WebSSO: the browser signs in at Keystone, which posts an unscoped token back to the dashboard."""

import time
from datetime import datetime
from urllib.parse import quote, urlencode

from django.conf import settings
from django.contrib.auth.models import User

from resources.cloud import catalog
from stacks.models import UsedToken
from stacks.operations.errors import Forbidden
from stacks.operations.keystone.accounts import user_for
from stacks.operations.keystone.client import Token, validate
from stacks.site.single_sign_on import WebSso

CLOCK_SKEW = 60.0  # seconds by which Keystone's clock may be behind


def keystone_url() -> str:
    """Returns the address at which browsers reach Keystone."""
    return catalog.versioned("identity", settings.ANNEAL_KEYSTONE_WEBSSO_URL or settings.ANNEAL_KEYSTONE_URL)


def start_url(choice: WebSso, origin: str) -> str:
    """Returns where to send the browser. Keystone answers only to an `origin` that is in its `trusted_dashboard`."""
    protocol, provider = quote(choice.protocol, safe=""), quote(choice.provider, safe="")
    path = f"identity_providers/{provider}/protocols/{protocol}/websso" if provider else f"websso/{protocol}"
    return f"{keystone_url()}/auth/OS-FEDERATION/{path}?{urlencode({'origin': origin})}"


def sign_in(text: str, choice: WebSso, began: float) -> tuple[User, Token]:
    """Returns the user and their token, if Keystone issued it for the sign-in that began then. It serves only once."""
    if not (token := validate(text)):
        raise Forbidden("Keystone does not accept the token. It may have expired.")
    if not _came_by(token, choice):
        raise Forbidden(f"The token does not come from a sign-in with {choice.label}.")
    if datetime.fromisoformat(token.facts["issued_at"]).timestamp() < began - CLOCK_SKEW:
        raise Forbidden("The token is older than this sign-in.")
    UsedToken.objects.filter(expires__lt=time.time() - CLOCK_SKEW).delete()
    # By its audit id, as one token can be spelled in several ways.
    _, new = UsedToken.objects.get_or_create(audit_id=token.facts["audit_ids"][-1], defaults={"expires": token.expires})
    if not new:
        raise Forbidden("The token has been used to sign in already.")
    return user_for(token.facts["user"]), token


def _came_by(token: Token, choice: WebSso) -> bool:
    """True for the unscoped token that this protocol issues. One for a user that Keystone keeps names no provider."""
    provider = token.facts["user"].get("OS-FEDERATION", {}).get("identity_provider", {}).get("id")
    if provider and choice.provider and provider != choice.provider:
        return False
    return token.facts["methods"] == [choice.protocol] and not token.roles
