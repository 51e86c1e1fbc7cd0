"""The fault test's single scenarios. Each prints what it saw, and asserts what must hold."""

import json
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from wsgiref.simple_server import WSGIRequestHandler, make_server

import requests
from django.conf import settings

from stacks.engine.runtime.clouds import sandbox_config
from stacks.models import Leftover, Project
from tests.processes.services import wait_for
from tests.processes.templates import NETWORK, VALUES, WAITING


def twin(rig):
    """The cloud acts on a paused worker's call only after its successor has looked, and has made the thing again."""
    seconds = settings.ANNEAL_LEASE_SECONDS + 9
    slow = {"effect": "delay", "method": "POST", "path": "*/networks", "seconds": seconds, "count": 1}
    rig.client.sandbox("POST", "/control/faults", {"fault": slow})
    stack = rig.client.create("twinned", NETWORK, label="twin")
    wait_for(lambda: rig.client.sandbox("GET", "/control/faults")["faults"][0]["fired"], "the call")
    worker = rig.workers_by_threads()[-1]
    worker.send_signal(signal.SIGSTOP)
    assert rig.client.outcome(stack) == "CREATE_COMPLETE"
    wait_for(lambda: len(_networks(rig, "twin")) == 2, "the late call to take effect")
    worker.send_signal(signal.SIGCONT)
    leftover = wait_for(Leftover.objects.filter(stack_name="twinned").first, "the twin to be listed")
    rig.client.delete(stack)
    assert rig.client.outcome(stack) == "DELETE_COMPLETE"
    assert _networks(rig, "twin") == [leftover.physical_id]
    rig.client.sandbox("DELETE", "/control/faults")
    print("A woken worker's twin is listed as a leftover, and its stack owned the other.")


def _networks(rig, name):
    return [network["id"] for network in rig.client.things().get("network", []) if network["name"] == name]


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
    """Queues one project's backlog, with a single operation of another project behind it."""
    other = rig.anneal.client("anneal-admin")
    for cluster in rig.clusters:
        cluster.stop()
    with ThreadPoolExecutor(4) as clients:
        list(clients.map(lambda n: rig.client.create(f"flood{n}", VALUES), range(count)))
    other.create("single", VALUES)
    rig.clusters[0].start(ANNEAL_WORKERS="1")  # so that operations start in the order in which they are taken
    wait_for(lambda: rig.stacks().get(name="single").operation.started_at, "the other project's turn", 300)
    rig.clusters[0].stop()
    for cluster in rig.clusters:
        cluster.start()
    wait_for(lambda: not rig.stacks().filter(status="IN_PROGRESS").exists(), "the flood to pass", 300, 0.5)
    began = rig.stacks().get(name="single").operation.started_at
    ahead = rig.stacks().filter(name__startswith="flood", operation__started_at__lt=began).count()
    print(f"Behind one project's {count} operations, another's one started after {ahead} of them.")
    assert ahead <= 1


def shouting_cloud(rig):
    """Runs a stack on a cloud that refuses with 10 MB of text."""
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
