"""The child processes that run yaql and regular expressions, shared out fairly between projects."""

import atexit
import contextlib
import os
import subprocess
import sys
import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

MOST_PROCESSES = 4
SPARE_SECONDS = 20.0  # how often the idle processes are ended, but for one
_SCRIPT = Path(__file__).with_name("bounded_process.py")
Child = subprocess.Popen[str]


class Pool:
    """A project has one question running at a time, and its next one queues behind those of the other projects."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Start afresh, as after a fork, where the threads are gone and the children are the parent's."""
        self._lock = threading.Lock()
        self._threads = ThreadPoolExecutor(MOST_PROCESSES, "anneal-expression")
        self._queues: dict[str, deque[tuple[str, Future[str]]]] = {}  # by project; the first is running, or next to
        self._idle: list[Child] = []
        self._trimming: threading.Timer | None = None

    def ask(self, project_id: str, question: str) -> Future[str]:
        """The answer is one line, or "" if the process died first, as it does when its time is up."""
        answer: Future[str] = Future()
        with self._lock:
            if project_id not in self._queues:
                self._threads.submit(self._answer_next, project_id)
            self._queues.setdefault(project_id, deque()).append((question, answer))
        return answer

    def trim(self, keep: int = 1) -> None:
        with self._lock:
            spare, self._idle, self._trimming = self._idle[keep:], self._idle[:keep], None
        for child in spare:
            _stop(child)

    def _answer_next(self, project_id: str) -> None:
        with self._lock:
            question, answer = self._queues[project_id][0]
        try:
            answer.set_result(self._exchange(question))
        except Exception as error:
            answer.set_exception(error)
        with self._lock:
            self._queues[project_id].popleft()
            if self._queues[project_id]:
                self._threads.submit(self._answer_next, project_id)
            else:
                del self._queues[project_id]

    def _exchange(self, question: str) -> str:
        child, line = self._take(), ""
        assert child.stdin and child.stdout
        with contextlib.suppress(BrokenPipeError):
            print(question, file=child.stdin, flush=True)
            line = child.stdout.readline()
        if not line.endswith("\n"):
            _stop(child)
            return ""
        self._give_back(child)
        return line

    def _take(self) -> Child:
        with self._lock:
            while self._idle:
                if (child := self._idle.pop()).poll() is None:
                    return child
                _stop(child)
        return _start()

    def _give_back(self, child: Child) -> None:
        with self._lock:
            self._idle.append(child)
            if len(self._idle) > 1 and not self._trimming:
                self._trimming = threading.Timer(SPARE_SECONDS, self.trim)
                self._trimming.daemon = True
                self._trimming.start()


def _start() -> Child:
    return subprocess.Popen(
        [sys.executable, "-P", str(_SCRIPT)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
        env={name: value for name, value in os.environ.items() if name.startswith(("PYTHON", "LD_", "HOME"))},
    )


def _stop(child: Child) -> None:
    with contextlib.suppress(BrokenPipeError), child:
        child.kill()


pool = Pool()
atexit.register(pool.trim, keep=0)
os.register_at_fork(after_in_child=pool.reset)
