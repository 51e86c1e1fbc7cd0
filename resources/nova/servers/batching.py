"""Makes one list call for all the threads that want the same list at once, each for keys of its own."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from resources.values import Values

MOST_KEYS = 40  # keeps a URL well under the usual limit of 8 kB
LINGER_SHARE, LONGEST_LINGER = 0.1, 0.1  # a call waits this share of the last one's time for others to join it


@dataclass
class _Batch:
    keys: list[str] = field(default_factory=list)
    answer: Future[Sequence[Values]] = field(default_factory=Future)


class Line:
    """Those who come while a call is out share the next one. So no answer is older than its question."""

    def __init__(self) -> None:
        self._joining, self._calling = threading.Lock(), threading.Lock()
        self._open = _Batch()
        self._linger = 0.0

    def ask(self, keys: Sequence[str], fetch: Callable[[list[str]], Sequence[Values]]) -> Sequence[Values]:
        """The rows for these keys, among those for others."""
        with self._joining:
            if len(self._open.keys) + len(keys) > MOST_KEYS:
                self._open = _Batch()
            batch = self._open
            batch.keys += keys
        with self._calling:
            if not batch.answer.done():
                self._send(batch, fetch)
        return batch.answer.result()

    def _send(self, batch: _Batch, fetch: Callable[[list[str]], Sequence[Values]]) -> None:
        time.sleep(self._linger)
        with self._joining:
            if self._open is batch:
                self._open = _Batch()
        began = time.monotonic()
        try:
            batch.answer.set_result(fetch(batch.keys))
        except Exception as error:
            batch.answer.set_exception(error)
        self._linger = min((time.monotonic() - began) * LINGER_SHARE, LONGEST_LINGER)
