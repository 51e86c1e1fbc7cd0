"""The authorization code flow with PKCE. Authlib checks the state, and the ID token's signature, nonce and claims."""

import functools
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import requests
from django.http import HttpRequest

from resources.cloud.connection_errors import why_unanswered
from stacks.operations.errors import Forbidden, Unavailable
from stacks.site.single_sign_on import Oidc

PATIENCE = 10.0  # seconds
CLOCK_SKEW = 60  # seconds

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Identity:
    """Whom the provider vouches for."""

    subject: str
    name: str
    groups: frozenset[str]


def start_url(oidc: Oidc, request: HttpRequest, back: str) -> str:
    """Returns where to send the browser, and notes in its session what the answer has to match."""
    with _refusing(oidc):
        return str(_client(oidc).authorize_redirect(request, back).url)


def identity_in(oidc: Oidc, request: HttpRequest) -> Identity:
    """Returns the identity that the provider's answer stands for. Raises `Forbidden` if anything is wrong with it."""
    with _refusing(oidc):
        client = _client(oidc)
        token = client.authorize_access_token(request, leeway=CLOCK_SKEW)
        if "id_token" not in token:
            raise Forbidden(f"{oidc.label} sent no ID token.")
        claims = dict(token["userinfo"])
        lacking = any(_claim(claims, name) is None for name in (oidc.name_claim, oidc.groups_claim))
        if lacking and "userinfo_endpoint" in client.server_metadata:
            given = {name: value for name, value in claims.items() if value is not None}
            claims = {**client.userinfo(token=token), **given}
    subject, groups = claims["sub"], _claim(claims, oidc.groups_claim)
    if not (isinstance(subject, str) and 0 < len(subject) <= 255 and subject.isprintable()):
        raise Forbidden(f"{oidc.label} did not say who you are.")
    listed = groups if isinstance(groups, list) else [groups]
    name = _claim(claims, oidc.name_claim) or claims.get("email") or subject
    return Identity(subject, str(name), frozenset(group for group in listed if isinstance(group, str)))


def _claim(claims: dict[str, Any], name: str) -> Any:
    """Returns a claim, or None. Unless a claim has that very name, dots lead into maps, as in realm_access.roles."""
    if name in claims:
        return claims[name]
    first, _, rest = name.partition(".")
    return _claim(claims[first], rest) if isinstance(claims.get(first), dict) else None


@contextmanager
def _refusing(oidc: Oidc) -> Iterator[None]:
    """Turns the libraries' errors into refusals. Anybody can put words in an answer, so only its code is shown."""
    from authlib.common.errors import AuthlibBaseError
    from joserfc.errors import JoseError

    try:
        yield
    except (AuthlibBaseError, JoseError) as error:
        logger.warning("A sign-in with OpenID Connect was refused: %.300r", str(error))
        code = error.error if re.fullmatch(r"\w{1,40}", str(error.error)) else "an error"
        raise Forbidden(f"The answer from {oidc.label} was refused ({code}).") from None
    except requests.RequestException as error:
        why = f"it answered {error.response.status_code}" if error.response is not None else why_unanswered(error)
        raise Unavailable(f"{oidc.label} cannot be used: {why}") from None
    except (ValueError, KeyError, RuntimeError) as error:
        logger.warning("A sign-in with OpenID Connect failed: %.300r", error)
        raise Unavailable(f"{oidc.label} did not answer as an OpenID Connect provider does.") from None


@functools.cache
def _client(oidc: Oidc) -> Any:
    """Returns Authlib's client, which keeps the provider's metadata and keys. Only a sign-in pays for its import."""
    from authlib.integrations.django_client import OAuth

    return OAuth().register(
        "oidc",
        client_id=oidc.client_id,
        client_secret=oidc.client_secret,
        issuer=oidc.issuer,
        server_metadata_url=f"{oidc.issuer.removesuffix('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": oidc.scopes,
            "code_challenge_method": "S256",
            "default_timeout": PATIENCE,
            "verify": oidc.ca_bundle or True,
        },
    )
