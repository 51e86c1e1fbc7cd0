"""Bounds a whole request. The timeout of `requests` bounds only each read, which a trickling answer outlasts."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import requests
from requests.adapters import HTTPAdapter


class _CuttingAdapter(HTTPAdapter):
    """Remembers the connections that it opens, so that another thread can cut them."""

    def __init__(self) -> None:
        super().__init__()
        self._connections: list[Any] = []
        self.was_cut = False

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **kwargs)
        connection_class = pool.ConnectionCls

        def connection(**options: Any) -> Any:
            self._connections.append(made := connection_class(**options))
            return made

        pool.ConnectionCls = connection
        return pool

    def cut(self) -> None:
        self.was_cut = True
        for open_socket in filter(None, [connection.sock for connection in self._connections]):
            with suppress(OSError):
                open_socket.shutdown(socket.SHUT_RDWR)


@contextmanager
def session_ending_after(seconds: float) -> Iterator[requests.Session]:
    """Yields a session for one request, and raises `TimeoutError` if that is not over in time."""
    adapter = _CuttingAdapter()
    timer = threading.Timer(seconds, adapter.cut)
    timer.daemon = True
    timer.start()
    try:
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, adapter)
            yield session
    finally:
        timer.cancel()
        if adapter.was_cut:
            raise TimeoutError from None
