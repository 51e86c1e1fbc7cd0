"""One carrier, as in a worker process, with the real engine and the sandbox."""

import json
import re
import threading
import time

import pytest
from django.db import connection

from resources.neutron.networks.net import Net
from stacks.engine import task
from stacks.engine.runtime.scheduler import TICK
from stacks.engine.task import process_stack
from stacks.hot.evaluate.bounded_pool import Pool
from stacks.models import Project, Role, Stack
from stacks.operations.access import Actor
from stacks.operations.stacks import changes
from stacks.worker import carrier as carriers
from stacks.worker.call_limits import ASSURED_CALLS, CallLimits, Endpoint
from stacks.worker.queue import draining
from tests.engine.templates import NET
from tests.fixtures.stack import DrivenStack
from tests.processes.services import wait_for


class HangingCreates:
    """Holds one tenant's creates of networks until `go` is set."""

    def __init__(self, monkeypatch, tenant):
        self.go, self.held, create = threading.Event(), [], Net.create

        def hanging(net, ctx, values):
            if ctx.cloud.tenant == tenant:
                self.held.append(ctx.stack_name)
                assert self.go.wait(60)
            return create(net, ctx, values)

        monkeypatch.setattr(Net, "create", hanging)


@pytest.fixture
def hanging(project, cloud, monkeypatch):
    def serve():
        carrier.serve()
        connection.close()

    monkeypatch.setattr(carriers, "_of_this_process", None)
    carrier, creates = carriers.share_carrier(), HangingCreates(monkeypatch, cloud.tenant)
    (thread := threading.Thread(target=serve)).start()
    yield creates
    creates.go.set()
    draining.set()
    thread.join()
    draining.clear()


def launch(actor, *names, template=NET):
    stacks = [DrivenStack(actor, name) for name in names]
    for stack in stacks:
        stack.create(template, wait=False)
        process_stack(stack.id)
    return stacks


def await_all(stacks):
    wait_for(lambda: not any(stack.row.busy for stack in stacks), "the stacks to end")
    return {stack.row.full_status for stack in stacks}


def test_many_operations_wait_for_the_cloud_at_once(actor, cloud, hanging):
    stacks = launch(actor, *(f"s{n}" for n in range(20)))
    wait_for(lambda: len(hanging.held) == 20, "every create to be in flight")
    hanging.go.set()
    assert (await_all(stacks), len(cloud.ids("network"))) == ({"CREATE_COMPLETE"}, 20)


def test_a_project_at_its_limit_holds_up_nobody_else(actor, cloud, cloud_for, hanging, settings):
    settings.ANNEAL_PROJECT_CALLS = settings.ANNEAL_SERVICE_CALLS = 3
    stacks = launch(actor, *"abcdef")
    wait_for(lambda: len(hanging.held) == 3, "the limit to be reached")
    other = Project.objects.create(id=cloud_for().tenant, name="other")

    assert await_all(launch(Actor("tester", other, Role.ADMIN), "bystander")) == {"CREATE_COMPLETE"}
    assert len(hanging.held) == 3
    hanging.go.set()
    assert (await_all(stacks), len(cloud.ids("network"))) == ({"CREATE_COMPLETE"}, 6)


def test_a_call_that_was_held_back_is_not_sent_after_a_cancel(actor, cloud, hanging, settings):
    settings.ANNEAL_PROJECT_CALLS = 1
    [first] = launch(actor, "first")
    wait_for(lambda: hanging.held, "the first create")
    [second] = launch(actor, "second")
    wait_for(lambda: second.row.lease_until, "the second to begin")
    changes.cancel(actor, second.row, rollback=False)
    wait_for(lambda: not second.row.lease_until, "its slice to end")
    hanging.go.set()
    assert (await_all([first]), cloud.ids("network")) == ({"CREATE_COMPLETE"}, [first["net"].physical_id])


def test_a_lease_is_renewed_while_its_call_hangs(actor, short_leases, hanging):
    [stack] = launch(actor, "slow")
    wait_for(lambda: hanging.held, "the create")
    first = stack.row.lease_until
    wait_for(lambda: stack.row.lease_until > first + 0.4, "two renewals")
    assert stack.row.fence == 1


