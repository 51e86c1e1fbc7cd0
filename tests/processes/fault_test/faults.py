"""What the fault test does to a running installation. Each returns when the fault is over."""

import resource
import signal
import sqlite3
import time
from contextlib import closing, suppress

import psutil
from django.conf import settings

from stacks.worker.brokers import broker
from tests.processes.services import wait_for

OUTAGE = 6  # seconds


def kill_workers(rig):
    """Kills a busy worker, and an idle one if there is any."""
    by_threads = rig.workers_by_threads()
    _signal([by_threads[0], by_threads[-1]], signal.SIGKILL)


def kill_sentinels(rig):
    _signal([process for cluster in rig.clusters for process in cluster.family()[1:2]], signal.SIGKILL)


def kill_clusters(rig):
    """Kills only the supervisors. The processes that they started must end with them."""
    families = [process for cluster in rig.clusters for process in cluster.family()[1:]]
    for cluster in rig.clusters:
        cluster.stop(signal.SIGKILL)
    wait_for(lambda: not any(map(alive, families)), "the orphans to end", seconds=5)
    for cluster in rig.clusters:
        cluster.start()


def drain_clusters(rig):
    for cluster in rig.clusters:
        assert cluster.stop() == 0
    held = rig.stacks().filter(lease_until__gt=time.time()).count()
    assert not held, f"SIGTERM left {held} leases held."
    for cluster in rig.clusters:
        cluster.start()


def kill_web_server(rig):
    rig.web.stop(signal.SIGKILL)
    rig.web.start()


def pause_worker(rig):
    busiest = rig.workers_by_threads()[-1:]
    _signal(busiest, signal.SIGSTOP)
    time.sleep(settings.ANNEAL_LEASE_SECONDS + 4)
    _signal(busiest, signal.SIGCONT)


def restart_database(rig):
    """Stops and starts PostgreSQL. SQLite has no server, so there this holds its lock instead."""
    if rig.postgres:
        rig.postgres.stop()
        time.sleep(OUTAGE)
        rig.postgres.start()
        return
    with closing(sqlite3.connect(rig.anneal.home / "anneal.db", timeout=30)) as intruder:
        intruder.execute("BEGIN IMMEDIATE")
        time.sleep(OUTAGE)


def empty_queue(rig):
    for _ in range(20):
        broker().purge_queue()
        time.sleep(0.1)


def cut_off_cloud(rig):
    rig.cloud.stop(signal.SIGKILL)
    time.sleep(OUTAGE)
    rig.cloud.start()


def fill_disk(rig):
    """Makes every write fail: SQLite's files may not grow, and PostgreSQL turns read-only, as a hosted one does."""
    if rig.postgres:
        rig.postgres.execute("ALTER SYSTEM SET default_transaction_read_only = on", "SELECT pg_reload_conf()")
        time.sleep(OUTAGE)
        rig.postgres.execute("ALTER SYSTEM RESET default_transaction_read_only", "SELECT pg_reload_conf()")
        return
    _limit_files(rig, 0)
    time.sleep(OUTAGE)
    _limit_files(rig, resource.RLIM_INFINITY)


FAULTS = (
    kill_workers,
    kill_sentinels,
    kill_clusters,
    drain_clusters,
    kill_web_server,
    pause_worker,
    restart_database,
    empty_queue,
    cut_off_cloud,
    fill_disk,
)


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _signal(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def _limit_files(rig, size):
    for service in (rig.web, *rig.clusters):
        for process in service.family():
            with suppress(psutil.NoSuchProcess):
                process.rlimit(psutil.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
