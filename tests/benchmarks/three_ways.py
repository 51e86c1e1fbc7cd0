"""Creates and deletes a fleet of servers on a real cloud: by a plain script, by Anneal, and by the cloud's own Heat.

OS_CLOUD=NAME python -m tests.benchmarks.three_ways --admin-cloud NAME

Use a test cloud on this machine. To count requests, the admin adds a region to its catalog for the length of the run.
It exits with 1 if Anneal takes over 1.25 times the script's time (1.1 with --apart), makes over half of Heat's
requests, or makes any in an update that changes nothing.
"""

import argparse
import operator
import os
import signal
import statistics
import sys
import tempfile
import time
import uuid
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import openstack
import yaml

from tests.benchmarks.counting import REGION, counted_region
from tests.benchmarks.fleet import Fleet
from tests.benchmarks.plain_script import Script
from tests.processes.installation import Installation
from tests.processes.services import wait_for

WAYS = ("script", "anneal", "heat")


class Engine:
    """A server of Heat's API."""

    def __init__(self, name, session, fleet):
        self.name, self.session, self.fleet = name, session, fleet

    def create(self):
        def create(name, template):
            made = self._call("POST", "/stacks", json={"stack_name": name, "template": template}).json()
            self.ids[name] = made["stack"]["id"]

        self.ids = {}
        self._all("CREATE", create)

    def update(self):
        self._all("UPDATE", lambda name, template: self._call("PUT", self._path(name), json={"template": template}))

    def delete(self):
        self._all("DELETE", lambda name, _: self._call("DELETE", self._path(name)))

    def _path(self, name):
        return f"/stacks/{name}/{self.ids[name]}"

    def _all(self, action, request):
        """Sends a request for every stack at once, and waits for them all."""

        def ended():
            listed = [row for row in self._call("GET", "/stacks").json()["stacks"] if row["stack_name"] in stacks]
            failed = [row["stack_status_reason"] for row in listed if row["stack_status"] == f"{action}_FAILED"]
            assert not failed, failed[0]
            return all(row["stack_status"] == f"{action}_COMPLETE" for row in listed)

        stacks = self.fleet.stacks
        with ThreadPoolExecutor(len(stacks)) as threads:
            list(threads.map(request, stacks, stacks.values()))
        wait_for(ended, f"{self.name} to {action.lower()} the stacks", 1800, 0.5)

    def _call(self, method, path, **request):
        where = {"service_type": "orchestration", "interface": "public"}
        headers = {"X-Region-Name": REGION} if self.name == "Heat" else {}
        return self.session.request(path, method, endpoint_filter=where, headers=headers, **request)


def arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--admin-cloud", required=True, help="an entry of clouds.yaml that may change the catalog")
    parser.add_argument("--servers", type=int, default=20)
    parser.add_argument("--apart", action="store_true", help="each server in a stack of its own, with a network")
    parser.add_argument("--rounds", type=int, default=1, help="each ratio is the median of the rounds")
    parser.add_argument("--only", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--calls", action="store_true", help="list the requests by sort")
    for name in ("image", "flavor", "external"):
        parser.add_argument(f"--{name}", default=getattr(Fleet, name), help="default: %(default)s")
    return parser.parse_args()


def connected_anneal(running, entry):
    anneal = running.enter_context(Installation(running.enter_context(tempfile.TemporaryDirectory(prefix="anneal-"))))
    anneal.up()
    (file := anneal.folder / "real.yaml").write_text(yaml.safe_dump({"clouds": {"real": entry}}))
    anneal.run("connect", "demo", "--clouds-yaml", file, "--cloud", "real")
    return anneal.client().session


def inventory(cloud):
    """Counts the active servers, the floating IPs that lead to a port, the networks and the routers."""
    addresses = [address for address in cloud.network.ips() if address.port_id]
    rows = cloud.compute.servers(status="ACTIVE"), addresses, cloud.network.networks(), cloud.network.routers()
    return [len(list(listed)) for listed in rows]


def measure(way, cloud, count, calls):
    """Yields each action with its seconds and requests. Off the clock, the cloud is asked if the work was done."""
    before = inventory(cloud)
    for action in ("create", "update", "delete"):
        if hasattr(way, action):
            count.take()
            began = time.monotonic()
            getattr(way, action)()
            seconds, requests = time.monotonic() - began, count.take()
            print(f"{way.name:8}{action:8}{seconds:7.1f} s{requests.total():6} requests", flush=True)
            for sort, times in requests.most_common() if calls else ():
                print(f"{times:12} {sort}")
            gained = [now - then for now, then in zip(inventory(cloud), before, strict=True)]
            assert gained == ([0, 0, 0, 0] if action == "delete" else way.fleet.inventory), gained
            yield action, (seconds, requests.total())


def verdict(samples, most_times):
    """Ways are compared within each round, because a cloud's pace drifts."""

    def totals(name, column, actions=("create", "delete")):
        rounds = zip(*(samples[name, action] for action in actions), strict=True)
        return [sum(row[column] for row in rows) for rows in rounds]

    def over(name, column):
        return statistics.median(map(operator.truediv, totals("Anneal", column), totals(name, column)))

    names = {name for name, _ in samples}
    for name in sorted(names):
        rounds = zip(totals(name, 0), totals(name, 1), strict=True)
        print(f"{name:8}create and delete:", "; ".join(f"{seconds:.1f} s, {made} requests" for seconds, made in rounds))
    limits = []
    if "Anneal" in names:
        limits.append(("Anneal's requests in an update of nothing", max(totals("Anneal", 1, ["update"])), 0))
    if {"Anneal", "Script"} <= names:
        limits.append(("Anneal's time over the script's", over("Script", 0), most_times))
    if {"Anneal", "Heat"} <= names:
        limits.append(("Anneal's requests over Heat's", over("Heat", 1), 0.5))
    for what, figure, limit in limits:
        print(f"{what}: {figure:.2f} (at most {limit})")
    return int(any(figure > limit for _, figure, limit in limits))


def main():
    options, samples = arguments(), defaultdict(list)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the region is removed
    name = f"fleet-{uuid.uuid4().hex[:8]}"
    fleet = Fleet(options.servers, name, options.image, options.flavor, options.external, options.apart)
    cloud = openstack.connect(os.environ["OS_CLOUD"])
    entry = {"auth": cloud.config.get_auth_args(), "auth_type": cloud.config.config["auth_type"], "region_name": REGION}
    warming = Script(cloud, replace(fleet, servers=1))
    warming.create()  # or whoever came first would pay for the services' cold caches
    warming.delete()
    with ExitStack() as running:
        count = running.enter_context(counted_region(openstack.connect(options.admin_cloud)))
        counted = openstack.connect(load_yaml_config=False, load_envvars=False, **entry)
        makers = {
            "script": lambda: Script(counted, fleet),
            "anneal": lambda: Engine("Anneal", connected_anneal(running, entry), fleet),
            "heat": lambda: Engine("Heat", counted.session, fleet),
        }
        for way in [makers[name]() for name in options.only] * options.rounds:
            for action, figures in measure(way, cloud, count, options.calls):
                samples[way.name, action].append(figures)
    return verdict(samples, 1.1 if options.apart else 1.25)


if __name__ == "__main__":
    sys.exit(main())
