import pytest

from stacks.engine.lifecycle.inbox import wake
from stacks.operations.errors import BadRequest
from stacks.operations.repairs import Request, propose
from stacks.operations.stacks import actions
from stacks.operations.stacks.signals import waiting_hooks
from tests.engine.templates import LAN, SERVER, VOLUME


def on(resource, **entry):
    return {"registry": {"resources": {resource: entry}}}


@pytest.mark.parametrize(("hook", "made"), [("pre-create", 0), ("post-create", 1)])
def test_a_hook_holds_a_create_and_what_depends_on_it(stack, cloud, hook, made):
    stack.create(LAN, **on("net", hooks=hook), wait=False)
    stack.work()
    assert (waiting_hooks(stack.row), len(cloud.ids("network")), cloud.ids("subnet")) == ({"net": hook}, made, [])
    with pytest.raises(BadRequest):
        stack.signal("net", {"unset_hook": "pre-update"})
    stack.signal("net", {"unset_hook": hook})
    assert stack.finish() == "CREATE_COMPLETE"


@pytest.mark.parametrize(("hook", "left"), [("pre-delete", 1), ("post-delete", 0)])
def test_a_hook_holds_a_delete_and_what_comes_after_it(stack, cloud, hook, left):
    stack.create(LAN, **on("subnet", hooks=hook))
    stack.delete(wait=False)
    stack.work()
    wake(stack.row)  # a later slice must still wait
    assert (stack.work(), len(cloud.ids("subnet")), len(cloud.ids("network"))) == ("DELETE_IN_PROGRESS", left, 1)
    stack.signal("subnet", {"unset_hook": hook})
    assert stack.finish() == "DELETE_COMPLETE"


def test_a_restricted_replacement_fails_and_changes_nothing(stack, cloud):
    restricted = on("subnet", restricted_actions="replace")
    stack.create(LAN, **restricted)
    subnets = cloud.ids("subnet")
    assert stack.update(LAN.replace("10.0.0.0", "10.0.1.0"), **restricted) == "UPDATE_FAILED"
    assert cloud.ids("subnet") == subnets


def test_suspend_and_resume_reach_the_server_and_stopped_is_not_broken(stack, cloud):
    stack.create(SERVER)
    server = stack["server"].physical_id
    assert (stack.do(actions.suspend), cloud.get("server", server)["status"]) == ("SUSPEND_COMPLETE", "SUSPENDED")
    assert stack.check() == "CHECK_COMPLETE"
    assert (stack.do(actions.resume), cloud.get("server", server)["status"]) == ("RESUME_COMPLETE", "ACTIVE")


def test_a_restored_volume_survives_the_next_update_and_a_snapshot_goes_with_its_stack(stack, cloud):
    stack.create(VOLUME)
    assert stack.do(actions.take_snapshot) == "SNAPSHOT_COMPLETE"
    snapshot = stack.row.snapshots.get().id
    for _ in range(2):
        cloud.clear_calls()
        assert stack.do(actions.restore_snapshot, snapshot) == "RESTORE_COMPLETE"
        assert any("restore" in call or call == "POST /volumes" for call in cloud.writes())
    cloud.clear_calls()
    assert (stack.update(VOLUME), cloud.writes()) == ("UPDATE_COMPLETE", [])
    assert "snapshots are deleted" in propose(stack.actor, stack.row, Request("delete")).preview.warnings[0]
    assert stack.delete() == "DELETE_COMPLETE"
    assert cloud.everything() == {}
