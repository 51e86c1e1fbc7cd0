"""Runs many stacks at once on a cloud whose calls take a second, with what `anneal up` starts by default.

Run it as `python -m tests.benchmarks.slow_cloud [--only PART...]`. The clock runs from the first request to the last
end. It exits with 1 if that takes over 1.5 times the larger of the critical path and the CPU time divided by the cores,
or if memory, database connections or the idle load are over their limits. The sandbox's own work counts as Anneal's.
It then kills everything with 200 operations in flight, on both databases, and times rolling updates.
"""

import argparse
import os
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.benchmarks import killing, rolling
from tests.benchmarks.projects import CHAIN, Projects
from tests.processes.installation import Installation

PARTS = ("idle", "create", "check", "kill", "rolling")
MOST_TIMES, MOST_MEGABYTES = 1.5, 500
MOST_CONNECTIONS = 15  # as many as release 0.1.0 opened for 20 such stacks
MOST_IDLE_SHARE, MOST_IDLE_MEGABYTES, IDLE_SECONDS = 0.03, 250, 10
IN_FLIGHT = 200
BOOT = {"image": "cirros", "flavor": "m1.tiny", "networks": [{"allocate_network": "none"}]}
SERVER = {"server": {"type": "OS::Nova::Server", "properties": BOOT}}


class Meter:
    """Measures all the processes of one `anneal up`."""

    def __init__(self, up):
        self.up = up

    def total(self, measure):
        values = []
        for process in self.up.family():
            with suppress(psutil.NoSuchProcess):
                values.append(measure(process))
        return sum(values)

    def cpu(self):
        return self.total(lambda process: sum(process.cpu_times()[:4]))

    def megabytes(self):
        """Pages that processes share count once."""
        return self.total(lambda process: process.memory_full_info().pss) / 1e6

    def connections(self):
        """Each connection to SQLite has the log open."""

        def logs_open(process):
            found = 0
            for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
                with suppress(FileNotFoundError):
                    found += descriptor.readlink().name == "anneal.db-wal"
            return found

        return self.total(logs_open)

    def measure(self, label, critical_path, work):
        """Prints a row, and returns whether it is over a limit."""
        memory, connections, done = [0.0], [0], threading.Event()

        def watch():
            while not done.wait(2):
                memory.append(self.megabytes())
                connections.append(self.connections())

        (watcher := threading.Thread(target=watch)).start()
        cpu, start = self.cpu(), time.perf_counter()
        try:
            work()
        finally:
            wall, cpu = time.perf_counter() - start, self.cpu() - cpu
            done.set()
            watcher.join()
        times = wall / max(critical_path, cpu / os.cpu_count())
        used = f"{max(memory):.0f} MB, {max(connections)} database connections"
        print(f"{label}: {wall:.1f} s, {cpu:.1f} s of CPU, {times:.2f} times the bound, {used}", flush=True)
        return times > MOST_TIMES or max(memory) > MOST_MEGABYTES or max(connections) > MOST_CONNECTIONS

    def idle(self):
        time.sleep(3)  # for the workers to start
        cpu = self.cpu()
        time.sleep(IDLE_SECONDS)
        share, memory = (self.cpu() - cpu) / IDLE_SECONDS, self.megabytes()
        print(f"Idle: {share:.1%} of a core, {memory:.0f} MB", flush=True)
        return share > MOST_IDLE_SHARE or memory > MOST_IDLE_MEGABYTES


def many_stacks(parts, count, project_count):
    """Yields, for each part, whether it was over a limit."""
    with tempfile.TemporaryDirectory(prefix="anneal-") as folder, Installation(folder) as anneal:
        meter, projects = Meter(anneal.up()), Projects(anneal, project_count)
        if "idle" in parts:
            yield meter.idle()
        if "create" in parts:
            projects.delay("POST")
            yield meter.measure(f"Creating {count} stacks", len(CHAIN), lambda: projects.create("chain", CHAIN, count))
        if "check" in parts:
            projects.delay(None)
            servers = projects.create("server", SERVER, count)
            projects.delay("GET")
            yield meter.measure(f"Checking {count} servers", 2, lambda: projects.check(servers))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--stacks", type=int, default=1000)
    parser.add_argument("--projects", type=int, default=20)
    options = parser.parse_args()
    missed = list(many_stacks(options.only, options.stacks, options.projects))
    if "kill" in options.only:
        killing.run(IN_FLIGHT, postgres=False, clusters=1)
        killing.run(IN_FLIGHT, postgres=True, clusters=3)
    if "rolling" in options.only:
        missed.append(rolling.run(["values", "networks"]) > rolling.MOST_TIMES)
    return int(any(missed))


if __name__ == "__main__":
    sys.exit(main())
