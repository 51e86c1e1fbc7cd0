import pytest

from resources import marks
from resources.registry import all_types
from resources.values import Unknown
from tests.resources.bench import Bench

POOL = [{"start": "10.21.0.10", "end": "10.21.0.20"}]


@pytest.mark.parametrize(
    ("name", "properties", "where"),
    [
        ("Net", {"name": "a", "value_specs": {"name": "b"}}, ("value_specs", "name")),
        ("ProviderNet", {"network_type": "flat", "segmentation_id": 5}, ("segmentation_id",)),
        ("Subnet", {"network": "n"}, ("cidr",)),
        ("Subnet", {"network": "n", "cidr": "10.0.0.0/24", "subnetpool": "p"}, ("subnetpool",)),
        ("Subnet", {"network": "n", "cidr": "10.0.0.0/24", "gateway_ip": "nowhere"}, ("gateway_ip",)),
        ("Subnet", {"network": "n", "cidr": "10.0.0.0/24", "ipv6_ra_mode": "slaac"}, ("ipv6_ra_mode",)),
        ("Port", {"network": "n", "fixed_ips": [{"subnet": "s"}], "no_fixed_ips": True}, ("no_fixed_ips",)),
        ("Router", {"l3_agent_id": "a", "distributed": True}, ("l3_agent_ids",)),
        ("Router", {"l3_agent_ids": ["a", "b"]}, ("l3_agent_ids",)),
        ("RouterInterface", {"router": "r", "subnet": "s", "port_id": "p"}, ("port",)),
        ("SecurityGroup", {"name": "default"}, ("name",)),
        ("SecurityGroup", {"rules": [{"protocol": "http"}]}, ("rules", 0, "protocol")),
        ("SecurityGroupRule", {"security_group": "g", "port_range_min": 2, "port_range_max": 1}, ("port_range_max",)),
        ("FloatingIP", {"floating_network": "n", "fixed_ip_address": "10.0.0.1"}, ("fixed_ip_address",)),
        ("SubnetPool", {"prefixes": ["10.0.0.0/8"], "min_prefixlen": 24, "max_prefixlen": 16}, ("max_prefixlen",)),
    ],
)
def test_a_contradiction_is_found_before_any_call(name, properties, where):
    assert [flaw.where for flaw in Bench(None).flaws(f"OS::Neutron::{name}", properties)] == [where]


@pytest.mark.parametrize(
    ("name", "properties"),
    [
        ("Router", {"external_gateway_info": {}, "l3_agent_id": "", "l3_agent_ids": ["a"]}),
        ("Router", {"l3_agent_id": None}),
        ("Subnet", {"network": "n", "cidr": "10.0.0.0/24", "subnetpool": "", "gateway_ip": "auto"}),
        ("SecurityGroupRule", {"security_group": "g", "protocol": "icmp", "port_range_min": 8, "port_range_max": 0}),
    ],
)
def test_empty_values_and_icmp_codes_are_accepted(name, properties):
    assert Bench(None).flaws(f"OS::Neutron::{name}", properties) == []


def test_a_port_waits_for_the_subnets_of_its_own_network():
    subnet, port = all_types()["OS::Neutron::Subnet"], all_types()["OS::Neutron::Port"]
    provided = set(subnet.provides({"network": Unknown("one")}))
    assert provided & set(port.awaits({"network": Unknown("one")}))
    assert not provided & set(port.awaits({"network": Unknown("two")}))


def test_a_gateway_and_pools_that_it_was_made_with_go_when_they_are_left_out(bench, lan):
    bare = {"network": lan.net.id, "cidr": "10.21.0.0/24"}
    subnet = bench.update(lan.add("Subnet", **bare, gateway_ip="10.21.0.5", allocation_pools=POOL), bare)
    row = lan.row("subnet", subnet.id)
    assert (row["gateway_ip"], row["allocation_pools"]) == (None, [])


def test_a_port_shows_its_network_and_subnets_in_full(bench, lan):
    port = lan.port("10.20.0.10")
    assert bench.attribute(port, "network")["subnets"] == [lan.subnet.id]
    assert [(row["cidr"], row["description"]) for row in bench.attribute(port, "subnets")] == [("10.20.0.0/24", "")]


def test_a_port_whose_device_the_template_named_can_be_deleted(bench, lan):
    bench.delete(lan.port("10.20.0.10", device_id="reserved", device_owner="compute:nova"))
    assert bench.blockers(lan.subnet) == []


@pytest.mark.parametrize("text", ["mine", "m" * 255], ids=["short", "longest"])
def test_a_description_arrives_whole(bench, lan, text):
    group = lan.add("SecurityGroup", description=text)
    assert marks.unmarked(lan.row("security_group", group.id)["description"]) == text
    assert bench.attribute(group, "show")["description"] == text


def test_an_updated_description_is_exactly_as_written(bench, lan):
    group = bench.update(lan.add("SecurityGroup", description="old"), {"description": "new"})
    assert lan.row("security_group", group.id)["description"] == "new"


def test_a_port_under_a_floating_ip_gets_a_second_address(bench, lan):
    lan.route_out()
    one = {"network": lan.net.id, "fixed_ips": [{"subnet": lan.subnet.id}]}
    port = lan.add("Port", **one)
    floating = lan.add("FloatingIP", floating_network="public", port_id=port.id)
    first = lan.row("floatingip", floating.id)["fixed_ip_address"]

    bench.update(port, one | {"fixed_ips": one["fixed_ips"] * 2})

    assert len({first, *(ip["ip_address"] for ip in lan.row("port", port.id)["fixed_ips"])}) == 2
    assert lan.row("floatingip", floating.id)["fixed_ip_address"] == first
