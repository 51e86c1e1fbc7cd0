"""The django-q2 cluster as the supervisor runs it: one process group, whose stdin is a socket to the supervisor."""

import _thread
import fcntl
import gc
import importlib
import logging
import multiprocessing
import os
import select
import signal
import threading
import time
import uuid
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import Any

from django import db
from django_q.brokers import Broker, get_broker
from django_q.cluster import Sentinel
from django_q.conf import Conf
from django_q.signals import post_execute_in_worker

from resources.registry import all_types
from stacks.worker.brokers import LONGEST_WAIT
from stacks.worker.queue import TASK, draining
from stacks.worker.supervisor import DRAIN, DRAIN_SECONDS

LIFELINE = 0
# Imported before the workers are forked, so that they share one copy.
SHARED = (TASK.rpartition(".")[0], "keystoneauth1.identity", "keystoneauth1.loading", "keystoneauth1.session")
NICENESS = 5  # when the cores are busy, a page comes before an operation
RECYCLED = -2  # the timer of a worker that has retired in good order

logger = logging.getLogger(__name__)


def run() -> None:
    _end_with_supervisor()
    os.nice(NICENESS)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # it logs to the terminal from the background
    # Not in the handler itself, which may have interrupted the holder of the event's lock.
    signal.signal(DRAIN, lambda *_: _thread.start_new_thread(draining.set, ()))
    all_types()
    for module in SHARED:
        importlib.import_module(module)
    gc.freeze()  # so that the workers go on sharing these pages
    try:
        Cluster(draining, threading.Event(), uuid.uuid4(), Intake(get_broker()))
    except Exception:
        logger.exception("The cluster failed.")
    _end()


class Intake(Broker):  # type: ignore[misc]
    """Takes a message only when a worker is free for it, so none waits here while another cluster is idle."""

    def __init__(self, source: Broker) -> None:
        super().__init__()
        self._source = source
        self._free = multiprocessing.get_context("fork").Semaphore(Conf.WORKERS)
        self.active_at = multiprocessing.RawValue("d", time.monotonic())
        post_execute_in_worker.connect(self.fail)

    def enqueue(self, task: str) -> None:
        """For django-q2's scheduler."""
        self._source.enqueue(task)

    def dequeue(self) -> list[Any]:
        self.active_at.value = time.monotonic()
        if not self._free.acquire(timeout=LONGEST_WAIT):
            return []
        if not (tasks := self._take()):
            self._free.release()
        return tasks

    def fail(self, *_: Any, **__: Any) -> None:
        """A message is done with, because it has run or because it could not be read."""
        self._free.release()

    def set_stat(self, *_: Any) -> None:
        """Nobody reads django-q2's statistics."""

    def _take(self) -> list[Any]:
        try:
            return list(self._source.dequeue())
        except Exception as error:  # django-q2 would stop for ten seconds
            logger.warning("Cannot read the queue: %s", error)
            db.connection.close()
            time.sleep(LONGEST_WAIT)
            return []


class Cluster(Sentinel):  # type: ignore[misc]
    def status(self) -> str:
        """Asked once a cycle, which makes it the place to tell the supervisor that work flows."""
        neglected = not self.task_queue.empty() and any(worker.timer.value == -1 for worker in self.pool)
        if not neglected and time.monotonic() - self.broker.active_at.value < 5 * LONGEST_WAIT:
            with suppress(OSError):
                os.write(LIFELINE, b".")
        return str(super().status())

    def reincarnate(self, process: BaseProcess) -> None:
        """A process that was killed may have held a lock on the inner queues, so only a new cluster is safe."""
        if process in self.pool and vars(process)["timer"].value == RECYCLED:
            super().reincarnate(process)
        elif not draining.is_set():
            logger.error("Process %s of the cluster has died or overrun its time.", process.pid)
            draining.set()

    def stop(self) -> None:
        """Lets the slices in hand end. django-q2's own way waits for ever if a lock is held."""
        self.event_out.set()
        for worker in self.pool:
            if worker.is_alive():
                os.kill(worker.pid, DRAIN)
        time.sleep(0.1)  # for a message that is on its way to a worker
        deadline = time.monotonic() + DRAIN_SECONDS
        while time.monotonic() < deadline and any(w.is_alive() and w.timer.get_obj().value > 0 for w in self.pool):
            time.sleep(0.02)
        for child in multiprocessing.active_children():  # reaped here, as a container may have nobody else to do it
            child.kill()
            child.join()


def _end_with_supervisor() -> None:
    """The kernel signals the whole group when the socket closes, however the supervisor ended."""
    signal.signal(signal.SIGIO, _end)
    fcntl.fcntl(LIFELINE, fcntl.F_SETOWN, -os.getpgrp())
    fcntl.fcntl(LIFELINE, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    if select.select([LIFELINE], [], [], 0)[0]:
        _end()


def _end(*_: object) -> None:
    os.killpg(os.getpgrp(), signal.SIGKILL)
