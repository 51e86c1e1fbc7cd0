"""From the stack list, each mishap is mended in at most five clicks, and what was healthy keeps its id."""

import os
import subprocess
import sys
import time

import pytest
from django.db import connection

from stacks.models import Leftover, OperationKind, Role
from stacks.operations.stacks import verdicts
from tests.fixtures.browser import MOST_CLICKS

NETWORK = """
resources:
  net: {type: OS::Neutron::Net}
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: 10.0.0.0/24}}
"""
SERVER = """  %s:
    type: OS::Nova::Server
    properties: {image: cirros, flavor: m1.tiny, networks: [subnet: {get_resource: subnet}]}
"""
ONE, TWO, THREE = (NETWORK + "".join(SERVER % name for name in "abc"[:count]) for count in (1, 2, 3))
VOLUME = "  data: {type: OS::Cinder::Volume, properties: {size: 1}}\n"
WORKER = """
import sys, django
from django.conf import settings
settings.DATABASES["default"]["NAME"], settings.ANNEAL_SANDBOX_URL, settings.ANNEAL_LEASE_SECONDS = *sys.argv[1:3], 1.0
django.setup()
from stacks.engine.task import process_stack
process_stack(sys.argv[3])
"""


@pytest.fixture
def arrive(visit, request):
    """Starts a worker, and opens the broken stack from the list."""

    def open_stack(cause, name="ada", role=Role.OPERATOR):
        request.getfixturevalue("worker")
        visitor = visit(name, role)
        visitor.sees(cause)
        visitor.click("web")
        return visitor

    return open_stack


def repair(visitor, offer, button, state):
    visitor.click(offer, "#diagnosis")
    visitor.confirm(button)
    visitor.waits_for(state)
    assert visitor.clicks <= MOST_CLICKS


@pytest.fixture
def killed(stack, cloud, settings, monkeypatch):
    """An update whose worker process was killed after the cloud had made a server, and before it said so."""
    stack.create(ONE)
    cloud.fault("POST", "/servers", "hang_up", seconds=10, count=1)
    stack.update(TWO, wait=False)
    arguments = connection.settings_dict["NAME"], settings.ANNEAL_SANDBOX_URL, stack.id
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "stacks.site.settings"}
    with subprocess.Popen([sys.executable, "-c", WORKER, *arguments], env=environment) as process:
        while len(cloud.ids("server")) < 2 and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    assert process.returncode == -9 and stack.row.busy
    monkeypatch.setattr(verdicts, "STALLED_AFTER", 0)
    return cloud.ids("server")


def test_a_worker_killed_mid_update(killed, visit, request, stack, cloud):
    ada = visit(role=Role.OPERATOR)
    ada.sees("Stalled")
    ada.click("web")
    ada.click("Force-recover", "#diagnosis")
    ada.confirm("Force-recover")
    request.getfixturevalue("worker")
    ada.sees("The update was stopped before it was done")
    repair(ada, "Retry", "Go forward", "Updated")

    assert cloud.ids("server") == killed == sorted([stack["a"].physical_id, stack["b"].physical_id])


def test_a_server_deleted_by_hand(arrive, stack, cloud):
    stack.create(TWO)
    before = stack.ids()
    cloud.remove("server", before["b"])

    ada = arrive("Created")
    ada.click("Check")
    ada.sees("b is missing", "#headline")
    repair(ada, "Put things back", "Put things back", "Updated")

    assert cloud.ids("server") == sorted([before["a"], stack["b"].physical_id])
    assert cloud.ids("subnet") == [before["subnet"]]


def test_a_volume_that_will_not_delete(arrive, stack, cloud):
    stack.create(ONE + VOLUME)
    before = stack.ids()
    cloud.tamper("volume", before["data"], undeletable=True)
    assert stack.update(ONE) == "UPDATE_FAILED"

    repair(arrive("data", role=Role.ADMIN), "Skip and retain", "Skip and retain", "Updated")

    assert cloud.ids("server") == [before["a"]]
    assert cloud.ids("volume") == [before["data"]] == [Leftover.objects.get().physical_id]


def test_a_quota_hit_halfway(arrive, stack, cloud):
    stack.create(ONE)
    before = stack.ids()
    cloud.set_quota(instances=2)
    assert stack.update(THREE) == "UPDATE_FAILED"
    assert len(cloud.ids("server")) == 2

    ada = arrive("Quota exceeded")
    ada.sees("In the way: quota", "#diagnosis")
    repair(ada, "Roll back to revision 1", "Roll back", "Rolled back")

    assert (cloud.ids("server"), cloud.ids("subnet")) == ([before["a"]], [before["subnet"]])


def test_a_rollback_that_itself_fails(arrive, stack, cloud):
    stack.create(ONE)
    before = stack.ids()
    cloud.set_quota(instances=2)
    cloud.fault("DELETE", "/servers/*", status=403, count=1, message="Not today.")
    assert stack.update(THREE, rollback=True) == "ROLLBACK_FAILED"

    ada = arrive("Not today")
    ada.sees("Quota exceeded", "#diagnosis")
    repair(ada, "Roll back again", "Roll back", "Rolled back")

    assert (cloud.ids("server"), cloud.ids("subnet")) == ([before["a"]], [before["subnet"]])


def test_two_operators_clicking_at_once(arrive, stack, cloud):
    stack.create(ONE)
    before = stack.ids()
    cloud.fault("POST", "/servers", status=403, count=1)
    assert stack.update(TWO) == "UPDATE_FAILED"

    both = arrive("Update failed", "ada"), arrive("Update failed", "bob")
    for visitor, offer in zip(both, ("Roll back to revision 1", "Retry"), strict=True):
        visitor.click(offer, "#diagnosis")
        visitor.page.get_by_label("Reason").fill("Mine first")
    moment = time.time() * 1000 + 300
    for visitor in both:
        visitor.page.evaluate(
            "at => setTimeout(() => document.querySelector('#confirm button').click(), at - Date.now())", moment
        )
    for visitor in both:
        visitor.sees("Healthy", "#stack-state")

    (won,) = stack.row.operations.filter(reason="Mine first")
    loser = both[won.actor == "ada"]
    loser.sees(f"{won.actor} started")
    loser.waits_for("Rolled back" if won.kind == OperationKind.ROLLBACK else "Updated")
    assert before["a"] in cloud.ids("server") and len(cloud.ids("server")) == (
        1 if won.kind == OperationKind.ROLLBACK else 2
    )
