"""The two HTTP servers, the site and the sandbox. Each runs on threads of the command that starts it."""

import errno
import gc
import socket
import threading
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit
from wsgiref.types import WSGIApplication

from django import db
from django.conf import settings
from django.core.management import CommandError
from waitress.server import create_server
from waitress.task import ThreadedTaskDispatcher

from resources.registry import all_types
from stacks.api.identity import sandbox_caller
from stacks.management.home import note, noted
from stacks.operations.admission import slots
from stacks.sandbox import Caller, Sandbox

LOOPBACK = "127.0.0.1"
EVERYWHERE = ("0.0.0.0", "::")
SITE_PORT = 8004
SANDBOX_THREADS = 500  # a delayed call holds one
_FOREIGN_TOKENS = threading.BoundedSemaphore(4)
FINISH_SECONDS = 5.0  # how long running requests may take once a server is stopping


def add_address(parser: ArgumentParser, port: int) -> None:
    parser.add_argument("--host", default=LOOPBACK, help="the address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=int, default=port, help="0 takes any free one (default: %(default)s)")


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise CommandError(f"There is no port {port}; choose one up to 65535.")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CommandError(f"Port {port} is in use on {host}; choose another with --port.") from None
        raise CommandError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None


def listen_for_sandbox(host: str = LOOPBACK) -> socket.socket:
    """Listens on the sandbox's previous port if that is free, so that catalogs which clients hold stay valid."""
    with suppress(CommandError):
        return listen(host, urlsplit(noted("sandbox.url")).port or 0)
    return listen(host, 0)


def url_of(listener: socket.socket, host: str) -> str:
    name = socket.gethostname() if host in EVERYWHERE else f"[{host}]" if ":" in host else host
    return f"http://{name}:{listener.getsockname()[1]}"


@contextmanager
def site(listener: socket.socket, host: str) -> Iterator[str]:
    """Serves the dashboard and the API, and yields their public address."""
    own = url_of(listener, host)
    if not settings.ANNEAL_URL:
        settings.ALLOWED_HOSTS.append("*" if host in EVERYWHERE else urlsplit(own).netloc.rpartition(":")[0])
    note("anneal.url", settings.ANNEAL_URL or own)
    options: dict[str, Any] = {"max_request_body_size": settings.ANNEAL_MAX_BODY_SIZE}
    if settings.ANNEAL_PROXY:
        options |= {
            "trusted_proxy": settings.ANNEAL_PROXY,
            "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
        }
    import_module(settings.ROOT_URLCONF)
    all_types()
    gc.freeze()  # or every full collection would walk all that was imported, in the middle of a request
    gc.set_threshold(20_000)  # a collection stops every request, so here they are more frequent and shorter
    threads = settings.ANNEAL_WEB_THREADS
    with _serving(import_module("stacks.site.wsgi").application, listener, threads, **options) as server:
        slots.on_waiting = lambda waiting: server.task_dispatcher.set_thread_count(threads + waiting)
        yield settings.ANNEAL_URL or own


@contextmanager
def sandbox(listener: socket.socket, host: str = LOOPBACK) -> Iterator[str]:
    cloud = Sandbox(settings.ANNEAL_HOME / "sandbox.db", settings.ANNEAL_SANDBOX_KEY, foreign_tokens=_caller)
    note("sandbox.url", url := url_of(listener, host))
    options = {"max_request_body_size": 128 << 20, "connection_limit": 4000}
    with closing(cloud), _serving(cloud, listener, SANDBOX_THREADS, **options):
        yield url


def _caller(token: str) -> Caller | None:
    with _FOREIGN_TOKENS, closing(db.connection):  # or each of the sandbox's threads would keep a connection
        return sandbox_caller(token)


class _Threads(ThreadedTaskDispatcher):
    """A server's threads. The site's come and go as requests wait for slots, and Django would not close after them."""

    def handler_thread(self, thread_no: int) -> None:
        with closing(db.connection):
            super().handler_thread(thread_no)


@contextmanager
def _serving(application: WSGIApplication, listener: socket.socket, threads: int, **options: Any) -> Iterator[Any]:
    server: Any = create_server(
        application,
        sockets=[listener],
        threads=0,
        ident="",
        asyncore_use_poll=True,
        outbuf_overflow=8 << 20,  # a longer answer goes through a temporary file
        outbuf_high_watermark=1 << 40,  # so that no thread waits for a slow reader of a streamed answer
        **{"connection_limit": 900, **options},
    )
    server.task_dispatcher = _Threads()
    server.task_dispatcher.set_thread_count(threads)
    threading.Thread(target=server.run, daemon=True).start()
    try:
        yield server
    finally:
        server.accepting = False
        deadline = time.monotonic() + FINISH_SECONDS
        while time.monotonic() < deadline and any(map(_answering, list(server.active_channels.values()))):
            time.sleep(0.02)


def _answering(channel: Any) -> bool:
    return bool(channel.requests or channel.total_outbufs_len)
