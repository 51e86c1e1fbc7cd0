"""Measures what `anneal up` costs when idle, and what it adds to a small operation. Run it on an idle machine.

python -m tests.processes.overhead
"""

import sqlite3
import statistics
import tempfile
import time
from contextlib import closing

import requests

from tests.processes.installation import Installation
from tests.processes.services import wait_for
from tests.processes.templates import SERVER, VALUES

STACKS = 50
IDLE_SECONDS = 30
TIMES = """SELECT 864e5 * (julianday(started_at) - julianday(created_at)),
864e5 * (julianday(ended_at) - julianday(created_at)) FROM stacks_operation ORDER BY id DESC LIMIT ?"""


def cpu(service):
    return sum(sum(process.cpu_times()[:2]) for process in service.family())


def small_stacks(anneal, up):
    client, answers = anneal.client(), []
    assert client.outcome(client.create("warm", SERVER)) == "CREATE_COMPLETE"
    before = cpu(up)
    for n in range(STACKS):
        start = time.perf_counter()
        client.create(f"small{n}", VALUES)
        answers.append(1000 * (time.perf_counter() - start))
        time.sleep(0.1)
    spent = 1000 * (cpu(up) - before) / STACKS
    with closing(sqlite3.connect(anneal.home / "anneal.db")) as database:
        starts, ends = zip(*database.execute(TIMES, [STACKS]), strict=True)
    for what, times in (("request to answer", answers), ("stored to started", starts), ("stored to complete", ends)):
        print(f"5 resources, {what}: median {statistics.median(times):.0f} ms, longest {max(times):.0f} ms")
    print(f"5 resources, CPU of all processes: {spent:.0f} ms")


def idle(up):
    before = cpu(up)
    time.sleep(IDLE_SECONDS)
    share, memory = (cpu(up) - before) / IDLE_SECONDS, sum(p.memory_full_info().pss for p in up.family())
    print(f"Idle, after that work: {share:.1%} of a core, {memory / 1e6:.0f} MB PSS in {len(up.family())} processes")


def restart(anneal, up):
    up.stop()
    start = time.perf_counter()
    up.start()
    wait_for(lambda: requests.get(anneal.url).ok, "a page")
    print(f"First page after a restart: {time.perf_counter() - start:.1f} s")


def main():
    with tempfile.TemporaryDirectory(prefix="anneal-") as folder, Installation(folder) as anneal:
        up = anneal.up()
        small_stacks(anneal, up)
        idle(up)
        restart(anneal, up)


if __name__ == "__main__":
    main()
