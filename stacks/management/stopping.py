"""How a command that runs for long learns that it should stop."""

import _thread
import signal
import threading

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def stop_request() -> threading.Event:
    """Set by Ctrl-C, SIGTERM or a hang-up. A second Ctrl-C ends the process at once, and loses nothing."""
    stopping = threading.Event()
    heeded = [number for number in SIGNALS if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN]

    def stop(number: int, _: object) -> None:
        if number == signal.SIGINT:
            signal.signal(number, signal.SIG_DFL)
        _thread.start_new_thread(stopping.set, ())  # a handler may have interrupted the holder of the event's lock

    for number in heeded:
        signal.signal(number, stop)
    return stopping
