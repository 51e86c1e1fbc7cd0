from contextlib import contextmanager

import pytest

from resources.contract import Blocker, CloudError, InUse, NotFound


def ids(blockers):
    return [blocker.id for blocker in blockers]


def test_a_port_is_named_by_all_that_it_blocks(bench, lan):
    group, spare = lan.add("SecurityGroup"), lan.add("Subnet", network=lan.net.id, cidr="10.21.0.0/24")
    assert bench.blockers(lan.net) == []
    port = lan.port("10.20.0.10", name="JUNK", security_groups=[group.id])

    for made, relation in (
        (lan.net, "is on this network"),
        (lan.subnet, "is on this subnet"),
        (group, "is in this security group"),
    ):
        with pytest.raises(InUse):
            bench.delete(made)
        assert bench.blockers(made) == [Blocker("port", port.id, "JUNK", "", relation)]
    assert bench.blockers(spare) == []


def test_a_port_under_a_server_is_in_use_by_that_server(bench, lan):
    port = lan.port("10.20.0.10")
    properties = {"name": "web", "image": "cirros", "flavor": "m1.tiny", "networks": [{"port": port.id}]}
    server = bench.create("OS::Nova::Server", properties)

    with pytest.raises(InUse):
        bench.delete(port)
    assert bench.blockers(port) == [Blocker("server", server.id, "web", server.id, "uses this port")]
    assert bench.drift(port) == {}

    bench.update(port, {"network": lan.net.id, "name": "renamed"}, "device_id", "device_owner")
    assert lan.row("port", port.id)["device_id"] == server.id


def test_a_floating_ip_blocks_its_way_out_until_it_lets_go(bench, lan):
    interface = lan.route_out()
    floating = lan.add("FloatingIP", floating_network="public", port_id=lan.port("10.20.0.10").id)

    with pytest.raises(InUse):
        bench.delete(interface)
    [blocker] = bench.blockers(interface)
    assert blocker.id == floating.id
    assert ids(bench.blockers(lan.router)) == [interface.thing.data["port"], floating.id]

    bench.release(floating, floating.kind.hold_on(floating.thing, blocker))
    bench.delete(interface)
    assert lan.row("floatingip", floating.id)["port_id"] is None


def test_a_route_blocks_the_interface_to_its_next_hop(bench, lan):
    interface = lan.route_out()
    route = lan.add("ExtraRoute", router_id=lan.router.id, destination="10.30.0.0/24", nexthop="10.20.0.9")
    with pytest.raises(InUse):
        bench.delete(interface)
    assert ids(bench.blockers(interface)) == [route.id]


def test_a_second_interface_to_the_same_range_names_the_first(lan):
    first = lan.route_out()
    twin = lan.add("Subnet", network=lan.add("Net").id, cidr="10.20.0.0/24")
    assert ids(lan.refusal("RouterInterface", router=lan.router.id, subnet=twin.id)[1]) == [first.id]


def test_a_refused_create_names_who_has_what_it_wants(lan):
    port = lan.port("10.20.0.1", mac_address="fa:16:3e:00:00:02")
    group = lan.add("SecurityGroup")
    rule = lan.add("SecurityGroupRule", security_group=group.id, protocol="6", remote_ip_prefix="0.0.0.0/0")

    assert ids(lan.refusal("Port", network=lan.net.id, fixed_ips=[{"ip_address": "10.20.0.1"}])[1]) == [port.id]
    assert ids(lan.refusal("Port", network=lan.net.id, mac_address="fa:16:3e:00:00:02")[1]) == [port.id]
    assert ids(lan.refusal("RouterInterface", router=lan.add("Router").id, subnet=lan.subnet.id)[1]) == [port.id]
    assert ids(lan.refusal("Subnet", network=lan.net.id, cidr="10.20.0.128/25")[1]) == [lan.subnet.id]
    assert ids(lan.refusal("SecurityGroupRule", security_group=group.id)[1]) == [rule.id]


def test_a_second_floating_ip_names_the_first(lan):
    lan.route_out()
    port = lan.port("10.20.0.10")
    first = lan.add("FloatingIP", floating_network="public", port_id=port.id)
    assert ids(lan.refusal("FloatingIP", floating_network="public", port_id=port.id)[1]) == [first.id]


def test_a_404_about_something_else_does_not_pass_for_being_gone(bench, lan):
    port, floating = lan.port("10.20.0.10"), lan.add("FloatingIP", floating_network="public")

    error, _ = lan.refusal("FloatingIPAssociation", floatingip_id=floating.id, port_id=port.id)
    assert (error.status, isinstance(error, NotFound)) == (404, False)
    with pytest.raises(CloudError) as caught:
        bench.update(floating, {"floating_network": "public", "port_id": port.id})
    assert (caught.value.status, isinstance(caught.value, NotFound)) == (404, False)


@contextmanager
def quota(admin, project, name, limit):
    path = f"/quotas/{project}"
    before = admin.call("network", "GET", path)["quota"][name]
    admin.call("network", "PUT", path, {"quota": {name: limit}})
    try:
        yield
    finally:
        admin.call("network", "PUT", path, {"quota": {name: before}})


def test_a_reached_quota_is_named_with_its_figures(benches):
    bench = benches(admin=True, needs=["network:quota_details"])
    cloud = bench.cloud
    bench.create("OS::Neutron::Router", {})
    used = len(cloud.rows("network", "/routers", "routers", {"project_id": cloud.tenant}))
    made = bench.prepare("OS::Neutron::Router", {})

    with quota(cloud, cloud.tenant, "router", used):
        with pytest.raises(CloudError, match="Quota") as caught:
            bench.build(made)
        obstacles = made.kind.obstacles(made.ctx, made.thing.values, caught.value)
    assert obstacles == [Blocker("quota", "router", relation=f"is reached: {used} of {used} used")]
