"""The main part of the ordeal: waves of operations, each struck by one fault, and an audit of the cloud."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from django import db
from keystoneauth1.exceptions import ClientException, Conflict, NotFound

from stacks.models import Leftover, StoredRecord
from tests.processes.services import wait_for
from tests.processes.templates import SERVER

RESUME_SECONDS = 30
KINDS = ("network", "subnet", "port", "security_group", "server", "volume")


def insist(request):
    """As a client would: again, until the server takes it or says that it has already."""
    deadline = time.monotonic() + 120
    while True:
        try:
            return request()
        except (Conflict, NotFound):
            return None
        except ClientException:
            assert time.monotonic() < deadline
            time.sleep(0.5)


def ask(rig, action, name):
    if action == "create":
        return insist(lambda: rig.client.create(name, SERVER))
    if action == "update":
        return insist(lambda: rig.client.update(_path(rig, name), SERVER, cidr="10.0.1.0/24"))
    return insist(lambda: rig.client.delete(_path(rig, name)))


def _path(rig, name):
    stack = rig.client.heat("GET", f"/stacks/{name}")["stack"]
    return f"/stacks/{name}/{stack['id']}"


def wave(rig, action, names, fault):
    """The fault strikes while some of the operations run, some are queued and some are still being asked for."""
    stacks = rig.stacks().filter(name__in=names)
    begun = stacks.filter(status="IN_PROGRESS", operation__started_at__isnull=False)
    rig.await_workers()
    with ThreadPoolExecutor(2) as clients:
        asked = [clients.submit(ask, rig, action, name) for name in names]
        asked[len(asked) // 2].result()
        wait_for(lambda: stacks.filter(lease_until__gt=time.time()).exists(), "a worker to begin", pause=0.01)
        time.sleep(0.25)
        caught = dict(begun.values_list("id", "fence"))
        fault(rig)
        db.connection.close()
        resumed = _seconds_to_resume(stacks, caught)
        for request in asked:
            request.result()
    wait_for(lambda: not stacks.filter(status="IN_PROGRESS").exists(), "every operation to end", 180, 0.2)
    failed = list(stacks.filter(status="FAILED"))
    print(f"{action:<7}{fault.__name__:<18}caught {len(caught):>3}, resumed in {resumed:4.1f} s, failed {len(failed)}")
    for stack in failed:
        print(f"  {stack.name}: {stack.reason}")
    assert not failed, "None of these faults lasts long enough to excuse a failure."
    assert Counter(stacks.values_list("action", flat=True)) == {action.upper(): len(names)}


def _seconds_to_resume(stacks, fences):
    start, stuck = time.monotonic(), stacks.filter(id__in=fences, status="IN_PROGRESS")

    def resumed():
        return all(fence > fences[stack_id] for stack_id, fence in stuck.values_list("id", "fence"))

    wait_for(resumed, "the interrupted operations to resume", RESUME_SECONDS, 0.1)
    return time.monotonic() - start


def audit(rig, live):
    """The cloud holds what the records say, and beyond that only listed leftovers."""
    things = rig.client.things()
    exist = {thing["id"]: kind for kind in KINDS for thing in things.get(kind, [])}
    recorded = set(StoredRecord.objects.values_list("physical_id", flat=True))
    listed = set(Leftover.objects.values_list("physical_id", flat=True))
    leaked = {identifier: kind for identifier, kind in exist.items() if identifier not in recorded | listed}
    assert not leaked, f"Neither recorded nor listed: {leaked}"
    owned = Counter(kind for identifier, kind in exist.items() if identifier in recorded)
    assert owned == Counter(dict.fromkeys(KINDS, live)), owned
    rig.anneal.run("doctor")
    print(f"The cloud has {owned.total()} things of {live} stacks, no leak, and {len(listed & {*exist})} listed twins.")


@contextmanager
def slow_cloud(rig):
    """So that a fault finds calls in flight."""
    for method in ("POST", "PUT", "DELETE"):
        fault = {"effect": "delay", "method": method, "path": "*", "seconds": 0.3}
        rig.client.sandbox("POST", "/control/faults", {"fault": fault})
    yield
    rig.client.sandbox("DELETE", "/control/faults")