@pytest.fixture
def short_leases(settings):
    settings.ANNEAL_LEASE_SECONDS = 0.4


def test_a_slice_that_computes_for_long_costs_no_other_its_lease(actor, short_leases, hanging, monkeypatch):
    [waiting] = launch(actor, "waiting")
    wait_for(lambda: hanging.held, "the create")
    computing, target_of = threading.Event(), task.target_of

    def slowly(*arguments):
        computing.set()
        assert hanging.go.wait(60)
        return target_of(*arguments)

    monkeypatch.setattr(task, "target_of", slowly)
    launch(actor, "computing")
    assert computing.wait(60)
    first = waiting.row.lease_until
    wait_for(lambda: waiting.row.lease_until > first + 0.4, "two renewals")


def test_one_operations_crash_leaves_the_others_running(actor, cloud, hanging, caplog):
    [sound] = launch(actor, "sound")
    (corrupt := DrivenStack(actor, "corrupt")).create(NET, wait=False)
    corrupt.row.operations.update(notes={"unheard of": 1})
    process_stack(corrupt.id)
    wait_for(lambda: "unheard of" in caplog.text, "its error")
    hanging.go.set()
    assert (await_all([sound]), len(cloud.ids("network")), Stack.objects.count()) == ({"CREATE_COMPLETE"}, 1, 2)


def test_a_service_that_is_full_still_takes_a_few_calls_of_each_project(settings):
    settings.ANNEAL_SERVICE_CALLS, limits = 10, CallLimits()

    def admitted(*endpoint):
        return sum(limits.begin(Endpoint(*endpoint)) for _ in range(20))

    assert [admitted("a", "cloud", "network"), admitted("b", "cloud", "network")] == [10, ASSURED_CALLS]
    assert [admitted("b", "cloud", "compute"), admitted("c", "another", "network")] == [10, 10]


PATTERNED = """
parameters: {word: {type: string, default: %s, constraints: [{allowed_pattern: '[a-z]+'}]}}
resources: {net: {type: OS::Neutron::Net, properties: {name: {yaql: {expression: $.data, data: {get_param: word}}}}}}
"""


def test_one_projects_slow_pattern_holds_up_no_other(actor, cloud, cloud_for, hanging, slow_word):
    hanging.go.set()
    (slow := DrivenStack(actor, "slow")).create(PATTERNED % "slow", wait=False)
    slow_word.hold()
    process_stack(slow.id)
    assert slow_word.reached.wait(60)
    other = Actor("tester", Project.objects.create(id=cloud_for().tenant, name="other"), Role.ADMIN)

    assert await_all(launch(other, "bystander", template=PATTERNED % "quick")) == {"CREATE_COMPLETE"}
    assert cloud.ids("network") == []
    slow_word.release()
    assert (await_all([slow]), len(cloud.ids("network"))) == ({"CREATE_COMPLETE"}, 1)


def values_from_yaql(*counts):
    """Each resource runs so many expressions, on data that validation cannot know."""

    def value(name, count):
        calls = [{"yaql": {"expression": "$.data", "data": [{"get_resource": "net"}, name, n]}} for n in range(count)]
        return {"type": "OS::Heat::Value", "properties": {"value": calls}, "depends_on": list(resources)}

    resources = {"net": {"type": "OS::Neutron::Net"}}
    for index, count in enumerate(counts):
        resources[f"v{index}"] = value(f"v{index}", count)
    return json.dumps({"heat_template_version": "rocky", "resources": resources})


@pytest.mark.parametrize("shared", [False, True])
def test_a_steps_expressions_are_limited_together_since_no_cancel_reaches_into_it(actor, request, monkeypatch, shared):
    def exchange(pool, question):
        if '"data"' not in question:
            return '0 {"value": true}'
        time.sleep(TICK)  # so that no two steps share a turn
        return '25 {"value": 1}'

    monkeypatch.setattr(Pool, "_exchange", exchange)
    if shared:
        request.getfixturevalue("hanging").go.set()
    [stack] = launch(actor, "slow", template=values_from_yaql(2, 2, 9))

    assert await_all([stack]) == {"CREATE_FAILED"}
    assert re.search("v2.*together ran for longer than the limit of 60 s", stack.row.reason)
