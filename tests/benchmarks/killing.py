"""Kills all of Anneal while many operations wait for the cloud, and sees that each resumes and repeats nothing."""

import signal
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress

import psutil

from tests.benchmarks.projects import CHAIN, Projects
from tests.processes import services
from tests.processes.installation import Installation

CALL_SECONDS = 8  # so that the first stack is still at work when the last has begun
KINDS = ("network", "subnet", "port")


def run(count, *, postgres, clusters):
    """Prints a row, or fails. The sandbox lives on, as a cloud would, so the calls in flight take effect."""
    with ExitStack() as running:
        variables = {"DATABASE_URL": running.enter_context(services.postgres()).url()} if postgres else {}
        folder = running.enter_context(tempfile.TemporaryDirectory(prefix="anneal-"))
        anneal = running.enter_context(Installation(folder, **variables))
        _, *parts = anneal.in_parts(clusters)
        projects = Projects(anneal, 20)
        projects.delay("POST", CALL_SECONDS)
        projects.begin_creating("chain", CHAIN, count)

        def all_in_flight():
            return projects.query(f"SELECT COUNT(*) FROM stacks_stack WHERE lease_until > {time.time()}") == [(count,)]

        services.wait_for(lambda: all_in_flight() and projects.things("network"), "every operation to be in flight")
        for process in [process for part in parts for process in part.family()]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        killed = time.monotonic()
        assert projects.query("SELECT DISTINCT status FROM stacks_stack") == [("IN_PROGRESS",)]
        for part in parts:
            part.stop(signal.SIGKILL)
            part.start()
        projects.delay(None)
        projects.await_ends()
        seconds = time.monotonic() - killed

        made = Counter(thing["id"] for kind in KINDS for thing in projects.things(kind))
        recorded = Counter(row[0] for row in projects.query("SELECT physical_id FROM stacks_storedrecord"))
        assert made == recorded and len(made) == count * len(CHAIN), (made - recorded, recorded - made)
        assert not projects.query("SELECT id FROM stacks_leftover")
    where = f"PostgreSQL with {clusters} clusters" if postgres else "SQLite"
    print(f"Killed with {count} in flight, on {where}: all complete after {seconds:.1f} s, nothing twice", flush=True)
