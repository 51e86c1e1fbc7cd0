import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import requests
from django import db

from stacks.management import servers
from tests.processes.services import wait_for

MEGABYTE = b"x" * (1 << 20)


def long_or_short(environ, start_response):
    start_response("200 OK", [])
    return itertools.repeat(MEGABYTE, 40) if environ["PATH_INFO"] == "/long" else [b"short"]


def test_a_client_that_is_slow_to_read_holds_no_thread_and_misses_nothing():
    listener = servers.listen(servers.LOOPBACK, 0)
    url = servers.url_of(listener, servers.LOOPBACK)
    with servers._serving(long_or_short, listener, 1), requests.get(f"{url}/long", stream=True, timeout=20) as unread:
        assert requests.get(url, timeout=20).text == "short"

        assert len(unread.content) == 40 << 20


def test_as_many_requests_are_answered_at_once_as_there_are_threads():
    together = threading.Barrier(6, timeout=20)

    def meet(environ, start_response):
        start_response("200 OK", [])
        return [b"%d" % together.wait()]

    listener = servers.listen(servers.LOOPBACK, 0)
    with servers._serving(meet, listener, 6), ThreadPoolExecutor(12) as clients:
        answers = clients.map(requests.get, [servers.url_of(listener, servers.LOOPBACK)] * 12)

        assert sorted(answer.text for answer in answers) == sorted("012345" * 2)


def test_a_thread_that_is_no_longer_needed_closes_its_database_connection(transactional_db):
    used = []

    def connect(environ, start_response):
        used.append(db.connections["default"])
        used[0].ensure_connection()
        return long_or_short(environ, start_response)

    listener = servers.listen(servers.LOOPBACK, 0)
    with servers._serving(connect, listener, 1) as server:
        requests.get(servers.url_of(listener, servers.LOOPBACK), timeout=20)
        assert used[0].connection is not None

        server.task_dispatcher.set_thread_count(0)
        wait_for(lambda: used[0].connection is None, "the connection to close", 20)
