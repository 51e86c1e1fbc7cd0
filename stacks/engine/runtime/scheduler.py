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

T = TypeVar("T")
TICK = 0.1  # seconds between looks at the outside while steps run or wait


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


@dataclass(slots=True)
class _Request:
    call: Callable[[], Any] | None = None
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


async def call(function: Callable[[], T]) -> T:
    """Runs a function on the pool, once everything so far is committed."""
    result: T = await _Request(call=function)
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
        self._pool = ThreadPoolExecutor(threads, "anneal-call")
        self._live: set[Task[Any]] = set()
        self._ready: deque[tuple[Task[Any], Any, Exception | None]] = deque()
        self._calls: deque[tuple[Task[Any], Callable[[], Any]]] = deque()
        self._answers: queue.SimpleQueue[tuple[Task[Any], Any, Exception | None]] = queue.SimpleQueue()
        self._in_flight = 0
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

    def run(self, coroutine: Coroutine[Any, Any, None], host: Host) -> float | None:
        """None if the coroutine ended; else when to start it again, from what was committed."""
        self._wakeups = host.wakeups
        main = self.spawn(coroutine)
        try:
            return self._loop(main, host)
        finally:
            self._pool.shutdown()
            for task in self._live:
                task.coroutine.close()

    def _loop(self, main: Task[None], host: Host) -> float | None:
        while True:
            self._run_ready()
            if main.done:
                if main.error:
                    raise main.error
                return None
            host.sync(computing=bool(self._ready) and not (self._calls or self._in_flight))
            self._wake_sleepers(host.wakeups)
            if not host.stopping:
                self._dispatch()
            if self._in_flight:
                self._collect()
            elif host.stopping and (self._calls or not self._ready):
                return time.time()
            elif not self._ready and (moment := self._idle(host)):
                return moment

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
            self._calls.append((task, request.call))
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

    def _dispatch(self) -> None:
        while self._calls and self._in_flight < self._threads:
            task, function = self._calls.popleft()
            task.wakeups = self._wakeups
            self._in_flight += 1
            self._pool.submit(self._answer, task, function)

    def _answer(self, task: Task[Any], function: Callable[[], Any]) -> None:
        try:
            self._answers.put((task, function(), None))
        except Exception as error:
            self._answers.put((task, None, error))
        finally:
            connections.close_all()  # opened by the store; this thread's would otherwise stay open for good

    def _collect(self) -> None:
        try:
            answer = self._answers.get(timeout=0 if self._ready else self._time_to_next(TICK))
            while True:
                self._ready.append(answer)
                self._in_flight -= 1
                answer = self._answers.get_nowait()
        except queue.Empty:
            return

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
        else:
            time.sleep(self._time_to_next(TICK))
        return None

    def _time_to_next(self, longest: float) -> float:
        return min(longest, max(0.0, self._sleepers[0][0] - time.time())) if self._sleepers else longest
