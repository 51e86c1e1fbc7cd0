"""A small scripted cloud on loopback, for answers that a real one gives only on a bad day."""

import json
import threading
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from resources.cloud import OpenStack, retries

PROJECT = "a" * 32
REQUEST_ID = {"X-OpenStack-Request-Id": "req-0"}  # sent with every answer that does not give its own headers
CATALOG = {
    "network": "/net",
    "compute": "/nova/v2.1",
    "volumev3": f"/cinder/v3/{PROJECT}",
    "image": "/glance",
    "identity": "/v3",
}


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: object


class _Exchange(BaseHTTPRequestHandler):
    def respond(self):
        raw, url = self.rfile.read(int(self.headers.get("Content-Length", 0))), urlsplit(self.path)
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, json.loads(raw or "null"))
        answer = self.server.answer(request)
        if answer is None:
            return  # hangs up
        status, body, headers = (*answer, REQUEST_ID)[:3]
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = do_HEAD = respond

    def log_message(self, *args):
        pass


class ScriptedCloud(ThreadingHTTPServer):
    """Gives the answers in `script` in turn, and the last one from then on. An answer may be a function."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Exchange)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.calls, self.sign_ins = [(200, {})], [], []
        self.token_life, self.sign_in_answer, self.catalog = 3600, None, dict(CATALOG)

    def client(self, config=None, **options):
        auth = {"auth_url": self.url, "username": "u", "password": "hunter2", "project_name": "p", "domain_id": "d"}
        return OpenStack({"auth": auth, **(config or {})}, **options)

    def answer(self, request):
        if request.path == "/v3/auth/tokens":
            self.sign_ins.append(request)
            return self.sign_in_answer or (201, self._token(), {"X-Subject-Token": f"token-{len(self.sign_ins)}"})
        self.calls.append(request)
        answer = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        return answer(request) if callable(answer) else answer

    def handle_error(self, request, client_address):
        """A client that timed out has gone."""

    def _token(self):
        def endpoints(path):
            places = [("One", "public", ""), ("One", "internal", "/inside"), ("Two", "public", "/two")]
            return [{"region_id": r, "interface": i, "url": self.url + prefix + path} for r, i, prefix in places]

        token = {
            "methods": ["password"],
            "expires_at": (datetime.now(UTC) + timedelta(seconds=self.token_life)).isoformat(),
            "project": {"id": PROJECT, "name": "p"},
            "user": {"id": "u1", "name": "u"},
            "roles": [{"id": "r1", "name": "member"}],
            "catalog": [{"type": service, "endpoints": endpoints(path)} for service, path in self.catalog.items()],
        }
        return {"token": token}


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setattr(retries, "PAUSES", (0, 0, 0))
    servers = []

    def start(tls=None):
        server = ScriptedCloud()
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.url = server.url.replace("http:", "https:")
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def stub(serve):
    return serve()
