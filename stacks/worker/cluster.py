"""The django-q2 cluster as the supervisor runs it: one process group, whose stdin is a socket to the supervisor.

It overrides django-q2's internals, which is why `pyproject.toml` pins that to one minor version.
"""

import _thread
import fcntl
import gc
import importlib
import logging
import multiprocessing
import os
import select
import signal
import sys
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
from django_q.worker import worker as run_worker

from resources.registry import all_types
from stacks.worker.brokers import LONGEST_WAIT
from stacks.worker.carrier import share_carrier
from stacks.worker.queue import TASK, draining
from stacks.worker.supervisor import DRAIN, DRAIN_SECONDS

SUPERVISOR_SOCKET = 0  # stdin
# Imported before the workers are forked, so that they share one copy.
SHARED = (TASK.rpartition(".")[0], "keystoneauth1.identity", "keystoneauth1.loading", "keystoneauth1.session")
NICENESS = 5  # when the cores are busy, a page comes before an operation
RECYCLED = -2  # django-q2's timer value for a worker that exited in order to be recycled
_FORK = multiprocessing.get_context("fork")

logger = logging.getLogger(__name__)


def run() -> None:
    _end_with_supervisor()
    os.nice(NICENESS)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # it logs to the terminal from the background
    # Set from a new thread: the handler may have interrupted a thread that holds the event's lock.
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
    """A broker that takes a message only when a worker is free, so none waits here while another cluster is idle."""

    def __init__(self, source: Broker) -> None:
        super().__init__()
        self._source = source
        self._free = _FORK.Semaphore(Conf.WORKERS)
        self.active_at = multiprocessing.RawValue("d", time.monotonic())
        post_execute_in_worker.connect(self.fail)

    def enqueue(self, task: str) -> None:
        """Passes on a message from django-q2's scheduler."""
        self._source.enqueue(task)

    def dequeue(self) -> list[Any]:
        self.active_at.value = time.monotonic()
        if not self._free.acquire(timeout=LONGEST_WAIT):
            return []
        if not (tasks := self._take()):
            self._free.release()
        return tasks

    def fail(self, *_: Any, **__: Any) -> None:
        """Frees a worker's slot. django-q2 calls this for an unreadable message, and a signal does after each task."""
        self._free.release()

    def set_stat(self, *_: Any) -> None:
        """Does nothing, as nobody reads django-q2's statistics."""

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
        """Sends the supervisor a heartbeat if messages are being taken and run. django-q2 calls this once a cycle."""
        neglected = not self.task_queue.empty() and any(worker.timer.value == -1 for worker in self.pool)
        if not neglected and time.monotonic() - self.broker.active_at.value < 5 * LONGEST_WAIT:
            with suppress(OSError):
                os.write(SUPERVISOR_SOCKET, b".")
        return str(super().status())

    def spawn_worker(self) -> None:
        timer, carrying = _FORK.Value("f", -1), _FORK.RawValue("b", 1)
        process = _FORK.Process(target=_work, args=(carrying, self.task_queue, self.result_queue, timer, self.timeout))
        vars(process).update(timer=timer, carrying=carrying)
        self.pool.append(process)
        process.start()

    def reincarnate(self, process: BaseProcess) -> None:
        """Replaces a recycled worker. If a process died instead, this drains the cluster so that it is restarted.

        A killed process may have held a lock on the cluster's inner queues, so only a new cluster is safe.
        """
        if process in self.pool and vars(process)["timer"].value == RECYCLED:
            super().reincarnate(process)
        elif not draining.is_set():
            logger.error("Process %s of the cluster has died or overrun its time.", process.pid)
            draining.set()

    def stop(self) -> None:
        """Waits for running slices to end, then kills the workers. django-q2's own `stop` hangs if a lock is held."""
        self.event_out.set()
        for worker in self.pool:
            if worker.is_alive():
                os.kill(worker.pid, DRAIN)
        time.sleep(0.1)  # for a message that is on its way to a worker
        deadline = time.monotonic() + DRAIN_SECONDS
        while time.monotonic() < deadline and any(map(_busy, self.pool)):
            time.sleep(0.02)
        for child in multiprocessing.active_children():  # reaped here, as a container may have nobody else to do it
            child.kill()
            child.join()


def _work(carrying: Any, *arguments: Any) -> None:
    """Runs a worker process: django-q2's loop takes the tasks, and a carrier on another thread does their work."""

    def serve() -> None:
        try:
            carrier.serve()
        except BaseException:
            logger.exception("The carrier failed.")
            os._exit(1)
        carrying.value = 0

    sys.setswitchinterval(0.001)  # the carrier may hold the database while it waits for its calls' threads
    post_execute_in_worker.connect(_close_connections)
    carrier = share_carrier()
    (thread := threading.Thread(target=serve, name="anneal-carrier", daemon=True)).start()
    run_worker(*arguments)
    draining.set()  # it is being recycled
    thread.join()


def _close_connections(**_: Any) -> None:
    db.connections.close_all()


def _busy(worker: Any) -> bool:
    return bool(worker.is_alive() and (worker.carrying.value or worker.timer.get_obj().value > 0))


def _end_with_supervisor() -> None:
    """Makes the cluster die with its supervisor: when their socket closes, the kernel signals the whole group."""
    signal.signal(signal.SIGIO, _end)
    fcntl.fcntl(SUPERVISOR_SOCKET, fcntl.F_SETOWN, -os.getpgrp())
    fcntl.fcntl(SUPERVISOR_SOCKET, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    if select.select([SUPERVISOR_SOCKET], [], [], 0)[0]:
        _end()


def _end(*_: object) -> None:
    os.killpg(os.getpgrp(), signal.SIGKILL)
