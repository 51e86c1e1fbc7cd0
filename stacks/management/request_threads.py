"""The threads that answer a server's requests."""

import logging
import threading
from collections import deque
from queue import SimpleQueue
from typing import Protocol

logger = logging.getLogger(__name__)


class Request(Protocol):
    def service(self) -> None: ...


class RequestThreads:
    """Gives a request to the thread that finished last, where waitress would take the one that has waited longest.

    Each thread has its own database connection, with its cache, and its own heap. A warm one answers sooner.
    """

    def __init__(self, count: int) -> None:
        self._lock = threading.Lock()
        self._backlog: deque[Request] = deque()
        self._idle: list[SimpleQueue[Request]] = [SimpleQueue() for _ in range(count)]
        for inbox in self._idle:
            threading.Thread(target=self._answer, args=[inbox], daemon=True).start()

    def add_task(self, request: Request) -> None:
        """Waitress calls this."""
        with self._lock:
            if self._idle:
                self._idle.pop().put(request)
            else:
                self._backlog.append(request)

    def _answer(self, inbox: SimpleQueue[Request]) -> None:
        while True:
            try:
                inbox.get().service()
            except BaseException:  # even a SystemExit, or the server would be a thread short
                logger.exception("A request could not be answered.")
            with self._lock:
                if self._backlog:
                    inbox.put(self._backlog.popleft())
                else:
                    self._idle.append(inbox)
