"""What Neutron would refuse is foreseen: the way is cleared, or the preview stops."""

from stacks.plan.decide import Action
from tests.resources.test_shared_things import FIXED, FORWARD, IP, IP_AT_A, LAN

WHOLE_PORT = IP_AT_A.replace("  ip:", "  whole:")
PORT = "  port: {type: OS::Neutron::Port, depends_on: subnet, properties: {network: {get_resource: net}, name: %s}}\n"


def stops(preview):
    return {step.path for step in preview.steps if step.action is Action.STOP}


def test_a_forwarding_to_a_port_that_has_a_floating_ip_is_a_stop(stack, cloud):
    assert stack.create(LAN + FIXED + WHOLE_PORT) == "CREATE_COMPLETE"

    assert stops(stack.preview(LAN + FIXED + WHOLE_PORT + IP + FORWARD)) == {"forward"}
    assert stack.update(LAN + FIXED + WHOLE_PORT + IP + FORWARD) == "UPDATE_FAILED"

    assert cloud.get("floatingip", stack["whole"].physical_id)["port_id"] == stack["a"].physical_id


def test_a_forwarding_is_made_before_its_ports_floating_ip(stack, cloud):
    assert stack.create(LAN + FIXED + WHOLE_PORT + IP + FORWARD) == "CREATE_COMPLETE", stack.reason

    assert cloud.get("floatingip", stack["whole"].physical_id)["port_id"] == stack["a"].physical_id
    assert len(cloud.get("floatingip", stack["ip"].physical_id)["port_forwardings"]) == 1


def test_a_port_that_only_gets_another_name_is_still_in_its_subnets_way(stack, cloud):
    assert stack.create(LAN + PORT % "old") == "CREATE_COMPLETE"
    without_subnet = LAN.partition("  subnet:")[0] + (PORT % "new").replace("depends_on: subnet, ", "")

    assert stops(stack.preview(without_subnet)) == {"subnet"}
    assert stack.update(without_subnet) == "UPDATE_FAILED"

    assert (
        cloud.get("port", stack["port"].physical_id)["fixed_ips"][0]["subnet_id"]
        == cloud.find("subnet", cidr="10.20.0.0/24")[0]["id"]
    )


def test_a_trunks_parent_and_sub_port_change_places(stack, cloud):
    ports = "".join(PORT.replace("  port:", f"  {name}:") % name for name in ("one", "other"))
    trunk = """  trunk:
    type: OS::Neutron::Trunk
    properties:
      port: {get_resource: %s}
      sub_ports: [{port: {get_resource: %s}, segmentation_type: vlan, segmentation_id: 9}]
"""
    assert stack.create(LAN + ports + trunk % ("one", "other")) == "CREATE_COMPLETE", stack.reason

    assert stack.update(LAN + ports + trunk % ("other", "one")) == "UPDATE_COMPLETE", stack.reason

    [seen] = cloud.find("trunk")
    assert (seen["port_id"], seen["sub_ports"][0]["port_id"]) == (stack["other"].physical_id, stack["one"].physical_id)


def test_a_confirmed_preview_that_stops_at_a_replacement_leads_to_what_is_in_the_way(stack, cloud):
    assert stack.create(LAN) == "CREATE_COMPLETE"
    stray, wider = cloud.add("port", network_id=stack["net"].physical_id), LAN.replace("/24", "/23")

    preview = stack.preview(wider)
    assert (stops(preview), stack.update(wider, confirmed=preview)) == ({"subnet"}, "UPDATE_FAILED")

    assert [obstacle.id for cause in stack.causes for obstacle in cause.obstacles] == [stray]
    assert cloud.get("subnet", stack["subnet"].physical_id)["cidr"] == "10.20.0.0/24"


def test_a_grant_can_take_the_project_that_another_gives_up(stack, cloud):
    grant = """  %s:
    type: OS::Neutron::RBACPolicy
    properties: {object_type: network, object_id: {get_resource: net}, action: access_as_shared, target_tenant: %s}
"""
    both = LAN + grant % ("old", "b" * 32) + grant % ("new", "a" * 32) + "    depends_on: old\n"
    assert stack.create(LAN + grant % ("old", "a" * 32)) == "CREATE_COMPLETE"

    assert stops(stack.preview(both)) == set()
    assert stack.update(both) == "UPDATE_COMPLETE", stack.reason

    assert cloud.get("rbac_policy", stack["new"].physical_id)["target_tenant"] == "a" * 32


def test_a_retained_port_stops_the_delete_of_its_subnet(stack, cloud):
    assert (
        stack.create(LAN + (PORT % "kept").replace("depends_on", "deletion_policy: Retain, depends_on"))
        == "CREATE_COMPLETE"
    )
    port, nothing = stack["port"].physical_id, "resources: {}"

    preview = stack.preview(nothing)
    assert ("subnet" in stops(preview), stack.update(nothing, confirmed=preview)) == (True, "UPDATE_FAILED")

    assert [obstacle.id for cause in stack.causes for obstacle in cause.obstacles] == [port]
    assert cloud.get("port", port)["fixed_ips"]


def test_a_retained_router_does_not_stop_the_delete_of_a_subnet_that_it_leaves(stack):
    kept = FIXED.replace("OS::Neutron::Router,", "OS::Neutron::Router, deletion_policy: Retain,")
    assert stack.create(LAN + kept) == "CREATE_COMPLETE"

    assert (stops(stack.preview("resources: {}")), stack.delete()) == (set(), "DELETE_COMPLETE")


def test_a_subnet_gives_way_to_one_for_which_a_pool_chose_the_same_range(stack, cloud):
    pooled = """
resources:
  net: {type: OS::Neutron::Net}
  one: {type: OS::Neutron::SubnetPool, properties: {prefixes: [10.40.0.0/24]}}
  other: {type: OS::Neutron::SubnetPool, properties: {prefixes: [10.40.0.0/24]}}
  subnet:
    type: OS::Neutron::Subnet
    properties: {network: {get_resource: net}, subnetpool: {get_resource: %s}, prefixlen: 26}
"""
    assert stack.create(pooled % "one") == "CREATE_COMPLETE"

    assert stack.update(pooled % "other") == "UPDATE_COMPLETE", stack.reason

    assert [row["subnetpool_id"] for row in cloud.find("subnet", cidr="10.40.0.0/26")] == [stack["other"].physical_id]
