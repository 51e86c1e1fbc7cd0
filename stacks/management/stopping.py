"""Tells a long-running command when to stop."""

import _thread
import signal
import threading

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def stop_request() -> threading.Event:
    """Returns an event that Ctrl-C, SIGTERM or SIGHUP sets. A second Ctrl-C exits at once, and loses nothing."""
    stopping = threading.Event()
    heeded = [number for number in SIGNALS if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN]

    def stop(number: int, _: object) -> None:
        if number == signal.SIGINT:
            signal.signal(number, signal.SIG_DFL)
        _thread.start_new_thread(stopping.set, ())  # this handler may have interrupted the lock's holder

    for number in heeded:
        signal.signal(number, stop)
    return stopping
