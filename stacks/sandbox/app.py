"""The WSGI application: from a request to a route, inside one transaction, and back."""

import json
import logging
import threading
import time
from collections.abc import Callable, Iterable
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs
from wsgiref.types import StartResponse, WSGIEnvironment
from wsgiref.util import application_uri

from stacks.sandbox import control, keystone, swift
from stacks.sandbox.core import faults, transitions
from stacks.sandbox.core.calls import OPERATOR, Call, Caller, Refusal, Reply, new_id
from stacks.sandbox.core.log import CallLog
from stacks.sandbox.core.service import Service, dotted
from stacks.sandbox.core.store import Doc, Store, encode
from stacks.sandbox.services import SERVICES, catalog

LARGEST_JSON = 1 << 20
LARGEST_UPLOAD = 64 << 20
BYPASS_FAULTS = ("X-Sandbox-Bypass-Faults", "X-Sandbox-Meddling")  # the second is its name in release 0.1.0
HUNG_UP = Reply(200, b"", {"Content-Length": "1"})  # the server closes the connection on a body that falls short

logger = logging.getLogger(__name__)


class Sandbox:
    """A cloud that boots no machines. Only one instance at a time may serve a file.

    `pace` is how many seconds a transitional state lasts. `foreign_tokens` is asked about tokens of other issuers.
    """

    def __init__(
        self, path: Path, key: str, *, foreign_tokens: Callable[[str], Caller | None] | None = None, pace: float = 0.2
    ) -> None:
        self.foreign_tokens = foreign_tokens
        self.pace = pace
        self._store = Store(path)
        self._lock = threading.Lock()
        self._log = CallLog()
        self._keystone = keystone.Keystone(key, catalog, self._foreign_caller)
        self._seed()

    def close(self) -> None:
        with self._lock:
            self._store.close()

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"].encode("latin-1").decode(errors="replace").rstrip("/")
        name = path[1:].partition("/")[0]
        api = SERVICES.get(name, control.api)
        headers = {"x-openstack-request-id": f"req-{new_id()}"}
        try:
            if name not in SERVICES:
                raise Refusal(404, f"There is no such service. The sandbox serves /{', /'.join(SERVICES)}.")
            reply = self._serve(api, path, environ, headers)
        except Refusal as refusal:
            reply = _refuse(api, refusal, environ)
        if reply.from_gateway:
            headers.clear()
        content = b"" if reply.body is None else reply.body
        if not isinstance(content, bytes):
            content, headers["Content-Type"] = encode(content).encode(), "application/json"
        if reply.status != 204:
            headers["Content-Length"] = str(len(content))
        start_response(f"{reply.status} {HTTPStatus(reply.status).phrase}", [*{**headers, **reply.headers}.items()])
        return [] if environ["REQUEST_METHOD"] == "HEAD" else [content]

    def _serve(self, api: Service, path: str, environ: WSGIEnvironment, headers: dict[str, str]) -> Reply:
        method, rest = environ["REQUEST_METHOD"], path.removeprefix(f"/{api.name}")
        root, token = application_uri(environ).rstrip("/"), environ.get("HTTP_X_AUTH_TOKEN", "")
        if method == "GET" and rest in api.documents:
            return Reply(200, api.documents[rest](root))
        if path == "/identity/v3/auth/tokens" and method == "POST":
            return self._keystone.sign_in(root, _parse(_read(environ), environ))
        if path == "/identity/v3/auth/tokens" and method in ("GET", "HEAD"):
            return self._keystone.validate(root, token, environ.get("HTTP_X_SUBJECT_TOKEN", ""))
        query = parse_qs(environ.get("QUERY_STRING", ""), keep_blank_values=True)
        if api is swift.api and "temp_url_sig" in query:
            with self._lock:
                caller = swift.temporary_caller(self._store, method, rest, query)
        else:
            caller = self._keystone.authenticate(token)
        call = Call(self._store, caller, self.pace, root, path, query, environ)
        call.version = api.negotiate(environ)
        if api.microversions:
            headers["OpenStack-API-Version"] = f"{api.name} {dotted(call.version)}"
        if api.name == "compute":
            headers["X-OpenStack-Nova-API-Version"] = dotted(call.version)
            headers["x-compute-request-id"] = headers["x-openstack-request-id"]
        content, relative = _read(environ), api.relative(rest, call.caller)
        call.body = content if api.raw else _parse(content, environ)
        if api is control.api or any(map(call.header, BYPASS_FAULTS)):
            environ[control.LOG] = self._log
            return self._answer(api, call, method, relative)
        return self._answer_under_rules(api, call, method, relative, content)

    def _answer_under_rules(self, api: Service, call: Call, method: str, path: str, content: bytes) -> Reply:
        with self._lock, self._store.transaction():
            rule = faults.strike(self._store, call.tenant, api.name, method, path, content)
        reply = self._suffer(rule, api, call, method, path) if rule else self._answer(api, call, method, path)
        with self._lock:
            query, status = call.environ.get("QUERY_STRING", ""), 0 if reply is HUNG_UP else reply.status
            self._log.note(call.tenant, api.name, method, path, query, status, rule["effect"] if rule else "")
        return reply

    def _suffer(self, rule: Doc, api: Service, call: Call, method: str, path: str) -> Reply:
        effect = rule["effect"]
        if effect in ("lose_reply", "hang_up"):
            self._answer(api, call, method, path)
        time.sleep(rule["seconds"])
        if effect in ("refuse", "lose_reply"):
            return _refuse(api, Refusal(rule["status"], rule["message"], rule["type"]), call.environ)
        if effect == "gateway":
            return faults.gateway_reply(rule)
        if effect == "hang_up":
            return HUNG_UP
        call.doom = rule["message"] if effect == "error" else ""
        call.stalled_by = rule["id"] if effect == "stall" else ""
        return self._answer(api, call, method, path)

    def _answer(self, api: Service, call: Call, method: str, path: str) -> Reply:
        try:
            route, arguments = api.resolve(method, path, call.version)
            with self._lock:
                transitions.advance(self._store, self.pace)
                with self._store.transaction():
                    answer = route.answer(call, *arguments)
        except Refusal as refusal:
            return _refuse(api, refusal, call.environ)
        except Exception:
            logger.exception("The sandbox failed on %s %r", method, call.path)
            return _refuse(api, Refusal(500, "The sandbox failed on this request; its log says why."), call.environ)
        return answer if isinstance(answer, Reply) else Reply(route.status, answer)

    def _foreign_caller(self, token: str) -> Caller | None:
        return self.foreign_tokens(token) if self.foreign_tokens else None

    def _seed(self) -> None:
        call = Call(self._store, Caller(OPERATOR, OPERATOR, admin=True))
        with self._store.transaction():
            for api in SERVICES.values():
                for plant in api.seeds:
                    if not self._store.get("seed", name := f"{api.name}.{plant.__name__}"):
                        plant(call)
                        self._store.put("seed", {"id": name})


def _refuse(api: Service, refusal: Refusal, environ: Any) -> Reply:
    if refusal.status != 401 or refusal.kind:  # one with a kind is the service's own, and not about the token
        return Reply(refusal.status, api.word_error(refusal))
    challenge = f'Keystone uri="{application_uri(environ).rstrip("/")}/identity/v3"'
    return Reply(401, keystone.word_error(refusal), {"WWW-Authenticate": challenge})


def _is_upload(environ: WSGIEnvironment) -> bool:
    return bool(environ.get("CONTENT_TYPE") == "application/octet-stream")


def _read(environ: WSGIEnvironment) -> bytes:
    length, most = int(environ.get("CONTENT_LENGTH") or 0), LARGEST_UPLOAD if _is_upload(environ) else LARGEST_JSON
    if length > most:
        raise Refusal(413, f"The request is too large: the sandbox takes {most} bytes.")
    return bytes(environ["wsgi.input"].read(length)) if length else b""


def _parse(content: bytes, environ: WSGIEnvironment) -> Any:
    if _is_upload(environ):
        return content
    try:
        return json.loads(content) if content else None
    except (ValueError, RecursionError):
        raise Refusal(400, "Malformed request body: it is not JSON.", "MalformedRequestBody") from None
