"""What an update does with the fields that the search does not compare with a fresh create.

These tests also run on a real cloud.
"""

from tests.resources.on_any_cloud import stacks  # noqa: F401 (a fixture)

NET = "resources:\n  net: {type: OS::Neutron::Net}\n"
SUBNET = "  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: 10.20.0.0/24, %s}}\n"
PORT = "  port: {type: OS::Neutron::Port, properties: {network: {get_resource: net}}}\n"
POOL = "allocation_pools: [{start: 10.20.0.50, end: 10.20.0.60}]"


def after(stack, bench, kind, *templates):
    assert stack.create(templates[0]) == "CREATE_COMPLETE", stack.reason
    first = stack[kind].physical_id
    assert stack.update(templates[1]) == "UPDATE_COMPLETE", stack.reason
    assert (stack[kind].physical_id, stack.check()) == (first, "CHECK_COMPLETE")
    return bench.cloud.call("network", "GET", f"/{kind}s/{first}")[kind]


def test_a_gateway_and_pools_go_when_they_are_left_out(stacks, bench):  # noqa: F811
    subnet = after(stacks(), bench, "subnet", NET + SUBNET % f"gateway_ip: 10.20.0.9, {POOL}", NET + SUBNET % "")

    assert (subnet["gateway_ip"], subnet["allocation_pools"]) == (None, [])


def test_pools_that_neutron_chose_follow_the_gateway(stacks, bench):  # noqa: F811
    subnet = after(stacks(), bench, "subnet", NET + SUBNET % "", NET + SUBNET % "gateway_ip: null")

    assert (subnet["gateway_ip"], subnet["allocation_pools"]) == (None, [{"start": "10.20.0.1", "end": "10.20.0.254"}])


def test_a_port_gets_no_address_from_a_subnet_that_comes_later(stacks, bench):  # noqa: F811
    assert after(stacks(), bench, "port", NET + PORT, NET + PORT + SUBNET % "")["fixed_ips"] == []
