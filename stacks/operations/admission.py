"""Shares a web process's threads between the requests that work on templates, so that no project takes them all.

Such a request needs a *slot*. While it waits for one it holds no database connection, and the server has another
thread in its place. Other requests, such as a listing, a cancel or a signal, never wait here.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection
from django.http import HttpRequest

from stacks.engine.evaluate.programs import limits
from stacks.hot.evaluate.asker import Asker, asking
from stacks.operations.errors import TooManyRequests

LARGE_BODY = 128 * 1024  # bytes; parsing takes the processor, so a project's large requests run one at a time
MOST_WAITING = 200  # requests of one project


class Ticket(Asker):
    """One request. It takes a slot when it first needs one, and keeps it to its end."""

    def __init__(self, project_id: str, *, large: bool = False, reading: bool = False) -> None:
        super().__init__(project_id)
        self.large, self._reading = large, reading
        self.asked = False
        self.admitted = threading.Event()

    def before_loading(self) -> None:
        if not self._reading:  # showing a stack parses its template, and evaluates nothing
            self.before_evaluating()

    def before_evaluating(self) -> None:
        if not (self.asked or connection.in_atomic_block):  # to wait in a transaction would hold up every writer
            self.asked = True
            slots.take(self)
            self.deadline = time.monotonic() + limits().validation_seconds


class Slots:
    def __init__(self) -> None:
        self.on_waiting: Callable[[int], None] = lambda _: None  # tells the server how many of its threads only wait
        self._lock = threading.Lock()
        self._running: list[Ticket] = []
        self._waiting: list[Ticket] = []

    def take(self, ticket: Ticket) -> None:
        """Return once the request has a slot. Raises `TooManyRequests` if too many wait, or it has waited too long."""
        with self._lock:
            if sum(other.project_id == ticket.project_id for other in self._waiting) >= MOST_WAITING:
                raise _refusal(f"The limit of {MOST_WAITING} waiting requests has been reached")
            self._waiting.append(ticket)
            self._admit()
        if not ticket.admitted.is_set():
            connection.close()
            if not ticket.admitted.wait(seconds := limits().validation_seconds):
                raise _refusal(f"This request has waited for the limit of {seconds:g} s")

    def leave(self, ticket: Ticket) -> None:
        with self._lock:
            for tickets in (self._running, self._waiting):
                if ticket in tickets:
                    tickets.remove(ticket)
            self._admit()

    def _admit(self) -> None:
        while ticket := self._next():
            self._waiting.remove(ticket)
            self._running.append(ticket)
            ticket.admitted.set()
        self.on_waiting(len(self._waiting))

    def _next(self) -> Ticket | None:
        """Return the oldest request of the project with the fewest running, if there is room for it.

        One thread is kept for other requests, and a quarter of the threads for projects that have nothing running.
        """
        threads, running = settings.ANNEAL_WEB_THREADS, Counter(ticket.project_id for ticket in self._running)
        free = max(threads - 1, 1) - len(self._running)
        parsing = {ticket.project_id for ticket in self._running if ticket.large}
        oldest: dict[str, Ticket] = {}
        for ticket in self._waiting:
            oldest.setdefault(ticket.project_id, ticket)
        ready = (
            ticket
            for project_id, ticket in oldest.items()
            if free > (threads // 4 if running[project_id] else 0) and not (ticket.large and project_id in parsing)
        )
        return min(ready, key=lambda ticket: running[ticket.project_id], default=None)


def _refusal(limit: str) -> TooManyRequests:
    return TooManyRequests(f"Too many templates are being checked or previewed at once. {limit}. Try again later.")


slots = Slots()


@contextmanager
def admission(request: HttpRequest, project_id: str) -> Iterator[None]:
    """Serve a project's request in this block. A large one waits for its slot at once, before its body is built."""
    length = request.META.get("CONTENT_LENGTH") or ""
    large = length.isdecimal() and int(length) > LARGE_BODY
    ticket = Ticket(project_id, large=large, reading=request.method in ("GET", "HEAD"))
    try:
        if large:
            ticket.before_evaluating()
        with asking(ticket):
            yield
    finally:
        if ticket.asked:
            slots.leave(ticket)
        ticket.asked = True  # or a program that outlives the request would take a slot and never leave it
