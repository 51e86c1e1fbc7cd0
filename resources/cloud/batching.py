"""Makes one list call for all the threads that want the same list at once, each for keys of its own."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Row = TypeVar("Row")
MOST_KEYS = 40  # keeps a URL well under the usual limit of 8 kB
LINGER_SHARE, LONGEST_LINGER = 0.1, 0.1  # a call waits this share of the last one's time for others to join it
LONGEST_TURN = 0.25  # seconds for which a call waits for the one before, so that a slow one holds up no other


@dataclass
class _Batch(Generic[Row]):
    keys: list[str] = field(default_factory=list)
    answer: Future[Sequence[Row]] = field(default_factory=Future)


class Line(Generic[Row]):
    """Those who come while a call is out share the next one. So no answer is older than its question."""

    def __init__(self) -> None:
        self._joining = threading.Lock()
        self._open: _Batch[Row] = _Batch()
        self._last: Future[Sequence[Row]] | None = None
        self._linger = 0.0

    def ask(self, keys: Sequence[str], fetch: Callable[[list[str]], Sequence[Row]]) -> Sequence[Row]:
        """The rows for these keys, among those for others. The first to join a batch sends it."""
        if not keys:
            return []
        with self._joining:
            if len(self._open.keys) + len(keys) > MOST_KEYS:
                self._open = _Batch()
            batch, first = self._open, not self._open.keys
            batch.keys += keys
        if first:
            self._send(batch, fetch)
        return batch.answer.result()

    def _send(self, batch: _Batch[Row], fetch: Callable[[list[str]], Sequence[Row]]) -> None:
        wait([self._last] if self._last else [], LONGEST_TURN)
        time.sleep(self._linger)
        with self._joining:
            self._last = batch.answer
            if self._open is batch:
                self._open = _Batch()
        began = time.monotonic()
        try:
            batch.answer.set_result(fetch(batch.keys))
        except Exception as error:
            batch.answer.set_exception(error)
        self._linger = min((time.monotonic() - began) * LINGER_SHARE, LONGEST_LINGER)
