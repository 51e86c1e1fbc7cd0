"""For whom templates are evaluated. A request or a worker says so, to keep one project from holding up another."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar

from stacks.hot.limits import Limits, too_long
from stacks.hot.problems import TooMuch

SLOW = 0.05  # seconds of processor time from which an expression counts as slow
SLOW_ALLOWANCE = 3  # the slow expressions of one validation may take this many times the limit of one


class Asker:
    """One request or one slice. All the programs that it loads share the answers to their yaql and patterns."""

    def __init__(self, project_id: str = "") -> None:
        self.project_id = project_id
        self.answers: dict[bytes, str] = {}  # by a digest of the question
        self.deadline = math.inf  # on the monotonic clock; no expression starts after it
        self._slow_seconds: float | None = None  # counted only during a validation

    def before_loading(self) -> None:
        """Called before a template is parsed. It may wait."""

    def before_evaluating(self) -> None:
        """Called before a template is evaluated. It may wait."""

    def wait_for(self, answer: Future[str]) -> str:
        return answer.result()

    @contextmanager
    def validating(self, limits: Limits) -> Iterator[None]:
        """Hold the expressions in this block to one validation's limits. A block inside another shares them."""
        if self._slow_seconds is not None:
            yield
            return
        self.before_evaluating()
        earlier, self._slow_seconds = self.deadline, 0.0
        self.deadline = min(earlier, time.monotonic() + limits.validation_seconds)
        try:
            yield
        finally:
            self.deadline, self._slow_seconds = earlier, None

    def require_time(self, limits: Limits) -> None:
        """Raise `TooMuch` if no further expression may start."""
        if (self._slow_seconds or 0) >= (most := SLOW_ALLOWANCE * limits.expression_seconds):
            raise TooMuch(f"slow patterns and yaql expressions together ran for longer than the limit of {most:g} s")
        if time.monotonic() > self.deadline:
            raise too_long(limits)

    def spend(self, seconds: float) -> None:
        if self._slow_seconds is not None and seconds >= SLOW:
            self._slow_seconds += seconds


_current: ContextVar[Asker | None] = ContextVar("asker", default=None)


def current_asker() -> Asker:
    """Return the asker that was named for this context, or else a new one that never waits."""
    return _current.get() or Asker()


def set_asker(asker: Asker) -> None:
    """Name the asker for the rest of this context, which must be its own."""
    _current.set(asker)


@contextmanager
def asking(asker: Asker) -> Iterator[None]:
    """Make the programs that are loaded in this block belong to the asker."""
    token = _current.set(asker)
    try:
        yield
    finally:
        _current.reset(token)
