"""The parts of the ordeal. Each prints what it saw, and asserts what must hold."""

import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from wsgiref.simple_server import WSGIRequestHandler, make_server

import requests
from django import db
from keystoneauth1.exceptions import ClientException, Conflict, NotFound

from stacks.engine.clouds import sandbox_config
from stacks.models import Leftover, Project, StoredRecord
from tests.processes.services import wait_for
from tests.processes.templates import NETWORK, SERVER, VALUES, WAITING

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
    rig.await_workers()
    with ThreadPoolExecutor(2) as clients:
        asked = [clients.submit(ask, rig, action, name) for name in names]
        wait_for(lambda: stacks.filter(lease_until__gt=time.time()).exists(), "a worker to begin", pause=0.01)
        time.sleep(0.25)
        caught = dict(stacks.filter(status="IN_PROGRESS").values_list("id", "fence"))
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
        fault = {"effect": "delay", "method": method, "path": "*", "seconds": 0.1}
        rig.client.sandbox("POST", "/control/faults", {"fault": fault})
    yield
    rig.client.sandbox("DELETE", "/control/faults")


def sleepers(rig, count):
    with ThreadPoolExecutor(4) as clients:
        paths = list(clients.map(lambda n: rig.client.create(f"sleeper{n}", WAITING), range(count)))
        stacks = rig.stacks().filter(name__startswith="sleeper")
        asleep = stacks.filter(due_at__gt=time.time() + 300, lease_until=0)
        wait_for(lambda: asleep.count() == count, "every sleeper to give its worker back", 300, 0.5)
        before = sum(stacks.values_list("fence", flat=True))
        time.sleep(5)
        assert sum(stacks.values_list("fence", flat=True)) == before
        print(f"{count} stacks wait for signals, and took no worker in 5 s.")
        list(clients.map(lambda path: rig.client.heat("POST", f"{path}/resources/handle/signal", {}), paths))
    wait_for(lambda: stacks.filter(status="COMPLETE").count() == count, "every sleeper to wake", 300, 0.5)


def flood(rig, count):
    """One project's backlog, with a single operation of another behind it."""
    other = rig.anneal.client("anneal-admin")
    for cluster in rig.clusters:
        cluster.stop()
    with ThreadPoolExecutor(4) as clients:
        list(clients.map(lambda n: rig.client.create(f"flood{n}", VALUES), range(count)))
    other.create("single", VALUES)
    for cluster in rig.clusters:
        cluster.start()
    wait_for(lambda: not rig.stacks().filter(status="IN_PROGRESS").exists(), "the flood to pass", 300, 0.5)
    began = rig.stacks().get(name="single").operation.started_at
    ahead = rig.stacks().filter(name__startswith="flood", operation__started_at__lt=began).count()
    print(f"Behind one project's {count} operations, another's one started after {ahead} of them.")
    assert ahead <= 4 * len(rig.clusters) + 2


def shouting_cloud(rig):
    """A cloud that refuses with 10 MB of text."""
    project = Project.objects.get(name="demo")
    with _shouter(sandbox_config(project)["auth"]["auth_url"].removesuffix("/identity/v3")) as url:
        config = sandbox_config(project)
        config["auth"]["auth_url"] = f"{url}/identity/v3"
        Project.objects.filter(id=project.id).update(cloud=config, cloud_tenant=project.id)
        stack = rig.client.create("shouted", NETWORK)
        assert rig.client.outcome(stack) == "CREATE_FAILED"
        reason = rig.client.heat("GET", stack)["stack"]["stack_status_reason"]
        assert "AAAA" in reason and len(reason) < 10_000
        assert len(json.dumps(rig.client.heat("GET", f"{stack}/events"))) < 100_000
        rig.client.delete(stack)
        assert rig.client.outcome(stack) == "DELETE_COMPLETE"
    Project.objects.filter(id=project.id).update(cloud=None)
    print(f"A refusal of 10 MB failed its stack with a reason of {len(reason):,} characters.")


@contextmanager
def _shouter(sandbox):
    def answer(environ, start_response):
        method, path = environ["REQUEST_METHOD"], environ["PATH_INFO"]
        body = environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"] or 0))
        if method == "POST" and path.endswith("/networks"):
            start_response("400 Bad Request", [("Content-Type", "application/json")])
            return [json.dumps({"NeutronError": {"type": "BadRequest", "message": "A" * 10_000_000}}).encode()]
        headers = {"Host": environ["HTTP_HOST"], "X-Auth-Token": environ.get("HTTP_X_AUTH_TOKEN", "")}
        reply = requests.request(method, f"{sandbox}{path}?{environ['QUERY_STRING']}", data=body, headers=headers)
        start_response(f"{reply.status_code} {reply.reason}", list(reply.headers.items()))
        return [reply.content]

    quiet = type("Quiet", (WSGIRequestHandler,), {"log_message": lambda *_: None})
    with make_server("127.0.0.1", 0, answer, handler_class=quiet) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
