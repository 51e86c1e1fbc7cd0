"""Runs many stacks at once on a cloud whose calls take a second, with what `anneal up` starts by default.

Run it as `python -m tests.benchmarks.slow_cloud [--stacks N] [--projects N]`. The clock runs from the first request
to the last end. It exits with 1 if that takes over 1.5 times the larger of the critical path and the CPU time
divided by the cores, or if memory or the idle load is over its limit. The sandbox's own work counts as Anneal's.
"""

import argparse
import os
import sqlite3
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil

from tests.processes.installation import Installation

MOST_TIMES, MOST_MEGABYTES = 1.5, 500
MOST_IDLE_SHARE, MOST_IDLE_MEGABYTES, IDLE_SECONDS = 0.03, 250, 10
PROJECTS = """
from django.contrib.auth.models import User
from stacks.operations.accounts.api_secrets import as_clouds_yaml, new_cloud_entry
from stacks.operations.accounts.projects import create_project
admin = User.objects.get(username="admin")
made = [create_project(admin, f"p{n}") for n in range(%d)]
print(as_clouds_yaml({project.name: new_cloud_entry(admin, admin, project, "benchmark") for project in made}))
"""
NETWORK = {"network": {"get_resource": "net"}}
CHAIN = {
    "net": {"type": "OS::Neutron::Net"},
    "subnet": {"type": "OS::Neutron::Subnet", "properties": {**NETWORK, "cidr": "10.0.0.0/24"}},
    "port": {"type": "OS::Neutron::Port", "depends_on": "subnet", "properties": NETWORK},
}
BOOT = {"image": "cirros", "flavor": "m1.tiny", "networks": [{"allocate_network": "none"}]}
SERVER = {"server": {"type": "OS::Nova::Server", "properties": BOOT}}


class Bench:
    def __init__(self, anneal, projects):
        self.anneal, self.up = anneal, anneal.up()
        entries = anneal.run("shell", "--no-imports", "--command", PROJECTS % projects).stdout
        anneal.clouds_yaml.write_text(entries)
        self.clients = [anneal.client(f"p{n}") for n in range(projects)]

    def delay(self, method):
        for client in self.clients:
            client.sandbox("DELETE", "/control/faults")
            if method:
                fault = {"effect": "delay", "method": method, "path": "*", "seconds": 1}
                client.sandbox("POST", "/control/faults", {"fault": fault})

    def create(self, prefix, resources, count):
        """Returns each stack's client and path."""
        template = {"heat_template_version": "2018-08-31", "resources": resources}
        return self.each(
            lambda n: (c := self.clients[n % len(self.clients)], c.create(f"{prefix}{n}", template)), range(count)
        )

    def each(self, request, items):
        """Sends a request for each item, and waits until no stack is in progress."""
        with ThreadPoolExecutor(8) as pool:
            answers = list(pool.map(request, items))
        with closing(sqlite3.connect(self.anneal.home / "anneal.db")) as database:
            while (states := {row[0] for row in database.execute("SELECT status FROM stacks_stack")}) != {"COMPLETE"}:
                assert "FAILED" not in states, self.up.log.read_text()[-2000:]
                time.sleep(0.2)
        return answers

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

    def measure(self, label, critical_path, work):
        """Prints a row, and returns whether it is over a limit."""
        memory, done = [0.0], threading.Event()

        def watch():
            while not done.wait(1):
                memory.append(self.megabytes())

        (watcher := threading.Thread(target=watch)).start()
        cpu, start = self.cpu(), time.perf_counter()
        try:
            work()
        finally:
            wall, cpu = time.perf_counter() - start, self.cpu() - cpu
            done.set()
            watcher.join()
        times = wall / max(critical_path, cpu / os.cpu_count())
        print(
            f"{label}: {wall:.1f} s, {cpu:.1f} s of CPU, {times:.2f} times the bound, {max(memory):.0f} MB", flush=True
        )
        return times > MOST_TIMES or max(memory) > MOST_MEGABYTES

    def idle(self):
        time.sleep(3)  # for the workers to start
        cpu = self.cpu()
        time.sleep(IDLE_SECONDS)
        share, memory = (self.cpu() - cpu) / IDLE_SECONDS, self.megabytes()
        print(f"Idle: {share:.1%} of a core, {memory:.0f} MB", flush=True)
        return share > MOST_IDLE_SHARE or memory > MOST_IDLE_MEGABYTES


def check(stack):
    client, path = stack
    client.heat("POST", f"{path}/actions", {"check": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--stacks", type=int, default=1000)
    parser.add_argument("--projects", type=int, default=20)
    options = parser.parse_args()
    count = options.stacks
    with tempfile.TemporaryDirectory(prefix="anneal-") as folder, Installation(folder) as anneal:
        bench = Bench(anneal, options.projects)
        faults = [bench.idle()]
        bench.delay("POST")
        faults.append(
            bench.measure(f"Creating {count} stacks", len(CHAIN), lambda: bench.create("chain", CHAIN, count))
        )
        bench.delay(None)
        servers = bench.create("server", SERVER, count)
        bench.delay("GET")
        faults.append(bench.measure(f"Checking {count} servers", 1, lambda: bench.each(check, servers)))
    return int(any(faults))


if __name__ == "__main__":
    sys.exit(main())
