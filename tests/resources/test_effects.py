"""What each change to a network, a load balancer, a zone or a container is said to do, and which edits change nothing.

Each row starts from things that are really made, so the tables also run against a real cloud.
"""

import pytest

from resources.contract import Change, Impact
from resources.registry import all_types
from tests.resources.contract.case import Case, Ref, Unique
from tests.resources.contract.cases.designate import PRIMARY
from tests.resources.contract.cases.neutron import LAN, NET, ROUTED, SSH, N, floating, port, route, vlan
from tests.resources.contract.cases.octavia import BALANCER, LB, LISTENER, REJECT, ROUND_ROBIN, SPARE, WEB
from tests.resources.contract.test_contract import Scene

ZONE, RECORDS, CONTAINER = "OS::Designate::Zone", "OS::Designate::RecordSet", "OS::Swift::Container"
OUT = {"external_gateway_info": {"network": "public"}}
ON_NET = {"network": Ref("net")}
RANGE = {**ON_NET, "cidr": "10.20.0.0/24"}
AT_10 = {**ON_NET, "fixed_ips": [{"ip_address": "10.20.0.10"}]}
PORTS = {**ROUTED, **port("a", "10.20.0.10"), **port("b", "10.20.0.11"), **floating("ip")}
POINTED = {"floatingip_id": Ref("ip"), "port_id": Ref("a")}
FORWARD = {"floating_ip": Ref("ip"), "protocol": "tcp", "external_port": 22}
FORWARD |= {"internal_port": Ref("a"), "internal_ip_address": "10.20.0.10"}
GROUPS = {name: (N + "SecurityGroup", {}) for name in ("one", "two")}
BARE_PORTS = {**NET, "parent": (N + "Port", ON_NET), "sub": (N + "Port", ON_NET)}
MEMBER = {"pool": Ref("spare"), "address": "10.20.0.7", "protocol_port": 80}
MONITOR = {"pool": Ref("spare"), "type": "TCP", "delay": 5, "timeout": 3, "max_retries": 2}
WWW = {"zone": Ref("zone"), "name": "www", "type": "A", "records": ["192.0.2.1"]}
IN_ZONE = {"zone": (ZONE, PRIMARY)}
RULE = {"security_group": Ref("one"), **SSH}


def rows(*table):
    return pytest.mark.parametrize(
        "row", table, ids=[f"{row[0].rpartition(':')[2]}-{n}" for n, row in enumerate(table)]
    )


@pytest.fixture
def stage(benches):
    def make(type_name, given, create):
        kinds = [all_types()[name] for name in (type_name, *(name for name, _ in given.values()))]
        needs = {f"{kind.service}:{kind.extension}" for kind in kinds}
        return Scene(Case(type_name, create, given=given), benches(needs=needs))

    return make


