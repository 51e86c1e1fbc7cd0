"""Backs off from a service that says it is overloaded."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from resources.cloud.retries import RATE_LIMITED

OVERLOADED = (*RATE_LIMITED, 503)


class Throttle:
    """Bounds the requests in flight. An overloaded answer halves the bound, and other answers slowly raise it again."""

    def __init__(self, most: int) -> None:
        self._most, self._bound = most, float(most)
        self._in_flight = 0
        self._room = threading.Condition()

    @contextmanager
    def slot(self) -> Iterator[None]:
        with self._room:
            self._room.wait_for(lambda: self._in_flight < int(self._bound))
            self._in_flight += 1
        try:
            yield
        finally:
            with self._room:
                self._in_flight -= 1
                self._room.notify(2)  # one for this slot, and one in case the bound has risen

    def answered(self, status: int) -> None:
        """Take note of an answer, from inside its slot."""
        with self._room:
            if status in OVERLOADED:
                self._bound = max(1.0, min(self._bound, self._in_flight) / 2)
            else:
                self._bound = min(self._most, self._bound + max(1 / self._bound, 0.25))
