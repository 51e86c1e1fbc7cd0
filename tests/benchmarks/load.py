"""Keeps 50 stacks running on the sandbox while 50 dashboards watch them.

python -m tests.benchmarks.load
python -m tests.benchmarks.load --postgres --clusters 2 --latency 0

Each stack has a server, a volume and a network. When one operation ends, the next replaces its subnet and its port.
It exits with 1 if a request or an operation fails, if a log tells of a lock, or if pages take over 300 ms at the 95th
percentile.
"""

import argparse
import re
import signal
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from tests.benchmarks import dashboards
from tests.processes import services
from tests.processes.installation import Installation
from tests.processes.templates import SERVER

BUDGET = 300  # milliseconds
POLL_SECONDS = 0.5


def arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--stacks", type=int, default=50)
    parser.add_argument("--dashboards", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--latency", type=float, default=0.3, help="seconds that each changing call to the cloud takes")
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--clusters", type=int, default=1, help="with several, each part has a process of its own")
    return parser.parse_args()


def keep_running(client, stacks, until):
    """Returns how the operations ended, and how many ran at each look. A refused request raises."""
    outcomes, running, turns = Counter(), [], Counter()

    def update(stack):
        turns[stack] += 1
        client.update(stack, SERVER, cidr=f"10.0.{turns[stack] % 2}.0/24")

    with ThreadPoolExecutor(4) as clients:
        while time.monotonic() < until:
            ended = {stack: status for stack, status in _statuses(client).items() if not status.endswith("PROGRESS")}
            outcomes.update(ended.values())
            running.append(len(stacks) - len(ended))
            list(clients.map(update, ended))
            time.sleep(POLL_SECONDS)
    return outcomes, running


def _statuses(client):
    listed = client.heat("GET", "/stacks")["stacks"]
    return {f"/stacks/{row['stack_name']}/{row['id']}": row["stack_status"] for row in listed}


def strain(anneal, options):
    client, cookie = anneal.client(), dashboards.sign_in(anneal.url)
    first = client.create("first", SERVER)
    assert client.outcome(first) == "CREATE_COMPLETE"  # the workers are up
    client.delete(first)
    assert client.outcome(first) == "DELETE_COMPLETE"
    stacks = [client.create(f"stack{n}", SERVER) for n in range(options.stacks)]
    if options.latency:
        client.slow_the_cloud(options.latency)
    with ThreadPoolExecutor(options.dashboards) as threads:
        until, project = time.monotonic() + options.seconds, client.session.get_project_id()
        pages = [dashboards.pages_of(project, stack.rpartition("/")[2]) for stack in stacks]
        watching = [
            threads.submit(dashboards.watch, anneal.url, cookie, pages[n % len(pages)], until, seed=n)
            for n in range(options.dashboards)
        ]
        outcomes, running = keep_running(client, stacks, until)
        return outcomes, running, [fetch for dashboard in watching for fetch in dashboard.result()]


def report(outcomes, running, fetches, logs, seconds):
    """Refreshes that find nothing new are left out of the times, which they would flatter."""
    drawn = [1000 * fetch.seconds for fetch in fetches if fetch.status == 200]
    percentiles = statistics.quantiles(drawn, n=100)
    refused = Counter((fetch.status, fetch.path) for fetch in fetches if fetch.status not in (200, 204))
    failed = sum(count for status, count in outcomes.items() if status.endswith("FAILED"))
    locks = len(re.findall(r"database (?:table )?is locked|deadlock detected", logs))
    print(f"Stacks running   {statistics.mean(running):.0f} on average")
    print(f"Operations       {outcomes.total()} ended, {outcomes.total() / seconds:.1f} a second, {failed} failed")
    print(f"Page requests    {len(fetches)}, {len(fetches) / seconds:.0f} a second, {refused.total()} failed")
    print(f"Pages drawn      {len(drawn)}: median {percentiles[49]:.0f} ms, 95th percentile {percentiles[94]:.0f} ms")
    print(f"Locks reported   {locks}")
    for (status, path), count in refused.most_common(5):
        print(f"  {count} times {status or 'no answer'} for {path}")
    return int(bool(refused or failed or locks or percentiles[94] > BUDGET))


def main():
    options = arguments()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that it stops what it started
    with ExitStack() as running:
        variables = {"DATABASE_URL": running.enter_context(services.postgres()).url()} if options.postgres else {}
        folder = running.enter_context(tempfile.TemporaryDirectory(prefix="anneal-load-"))
        anneal = running.enter_context(Installation(folder, **variables))
        started = [anneal.up()] if options.clusters == 1 else anneal.in_parts(options.clusters)
        measured = strain(anneal, options)
        return report(*measured, "".join(service.log.read_text() for service in started), options.seconds)


if __name__ == "__main__":
    sys.exit(main())
