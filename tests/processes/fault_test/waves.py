"""The main part of the fault test: waves of operations, each struck by one fault, and an audit of the cloud."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from itertools import zip_longest

from django import db
from keystoneauth1.exceptions import ClientException, Conflict, NotFound

from stacks.models import Leftover, StoredRecord
from stacks.operations.maintenance.doctor import examine
from tests.processes.services import wait_for
from tests.processes.templates import SERVER

RESUME_SECONDS = 30
ACTIONS = ("create", "update", "delete")
KINDS = ("network", "subnet", "port", "security_group", "server", "volume")


def insist(request):
    """Repeats a request, as a client would, until the server takes it or says that it already has."""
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


def waves(rig, count, faults):
    """Each wave creates one group of stacks, updates the one before and deletes the one before that."""
    names, turns = [f"stack{n}" for n in range(count)], len(faults) + 2
    groups = [names[turn::turns] for turn in range(turns)]
    for turn, fault in enumerate([None, None, *faults, None, None]):
        due = {action: groups[turn - age] for age, action in enumerate(ACTIONS) if 0 <= turn - age < turns}
        rows = zip_longest(*([(name, action) for name in group] for action, group in due.items()))
        wave(rig, dict(pair for row in rows for pair in row if pair), fault)
        audit(rig, live=sum(len(group) for action, group in due.items() if action != "delete"))
    print(f"After each wave, the cloud held what the records said. Twins listed: {Leftover.objects.count()}.")


def wave(rig, actions, fault):
    """Runs one wave. The fault strikes while some operations run, some are queued and some are being requested."""
    stacks = rig.stacks().filter(name__in=actions)
    rig.await_workers()
    with ThreadPoolExecutor(2) as clients:
        with slow_cloud(rig) if fault else nullcontext():
            asked = [clients.submit(ask, rig, action, name) for name, action in actions.items()]
            caught = _strike(rig, stacks, fault, asked[len(asked) // 4]) if fault else {}
            over = time.monotonic()
        _await_resuming(stacks, caught, over + RESUME_SECONDS - time.monotonic())
        resumed = time.monotonic() - over
        for request in asked:
            request.result()
    wait_for(lambda: not stacks.filter(status="IN_PROGRESS").exists(), "every operation to end", 180, 0.2)
    if fault:
        kinds = Counter(stacks.filter(id__in=caught).values_list("action", flat=True))
        found = ", ".join(f"{kinds[action.upper()]:2} {action}s" for action in ACTIONS)
        print(f"{fault.__name__:<18}caught {found}; all resumed in {resumed:4.1f} s")
    failed = dict(stacks.filter(status="FAILED").values_list("name", "reason"))
    assert not failed, f"None of these faults lasts long enough to excuse a failure: {failed}"
    assert {name: action.lower() for name, action in stacks.values_list("name", "action")} == actions


def _strike(rig, stacks, fault, request):
    """Returns the fencing numbers of the operations that had begun."""
    request.result()
    wait_for(lambda: stacks.filter(lease_until__gt=time.time()).exists(), "a worker to begin", pause=0.01)
    time.sleep(0.25)
    caught = dict(stacks.filter(status="IN_PROGRESS", operation__started_at__isnull=False).values_list("id", "fence"))
    fault(rig)
    db.connection.close()
    return caught


def _await_resuming(stacks, fences, seconds):
    stuck = stacks.filter(id__in=fences, status="IN_PROGRESS")

    def resumed():
        return all(fence > fences[stack_id] for stack_id, fence in stuck.values_list("id", "fence"))

    wait_for(resumed, "the interrupted operations to resume", seconds, 0.1)


def audit(rig, live):
    """Asserts that the cloud holds what the records say, and beyond that only listed leftovers."""
    things = rig.client.things()
    exist = {thing["id"]: kind for kind in KINDS for thing in things.get(kind, [])}
    recorded = set(StoredRecord.objects.values_list("physical_id", flat=True))
    listed = set(Leftover.objects.values_list("physical_id", flat=True))
    leaked = {identifier: kind for identifier, kind in exist.items() if identifier not in recorded | listed}
    assert not leaked, f"Neither recorded nor listed: {leaked}"
    owned = Counter(kind for identifier, kind in exist.items() if identifier in recorded)
    assert owned == Counter(dict.fromkeys(KINDS, live)), owned
    findings = list(examine())
    assert not findings, findings


@contextmanager
def slow_cloud(rig):
    """Delays the cloud's changing calls, so that a fault finds some in flight."""
    rig.client.slow_the_cloud(0.3)
    yield
    insist(lambda: rig.client.sandbox("DELETE", "/control/faults"))
