"""Makes a history cheap and repeatable: no socket, no thread and no pause stands between engine and sandbox."""

import io
import random
from http import HTTPStatus
from types import SimpleNamespace
from urllib.parse import unquote, urlencode, urlsplit

import requests

from stacks.engine.runtime.scheduler import Scheduler
from tests.fixtures.sandbox import Operator
from tests.fixtures.stack import DrivenStack

chance = random.Random(0)  # each history seeds it


def take_shortcuts(patch, settings, sandbox):
    collect, rest = Scheduler._collect, Scheduler._time_to_next

    def collect_some(scheduler, seat):
        scheduler._pool.run_some()
        collect(scheduler, seat)

    def exchange(operator, method, path, body, headers):
        return _served(sandbox.app, method, sandbox.url + path, body, headers)

    settings.ANNEAL_RETRY_SECONDS = (0, 0, 0)
    patch.setattr("stacks.engine.runtime.calls.SHORTEST_POLL", 0)
    patch.setattr("stacks.engine.runtime.calls.POLL_SHARE", 0)
    patch.setattr("resources.cloud.retries.PAUSES", (0, 0, 0))
    patch.setattr("resources.cloud.transport.http_session", lambda *_: _Session(sandbox.app))
    patch.setattr("stacks.engine.runtime.scheduler.ThreadPoolExecutor", _Shuffling)
    patch.setattr("stacks.engine.runtime.scheduler.connections", SimpleNamespace(close_all=lambda: None))
    patch.setattr(Scheduler, "_collect", collect_some)
    patch.setattr(Scheduler, "_time_to_next", lambda self, longest: 0 if self._in_flight else rest(self, longest))
    patch.setattr(Operator, "exchange", exchange)


class _Shuffling:
    """A pool whose calls overtake each other by chance. Those in flight at a crash still reach the cloud."""

    def __init__(self, *_):
        self.waiting = []

    def submit(self, *call):
        self.waiting.append(call)

    def run_some(self):
        self._run(chance.choice([1, len(self.waiting), len(self.waiting)]))

    def shutdown(self):
        self._run(len(self.waiting))

    def _run(self, count):
        chance.shuffle(self.waiting)
        now, self.waiting = self.waiting[:count], self.waiting[count:]
        for function, *arguments in now:
            function(*arguments)


class _Session(requests.Session):
    def __init__(self, app):
        super().__init__()
        self.app = app

    def request(self, method, url, *, headers, data=None, params=None, **_):
        query = urlencode({name: value for name, value in (params or {}).items() if value is not None}, doseq=True)
        body = data.encode() if isinstance(data, str) else data
        response = requests.Response()
        response.url, response.request = f"{url}?{query}" if query else url, SimpleNamespace(method=method)
        response.status_code, sent, response._content = _served(self.app, method, response.url, body, headers)
        response.headers.update(sent)
        response.reason, response.encoding = HTTPStatus(response.status_code).phrase, "utf-8"
        return response


def _served(app, method, url, body, headers):
    parts, body, answer = urlsplit(url), body or b"", []
    environ = {f"HTTP_{name.upper().replace('-', '_')}": value for name, value in headers.items()} | {
        "REQUEST_METHOD": method,
        "PATH_INFO": unquote(parts.path, "latin-1"),
        "QUERY_STRING": parts.query,
        "HTTP_HOST": parts.netloc,
        "CONTENT_TYPE": headers.get("Content-Type"),
        "CONTENT_LENGTH": len(body),
        "wsgi.input": io.BytesIO(body),
        "wsgi.url_scheme": parts.scheme,
    }
    content = b"".join(app(environ, lambda *started: answer.extend(started)))
    return int(answer[0][:3]), dict(answer[1]), content


class Memory:
    """Keeps what was read from the database until the next write, if `notice` is among the connection's wrappers."""

    def __init__(self):
        self.read = {}

    def notice(self, execute, sql, *rest):
        if not sql.startswith("SELECT"):
            self.read = {}
        return execute(sql, *rest)

    def once(self, what, read):
        if what not in self.read:
            self.read[what] = read()
        return self.read[what]


class RememberedStack(DrivenStack, Memory):
    """Reads its row and records again only after a write."""

    def __init__(self, actor):
        DrivenStack.__init__(self, actor)
        Memory.__init__(self)

    @property
    def row(self):
        return self.once("row", lambda: super(RememberedStack, self).row)

    def records(self):
        return self.once("records", super().records)

    def check_invariants(self):
        self.once("checked", super().check_invariants)
