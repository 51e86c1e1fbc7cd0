"""Runs an operation's steps as coroutines on one thread, and their slow calls on a bounded pool.

asyncio would not do: the engine must commit before any call leaves, and must know when everything only waits.
"""

import heapq
import itertools
import queue
import time
from collections import deque
from collections.abc import Callable, Coroutine, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from django.db import connections

from stacks.worker.call_limits import Endpoint
from stacks.worker.carrier import Carrier, Seat, Work

T = TypeVar("T")
TICK = 0.05  # seconds for which steps compute before other operations get a turn
LONGEST_REST = 5.0  # seconds after which the host is asked again although nothing has happened
CALL_THREAD = "anneal-call"


class Abandoned(Exception):
    """Raised in a passive wait that is not worth finishing, as the operation has failed."""


class Host(Protocol):
    """What the scheduler asks of whoever runs it."""

    stopping: bool  # start no more calls
    wakeups: int  # changes when passive waits should look again

    @property
    def failed(self) -> bool: ...

    def sync(self, *, computing: bool = False) -> None:
        """Commits what has changed, and updates `stopping` and `wakeups`. While steps only compute, that can wait."""

    def gives_back(self, seconds: float) -> bool:
        """Whether to give up the worker rather than hold it through a wait."""


@dataclass
class InRequest:
    """Hosts a run that commits nothing and keeps its thread, such as a preview."""

    stopping: bool = False
    wakeups: int = 0
    failed: bool = False

    def sync(self, *, computing: bool = False) -> None:
        pass

    def gives_back(self, seconds: float) -> bool:
        return False


_NOWHERE = Endpoint()


@dataclass(slots=True)
class _Request:
    call: Callable[[], Any] | None = None
    endpoint: Endpoint = _NOWHERE
    urgent: bool = False
    condition: Callable[[], bool] | None = None
    patient: bool = False
    until: float = 0.0
    passive: bool = False

    def __await__(self) -> Generator["_Request", Any, Any]:
        return (yield self)


class Task(Generic[T]):
    __slots__ = ("coroutine", "done", "error", "result", "waiters", "wakeups")

    def __init__(self, coroutine: Coroutine[Any, Any, T], wakeups: int) -> None:
        self.coroutine = coroutine
        self.wakeups = wakeups
        self.done = False
        self.result: T
        self.error: Exception | None = None
        self.waiters: list[Task[Any]] = []

    def __await__(self) -> Generator["Task[T]", None, T]:
        if not self.done:
            yield self
        if self.error:
            raise self.error
        return self.result


async def call(function: Callable[[], T], endpoint: Endpoint = _NOWHERE, *, urgent: bool = False) -> T:
    """Runs a function on the pool, once everything so far is committed. An urgent one runs even as the slice ends."""
    result: T = await _Request(function, endpoint, urgent)
    return result


async def sleep_until(moment: float, *, passive: bool = False) -> None:
    """A passive wait may end early, when a signal arrives."""
    await _Request(until=moment, passive=passive)


async def until(condition: Callable[[], bool], *, patient: bool = False) -> bool:
    """Waits for other steps. False if none of them can make it true; patient waits are the last to be told so."""
    return condition() or bool(await _Request(condition=condition, patient=patient))


