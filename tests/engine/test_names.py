"""How long an operation remembers what a name stands for."""

import json

import pytest

from tests.engine.templates import LAN

IN_TURN = """
parameters:
  network: {type: string, hidden: %s}
resources:
  first: {type: OS::Neutron::Port, properties: &port {network: {get_param: network}}}
  handle: {type: OS::Heat::WaitConditionHandle}
  wait: {type: OS::Heat::WaitCondition, depends_on: first, properties: {handle: {get_resource: handle}, timeout: 600}}
  second: {type: OS::Neutron::Port, depends_on: wait, properties: *port}
"""


@pytest.mark.parametrize(("hidden", "asked"), [(False, 0), (True, 1)])
def test_a_later_slice_asks_again_only_for_a_hidden_name(stack, cloud, hidden, asked):
    network = cloud.add_network(name="outside")
    stack.create(IN_TURN % hidden, parameters={"network": "outside"}, wait=False)
    assert stack.work() == "CREATE_IN_PROGRESS"
    assert ("outside" in json.dumps(stack.row.operation.notes)) != hidden
    cloud.clear_calls()

    stack.signal("handle", {})

    assert stack.finish() == "CREATE_COMPLETE"
    assert cloud.calls().count("GET /networks") == asked
    assert len(cloud.find("port", network_id=network)) == 2


def test_a_name_is_resolved_again_after_a_hook(stack, cloud):
    old = cloud.add_network(name="outside")
    template = "resources: {port: {type: OS::Neutron::Port, properties: {network: outside}}}"
    stack.create(template, registry={"resources": {"port": {"hooks": "pre-create"}}}, wait=False)
    assert stack.work() == "CREATE_IN_PROGRESS"
    cloud.remove("network", old)
    new = cloud.add_network(name="outside")

    stack.signal("port", {"unset_hook": "pre-create"})

    assert stack.finish() == "CREATE_COMPLETE"
    assert cloud.get("port", stack["port"].physical_id)["network_id"] == new


def test_a_name_that_postgresql_cannot_store_is_not_noted(stack, cloud):
    template = (
        LAN
        + """  word: {type: OS::Heat::Value, properties: {value: "a\\0b"}}
  port: {type: OS::Neutron::Port, properties: {network: {get_attr: [word, value]}}}
"""
    )
    assert stack.create(template) == "CREATE_FAILED"
    assert "has no network" in stack.reason
    assert cloud.ids("port") == []
