"""A clock that skips every wait, so that passing states, pauses and timeouts cost nothing and repeat exactly."""

import datetime
import queue
import threading
import time
from types import SimpleNamespace

from django.utils import timezone

TICK = 1e-5  # each reading is later than the last


class _SkippingQueue(queue.SimpleQueue):
    """Nothing arrives while a worker without threads waits, so the time just passes."""

    def get(self, timeout):
        if self.empty():
            time.sleep(timeout)
        return self.get_nowait()


def skip_waits(patch):
    """Puts the clock in place for this thread. The others keep the real one."""
    real_time, real_monotonic, real_sleep = time.time, time.monotonic, time.sleep
    owner, now, behind = threading.get_ident(), time.time(), time.time() - time.monotonic()

    def read():
        nonlocal now
        if threading.get_ident() != owner:
            return real_time()
        now += TICK
        return now

    def sleep(seconds):
        nonlocal now
        if threading.get_ident() == owner:
            now += seconds
        else:
            real_sleep(seconds)

    patch.setattr(time, "time", read)
    patch.setattr(time, "monotonic", lambda: read() - behind if threading.get_ident() == owner else real_monotonic())
    patch.setattr(time, "sleep", sleep)
    patch.setattr("stacks.worker.carrier.queue", SimpleNamespace(**vars(queue) | {"SimpleQueue": _SkippingQueue}))
    patch.setattr(timezone, "now", lambda: datetime.datetime.fromtimestamp(read(), datetime.UTC))
