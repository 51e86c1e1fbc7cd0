"""Keeps a cluster running, and queues the stacks that are due but have no message. It runs outside the cluster."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress

from django import db

from stacks.models import Incident, IncidentCounter
from stacks.worker.queue import sweep

DRAIN = signal.SIGUSR1  # asks a cluster to end its slices and stop
DRAIN_SECONDS = 10.0
SWEEP_SECONDS = 0.25
STALL_SECONDS = 10.0
START_SECONDS = 60.0
RESTART_SECONDS = 2.0  # the least time between two starts
CLUSTER = "import django; django.setup(); from stacks.worker.cluster import run; run()"

logger = logging.getLogger(__name__)


class ClusterProcess:
    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(False)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", CLUSTER],
                stdin=theirs.fileno(),
                env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
                process_group=0,  # not a session, which Linux would give a share of the cores whatever its niceness
            )
        self.started_at = time.monotonic()
        self._stalls_at = self.started_at + START_SECONDS

    def trouble(self) -> str:
        """Returns why the cluster must be replaced ("ended" or "stalled"), or "" while it works."""
        with suppress(OSError):
            if self._socket.recv(4096):
                self._stalls_at = time.monotonic() + STALL_SECONDS
        if self._process.poll() is not None:
            return "ended"
        return "stalled" if time.monotonic() > self._stalls_at else ""

    def stop(self, patience: float) -> None:
        self._process.send_signal(DRAIN)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._socket.close()


class Supervisor:
    """Starts a cluster at once, and drains it when closed."""

    def __init__(self) -> None:
        self._cluster = ClusterProcess()

    def run(self, stopping: threading.Event) -> None:
        """Sweeps run on a thread of their own, as one may wait for a lock that only ending the cluster frees."""
        db.connection.close()
        sweeping = threading.Thread(target=_keep_sweeping, args=(stopping,), name="anneal-sweep", daemon=True)
        sweeping.start()
        while not stopping.wait(SWEEP_SECONDS):
            self._watch()
        sweeping.join(SWEEP_SECONDS)

    def close(self) -> None:
        self._cluster.stop(DRAIN_SECONDS + 1)

    def _watch(self) -> None:
        trouble = self._cluster.trouble()
        if trouble and time.monotonic() > self._cluster.started_at + RESTART_SECONDS:
            logger.error("The cluster has %s. Starting another.", trouble)
            self._cluster.stop(patience=2)
            self._cluster = ClusterProcess()
            with suppress(db.Error), closing(db.connection):
                IncidentCounter.objects.add(Incident.CLUSTER_RESTART)


def _keep_sweeping(stopping: threading.Event) -> None:
    pause = SWEEP_SECONDS
    with closing(db.connection):
        while not stopping.wait(pause):
            pause = SWEEP_SECONDS if _swept() else 4 * SWEEP_SECONDS


def _swept() -> bool:
    """Runs one sweep, and returns False if the database or the broker did not answer."""
    try:
        sweep()
    except Exception as error:  # the database or the broker is away, and will be back
        logger.warning("Cannot sweep: %s", error)
        db.connection.close()
        return False
    return True
