"""Carries many pieces of work on one thread, so that waiting for a cloud costs no worker.

A piece of work is a generator. It runs until it has to wait, and then yields the seconds for which it may be left. It
is resumed sooner if it is woken, if its stack's row changes, or if a call that it had to hold back may now start.

Evaluating a template cannot yield, and may have to wait for a slow pattern or yaql expression. So each piece of work
runs in a greenlet, which can be paused in the middle of a call.
"""

import contextvars
import heapq
import itertools
import logging
import queue
import threading
import time
from collections.abc import Callable, Generator
from concurrent import futures

from django import db
from django.conf import settings
from greenlet import getcurrent, greenlet

from stacks.hot.evaluate.asker import Asker
from stacks.hot.limits import Limits
from stacks.hot.problems import TooMuch
from stacks.worker.call_limits import CallLimits, Endpoint
from stacks.worker.leases import HeldLease, LeaseKeeper
from stacks.worker.queue import draining

Work = Generator[float, None, None]
MOST_WEIGHT = 30_000  # that one carrier takes on, counted in records; this bounds its memory
WEIGHT_OF_WORK = 30  # of a piece of work, beside its records
PATIENCE = 0.01  # seconds of a turn for which work may wait in place, before the others get theirs
LONGEST_PAUSE = 5.0  # seconds after which paused work looks again although nothing has woken it

logger = logging.getLogger(__name__)


class Seat:
    """What one piece of work has of its carrier."""

    def __init__(self, carrier: "Carrier", begin: Callable[["Seat"], Work]) -> None:
        self.carrier = carrier
        self.lease: HeldLease | None = None  # renewed and watched for as long as the work goes on
        self.records = 0
        self.held_back: Endpoint | None = None  # where its next call would go
        self.due = 0.0
        self.expression_seconds = 0.0  # of processor time for patterns and yaql, since the work last yielded
        self.context = contextvars.copy_context()
        self.work = begin(self)
        self._greenlet: greenlet | None = None
        self._turn_began = 0.0

    def take_turn(self) -> float | None:
        """Run the work until it has to wait. Returns for how many seconds it may be left, or None if it has ended."""
        if not self.carrier.shared:
            return self.context.run(self._advance)
        if self._greenlet is None:
            self._greenlet = greenlet(self._run)
            self._greenlet.gr_context = self.context
        self._turn_began = time.monotonic()
        seconds: float | None = self._greenlet.switch()
        return seconds

    def _run(self) -> None:
        while (seconds := self._advance()) is not None:
            _pause(seconds)

    def _advance(self) -> float | None:
        self.expression_seconds = 0.0
        return next(self.work, None)

    def wait_for(self, answer: futures.Future[str]) -> None:
        """Let the other work run until the answer has come. In a transaction it does not: they share its connection."""
        if getcurrent() is self._greenlet and not db.connection.in_atomic_block:
            if futures.wait([answer], max(0.0, self._turn_began + PATIENCE - time.monotonic())).not_done:
                answer.add_done_callback(lambda _: self.wake())
            while not answer.done():
                _pause(LONGEST_PAUSE)

    def wake(self) -> None:
        """Have the work resumed. Any thread may call this."""
        self.carrier.woken.put(self)

    def begin_call(self, endpoint: Endpoint) -> bool:
        """True if a call may start now. If not, the work is resumed once it may."""
        admitted = self.carrier.limits.begin(endpoint)
        self.held_back = None if admitted else endpoint
        return admitted

    def end_call(self, endpoint: Endpoint) -> None:
        self.carrier.limits.end(endpoint)


def _pause(seconds: float) -> None:
    carrier = getcurrent().parent
    assert carrier is not None
    carrier.switch(seconds)


class SeatedAsker(Asker):
    """Evaluates a project's templates without holding up the carrier."""

    def __init__(self, project_id: str, seat: Seat) -> None:
        super().__init__(project_id)
        self._seat = seat

    def wait_for(self, answer: futures.Future[str]) -> str:
        self._seat.wait_for(answer)
        return answer.result()

    def require_time(self, limits: Limits) -> None:
        """Also bounds one step's expressions together, as a cancel or a timeout is noticed only between steps."""
        super().require_time(limits)
        if self._seat.expression_seconds >= (most := limits.validation_seconds):
            raise TooMuch(f"its patterns and yaql expressions together ran for longer than the limit of {most:g} s")

    def spend(self, seconds: float) -> None:
        super().spend(seconds)
        self._seat.expression_seconds += seconds


