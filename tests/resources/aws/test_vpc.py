import pytest

from stacks.hot import Invalid
from tests.fixtures.stack import DrivenStack
from tests.resources.contract.cases.vpc import get, routers_of
from tests.resources.on_any_cloud import stacks  # noqa: F401 (a fixture)

VPC = """
resources:
  vpc: {type: AWS::EC2::VPC, properties: {CidrBlock: 10.60.0.0/16}}
  subnet: {type: AWS::EC2::Subnet, properties: {VpcId: {get_resource: vpc}, CidrBlock: 10.60.1.0/24}}
  internet: {type: AWS::EC2::InternetGateway}
  attachment:
    type: AWS::EC2::VPCGatewayAttachment
    properties: {VpcId: {get_resource: vpc}, InternetGatewayId: {get_resource: internet}}
  nic: {type: AWS::EC2::NetworkInterface, properties: {SubnetId: {get_resource: subnet}}}
"""
PUBLIC = """
  table: {type: AWS::EC2::RouteTable, properties: {VpcId: {get_resource: vpc}}}
  routed:
    type: AWS::EC2::SubnetRouteTableAssociation
    properties: {RouteTableId: {get_resource: table}, SubnetId: {get_resource: subnet}}
  address: {type: AWS::EC2::EIP}
  pointed:
    type: AWS::EC2::EIPAssociation
    properties: {AllocationId: {get_attr: [address, AllocationId]}, NetworkInterfaceId: {get_resource: nic}}
"""


def test_a_subnet_is_private_until_it_gets_a_route_table_and_again_afterwards(stacks, bench):  # noqa: F811
    stack = stacks()

    def ways_out():
        return [bool(router["external_gateway_info"]) for router in routers_of(bench.cloud, stack.ids()["subnet"])]

    assert stack.create(VPC) == "CREATE_COMPLETE"
    assert ways_out() == [False]

    assert stack.update(VPC + PUBLIC) == "UPDATE_COMPLETE", stack.reason
    assert ways_out() == [True]

    assert stack.update((VPC + PUBLIC).replace("10.60.1.0/24", "10.60.0.0/23")) == "UPDATE_COMPLETE", stack.reason
    assert get(bench.cloud, "floatingip", stack.ids()["address"])["port_id"] == stack.ids()["nic"]
    assert stack.check() == "CHECK_COMPLETE", stack.reason

    assert stack.update(VPC.replace("10.60.1.0/24", "10.60.0.0/23")) == "UPDATE_COMPLETE", stack.reason
    assert ways_out() == [False]


def test_a_subnet_that_cannot_be_deleted_stays_on_its_router(stack, bench):
    stack.create(VPC)
    subnet = stack.ids()["subnet"]
    stray = bench.create("OS::Neutron::Port", {"network": stack.ids()["vpc"]})

    assert stack.delete() == "DELETE_FAILED"

    assert len(routers_of(bench.cloud, subnet)) == 1
    assert [obstacle.id for cause in stack.causes for obstacle in cause.obstacles] == [stray.id]


def test_the_router_goes_although_the_network_was_deleted_by_hand(stack, cloud, bench):
    stack.create("resources: {vpc: {type: AWS::EC2::VPC}}")
    bench.cloud.call("network", "DELETE", f"/networks/{stack.ids()['vpc']}")
    assert stack.check() == "CHECK_FAILED"

    assert stack.delete() == "DELETE_COMPLETE"
    assert cloud.everything() == {}


def test_a_subnet_outside_its_vpc_is_refused(stack):
    with pytest.raises(Invalid, match="CidrBlock: lies outside"):
        stack.create(VPC.replace("10.60.1.0", "10.61.1.0"))


def test_a_rule_is_not_made_for_a_group_of_another_owner_than_the_one_named(stack, cloud):
    rule = "{SourceSecurityGroupName: default, SourceSecurityGroupOwnerId: amazon-elb}"
    properties = f"{{GroupDescription: web, SecurityGroupIngress: [{rule}]}}"

    assert (
        stack.create(f"resources: {{g: {{type: AWS::EC2::SecurityGroup, properties: {properties}}}}}")
        == "CREATE_FAILED"
    )
    assert "not to amazon-elb" in stack.reason
    assert cloud.everything() == {}


def test_a_router_that_was_deleted_by_hand_is_made_again_and_nothing_is_replaced(stacks, bench):  # noqa: F811
    stack = stacks()
    stack.create(
        VPC.replace(", properties: {CidrBlock: 10.60.0.0/16}", "")
        + "  apart: {type: OS::Neutron::Subnet, properties: {network: {get_resource: vpc}, cidr: 10.60.9.0/24}}"
    )
    made = stack.ids()
    [router] = routers_of(bench.cloud, made["subnet"])
    leaving = {"subnet_id": made["subnet"]}
    bench.cloud.call("network", "PUT", f"/routers/{router['id']}/remove_router_interface", leaving)
    bench.cloud.call("network", "DELETE", f"/routers/{router['id']}")
    assert stack.check() == "CHECK_FAILED"

    assert stack.retry() == "UPDATE_COMPLETE", stack.reason

    assert stack.ids() == made
    assert [len(routers_of(bench.cloud, made[name])) for name in ("subnet", "apart")] == [1, 0]
    assert stack.check() == "CHECK_COMPLETE", stack.reason


def test_a_router_that_only_has_the_vpcs_name_is_not_deleted_with_it(stack, cloud, bench):
    stack.create("resources: {vpc: {type: AWS::EC2::VPC}}")
    bench.cloud.call("network", "DELETE", f"/routers/{cloud.ids('router')[0]}")
    bench.cloud.call("network", "PUT", f"/networks/{stack.ids()['vpc']}", {"network": {"name": "shop"}})
    theirs = bench.create("OS::Neutron::Router", {"name": "shop"})

    assert stack.delete() == "DELETE_COMPLETE"

    assert cloud.ids("router") == [theirs.id]


def test_a_subnet_whose_delete_was_refused_is_on_its_router_again_after_a_rollback(stack, cloud):
    with_subnet = VPC.partition("  internet:")[0]
    stack.create(with_subnet)
    subnet = stack["subnet"].physical_id
    cloud.fault("DELETE", "/subnets/*", status=403, count=1)
    assert stack.update(with_subnet.partition("  subnet:")[0]) == "UPDATE_FAILED"

    assert stack.roll_back() == "ROLLBACK_COMPLETE"

    [interface] = cloud.find("port", device_owner="network:router_interface")
    assert interface["fixed_ips"][0]["subnet_id"] == subnet
    assert not stack.preview(with_subnet).changes


def test_a_vpc_is_not_deleted_with_another_stacks_gateway_attachment(stack, cloud, actor):
    stack.create(VPC.partition("  subnet:")[0])
    vpc = stack["vpc"].physical_id
    attached = f"resources: {{way_out: {{type: AWS::EC2::VPCGatewayAttachment, properties: {{VpcId: {vpc}}}}}}}"
    assert DrivenStack(actor, "other").create(attached) == "CREATE_COMPLETE"

    assert stack.delete() == "DELETE_FAILED"

    assert (cloud.ids("network"), "way_out of stack other" in stack.reason) == ([vpc], True)
