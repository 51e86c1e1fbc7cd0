"""Times every page of a large installation: `uv run pytest -s tests/web/benchmark.py`."""

import statistics
import time

from django.db import transaction
from django.urls import reverse

from stacks.models import Event, Happening, Stack
from tests.web.routes import World

STACKS, MEMBERS, EVENTS = 5000, 500, 100_000  # a member is two records
RUNS = 5


def fill(world):
    row = world.stack.row
    idle = {"project": world.project, "owner": "tester", "status": "COMPLETE", "health": "healthy", "tags": ["a"]}
    Stack.objects.bulk_create(Stack(name=f"idle-{n}", **idle) for n in range(STACKS))
    happenings = [Happening(time.time(), f"group/{n % MEMBERS}", "CHECK", "COMPLETE", "Sound") for n in range(EVENTS)]
    with transaction.atomic():
        Event.objects.store(row.id, None, happenings)
    return row


def milliseconds(client, address, **headers):
    """The median of processor time, and of time on the clock."""
    runs = []
    for _ in range(RUNS):
        began = time.thread_time(), time.perf_counter()
        client.get(address, headers=headers)
        runs.append((time.thread_time() - began[0], time.perf_counter() - began[1]))
    return [round(statistics.median(column) * 1000) for column in zip(*runs, strict=True)]


def test_time_every_page(actor, cloud, admin):
    world = World(actor, cloud, members=MEMBERS)
    row = fill(world)
    first = row.operations.earliest("id")
    addresses = [address for _, address in world.pages()]
    addresses += [reverse("operation", args=[row.id, first.id]), f"{reverse('events', args=[row.id])}?q=nowhere"]
    addresses += [f"{reverse('stacks', args=[world.project.id])}?{query}" for query in ("page=90", "q=49", "tag=a")]

    print(f"\n{row.stored_records.count()} records, {row.events.count()} events\n   CPU  wall (ms)")
    for times, address in sorted(((milliseconds(admin, address), address) for address in addresses), reverse=True):
        print("{:6}{:6}".format(*times), address.replace(row.id, "ID").replace(world.project.id, "ID"))
    for address in (reverse("stack", args=[row.id]), reverse("stacks", args=[world.project.id])):
        version = admin.get(address).context["version"]
        print("{:6}{:6}".format(*milliseconds(admin, address, **{"X-Version": version})), "unchanged", address)
