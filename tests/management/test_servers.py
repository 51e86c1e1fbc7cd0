import itertools
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import requests

from stacks.management import servers


def endless_or_short(environ, start_response):
    start_response("200 OK", [])
    return itertools.repeat(b"x" * 65536) if environ["PATH_INFO"] == "/endless" else [b"short"]


def test_a_client_that_stops_reading_gives_its_thread_back(monkeypatch):
    monkeypatch.setattr(servers, "STALL_SECONDS", 1)
    listener = servers.listen(servers.LOOPBACK, 0)
    with servers._serving(endless_or_short, listener, 1), socket.create_connection(listener.getsockname()) as stalled:
        stalled.sendall(b"GET /endless HTTP/1.1\r\n\r\n")
        assert stalled.recv(12) == b"HTTP/1.1 200"

        assert requests.get(servers.url_of(listener, servers.LOOPBACK), timeout=20).text == "short"


def test_as_many_requests_are_answered_at_once_as_there_are_threads():
    together = threading.Barrier(6, timeout=20)

    def meet(environ, start_response):
        start_response("200 OK", [])
        return [b"%d" % together.wait()]

    listener = servers.listen(servers.LOOPBACK, 0)
    with servers._serving(meet, listener, 6), ThreadPoolExecutor(12) as clients:
        answers = clients.map(requests.get, [servers.url_of(listener, servers.LOOPBACK)] * 12)

        assert sorted(answer.text for answer in answers) == sorted("012345" * 2)
