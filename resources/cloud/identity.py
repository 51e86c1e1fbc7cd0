"""Signing in to Keystone."""

import functools
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

from resources.cloud import catalog
from resources.cloud.connection_errors import why_cloud_unanswered
from resources.cloud.origin import Answer, says_missing
from resources.cloud.refusals import shortened
from resources.contract import Failure, Unreachable
from resources.values import Values, plain

if TYPE_CHECKING:
    import requests

RENEW_EARLY = 120.0  # seconds, so that a token outlives the work that a service does with it


@dataclass(frozen=True)
class TokenInfo:
    project_id: str
    project_name: str
    user_id: str
    user_name: str
    roles: frozenset[str]


@dataclass(frozen=True)
class Access:
    """What one sign-in gave."""

    token: str = field(repr=False)
    renew_at: float
    info: TokenInfo
    endpoints: Mapping[str, tuple[str, str]]


class Identity:
    """Holds one token for all threads, and gets another when it is about to expire or was refused."""

    def __init__(self, config: Values, http: "requests.Session", timeout: float) -> None:
        self._config, self._http, self._timeout = config, http, timeout
        self._lock = threading.Lock()
        self._access: Access | None = None
        self._failed: tuple[float, Unreachable] | None = None

    def access(self, *, refused: Access | None = None) -> Access:
        asked = time.monotonic()
        with self._lock:
            if self._access is None or self._access is refused or time.time() >= self._access.renew_at:
                # Threads that queued behind a failed attempt share its answer instead of each waiting out a timeout.
                if self._failed and self._failed[0] > asked:
                    raise self._failed[1]
                try:
                    self._access = self._sign_in()
                except Unreachable as error:
                    self._failed = (time.monotonic(), error)
                    raise
            return self._access

    def _sign_in(self) -> Access:
        from keystoneauth1 import exceptions, session

        http = self._http
        keystone = session.Session(
            session=http, verify=http.verify, cert=http.cert, timeout=self._timeout, redirect=False, user_agent="anneal"
        )
        try:
            granted = _plugin(self._config).get_auth_ref(keystone)
        except (exceptions.ClientException, OSError) as error:
            status = getattr(error, "http_status", 0)
            if isinstance(error, exceptions.NotFound):
                # Keystone's own means a deleted credential. It must never pass for a 404 about the thing asked for.
                status = 401 if says_missing(Answer("identity", "POST", cast("Any", error).response)) else 0
            advice = self._config.get("if_refused", "") if status in (401, 403) else ""
            raise Unreachable(
                shortened(f"{advice} Could not sign in to the cloud: {why_cloud_unanswered(error)}".lstrip()),
                status=status,
                kind=type(error).__name__,
                request_id=getattr(error, "request_id", None) or "",
            ) from None
        if not granted.project_id:
            raise Unreachable("The cloud's credentials name no project. Add project_id or project_name to them.")
        roles = frozenset(granted.role_names or ())
        info = TokenInfo(granted.project_id, granted.project_name, granted.user_id, granted.username, roles)
        expires = granted.expires.timestamp()
        renew_at = expires - min(RENEW_EARLY, (expires - time.time()) / 2)
        services = catalog.endpoints(granted.service_catalog.catalog or (), self._config)
        return Access(granted.auth_token, renew_at, info, services)


def _plugin(config: Values) -> Any:
    from keystoneauth1 import access
    from keystoneauth1.identity.access import AccessInfoPlugin

    auth = {name.replace("-", "_"): value for name, value in plain(dict(config.get("auth") or {})).items()}
    if "granted_token" in auth:  # used as it is, because not every token can be traded for another
        return AccessInfoPlugin(access.create(body={"token": auth["granted"]}, auth_token=auth["granted_token"]))
    if not auth.get("auth_url"):
        raise Failure("The cloud's entry has no auth.auth_url.")
    auth["auth_url"] = catalog.versioned("identity", auth["auth_url"])
    loader = _loader(_auth_type(config.get("auth_type"), auth))
    known = {option.dest for option in loader.get_options()}
    return loader.load_from_options(**{name: value for name, value in _with_domains(auth).items() if name in known})


@functools.cache
def _loader(auth_type: str) -> Any:
    """Finding a loader reads the entry points of every installed package, which costs more than signing in."""
    from keystoneauth1 import loading

    return loading.get_plugin_loader(auth_type)


def _auth_type(given: str | None, auth: Values) -> str:
    if given:
        return f"v3{given}" if given in ("password", "token") else given
    if "application_credential_secret" in auth:
        return "v3applicationcredential"
    return "v3token" if "token" in auth and "password" not in auth else "v3password"


def _with_domains(auth: Values) -> Values:
    """In clouds.yaml, a bare or default domain stands for both the user's and the project's."""
    result = {name.replace("tenant_", "project_"): value for name, value in auth.items()}
    for given in ("domain_id", "domain_name", "default_domain_id", "default_domain_name"):
        if domain := result.pop(given, None):
            for owner in ("user", "project"):
                if not (result.get(f"{owner}_domain_id") or result.get(f"{owner}_domain_name")):
                    result[f"{owner}_{given.removeprefix('default_')}"] = domain
    return result
