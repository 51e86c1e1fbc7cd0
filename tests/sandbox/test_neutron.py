import pytest

from tests.sandbox.refusals import refusal


@pytest.fixture
def lan(cloud):
    network = cloud.add_network("10.0.0.0/24")
    return network, cloud.ids("subnet")[0]


def making(cloud, kind, **fields):
    return refusal(cloud, "POST", cloud.path(kind), {kind: fields})


def test_a_port_holds_its_network_subnet_group_and_addresses(cloud, lan):
    network, subnet = lan
    group, fixed = cloud.add("security_group"), [{"ip_address": "10.0.0.9"}]
    port = cloud.add("port", network_id=network, fixed_ips=fixed, security_groups=[group])
    mac = cloud.get("port", port)["mac_address"]

    assert refusal(cloud, "DELETE", cloud.path("subnet", subnet)) == (409, "SubnetInUse")
    assert refusal(cloud, "DELETE", cloud.path("network", network)) == (409, "NetworkInUse")
    assert refusal(cloud, "DELETE", cloud.path("security_group", group)) == (409, "SecurityGroupInUse")
    assert making(cloud, "port", network_id=network, fixed_ips=fixed) == (409, "IpAddressAlreadyAllocated")
    assert making(cloud, "port", network_id=network, mac_address=mac) == (409, "MacAddressInUse")
    assert making(cloud, "subnet", network_id=network, cidr="10.0.0.0/25", ip_version=4) == (400, "InvalidInput")

    cloud.remove("port", port)
    cloud.remove("network", network)
    assert cloud.get("subnet", subnet) is None


def test_a_floating_ip_needs_a_router_and_then_holds_it(cloud, lan):
    network, subnet = lan
    port = cloud.add_stray_port(network)
    wanted = {"floating_network_id": cloud.public, "port_id": port}
    assert making(cloud, "floatingip", **wanted) == (404, "ExternalGatewayForFloatingIPNotFound")

    router = cloud.path("router", cloud.add_router(subnet))
    floating = cloud.add("floatingip", port_id=port)
    assert making(cloud, "floatingip", **wanted) == (409, "FloatingIPPortAlreadyAssociated")
    assert refusal(cloud, "DELETE", router) == (409, "RouterInUse")
    parting = ("PUT", f"{router}/remove_router_interface", {"subnet_id": subnet})
    assert refusal(cloud, *parting) == (409, "RouterInterfaceInUseByFloatingIP")

    cloud.remove("port", port)
    assert cloud.get("floatingip", floating)["port_id"] is None
    cloud.call(*parting)
    assert refusal(cloud, *parting) == (404, "RouterInterfaceNotFoundForSubnet")


def test_a_bulk_create_with_a_duplicate_makes_nothing(cloud):
    group = cloud.add("security_group")
    rules = [{"security_group_id": group, "direction": "ingress", "protocol": protocol} for protocol in ("tcp", "6")]
    body = {"security_group_rules": rules}

    assert refusal(cloud, "POST", cloud.path("security_group_rule"), body) == (409, "SecurityGroupRuleExists")
    assert [rule["direction"] for rule in cloud.get("security_group", group)["security_group_rules"]] == ["egress"] * 2


def test_lists_are_filtered_narrowed_and_paged(cloud, lan):
    ports = [cloud.add("port", network_id=lan[0], fixed_ips=[{"ip_address": f"10.0.0.{n}"}]) for n in (5, 6, 7)]
    cloud.change("port", ports[0], tags=["a", "b"])

    assert cloud.find("port", limit=2, fields="id") == [{"id": id} for id in sorted(ports)]
    assert cloud.find("port", fixed_ips="ip_address=10.0.0.6", fields="id") == [{"id": ports[1]}]
    assert cloud.find("port", tags="a,b", fields="id") == [{"id": ports[0]}]
    assert refusal(cloud, "GET", cloud.path("port") + "?nonsense=1") == (400, "HTTPBadRequest")


def test_a_lent_network_can_be_used_but_not_changed_or_taken_back_in_use(cloud, cloud_for, lan):
    guest, network = cloud_for(), lan[0]
    lending = {"object_type": "network", "object_id": network, "action": "access_as_shared"}
    policy = cloud.add("rbac_policy", target_tenant=guest.tenant, **lending)
    guest.add_stray_port(network)

    assert refusal(guest, "DELETE", guest.path("network", network)) == (403, "PolicyNotAuthorized")
    assert refusal(cloud, "DELETE", cloud.path("rbac_policy", policy)) == (409, "RbacPolicyInUse")
    assert cloud_for().get("network", network) is None
    assert making(cloud, "network", shared=True) == (403, "PolicyNotAuthorized")


def test_a_pool_hands_out_the_first_range_that_fits(cloud):
    pool, network = cloud.add("subnetpool", name="p", prefixes=["10.8.0.0/24"]), cloud.add_network()
    subnets = [cloud.add("subnet", network_id=network, subnetpool_id=pool, prefixlen=length) for length in (26, 25, 26)]
    assert [cloud.get("subnet", id)["cidr"] for id in subnets] == ["10.8.0.0/26", "10.8.0.128/25", "10.8.0.64/26"]


def test_a_slaac_address_follows_from_the_mac(cloud):
    network = cloud.add_network()
    cloud.add("subnet", network_id=network, cidr="fd00::/64", ip_version=6, ipv6_address_mode="slaac")
    port = cloud.add("port", network_id=network, mac_address="fa:16:3e:01:02:03")
    assert cloud.get("port", port)["fixed_ips"][0]["ip_address"] == "fd00::f816:3eff:fe01:203"


def test_a_trunk_holds_its_ports_and_shows_on_the_parent(cloud, lan):
    parent, child = cloud.add_stray_port(lan[0]), cloud.add_stray_port(lan[0])
    subport = {"port_id": child, "segmentation_type": "vlan", "segmentation_id": 7}
    cloud.add("trunk", port_id=parent, sub_ports=[subport])

    mac = cloud.get("port", child)["mac_address"]
    assert cloud.get("port", parent)["trunk_details"]["sub_ports"] == [subport | {"mac_address": mac}]
    assert refusal(cloud, "DELETE", cloud.path("port", child)) == (409, "PortInUseAsSubPort")


def test_renaming_an_address_scope_leaves_it_lent(cloud, cloud_for):
    scope = cloud.add("address_scope", ip_version=4)
    lending = {"object_type": "address_scope", "object_id": scope, "action": "access_as_shared"}
    cloud.add("rbac_policy", admin=True, target_tenant="*", **lending)

    cloud.change("address_scope", scope, name="renamed")
    assert cloud_for().get("address_scope", scope) is not None
