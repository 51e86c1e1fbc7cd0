import time

import pytest

from resources.contract import CloudError
from resources.neutron.networks.net import Net
from stacks.engine.state.ledger import Ledger
from stacks.engine.task import process_stack
from stacks.models import Project, Stack
from stacks.operations.errors import Busy
from stacks.operations.stacks import actions, changes
from tests.engine.templates import LAN, SERVER, VOLUME

SLOW = "resources: {slow: {type: OS::Heat::TestResource, properties: {action_wait_secs: {create: 600}}}}"


class Crash(BaseException):
    """The worker dies."""


def crash_at_commit(monkeypatch, stack, number):
    """Runs a slice that dies in its nth commit. Returns whether it got that far."""
    commits, flush = iter(range(1, 1000)), Ledger.flush

    def dying(*arguments):
        if next(commits) == number:
            raise Crash
        flush(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Ledger, "flush", dying)
        try:
            process_stack(stack.id)
        except Crash:
            Stack.objects.update(lease_until=0)
            return True
    return False


@pytest.mark.parametrize("number", range(1, 7))
def test_a_crash_at_any_commit_makes_nothing_twice(stack, cloud, monkeypatch, number):
    stack.create(SERVER, wait=False)
    assert crash_at_commit(monkeypatch, stack, number)
    assert stack.finish() == "CREATE_COMPLETE"
    ids = stack.ids()
    made = {"network": [ids["net"]], "subnet": [ids["subnet"]], "port": [ids["port"]], "server": [ids["server"]]}
    assert cloud.everything() == made


def test_what_a_crash_hid_is_found_and_deleted(stack, cloud, monkeypatch):
    stack.create(VOLUME, wait=False)
    assert crash_at_commit(monkeypatch, stack, 2)
    assert cloud.ids("volume")
    assert stack.delete() == "DELETE_COMPLETE"
    assert cloud.everything() == {}


def test_a_lost_reply_is_looked_for_before_the_create_is_repeated(stack, cloud):
    cloud.fault("POST", "/networks", "lose_reply", count=1)
    assert stack.create(LAN) == "CREATE_COMPLETE"
    assert cloud.ids("network") == [stack["net"].physical_id]


def test_a_worker_that_lost_its_lease_writes_nothing_and_its_twin_is_listed(stack, cloud, monkeypatch):
    create = Net.create

    def paused_past_its_lease(*arguments):
        monkeypatch.undo()
        Stack.objects.update(lease_until=0)
        process_stack(stack.id)
        return create(*arguments)

    monkeypatch.setattr(Net, "create", paused_past_its_lease)
    assert stack.create(LAN) == "CREATE_COMPLETE"
    twin = stack.actor.project.leftovers.get().physical_id
    assert cloud.ids("network") == sorted([stack["net"].physical_id, twin])


def test_a_second_delivery_does_nothing(stack, cloud):
    stack.create(LAN)
    events = stack.events()
    process_stack(stack.id)
    assert stack.events() == events


def test_a_wait_holds_no_worker(stack):
    stack.create(SLOW, wait=False)
    process_stack(stack.id)
    assert (stack.row.lease_until, stack.row.due_at > time.time() + 500) == (0, True)


def test_only_a_change_or_a_recovery_supersedes_what_runs(stack):
    stack.create(SLOW, wait=False)
    stack.work()
    with pytest.raises(Busy):
        stack.check()
    assert stack.do(actions.force_recover) == "CHECK_FAILED"
    assert stack.update(SLOW.replace("600", "0")) == "UPDATE_COMPLETE"


def test_cancel_without_rollback_leaves_a_stack_that_can_go_on(stack, cloud):
    stack.create(LAN + "  " + SLOW.removeprefix("resources: {")[:-1], wait=False)
    stack.work()
    [network] = cloud.ids("network")
    assert stack.do(changes.cancel, rollback=False) == "CREATE_FAILED"
    assert stack.update(LAN) == "UPDATE_COMPLETE"
    assert cloud.ids("network") == [network]


def test_a_failure_does_not_wait_for_a_signal_that_will_not_come(stack):
    template = """
    resources:
      handle: {type: OS::Heat::WaitConditionHandle}
      wait: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: handle}, timeout: 600}}
      bad: {type: OS::Heat::TestResource, properties: {fail: true}}
    """
    assert stack.create(template) == "CREATE_FAILED"
    assert [cause.path for cause in stack.causes] == ["bad"]


def test_an_operation_that_runs_out_of_time_names_what_it_waited_for(stack, monkeypatch):
    monkeypatch.setattr("stacks.engine.task.DEFAULT_TIMEOUT_MINUTES", 0.002)
    assert stack.create(SLOW) == "CREATE_FAILED"
    assert [(cause.path, cause.kind) for cause in stack.causes] == [("slow", "Timeout")]


def test_an_update_that_finds_its_resource_gone_makes_it_again(stack, cloud):
    stack.create(VOLUME)
    cloud.remove("volume", stack["volume"].physical_id)
    assert stack.update(VOLUME.replace("size: 1", "size: 1, name: data")) == "UPDATE_COMPLETE"
    assert cloud.get("volume", stack["volume"].physical_id)["name"] == "data"


def test_a_broken_volume_is_replaced_only_once_it_is_marked(stack, cloud):
    stack.create(VOLUME)
    volume = stack["volume"].physical_id
    cloud.tamper("volume", volume, status="error")
    assert stack.update(VOLUME, converge=True) == "UPDATE_FAILED"
    assert cloud.ids("volume") == [volume]
    stack.mark("volume")
    assert stack.update(VOLUME) == "UPDATE_COMPLETE"
    assert cloud.get("volume", volume) is None


def test_another_tenants_404_means_nothing(stack, cloud, cloud_for):
    stack.create(VOLUME)
    other = cloud_for()
    Project.objects.update(cloud=other.config, cloud_tenant=other.tenant)
    assert stack.delete() == "DELETE_FAILED"
    assert (stack.causes[0].kind, len(cloud.ids("volume"))) == ("OtherTenant", 1)


def test_an_enormous_error_is_cut_short(stack, monkeypatch):
    def refuse(*_):
        raise CloudError("no\0" * 3_000_000, status=400)

    monkeypatch.setattr(Net, "create", refuse)
    assert stack.create(LAN) == "CREATE_FAILED"
    assert len(stack.reason) < 5000


def test_a_type_whose_service_the_cloud_lacks_does_not_trap_its_stack(stack, cloud, monkeypatch):
    stack.create(VOLUME + "  net: {type: OS::Neutron::Net}", wait=False)  # the service goes after the validation
    monkeypatch.setattr(Net, "service", "absent")
    monkeypatch.setattr(Net, "create", lambda kind, ctx, values: ctx.cloud.call("absent", "POST", "/things"))
    monkeypatch.setattr(Net, "find", lambda kind, ctx, values: ctx.cloud.call("absent", "GET", "/things"))
    assert stack.finish() == "CREATE_FAILED"
    assert stack.delete() == "DELETE_COMPLETE"
    assert cloud.everything() == {}
