"""What must hold although an operation is carried out in slices, or is superseded between them."""

import pytest

from resources.cinder.volume import Volume
from resources.nova.servers.server import Server
from stacks.engine import task
from stacks.engine.runtime.lease import Lease, take_lease
from stacks.engine.state.store import ProjectStore
from stacks.models import SoftwareDeployment
from stacks.operations.stacks import actions, changes
from stacks.worker.carrier import Carrier, Seat
from tests.engine.templates import DEPLOYED, SERVER, VOLUME
from tests.fixtures.stack import DrivenStack

AGENT = SERVER.replace("flavor:", "user_data_format: SOFTWARE_CONFIG, user_data: one, flavor:")
FROM_VOLUME = (
    VOLUME.replace("size: 1", "size: 1, image: cirros")
    + """  server:
    type: OS::Nova::Server
    properties:
      {flavor: m1.tiny, user_data_format: SOFTWARE_CONFIG, user_data: one, networks: [allocate_network: none],
       block_device_mapping_v2: [volume_id: {get_resource: volume}]}
"""
)
ROLLING = """
resources:
  group:
    type: OS::Heat::ResourceGroup
    update_policy: {rolling_update: {max_batch_size: 1, pause_time: 0.02}}
    properties:
      count: 3
      resource_def:
        type: OS::Nova::Server
        properties: {flavor: 1, image: cirros, user_data: one, networks: [allocate_network: none]}
"""


@pytest.fixture
def short_slices(monkeypatch):
    """Every wait gives the worker back."""
    monkeypatch.setattr("stacks.engine.runtime.lease.LONGEST_HELD_WAIT", 0)


def offered(stack):
    store = ProjectStore(stack.actor.project.id)
    return [store.deployment(row.id).action for row in SoftwareDeployment.objects.all()]


@pytest.mark.parametrize("server", [AGENT, FROM_VOLUME], ids=["released", "deleted first"])
def test_a_delete_deployment_runs_while_its_server_is_whole(stack, cloud, server):
    template = server + DEPLOYED % "DELETE"
    assert stack.create(template) == "CREATE_COMPLETE", stack.reason
    stack.update(template.replace("user_data: one", "user_data: two"), wait=False)
    cloud.clear_calls()
    assert (stack.work(), offered(stack), cloud.writes()) == ("UPDATE_IN_PROGRESS", ["DELETE"], [])
    stack.signal("deployment", {})
    assert stack.finish() == "UPDATE_COMPLETE"
    assert cloud.ids("server") == [stack["server"].physical_id]


def test_a_delete_deployment_is_skipped_if_its_server_is_gone(stack, cloud):
    stack.create(AGENT + DEPLOYED % "DELETE")
    cloud.remove("server", stack["server"].physical_id)
    assert (stack.delete(), cloud.everything()) == ("DELETE_COMPLETE", {})


def test_a_signal_that_arrives_while_an_operation_is_superseded_counts(stack):
    template = AGENT + DEPLOYED % "CREATE"
    stack.create(template, wait=False)
    stack.work()
    [deployment] = SoftwareDeployment.objects.all()
    stack.update(template, wait=False)
    stack.signal("deployment", {"deploy_stdout": "done"})
    assert stack.finish() == "UPDATE_COMPLETE"
    assert (stack["deployment"].physical_id, stack["deployment"].attributes["deploy_stdout"]) == (deployment.id, "done")


def test_a_corrected_definition_does_not_wait_for_the_create_that_hung(stack):
    stack.create(AGENT + DEPLOYED % "CREATE", wait=False)
    stack.work()
    assert stack.update(AGENT + DEPLOYED % "UPDATE") == "UPDATE_COMPLETE"


def test_a_roll_replaces_each_member_once_and_one_at_a_time(stack, cloud, short_slices):
    stack.create(ROLLING)
    cloud.clear_calls()
    assert stack.update(ROLLING.replace("one", "two", 1)) == "UPDATE_COMPLETE"
    assert [call.split()[0] for call in cloud.writes()] == ["POST", "DELETE"] * 3


def test_tries_run_out_although_each_slice_begins_with_a_look_that_works(stack, cloud, short_slices, monkeypatch):
    stack.create(SERVER)
    cloud.fault("DELETE", "/servers/*/os-interface/*", status=503, count=20)
    assert stack.update(SERVER.replace("flavor:", "user_data: new, flavor:")) == "UPDATE_FAILED"
    assert stack.causes[0].kind == "Unreachable"


@pytest.mark.parametrize(("template", "kind"), [(VOLUME, Volume), (SERVER, Server)], ids=["volume", "server"])
def test_a_snapshot_that_is_cancelled_during_a_call_fails_and_leaks_nothing(stack, cloud, monkeypatch, template, kind):
    stack.create(template)
    snapshot = kind.snapshot

    def cancelled_meanwhile(*arguments):
        monkeypatch.undo()
        changes.cancel(stack.actor, stack.row, rollback=False)
        return snapshot(*arguments)

    monkeypatch.setattr(kind, "snapshot", cancelled_meanwhile)
    assert stack.do(actions.take_snapshot) == "SNAPSHOT_FAILED"
    assert stack.row.snapshots.get().status == "FAILED"
    assert (stack.delete(), cloud.everything()) == ("DELETE_COMPLETE", {})


def test_a_suspend_that_is_cancelled_can_be_resumed(stack, cloud):
    stack.create(AGENT + DEPLOYED % "SUSPEND")
    stack.do(actions.suspend, wait=False)
    stack.work()
    stack.do(changes.cancel, rollback=False)
    assert stack.row.suspended


@pytest.mark.parametrize(
    ("seconds", "wanted", "ends"), [(1, True, False), (31, True, True), (31, False, False), (121, False, True)]
)
def test_a_slice_runs_on_while_nobody_wants_its_worker(stack, seconds, wanted, ends):
    stack.create(VOLUME, wait=False)
    row = take_lease(stack.id)
    lease = Lease(task._load(row, row.operation), Seat(Carrier(), lambda _: None))
    if wanted:
        DrivenStack(stack.actor, "other").create(VOLUME, wait=False)

    lease._began -= seconds
    lease.sync()

    assert lease.stopping == ends


def test_a_failure_stands_although_its_slice_ends_before_its_blockers_are_looked_for(
    stack, cloud, settings, monkeypatch
):
    create = Volume.create

    def outlasting_its_slice(*arguments):
        settings.ANNEAL_SLICE_SECONDS = 1e-6
        return create(*arguments)

    monkeypatch.setattr(Volume, "create", outlasting_its_slice)
    cloud.fault("POST", "*/volumes", status=400)
    assert (stack.create(VOLUME), len(cloud.writes())) == ("CREATE_FAILED", 1)
