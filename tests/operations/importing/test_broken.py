"""Stacks that Heat left apart from their templates."""

import pytest

from stacks.models import Leftover
from stacks.operations.repairs import diagnose
from tests.fixtures.heat import NETWORK, SUBNET, add_subnet, blocked, with_subnet

MOVED = NETWORK + SUBNET.replace("10.0.0.0", "10.0.1.0")


@pytest.mark.parametrize("listed", [True, False])
def test_a_subnet_whose_delete_was_refused_is_diagnosed_and_used_again(heat, cloud, move, stack, listed):
    made, subnet, port = blocked(heat, cloud)
    if not listed:
        made.forgets(subnet)
    move()
    found = diagnose(stack.actor, stack.row)
    assert [(cause.path, cause.obstacles[0].id) for cause in found.causes] == [("subnet", port)]
    assert [offer.request.name for offer in found.offers][:2] == ["retry", "skip"]

    assert stack.update(NETWORK + SUBNET) == "UPDATE_COMPLETE"
    assert (stack["subnet"].physical_id, cloud.writes()) == (subnet, [])


def test_going_forward_finishes_the_clean_up(heat, cloud, move, stack):
    _, _, port = blocked(heat, cloud)
    move()
    cloud.remove("port", port)
    assert (stack.retry(), cloud.ids("subnet")) == ("UPDATE_COMPLETE", [])


def test_a_rollback_never_takes_the_whole_stack(heat, cloud, move, stack):
    blocked(heat, cloud, shown={"disable_rollback": False})
    cloud.remove("port", cloud.ids("port")[0])
    move()
    stack.roll_back()
    assert len(cloud.ids("network")) == 1


def test_a_check_in_heat_does_not_hide_the_failure(heat, cloud, move, stack):
    made, _, _ = with_subnet(heat, cloud, MOVED)
    made.ended("UPDATE_FAILED")
    made.ended("CHECK_COMPLETE")
    move()
    assert (stack.row.full_status, stack["subnet"].values["cidr"]) == ("UPDATE_FAILED", "10.0.0.0/24")


def test_a_replaced_thing_that_heat_does_not_list_is_taken_too(heat, cloud, move, stack):
    made, network, old = with_subnet(heat, cloud, MOVED)
    new = add_subnet(made, cloud, "subnet", network, "10.0.1.0/24")
    made.ended("UPDATE_FAILED")
    assert {r.state: r.physical_id for r in move().records if r.path == "subnet"} == {"retired": old, "current": new}
    assert (stack.retry(), cloud.ids("subnet")) == ("UPDATE_COMPLETE", [new])


def test_the_original_stays_current_when_its_replacement_was_never_made(heat, cloud, move, stack):
    made, _, old = with_subnet(heat, cloud, MOVED)
    made.has("subnet", "OS::Neutron::Subnet", status="CREATE_FAILED")
    made.ended("UPDATE_FAILED")
    move()
    assert stack.update(NETWORK + SUBNET) == "UPDATE_COMPLETE"
    assert (stack["subnet"].physical_id, cloud.writes()) == (old, [])


def test_what_the_update_never_reached_is_recorded_as_it_is_and_then_changed(heat, cloud, move, stack):
    late = """
  router: {type: OS::Neutron::Router}
  word: {type: OS::Heat::RandomString, properties: {length: 9}}
  link:
    type: OS::Neutron::RouterInterface
    properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}
"""
    made, network, _ = with_subnet(heat, cloud, MOVED + late)
    made.has("word", "OS::Heat::RandomString", "w", {"length": 4}, attributes={"value": "abcd"})
    made.has("router", "OS::Neutron::Router", status="CREATE_FAILED")
    made.has("link", "OS::Neutron::RouterInterface", status="INIT_COMPLETE")
    made.ended("UPDATE_FAILED")

    plan = move()
    assert (set(plan.never_made), [cause.path for cause in plan.causes]) == ({"router", "link"}, ["router"])
    assert stack.retry() == "UPDATE_COMPLETE", stack.reason
    assert [row["cidr"] for row in cloud.find("subnet", network_id=network)] == ["10.0.1.0/24"]
    assert (stack["network"].physical_id, len(stack["word"].attributes["value"])) == (network, 9)
    assert (stack.delete(), cloud.everything()) == ("DELETE_COMPLETE", {})