class Carrier:
    def __init__(self) -> None:
        self.woken: queue.SimpleQueue[Seat | None] = queue.SimpleQueue()
        self.limits = CallLimits()
        self.shared = False  # it has a thread of its own, and takes work from others
        self._seats: dict[Seat, None] = {}
        self._timers: list[tuple[float, int, Seat]] = []
        self._serial = itertools.count()
        self._leases = LeaseKeeper()
        self._arriving: queue.Queue[Seat] = queue.Queue()

    @property
    def full(self) -> bool:
        """True if other work has to wait for some of this to end."""
        return not self.shared or sum(seat.records + WEIGHT_OF_WORK for seat in self._seats) > MOST_WEIGHT

    def run_alone(self, begin: Callable[[Seat], Work]) -> None:
        """Do one piece of work on the caller's thread, and raise what it raises."""
        self._seats[seat := Seat(self, begin)] = None
        try:
            self._resume(seat)
            while self._seats:
                self._round()
        finally:
            seat.work.close()

    def hand_over(self, begin: Callable[[Seat], Work]) -> None:
        """Return once `serve` has begun the work. A busy carrier is slow to, so others get more of the messages."""
        self._arriving.put(Seat(self, begin))
        self.woken.put(None)
        self._arriving.join()

    def serve(self) -> None:
        """Carry whatever is handed over, until the process is draining and the last work has ended."""
        told, ended = False, threading.Event()
        threading.Thread(target=self._stand_in, args=(ended,), daemon=True).start()
        while self._seats or not (draining.is_set() and self._arriving.empty()):
            if draining.is_set() and not told:
                told = True
                for seat in self._seats:
                    seat.wake()
            self._round()
        ended.set()

    def _stand_in(self, ended: threading.Event) -> None:
        while not ended.wait(settings.ANNEAL_LEASE_SECONDS / 6):
            self._leases.stand_in([seat.lease for seat in list(self._seats) if seat.lease])

    def _round(self) -> None:
        for seat in self._wait():
            self._resume(seat)
            self._admit()
        self._admit()
        waiting = [seat for seat in self._seats if seat.held_back] if self.limits.take_freed() else []
        for seat in sorted(waiting, key=lambda seat: self.limits.of_project(seat.held_back)):  # the modest first
            if seat.held_back and self.limits.admits(seat.held_back):
                self._resume(seat)

    def _admit(self) -> None:
        if not self._arriving.empty() and (draining.is_set() or not self.full):
            self._seats[seat := self._arriving.get()] = None
            db.close_old_connections()
            self._arriving.task_done()
            self._resume(seat)

    def _wait(self) -> list[Seat]:
        """Block until some work wants resuming or the leases need attention, and return that work."""
        seats: list[Seat | None] = []
        moment = min(self._leases.next_look, self._timers[0][0]) if self._timers else time.monotonic() + 0.5
        try:
            seats.append(self.woken.get(timeout=max(0.0, moment - time.monotonic())))
            while True:
                seats.append(self.woken.get_nowait())
        except queue.Empty:
            pass
        while self._timers and (self._timers[0][0] <= time.monotonic() or self._timers[0][2] not in self._seats):
            moment, _, seat = heapq.heappop(self._timers)
            seats.append(seat if seat.due == moment else None)
        if time.monotonic() >= self._leases.next_look:
            self._leases.keep([seat.lease for seat in self._seats if seat.lease])
            seats += (seat for seat in self._seats if seat.lease and seat.lease.changed)
        return list(dict.fromkeys(filter(None, seats)))

    def _resume(self, seat: Seat) -> None:
        if seat not in self._seats:
            return
        seat.held_back = None
        try:
            if (seconds := seat.take_turn()) is None:
                del self._seats[seat]
            else:
                seat.due = time.monotonic() + seconds
                heapq.heappush(self._timers, (seat.due, next(self._serial), seat))
        except Exception as error:
            del self._seats[seat]
            if not self.shared:
                raise
            logger.error("%s", error)  # without its traceback's values: the work has scrubbed what it says
            db.close_old_connections()


_of_this_process: Carrier | None = None


def share_carrier() -> Carrier:
    """Give this process a carrier, to which `carry` then hands all work. The caller has it `serve`."""
    global _of_this_process
    _of_this_process = Carrier()
    _of_this_process.shared = True
    return _of_this_process


def carry(begin: Callable[[Seat], Work]) -> None:
    """Have a task's work carried beside others in a worker process. Anywhere else, do it now."""
    if _of_this_process:
        _of_this_process.hand_over(begin)
    else:
        Carrier().run_alone(begin)
