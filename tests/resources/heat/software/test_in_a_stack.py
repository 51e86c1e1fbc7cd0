import json

import pytest

from stacks.engine.state.store import ProjectStore
from stacks.hot import Invalid
from stacks.operations.stacks import actions, changes
from tests.resources.heat.guest import Guest

DEPLOYED = """
parameters:
  script: {type: string, default: one}
  disk: {type: string, default: a}
  boot: {type: string, default: a}
resources:
  server:
    type: OS::Nova::Server
    properties:
      image: cirros
      flavor: m1.tiny
      networks: [allocate_network: none]
      user_data: {get_param: boot}
      user_data_format: SOFTWARE_CONFIG
  config:
    type: OS::Heat::SoftwareConfig
    properties:
      config: {get_param: script}
      inputs: [{name: disk, replace_on_change: true}]
      outputs: [name: url]
  deployment:
    type: OS::Heat::SoftwareDeployment
    properties:
      server: {get_resource: server}
      config: {get_resource: config}
      input_values: {disk: {get_param: disk}}
      actions: [CREATE, UPDATE, DELETE, SUSPEND, RESUME]
outputs: {url: {value: {get_attr: [deployment, url]}}}
"""
WAITING = """
resources:
  handle: {type: OS::Heat::WaitConditionHandle}
  wait: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: handle}, timeout: 600, count: 2}}
outputs: {data: {value: {get_attr: [wait, data]}}}
"""


@pytest.fixture
def guest(stack, client):
    stack.create(DEPLOYED, wait=False)
    assert stack.work() == "CREATE_IN_PROGRESS"
    guest = Guest(client, stack["server"].attributes["os_collect_config"])
    assert guest.answer(url="http://one") == ["CREATE"]
    assert stack.finish() == "CREATE_COMPLETE"
    return guest


def played(stack, guest, **result):
    """The actions that the guest is asked for until the operation ends."""
    seen = []
    while stack.work().endswith("IN_PROGRESS"):
        seen.append(guest.answer(**result))
        assert len(seen) < 5
    return seen


def test_a_deployment_follows_the_stack_through_its_life(stack, guest, cloud, project):
    assert stack.outputs() == {"url": "http://one"}
    before = stack.ids()

    stack.update(DEPLOYED, parameters={"script": "two"}, wait=False)
    assert played(stack, guest, url="http://two") == [["UPDATE"]]
    assert (stack.outputs(), stack["deployment"].physical_id) == ({"url": "http://two"}, before["deployment"])

    for action in ("suspend", "resume"):
        stack.do(getattr(actions, action), wait=False)
        assert played(stack, guest) == [[action.upper()]]

    stack.delete(wait=False)
    stack.work()
    assert cloud.ids("server") == [before["server"]]
    assert played(stack, guest) == [["DELETE"]]
    assert cloud.ids("server") == []
    assert ProjectStore(project.id).deployments(before["server"]) == []


@pytest.mark.parametrize("script", ["one", "two"])
def test_a_watched_input_replaces_the_deployment(stack, guest, script):
    before = stack["deployment"].physical_id
    stack.update(DEPLOYED, parameters={"disk": "b", "script": script}, wait=False)
    assert [sorted(actions) for actions in played(stack, guest)] == [["CREATE", "CREATE"], ["CREATE", "DELETE"]]
    assert stack["deployment"].physical_id != before


def test_going_back_from_a_failed_update_updates_again_and_undoes_nothing(stack, guest):
    stack.update(DEPLOYED, parameters={"script": "two"}, wait=False)
    played(stack, guest, deploy_status_code=1)
    assert "non-zero status code: 1" in stack.reason

    stack.roll_back(wait=False)

    assert played(stack, guest) == [["UPDATE"]]
    assert stack.row.full_status == "ROLLBACK_COMPLETE"


def test_a_replaced_server_runs_its_delete_deployment_before_it_goes(stack, guest, client, cloud):
    old = stack["server"].physical_id
    stack.update(DEPLOYED, parameters={"boot": "b"}, wait=False)
    stack.work()
    assert Guest(client, stack["server"].attributes["os_collect_config"]).answer() == ["CREATE"]
    stack.work()
    assert old in cloud.ids("server")
    assert played(stack, guest) == [["DELETE"]]
    assert cloud.ids("server") == [stack["server"].physical_id]


def test_a_stack_whose_server_is_gone_can_be_deleted(stack, guest, cloud):
    cloud.remove("server", stack["server"].physical_id)
    assert stack.delete() == "DELETE_COMPLETE"


def test_a_cancelled_deployment_is_marked_failed(stack, guest, project):
    stack.update(DEPLOYED, parameters={"script": "two"}, wait=False)
    stack.work()
    stack.do(changes.cancel, rollback=False)
    assert ProjectStore(project.id).deployment(stack["deployment"].physical_id).status == "FAILED"


def test_a_wait_condition_can_be_retried_after_a_failure(stack, client):
    stack.create(WAITING, wait=False)
    stack.work()
    url, guest = stack["handle"].attributes["endpoint"], Guest(client)
    assert guest.send(url, {"id": "web", "data": 1}) == 200
    assert guest.send(url, {"status": "BROKEN"}) == 400
    assert guest.send(url, {"status": "FAILURE", "reason": "no disk"}) == 200
    assert stack.finish() == "CREATE_FAILED"
    assert "no disk" in stack.reason

    stack.retry(wait=False)
    assert stack.work().endswith("IN_PROGRESS")
    guest.send(url, {"id": "db", "data": 2})

    assert stack.finish().endswith("COMPLETE")
    assert json.loads(stack.outputs()["data"]) == {"web": 1, "db": 2}


def test_an_update_handle_makes_every_update_wait(stack):
    template = WAITING.replace("::WaitConditionHandle", "::UpdateWaitConditionHandle").replace(", count: 2", "")
    for begin in (stack.create, stack.update):
        begin(template, wait=False)
        assert stack.work().endswith("IN_PROGRESS")
        stack.signal("handle", {"Status": "SUCCESS", "Reason": "", "Data": "", "UniqueId": "1"})
        assert stack.finish().endswith("COMPLETE")


def test_a_value_may_be_null(stack):
    template = """
    resources:
      nothing: {type: OS::Heat::None}
      it: {type: OS::Heat::Value, properties: {value: {get_attr: [nothing, at_all]}}}
    outputs: {it: {value: {get_attr: [it, value]}}}
    """
    assert stack.create(template) == "CREATE_COMPLETE"
    assert stack.outputs() == {"it": None}


@pytest.mark.parametrize("line", ["user_data_format: RAW", ""])
def test_a_deployment_to_a_server_that_will_never_poll_is_refused_before_anything_is_made(stack, cloud, line):
    with pytest.raises(Invalid, match=r"deployment\.properties\.server.*will never ask for a deployment"):
        stack.create(DEPLOYED.replace("user_data_format: SOFTWARE_CONFIG", line))
    assert cloud.everything() == {}