def test_what_was_made_from_a_handles_old_address_is_not_replaced(heat, cloud, move, stack):
    template = """
resources:
  handle: {type: OS::Heat::WaitConditionHandle}
  server:
    type: OS::Nova::Server
    properties:
      {image: cirros, flavor: m1.tiny, networks: [allocate_network: none], user_data: {get_attr: [handle, curl_cli]}}
"""
    made = heat.stack("shop", template, status="UPDATE_FAILED")
    made.has("handle", "OS::Heat::WaitConditionHandle", "user", attributes={"curl_cli": "curl T", "token": "T"})
    applied = {"image": cloud.cirros, "flavor": "1", "networks": [{"allocate_network": "none"}], "user_data": "curl T"}
    made.has("server", "OS::Nova::Server", cloud.add("server"), applied)
    move()
    assert (stack.retry(), cloud.writes()) == ("UPDATE_COMPLETE", [])


def test_a_nested_stack_that_was_remapped_to_nothing_comes_back(heat, cloud, move, stack):
    template, files = "resources: {inner: {type: My::Net}}", {"full.yaml": NETWORK + SUBNET, "empty.yaml": "{}"}
    made = heat.stack("shop", template, files=files, environment={"resource_registry": {"My::Net": "empty.yaml"}})
    inner = made.nests("inner", "My::Net", status="UPDATE_FAILED")
    network = inner.has("network", "OS::Neutron::Net", cloud.add("network"))
    subnet = add_subnet(inner, cloud, "subnet", network, "10.0.0.0/24")
    inner.turns(subnet, "DELETE_FAILED")
    made.ended("UPDATE_FAILED")
    move()
    assert stack.update(template, files=files, registry={"My::Net": "full.yaml"}) == "UPDATE_COMPLETE"
    assert (stack["inner/subnet"].physical_id, cloud.writes()) == (subnet, [])


def test_heats_error_does_not_show_a_generated_secret(heat, move, stack):
    made = heat.stack("shop", NETWORK + "  word: {type: OS::Heat::RandomString}", status="CREATE_FAILED")
    made.has("word", "OS::Heat::RandomString", "w", attributes={"value": "sesame42"})
    made.has("network", "OS::Neutron::Net", status="CREATE_FAILED")
    made.turns("", "CREATE_FAILED", "The name sesame42 will not do.")
    move()
    assert stack.causes[0].message == "Heat said: The name ****** will not do."


def test_a_failed_delete_is_finished(heat, cloud, move, stack):
    made, _, port = blocked(heat, cloud, "{}", environment={"parameters": {"gone": "with the template"}})
    made.ended("DELETE_FAILED")
    move()
    assert diagnose(stack.actor, stack.row).offers[0].label == "Delete again"
    cloud.remove("port", port)
    assert (stack.delete(), cloud.everything()) == ("DELETE_COMPLETE", {})


def test_what_has_been_deleted_since_gets_no_record(heat, cloud, move):
    _, subnet, port = blocked(heat, cloud)
    cloud.remove("port", port)
    cloud.remove("subnet", subnet)
    plan = move()
    assert ([r.path for r in plan.records], [c.path for c in plan.causes]) == (["network"], [""])


def test_data_whose_deletion_policy_is_unknown_is_retained(heat, cloud, move, stack):
    made = heat.stack("shop", "{}", status="UPDATE_FAILED")
    volume = made.has("volume", "OS::Cinder::Volume", cloud.add("volume"), {"size": 1})
    assert "retain" in move().gaps[-1].text
    assert (stack.retry(), cloud.ids("volume")) == ("UPDATE_COMPLETE", [volume])
    assert Leftover.objects.get().physical_id == volume


def test_a_half_made_server_is_replaced_and_not_left_behind(heat, cloud, move, stack):
    properties = {"image": "cirros", "flavor": "m1.tiny", "networks": [{"allocate_network": "none"}]}
    made = heat.stack("shop", f"resources: {{server: {{type: OS::Nova::Server, properties: {properties}}}}}")
    broken = made.has("server", "OS::Nova::Server", cloud.add("server"), properties, status="CREATE_FAILED")
    cloud.tamper("server", broken, status="ERROR")
    made.ended("CREATE_FAILED")
    assert [(r.state, r.health) for r in move().records] == [("pending", "broken")]
    assert stack.retry() == "UPDATE_COMPLETE"
    assert cloud.ids("server") == [stack["server"].physical_id] != [broken]