@rows(
    # The type, what it needs, what it is made with, an edit that interrupts it, and one that does not.
    (N + "Net", {}, {}, {"admin_state_up": False}, {"name": "other"}),
    (N + "Net", {}, {}, {"value_specs": {"mtu": 1300}}, {"value_specs": {"description": "mine"}}),
    (N + "Subnet", NET, RANGE, {"gateway_ip": "10.20.0.254"}, {"gateway_ip": "10.20.0.1"}),
    (N + "Subnet", NET, RANGE | {"host_routes": [route(1)]}, {"host_routes": None}, {"dns_nameservers": ["192.0.2.1"]}),
    (N + "Subnet", NET, RANGE, {"enable_dhcp": False}, {"host_routes": [route(1)]}),
    (N + "Port", LAN, AT_10, {"fixed_ips": [{"ip_address": "10.20.0.11"}]}, {"fixed_ips": [{"subnet": Ref("subnet")}]}),
    (
        N + "Port",
        LAN | GROUPS,
        ON_NET | {"security_groups": [Ref("one")]},
        {"security_groups": [Ref("two")]},
        {"security_groups": [Ref("one"), Ref("two")]},
    ),
    (N + "Router", {}, {}, {"admin_state_up": False}, OUT),
    (N + "SecurityGroup", {}, {"rules": [SSH]}, {"rules": []}, {"rules": [SSH, {"protocol": "icmp"}]}),
    (N + "SecurityGroup", {}, {}, {"rules": [{"direction": "egress", **SSH}]}, {"rules": [SSH]}),
    (
        N + "FloatingIP",
        PORTS,
        {"floating_network": "public", "port_id": Ref("a")},
        {"port_id": Ref("b")},
        {"fixed_ip_address": "10.20.0.10"},
    ),
    (N + "FloatingIPAssociation", PORTS, POINTED, {"port_id": Ref("b")}, {"fixed_ip_address": "10.20.0.10"}),
    (N + "FloatingIPPortForward", PORTS, FORWARD, {"external_port": 23}, {"internal_port_number": 22}),
    (
        N + "ExtraRouteSet",
        ROUTED,
        {"router": Ref("router"), "routes": [route(1)]},
        {"routes": [route(2)]},
        {"routes": [route(1), route(2)]},
    ),
    (
        N + "Trunk",
        BARE_PORTS,
        {"port": Ref("parent"), "sub_ports": [vlan("sub", 10)]},
        {"sub_ports": [vlan("sub", 11)]},
        {"name": "other"},
    ),
    (LB + "LoadBalancer", LAN, {"vip_subnet": Ref("subnet")}, {"admin_state_up": False}, {"name": "other"}),
    (
        LB + "Listener",
        BALANCER,
        WEB | {"allowed_cidrs": ["10.1.0.0/16"]},
        {"allowed_cidrs": ["10.1.0.0/24"]},
        {"allowed_cidrs": ["10.0.0.0/8"]},
    ),
    (LB + "PoolMember", BALANCER | SPARE, MEMBER, {"admin_state_up": False}, {"weight": 2}),
    (RECORDS, IN_ZONE, WWW, {"records": ["192.0.2.2"]}, {"records": ["192.0.2.1", "192.0.2.2"]}),
    (CONTAINER, {}, {"X-Container-Read": ".r:*"}, {"X-Container-Read": None}, {"X-Container-Read": ".r:*,.rlistings"}),
    ("OS::Aodh::EventAlarm", {}, {}, {"enabled": False}, {"severity": "critical"}),
)
def test_an_update_is_said_to_interrupt_only_if_it_does(stage, row):
    type_name, given, create, harsh, mild = row
    scene = stage(type_name, given, create)
    made = scene.create()

    def impacts(edit):
        change = scene.bench.change(made, scene.properties(edit))
        assert change.names
        return {effect.impact for effect in made.kind.update_effects(made.ctx, made.thing, change)}

    assert (impacts(harsh), impacts(mild)) == ({Impact.INTERRUPTS}, set())


def test_a_router_that_loses_its_gateway_is_said_to_give_up_the_address(stage):
    scene = stage(N + "Router", {}, OUT)
    made = scene.create()

    def impacts(edit):
        change = scene.bench.change(made, scene.properties(edit))
        return {effect.impact for effect in made.kind.update_effects(made.ctx, made.thing, change)}

    assert impacts({"external_gateway_info": None}) == {Impact.INTERRUPTS, Impact.DESTROYS}
    assert impacts({"name": "other"}) == set()


@rows(
    # What is deleted, all that exists, and what goes with it.
    ("net", LAN, ["subnet"]),
    ("ip", PORTS | {"forward": (N + "FloatingIPPortForward", FORWARD)}, ["forward"]),
    ("one", GROUPS | {"rule": (N + "SecurityGroupRule", RULE)}, ["rule"]),
    ("two", GROUPS | {"rule": (N + "SecurityGroupRule", RULE | {"remote_group": Ref("two")})}, ["rule"]),
    (
        "link",
        {**LAN, "router": (N + "Router", {}), **port("a", "10.20.0.10")}
        | {"link": (N + "RouterInterface", {"router": Ref("router"), "port": Ref("a")})},
        ["a"],
    ),
    ("zone", IN_ZONE | {"www": (RECORDS, WWW)}, ["www"]),
    (
        "spare",
        BALANCER | SPARE | {"member": (LB + "PoolMember", MEMBER), "monitor": (LB + "HealthMonitor", MONITOR)},
        ["member", "monitor"],
    ),
    (
        "listener",
        LISTENER
        | {"policy": (LB + "L7Policy", REJECT)}
        | {"rule": (LB + "L7Rule", {"l7policy": Ref("policy"), "type": "PATH", "compare_type": "REGEX", "value": "a"})},
        ["policy", "rule"],
    ),
)
def test_a_delete_names_all_that_goes_with_it(stage, row):
    name, given, along = row
    scene = stage(given[name][0], given, {})
    made, parts = scene.given[name], [scene.given[each] for each in along]

    effects = made.kind.delete_effects(made.ctx, made.thing)

    named = {(e.target_kind, e.target) for e in effects if e.impact is Impact.DESTROYS and e.target}
    assert named == {(part.kind.kind, part.id) for part in parts}
    scene.bench.delete(made)
    assert {scene.bench.observe(part).health for part in parts} == {"missing"}


