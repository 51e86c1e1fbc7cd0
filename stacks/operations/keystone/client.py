"""Calls to Keystone. Each is made with the caller's own token, so Anneal needs no role there."""

import functools
import hashlib
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.conf import settings
from django.core.cache import cache

from resources.cloud import catalog
from resources.cloud.connection_errors import why_cloud_unanswered
from resources.cloud.origin import Answer, says_missing
from resources.cloud.refusals import shortened
from resources.values import Values
from stacks.operations.errors import Unavailable

T = TypeVar("T")

PATIENCE = 10.0  # seconds
_TOKEN = re.compile(r"[!-~]{1,16384}")


@dataclass(frozen=True)
class Token:
    """A token that Keystone has issued or validated. `facts` is Keystone's description of it."""

    text: str = field(repr=False)
    facts: Values = field(repr=False)
    expires: float

    @property
    def roles(self) -> list[Values]:
        return list(self.facts.get("roles", ()))


def configured() -> bool:
    return bool(settings.ANNEAL_KEYSTONE_URL)


def validate(text: str) -> Token | None:
    """Returns the token if Keystone accepts it, and otherwise None.

    Keystone refuses a token that has access rules, because Anneal does not offer to enforce them.
    """
    if not (configured() and _TOKEN.fullmatch(text)):
        return None
    token = cached(f"valid {text}", lambda: _token(send("GET", "/auth/tokens", text, subject=text), text))
    return token if token and token.expires > time.time() else None


def with_password(name: str, domain: str, password: str) -> Token | None:
    """Signs in with a password, and returns an unscoped token, or None if Keystone refuses."""
    user = {"name": name, "domain": {"name": domain}, "password": password}
    return _issue({"methods": ["password"], "password": {"user": user}}, "unscoped")


def scoped(text: str, project_id: str) -> Token | None:
    """Exchanges a token for one that is scoped to the project. Returns None if its user has no role there."""
    identity = {"methods": ["token"], "token": {"id": text}}
    return cached(f"scoped {project_id} {text}", lambda: _issue(identity, {"project": {"id": project_id}}))


def cached(key: str, ask: Callable[[], T | None]) -> T | None:
    """Returns `ask()`, cached in this process for ANNEAL_KEYSTONE_CACHE_SECONDS. None is not cached."""
    key = hashlib.sha256(key.encode()).hexdigest()
    answer: T | None = cache.get(key)
    if answer is None and (answer := ask()) is not None:
        cache.set(key, answer, settings.ANNEAL_KEYSTONE_CACHE_SECONDS)
    return answer


def send(method: str, path: str, token: str = "", body: Any = None, *, subject: str = "") -> Any:
    """Calls Keystone, and returns the response, or None if it refuses. Raises `Unavailable` if it does not answer."""
    from keystoneauth1 import exceptions

    url = catalog.versioned("identity", settings.ANNEAL_KEYSTONE_URL) + path
    headers = {name: value for name, value in (("X-Auth-Token", token), ("X-Subject-Token", subject)) if value}
    try:
        response = _session(settings.ANNEAL_KEYSTONE_CA_BUNDLE).request(
            url, method, json=body, headers=headers, authenticated=False, log=False
        )
        response.json()
    except (exceptions.BadRequest, exceptions.Unauthorized, exceptions.Forbidden):
        return None
    except exceptions.NotFound as error:
        if error.response is None or says_missing(Answer("identity", method, error.response)):
            return None
        raise Unavailable(shortened(f"Something other than Keystone answered: {error}")) from None
    except (exceptions.ClientException, OSError) as error:
        raise Unavailable(shortened(f"Keystone did not answer: {why_cloud_unanswered(error)}")) from None
    if response.status_code >= 300:
        raise Unavailable("Keystone redirects elsewhere. Correct ANNEAL_KEYSTONE_URL.")
    return response


def _issue(identity: Values, scope: Any) -> Token | None:
    return _token(send("POST", "/auth/tokens", body={"auth": {"identity": identity, "scope": scope}}))


def _token(response: Any, text: str = "") -> Token | None:
    from keystoneauth1 import access

    if response is None:
        return None
    info = access.create(resp=response, auth_token=text or None)
    assert info.auth_token
    assert info.expires
    return Token(info.auth_token, response.json()["token"], info.expires.timestamp())


@functools.cache
def _session(ca_bundle: str) -> Any:
    from keystoneauth1 import session

    from resources.cloud.transport import http_session

    http = http_session({"cacert": ca_bundle}, settings.ANNEAL_WEB_THREADS)
    return session.Session(session=http, verify=http.verify, timeout=PATIENCE, redirect=False, user_agent="anneal")