class Scheduler:
    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads, CALL_THREAD)
        self._live: set[Task[Any]] = set()
        self._ready: deque[tuple[Task[Any], Any, Exception | None]] = deque()
        self._calls: deque[tuple[Task[Any], _Request]] = deque()
        self._answers: queue.SimpleQueue[tuple[Task[Any], Any, Exception | None]] = queue.SimpleQueue()
        self._in_flight: dict[Task[Any], Endpoint] = {}
        self._sleepers: list[tuple[float, int, bool, Task[Any]]] = []
        self._conditions: list[tuple[Task[Any], _Request]] = []
        self._serial = itertools.count()
        self._wakeups = 0
        self.turns: set[str] = set()  # the ids of the things that a step is acting on

    def spawn(self, coroutine: Coroutine[Any, Any, T]) -> Task[T]:
        task = Task(coroutine, self._wakeups)
        self._live.add(task)
        self._ready.append((task, None, None))
        return task

    async def each(self, coroutines: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
        return [await task for task in [self.spawn(coroutine) for coroutine in coroutines]]

    def run(self, coroutine: Coroutine[Any, Any, None], host: Host) -> None:
        """Run a coroutine to its end on this thread."""

        def work(seat: Seat) -> Work:
            yield from self.carry(coroutine, host, seat)

        Carrier().run_alone(work)

    def carry(
        self, coroutine: Coroutine[Any, Any, None], host: Host, seat: Seat
    ) -> Generator[float, None, float | None]:
        """Run a coroutine as a carrier's work. Returns None if it ended, and else when to start it again."""
        self._wakeups = host.wakeups
        try:
            return (yield from self._loop(self.spawn(coroutine), host, seat))
        except Exception:
            while self._in_flight:  # what these calls make must still be found out
                yield self._time_to_next(LONGEST_REST) or TICK
                self._collect(seat)
            raise
        finally:
            self._pool.shutdown()
            for task in self._live:
                task.coroutine.close()

    def _loop(self, main: Task[None], host: Host, seat: Seat) -> Generator[float, None, float | None]:
        while True:
            self._run_ready()
            if main.done and not self._in_flight:
                if main.error:
                    raise main.error
                return None
            host.sync(computing=bool(self._ready) and not (self._calls or self._in_flight))
            self._wake_sleepers(host.wakeups)
            self._dispatch(seat, host.stopping)
            if not self._in_flight:
                if host.stopping and (self._calls or not self._ready):
                    return time.time()
                if not (self._ready or self._calls) and (moment := self._idle(host)):
                    return moment
            yield 0 if self._ready else self._time_to_next(LONGEST_REST)
            if self._in_flight:
                self._collect(seat)

    def _run_ready(self) -> None:
        pause = time.monotonic() + TICK
        while self._ready or self._check_conditions():
            self._step(*self._ready.popleft())
            if time.monotonic() > pause:
                self._check_conditions()
                return

    def _step(self, task: Task[Any], value: Any, error: Exception | None) -> None:
        try:
            request = task.coroutine.throw(error) if error else task.coroutine.send(value)
        except StopIteration as end:
            task.result = end.value
        except Exception as raised:
            task.error = raised
        else:
            return self._park(task, request)
        task.done = True
        self._live.remove(task)
        self._ready.extend((waiter, None, None) for waiter in task.waiters)
        return None

    def _park(self, task: Task[Any], request: _Request | Task[Any]) -> None:
        if isinstance(request, Task):
            request.waiters.append(task)
        elif request.call:
            (self._calls.appendleft if request.urgent else self._calls.append)((task, request))
        elif request.condition:
            self._conditions.append((task, request))
        else:
            missed_a_wakeup = request.passive and task.wakeups != self._wakeups
            moment = 0.0 if missed_a_wakeup else request.until
            heapq.heappush(self._sleepers, (moment, next(self._serial), request.passive, task))

    def _check_conditions(self) -> bool:
        waiting, self._conditions = self._conditions, []
        for task, request in waiting:
            if request.condition and request.condition():
                self._ready.append((task, True, None))
            else:
                self._conditions.append((task, request))
        return bool(self._ready)

    def _wake_sleepers(self, wakeups: int) -> None:
        if wakeups != self._wakeups:
            self._wakeups = wakeups
            self._sleepers = sorted((0.0 if passive else at, n, passive, t) for at, n, passive, t in self._sleepers)
        now = time.time()
        while self._sleepers and self._sleepers[0][0] <= now:
            task = heapq.heappop(self._sleepers)[3]
            task.wakeups = wakeups
            self._ready.append((task, None, None))

    def _dispatch(self, seat: Seat, stopping: bool) -> None:
        while self._calls and len(self._in_flight) < self._threads:
            task, request = self._calls[0]
            if (stopping and not request.urgent) or not (request.call and seat.begin_call(request.endpoint)):
                return
            self._calls.popleft()
            self._in_flight[task], task.wakeups = request.endpoint, self._wakeups
            self._pool.submit(self._answer, task, request.call, seat)

    def _answer(self, task: Task[Any], function: Callable[[], Any], seat: Seat) -> None:
        try:
            self._answers.put((task, function(), None))
        except Exception as error:
            self._answers.put((task, None, error))
        finally:
            connections.close_all()  # this thread's would otherwise stay open for good
            seat.wake()

    def _collect(self, seat: Seat) -> None:
        while not self._answers.empty():
            self._ready.append(answer := self._answers.get())
            seat.end_call(self._in_flight.pop(answer[0]))

    def _idle(self, host: Host) -> float | None:
        """Nothing runs. Returns when to come back, if the worker is to be given up."""
        if not self._sleepers:
            first = min(self._conditions, key=lambda waiting: waiting[1].patient)
            self._conditions.remove(first)
            self._ready.append((first[0], False, None))
        elif host.failed and all(passive for _, _, passive, _ in self._sleepers):
            self._ready.extend((task, None, Abandoned()) for *_, task in self._sleepers)
            self._sleepers.clear()
        elif host.gives_back(self._time_to_next(float("inf"))):
            return self._sleepers[0][0] or time.time()
        return None

    def _time_to_next(self, longest: float) -> float:
        return min(longest, max(0.0, self._sleepers[0][0] - time.time())) if self._sleepers else longest
