"""The one implementation of `contract.Cloud`."""

import json
import threading
import time
from collections import defaultdict
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs, urlsplit
from weakref import WeakValueDictionary

from resources.cloud import catalog, lookup, retries
from resources.cloud.batching import Line
from resources.cloud.connection_errors import why_cloud_unanswered
from resources.cloud.dialects import DIALECTS
from resources.cloud.identity import Identity, TokenInfo
from resources.cloud.origin import Answer, Origin, confirms_delete, origin_of_success, vouches
from resources.cloud.refusals import not_the_service, refusal, shortened
from resources.cloud.throttle import Throttle
from resources.contract import Failure, Match, Unreachable
from resources.values import Values, plain

if TYPE_CHECKING:
    import requests

SOCKETS_KEPT = 16  # open to each host between calls
FEATURES_KEPT = 600.0  # seconds for which a service's extensions and microversions are remembered
_OWN_VERSION_HEADERS = {
    "compute": "X-OpenStack-Nova-API-Version",
    "shared-file-system": "X-OpenStack-Manila-API-Version",
}


class OpenStack:
    """One project of one cloud, from one entry of `clouds.yaml`. `cacert_pem` may hold a CA bundle as text.

    It signs in on first use, is meant to live long, and is safe to share between threads.
    """

    def __init__(self, config: Values, *, concurrency: int = 16, timeout: float = 30) -> None:
        from resources.cloud.transport import http_session  # a process that calls no cloud never loads requests

        self._config, self._timeout = config, timeout
        self._http = http_session(config, min(concurrency, SOCKETS_KEPT))
        self._identity = Identity(config, self._http, timeout)
        self._throttles: defaultdict[str, Throttle] = defaultdict(lambda: Throttle(concurrency))  # by service
        self._features: dict[str, tuple[float, Any]] = {}
        self._features_lock = threading.Lock()
        self._lookups: WeakValueDictionary[tuple[str, str | None], Line[Match]] = WeakValueDictionary()
        self._lookups_lock = threading.Lock()

    @property
    def tenant(self) -> str:
        return str((self._config.get("auth") or {}).get("project_id") or self.token_info().project_id)

    @property
    def user(self) -> str:
        return self.token_info().user_id

    @property
    def region(self) -> str:
        if named := self._config.get("region_name"):
            return str(named)
        return next((region for _, region in self._identity.access().endpoints.values()), "")

    def token_info(self) -> TokenInfo:
        return self._identity.access().info

    def services(self) -> frozenset[str]:
        """Return the catalog types that the configured region and interface offer."""
        return frozenset(self._identity.access().endpoints)

    def addresses(self) -> dict[str, str]:
        """Return the endpoint of each service in the catalog."""
        return {service: url for service, (url, _) in self._identity.access().endpoints.items()}

    def read(self, service: str, url: str, params: Values) -> Any:
        """GET an address that need not be in the catalog. It is sent the token, so the caller must trust it."""
        return self._send(service, "GET", url, {}, params=params).json

    def close(self) -> None:
        self._http.close()

    def call(
        self,
        service: str,
        method: str,
        path: str,
        body: Any = None,
        *,
        params: Values | None = None,
        headers: Values | None = None,
        microversion: str | None = None,
    ) -> Any:
        sent = {} if body is None else {"Content-Type": "application/json"}
        if microversion:
            sent["OpenStack-API-Version"] = f"{'volume' if service == 'block-storage' else service} {microversion}"
            if service in _OWN_VERSION_HEADERS:
                sent[_OWN_VERSION_HEADERS[service]] = microversion
        sent |= {name: str(plain(value)) for name, value in (headers or {}).items()}
        data = None if body is None else json.dumps(body).encode()
        url = self.endpoint(service) + path
        return self._send(service, method, url, sent, data=data, params=params).json

    def head(self, service: str, path: str) -> Values:
        response = self._send(service, "HEAD", self.endpoint(service) + path, {}).response
        return {name.lower(): value for name, value in response.headers.items()}

    def download(self, service: str, path: str, media: str) -> bytes:
        answer = self._exchange(service, "GET", self.endpoint(service) + path, {"Accept": media}, {})
        if answer.status >= 300:
            raise refusal(answer)
        if not answer.response.headers.get("Content-Type", "").startswith(media):
            raise not_the_service(answer)
        return answer.response.content

    def rows(
        self, service: str, path: str, key: str, params: Values | None = None, *, microversion: str | None = None
    ) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        followed: set[str] = set()
        query = params or {}
        while True:
            page = self.call(service, "GET", path, params=query, microversion=microversion)
            if not isinstance(page, dict) or key not in page:
                raise Unreachable(f'The {service} service answered GET {path} without "{key}".')
            found += page[key]
            # Only the link's query is used: behind a proxy its host is often wrong, and would be sent the token.
            following = urlsplit(_next_link(page, key)).query
            if not (following and page[key]):
                return found
            if following in followed:
                raise Unreachable(f"The {service} service's pages of {path} go round in a circle.")
            followed.add(following)
            query = {**(params or {}), **parse_qs(following, keep_blank_values=True)}

    def lookup(self, kind: str, text: str | None = None) -> list[Match]:
        if kind == "project":
            return lookup.projects(self, self.token_info(), text)
        with self._lookups_lock:  # stacks that ask for one name at once share the answer
            line = self._lookups.setdefault((kind, text), Line())
        return list(line.ask([kind], lambda _: lookup.matches(self, kind, text)))

    def supports(self, service: str, *, extension: str | None = None, microversion: str | None = None) -> bool:
        if service not in self._identity.access().endpoints:
            return False
        if extension:
            listed = self._feature(service, f"{self.endpoint(service)}/extensions")["extensions"]
            if not any(row["alias"] == extension for row in listed):
                return False
        if microversion:
            document = self._feature(service, catalog.version_document(self.endpoint(service)))
            versions = document.get("versions") or [document["version"]]
            return any(_number(microversion) <= _number(v.get("version") or "0") for v in versions)
        return True

    def _feature(self, service: str, url: str) -> Any:
        with self._features_lock:
            if url in self._features and time.monotonic() < self._features[url][0]:
                return self._features[url][1]
            document = self._send(service, "GET", url, {}).json
            if not (isinstance(document, dict) and document.keys() & {"extensions", "version", "versions"}):
                raise Unreachable(f"The {service} service did not say what it supports at {url}.")
            self._features[url] = (time.monotonic() + FEATURES_KEPT, document)
            return document

    def endpoint(self, service: str) -> str:
        endpoints = self._identity.access().endpoints
        if service not in endpoints:
            where = f" in the region {self.region}" if self.region else ""
            raise Failure(f'The cloud has no "{service}" service{where}.')
        return endpoints[service][0]

    def _send(self, service: str, method: str, url: str, headers: Values, **request: Any) -> Answer:
        """Return the service's own successful answer. Raises its refusal, or `Unreachable` if a gateway answered."""
        answer = self._exchange(service, method, url, headers, request)
        if answer.status == 404 and method == "HEAD" and not answer.request_id:
            explained = self._exchange(service, "GET", url, headers, request)  # only a body can tell who says so
            answer = explained if explained.status == 404 else answer
        if answer.status >= 300:
            raise refusal(answer)
        origin = origin_of_success(answer)
        if origin is Origin.GATEWAY or (origin is Origin.UNSURE and not self._confirm(answer, url, headers, request)):
            raise not_the_service(answer)
        return answer

    def _confirm(self, answer: Answer, url: str, headers: Values, request: Values) -> bool:
        """Make one more call to learn whether a success of unsure origin was the service's."""
        service = answer.service
        if answer.method == "DELETE":
            params = request.get("params") if service == "compute" else None  # whose key pair it is
            return confirms_delete(answer, self._exchange(service, "GET", url, headers, {"params": params}))
        if service not in self._identity.access().endpoints or not url.startswith(self.endpoint(service)):
            return True  # an address outside the catalog, which is only read, and whose reader checks the shape
        return vouches(self._exchange(service, "GET", self.endpoint(service) + DIALECTS[service].absent, {}, {}))

    def _exchange(self, service: str, method: str, url: str, headers: Values, request: Values) -> Answer:
        """Return the last answer, whatever its status, after the repeats that are safe."""
        pauses = list(retries.PAUSES)
        while True:
            try:
                response = self._attempt(service, method, url, headers, request)
            except OSError as error:
                if not (pauses and retries.worth_resending(method, error)):
                    message = shortened(f"The {service} service did not answer: {why_cloud_unanswered(error)}")
                    raise Unreachable(message, kind=type(error).__name__) from None
                time.sleep(retries.pause(pauses.pop(0)))
                continue
            if not (pauses and retries.worth_repeating(method, response)):
                return Answer(service, method, response)
            time.sleep(retries.pause(pauses.pop(0), response.headers.get("Retry-After", "")))

    def _attempt(self, service: str, method: str, url: str, headers: Values, request: Values) -> "requests.Response":
        """Send one request. After a 401 nothing was done, so even a POST is sent once more, with a new token."""
        access = None
        for _ in range(2):
            access = self._identity.access(refused=access)
            signed = {**headers, "X-Auth-Token": access.token}
            with (throttle := self._throttles[service]).slot():
                response = self._http.request(
                    method, url, headers=signed, timeout=self._timeout, allow_redirects=False, **request
                )
                throttle.answered(response.status_code)
            if response.status_code != 401:
                break
        return response


def _next_link(page: Values, key: str) -> str:
    """Return the next page's address. Most services list links; Glance has `next`, Keystone and DNS `links.next`."""
    listed = (link["href"] for link in page.get(f"{key}_links") or () if link.get("rel") == "next")
    links = page.get("links")
    return next(listed, None) or page.get("next") or (isinstance(links, dict) and links.get("next")) or ""


def _number(microversion: str) -> tuple[int, ...]:
    return tuple(int(part) for part in microversion.split("."))