@rows(
    # The type, what it needs, what it is made with, an edit that describes the same thing, and one that does not.
    (N + "Port", LAN, ON_NET, {"mac_address": Ref("it", "mac_address")}, {"mac_address": "fa:16:3e:00:00:01"}),
    (N + "Port", LAN, ON_NET | {"mac_address": "fa:16:3e:00:00:01"}, {"mac_address": None}, None),
    (N + "Net", {}, {}, {"tenant_id": Ref("it", "tenant_id")}, {"tenant_id": "1" * 32}),
    (
        N + "Subnet",
        NET | {"pool": (N + "SubnetPool", {"prefixes": ["10.40.0.0/24"], "default_prefixlen": 26})},
        ON_NET | {"subnetpool": Ref("pool")},
        {"prefixlen": 26},
        {"prefixlen": 27},
    ),
    (
        N + "FloatingIP",
        {},
        {"floating_network": "public"},
        {"floating_ip_address": Ref("it", "floating_ip_address")},
        {"floating_ip_address": "192.0.2.1"},
    ),
    (N + "SecurityGroupRule", GROUPS, RULE, {"protocol": "6", "remote_ip_prefix": "0.0.0.0/0"}, {"protocol": "udp"}),
    (
        LB + "LoadBalancer",
        LAN,
        {"vip_subnet": Ref("subnet")},
        {"vip_address": Ref("it", "vip_address"), "provider": "amphora"},
        {"provider": "ovn"},
    ),
    (LB + "Pool", LISTENER, {"listener": Ref("listener"), **ROUND_ROBIN}, {"loadbalancer": Ref("balancer")}, None),
    (LB + "PoolMember", BALANCER | SPARE, MEMBER, {"subnet": Ref("subnet")}, {"protocol_port": 81}),
    (ZONE, {}, PRIMARY, {"name": Unique("SHOP", ".example.org.")}, {"name": Unique("other", ".example.org.")}),
    (RECORDS, IN_ZONE, WWW, {"name": Unique("www.shop", ".example.org.")}, {"name": "web"}),
    (CONTAINER, {}, {}, {"name": Ref("it")}, {"name": "other"}),
)
def test_an_edit_that_describes_the_same_thing_is_already_so(stage, row):
    type_name, given, create, same, other = row
    scene = stage(type_name, given, create)
    made = scene.given["it"] = scene.create()

    def unmet(edit):
        change = scene.bench.change(made, scene.properties(edit))
        forcing = frozenset(made.kind.forces_replacement(made.thing, change))
        assert forcing
        return forcing.difference(made.kind.already_so(made.ctx, made.thing, Change(change.values, forcing)))

    assert unmet(same) == set()
    assert other is None or unmet(other) == other.keys()


@pytest.mark.parametrize(
    ("name", "old", "new", "refused"),
    [
        ("SubnetPool", {"prefixes": ["10.0.0.0/23"]}, {"prefixes": ["10.0.0.0/24"]}, {"prefixes"}),
        ("SubnetPool", {"prefixes": ["10.0.0.0/24"]}, {"prefixes": ["10.0.0.0/23"]}, set()),
        ("AddressScope", {"shared": True}, {"shared": False}, {"shared"}),
        ("AddressScope", {"shared": False}, {"shared": True}, set()),
        ("ProviderNet", {"network_type": "vxlan"}, {"network_type": "gre"}, {"network_type"}),
        ("ProviderNet", {"network_type": "vxlan", "segmentation_id": 5}, {"segmentation_id": 6}, {"segmentation_id"}),
        ("ProviderNet", {"network_type": "vlan", "segmentation_id": 5}, {"segmentation_id": 6}, set()),
    ],
)
def test_what_neutron_can_never_do_is_known_beforehand(bench, name, old, new, refused):
    made = bench.prepare(N + name, old)
    assert made.kind.impossible(made.thing, bench.change(made, old | new)).keys() == refused
