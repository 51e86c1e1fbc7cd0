"""Fetches each page in this process, so the figures include the middleware and leave out the web server."""

import statistics
import time
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from stacks.models import Project, Role
from stacks.operations.access import Actor
from stacks.operations.repairs import REPAIRS
from tests.benchmarks import crowd
from tests.fixtures.sandbox import Operator, serving
from tests.web.routes import World

BUDGET = 200  # milliseconds of CPU; not for a preview, which walks the whole stack
PREVIEWS = {*REPAIRS, "restore-snapshot"}
RUNS = 3
# What is slowest: a search that finds nothing, and the last page.
SEARCHED = {"stacks", "stack", "events", "troubled", "leftovers", "audit", "types"}
PAGED = {"stacks", "stack", "history", "troubled"}


@dataclass(frozen=True)
class Cost:
    label: str
    status: int
    queries: int
    cpu: float
    wall: float


def main(routes):
    call_command("migrate", verbosity=0)
    (client := Client()).force_login(User.objects.create_user("admin", is_superuser=True))
    with serving(settings.ANNEAL_HOME / "cloud.db", settings.ANNEAL_SANDBOX_KEY) as sandbox:
        settings.ANNEAL_SANDBOX_URL = sandbox.url
        small = list(_costs(client, _world(sandbox, "small", members=1), routes, runs=1))
        world = _world(sandbox, "large", members=crowd.RESOURCES // 2)
        print(crowd.surround(world))
        print(f"{'page':44}{'status':>7}{'queries':>9}{'CPU ms':>8}{'wall ms':>9}")
        costs = _costs(client, world, routes, RUNS)
        faults = [_report(cost, base) for cost, base in zip(costs, small, strict=True)]
    print(f"{len(faults)} pages, the median of {RUNS} runs each. Over the limits: {sum(faults)}.")
    return int(any(faults))


def _world(sandbox, name, members):
    cloud = Operator(sandbox)
    project = Project.objects.create(id=cloud.tenant, name=name)
    return World(Actor("admin", project, Role.ADMIN), cloud, members=members)


def _addresses(world):
    for route, address in world.pages():
        query = unquote(urlsplit(address).query)
        yield f"{route.name} {query}", address
        if route.name in SEARCHED and not query:
            yield f"{route.name} q=nowhere", f"{address}?q=nowhere"
        if route.name in PAGED and not query:
            yield f"{route.name} (last page)", f"{address}?page=99999"
    first = world.stack.row.operations.earliest("id")
    yield "operation (the create)", reverse("operation", args=[world.stack.id, first.id])
    yield "resource path=group", f"{reverse('resource', args=[world.stack.id])}?path=group"


def _costs(client, world, routes, runs):
    for label, address in _addresses(world):
        if routes and label.split()[0] not in routes:
            continue
        client.get(address)  # compiles its templates, and notes the project in the session
        times = []
        for _ in range(runs):
            connection.queries_log.clear()
            with CaptureQueriesContext(connection) as queries:
                cpu, wall = time.process_time(), time.perf_counter()
                status = client.get(address).status_code
                times.append((1000 * (time.process_time() - cpu), 1000 * (time.perf_counter() - wall)))
        yield Cost(label, status, len(queries), *map(statistics.median, zip(*times, strict=True)))


def _report(cost, base):
    faults = {
        "slow": cost.cpu > BUDGET and cost.label.split()[0] not in PREVIEWS,
        f"{base.queries} queries when small": cost.queries > base.queries,
        "failed": cost.status >= 400,
    }
    said = ", ".join(fault for fault, found in faults.items() if found)
    print(f"{cost.label[:44]:44}{cost.status:7}{cost.queries:9}{cost.cpu:8.0f}{cost.wall:9.0f}  {said}", flush=True)
    return bool(said)
