"""Stacks that share routers, floating IPs, load balancers and zones. These tests also run on a real cloud."""

import json
import uuid

import pytest

from resources.contract import Failure, Impact
from stacks.operations.stacks import protection
from tests.resources.on_any_cloud import stacks  # noqa: F401 (a fixture)

N = "OS::Neutron::"
LAN = """
resources:
  net: {type: OS::Neutron::Net}
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: 10.20.0.0/24}}
"""
ROUTER = """\
  router: {type: OS::Neutron::Router, properties: {external_gateway_info: {network: public}}}
  link:
    type: OS::Neutron::RouterInterface
    properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}
  a: {type: OS::Neutron::Port, depends_on: link, properties: {network: {get_resource: net}}}
  b: {type: OS::Neutron::Port, depends_on: link, properties: {network: {get_resource: net}}}
"""
NO_GATEWAY = ROUTER.replace("external_gateway_info: {network: public}", "")
FIXED = ROUTER.replace("net}}}\n  b", "net}, fixed_ips: [ip_address: 10.20.0.10]}}\n  b")
IP = "  ip: {type: OS::Neutron::FloatingIP, properties: {floating_network: public}}\n"
IP_AT_A = IP.replace("public}", "public, port_id: {get_resource: a}}")
POINTER = """\
  pointer:
    type: OS::Neutron::FloatingIPAssociation
    properties: {floatingip_id: {get_resource: ip}, port_id: {get_resource: a}}
"""
GATEWAY = (
    "  out: {type: OS::Neutron::RouterGateway, properties: {router_id: {get_resource: router}, network: public}}\n"
)
ROUTE = """\
  route:
    type: OS::Neutron::ExtraRoute
    properties: {router_id: {get_resource: router}, destination: 10.30.0.0/24, nexthop: 10.20.0.9}
"""
FORWARD = """\
  forward:
    type: OS::Neutron::FloatingIPPortForward
    properties:
      floating_ip: {get_resource: ip}
      protocol: tcp
      external_port: 22
      internal_port: {get_resource: a}
      internal_ip_address: 10.20.0.10
"""
MEMBER = """\
  member:
    type: OS::Octavia::PoolMember
    properties: {pool: {get_resource: pool}, address: 10.20.0.9, protocol_port: 80}
"""
HOP = {"destination": "10.30.0.0/24", "nexthop": "10.20.0.9"}
FRONT = """\
  balancer: {type: OS::Octavia::LoadBalancer, properties: {vip_subnet: {get_resource: subnet}}}
  listener:
    type: OS::Octavia::Listener
    properties: {loadbalancer: {get_resource: balancer}, protocol: HTTP, protocol_port: 80}
  pool:
    type: OS::Octavia::Pool
    properties: {listener: {get_resource: listener}, protocol: HTTP, lb_algorithm: ROUND_ROBIN}
"""


@pytest.fixture
def made(stacks):  # noqa: F811
    def make(template):
        stack = stacks()
        assert stack.create(template) == "CREATE_COMPLETE", stack.reason
        return stack

    return make


def one(type_name, **properties):
    return json.dumps({"resources": {"it": {"type": type_name, "properties": properties}}})


def neutron(bench, kind, physical_id):
    return bench.cloud.call("network", "GET", f"/{kind}s/{physical_id}")[kind]


def effects(preview, impact):
    return {step.path: found for step in preview.steps if (found := [e for e in step.effects if e.impact is impact])}


@pytest.mark.parametrize("addresses", [IP_AT_A, IP + POINTER], ids=["its own port", "an association"])
def test_a_router_loses_its_gateway_together_with_its_floating_ip(made, bench, addresses):
    stack = made(LAN + ROUTER + addresses)
    router, ip = stack["router"].physical_id, stack["ip"].physical_id

    preview = stack.preview(LAN + NO_GATEWAY)
    assert stack.update(LAN + NO_GATEWAY) == "UPDATE_COMPLETE", stack.reason

    assert "router" in effects(preview, Impact.INTERRUPTS)
    assert neutron(bench, "router", router)["external_gateway_info"] is None
    assert bench.cloud.lookup("floatingip", ip) == []


def test_a_gateway_resource_is_made_again_when_its_router_drops_the_same_gateway(made, bench):
    stack = made(LAN + ROUTER + GATEWAY)

    preview = stack.preview(LAN + NO_GATEWAY + GATEWAY)
    assert stack.update(LAN + NO_GATEWAY + GATEWAY, confirmed=preview) == "UPDATE_COMPLETE", stack.reason

    assert {step.path for step in preview.changes} == {"router", "out"}
    assert neutron(bench, "router", stack["router"].physical_id)["external_gateway_info"]


def test_a_router_keeps_its_gateway_for_another_stacks_floating_ip(made, bench):
    stack = made(LAN + ROUTER)
    other = made(one(N + "FloatingIP", floating_network="public", port_id=stack["a"].physical_id))

    assert stack.update(LAN + NO_GATEWAY) == "UPDATE_FAILED"

    assert neutron(bench, "router", stack["router"].physical_id)["external_gateway_info"]
    assert neutron(bench, "floatingip", other["it"].physical_id)["port_id"] == stack["a"].physical_id


@pytest.mark.parametrize("port", ["a", "b"], ids=["to the same port", "to another"])
@pytest.mark.parametrize("addresses", [IP_AT_A, IP + POINTER], ids=["its own port", "an association"])
def test_another_stacks_floating_ip_is_not_pointed_anew(made, stacks, bench, addresses, port):  # noqa: F811
    ids, other = made(LAN + ROUTER + addresses).ids(), stacks()

    assert other.create(one(N + "FloatingIPAssociation", floatingip_id=ids["ip"], port_id=ids[port])) == "CREATE_FAILED"

    assert other.delete() == "DELETE_COMPLETE"
    assert neutron(bench, "floatingip", ids["ip"])["port_id"] == ids["a"]


def test_a_free_floating_ip_of_another_stack_may_be_pointed_but_is_then_not_taken_back(made, bench):
    stack = made(LAN + ROUTER + IP)
    ids = stack.ids()
    made(one(N + "FloatingIPAssociation", floatingip_id=ids["ip"], port_id=ids["b"]))

    for template in (LAN + ROUTER + IP_AT_A, LAN + ROUTER + IP + POINTER, LAN + ROUTER):
        assert stack.update(template) == "UPDATE_FAILED"
        assert neutron(bench, "floatingip", ids["ip"])["port_id"] == ids["b"]


@pytest.mark.parametrize(
    ("template", "second"),
    [
        (ROUTER, lambda ids: one(N + "RouterGateway", router_id=ids["router"], network="public")),
        (NO_GATEWAY + GATEWAY, lambda ids: one(N + "RouterGateway", router_id=ids["router"], network="public")),
        (ROUTER, lambda ids: one(N + "RouterInterface", router=ids["router"], subnet=ids["subnet"])),
        (ROUTER + ROUTE, lambda ids: one(N + "ExtraRoute", router_id=ids["router"], **HOP)),
        (ROUTER + ROUTE, lambda ids: one(N + "ExtraRouteSet", router=ids["router"], routes=[HOP])),
    ],
    ids=["its own gateway", "a gateway", "an interface", "a route", "a route in a set"],
)
def test_what_another_stack_gave_a_router_is_not_taken_over(made, stacks, template, second):  # noqa: F811
    stack, other = made(LAN + template), stacks()

    assert other.create(second(stack.ids())) == "CREATE_FAILED"

    assert stack.name in other.reason
    assert other.delete() == "DELETE_COMPLETE"
    assert stack.check() == "CHECK_COMPLETE", stack.reason


def test_a_route_that_was_added_by_hand_is_taken_over_and_the_preview_says_so(made, bench):
    stack = made(LAN + ROUTER)
    router = stack["router"].physical_id
    bench.cloud.call("network", "PUT", f"/routers/{router}", {"router": {"routes": [HOP]}})

    assert effects(stack.preview(LAN + ROUTER + ROUTE), Impact.REACHES).keys() == {"route"}
    assert stack.update(LAN + ROUTER + ROUTE) == "UPDATE_COMPLETE", stack.reason

    assert neutron(bench, "router", router)["routes"] == [HOP]


def test_a_network_is_not_deleted_with_another_stacks_subnet(made, bench):
    stack = made(LAN)
    other = made(one(N + "Subnet", network=stack["net"].physical_id, cidr="10.21.0.0/24"))

    assert stack.delete() == "DELETE_FAILED"

    assert other.name in stack.reason
    assert neutron(bench, "subnet", other["it"].physical_id)


def test_a_subnet_that_was_added_by_hand_is_named_before_it_goes_with_its_network(made, bench):
    stack = made(LAN)
    stray = bench.create(N + "Subnet", {"network": stack["net"].physical_id, "cidr": "10.21.0.0/24"})
    assert stack.check() == "CHECK_COMPLETE"

    reached = effects(stack.preview("resources: {}"), Impact.REACHES)

    assert {path: [effect.target for effect in found] for path, found in reached.items()} == {"net": [stray.id]}


@pytest.mark.parametrize("addresses", [IP_AT_A, IP + POINTER], ids=["its own port", "an association"])
def test_a_port_is_replaced_under_a_protected_floating_ip(made, bench, addresses):
    stack = made(LAN + FIXED + addresses)
    old = stack.ids()
    stack.do(protection.protect, "ip", on=True)
    stack.mark("a")

    preview = stack.preview(LAN + FIXED + addresses)
    status = stack.update(LAN + FIXED + addresses)

    stack.do(protection.protect, "ip", on=False)
    assert (status, effects(preview, Impact.DESTROYS).keys()) == ("UPDATE_COMPLETE", {"a"}), stack.reason
    assert neutron(bench, "floatingip", old["ip"])["port_id"] == stack["a"].physical_id != old["a"]


def test_a_confirmed_replacement_of_a_routed_network_keeps_its_route_and_its_floating_ip(made, bench):
    template = LAN + ROUTER + IP + POINTER + ROUTE
    stack = made(template)
    old = stack.ids()
    stack.mark("net")

    assert stack.update(template, confirmed=stack.preview(template)) == "UPDATE_COMPLETE", stack.reason

    assert neutron(bench, "router", old["router"])["routes"] == [HOP]
    assert neutron(bench, "floatingip", old["ip"])["port_id"] == stack["a"].physical_id != old["a"]


@pytest.mark.parametrize("foreseen", [True, False], ids=["at once", "after a try, if only the cloud can tell"])
def test_a_forwarding_that_keeps_a_network_from_being_replaced_is_shown(made, benches, monkeypatch, foreseen):
    bench = benches(needs=["network:floating-ip-port-forwarding"])
    template = LAN + FIXED + IP + FORWARD
    stack = made(template)
    stack.mark("net")
    if not foreseen:
        monkeypatch.setattr("stacks.plan.conflicts.with_range", lambda records, claim: claim)
        assert stack.update(template, confirmed=stack.preview(template)) == "UPDATE_FAILED"

    assert stack.update(template, confirmed=stack.preview(template)) == "UPDATE_COMPLETE", stack.reason

    path = f"/floatingips/{stack['ip'].physical_id}/port_forwardings"
    [forwarding] = bench.cloud.rows("network", path, "port_forwardings")
    assert forwarding["internal_port_id"] == stack["a"].physical_id


@pytest.mark.parametrize("path", ["route", "link"])
def test_a_route_is_there_after_it_or_its_interface_is_replaced(made, bench, path):
    stack = made(LAN + ROUTER + ROUTE)
    stack.mark(path)

    assert stack.update(LAN + ROUTER + ROUTE) == "UPDATE_COMPLETE", stack.reason

    assert neutron(bench, "router", stack["router"].physical_id)["routes"] == [HOP]


def test_writing_down_what_neutron_chose_replaces_nothing(made, bench):
    stack = made(LAN + ROUTER + IP_AT_A)
    ids = stack.ids()
    mac, ip = neutron(bench, "port", ids["a"])["mac_address"], neutron(bench, "floatingip", ids["ip"])
    router = ROUTER.replace("net}}}\n  b", f"net}}, mac_address: '{mac}'}}}}\n  b")
    address = IP_AT_A.replace(
        "public", f"{ip['floating_network_id']}, floating_ip_address: {ip['floating_ip_address']}"
    )

    for template in (LAN + router + address, LAN + ROUTER + IP_AT_A):
        assert not [step.path for step in stack.preview(template).steps if step.destroys]
        assert (stack.update(template), stack.ids()) == ("UPDATE_COMPLETE", ids)


def test_another_stacks_member_and_a_listeners_default_pool_are_left_alone(made, stacks, benches):  # noqa: F811
    octavia = benches(needs=["load-balancer"]).cloud
    front, rival = made(LAN + FRONT), stacks()
    ids = front.ids()
    back = made(one("OS::Octavia::PoolMember", pool=ids["pool"], address="10.20.0.9", protocol_port=80))
    pool = one("OS::Octavia::Pool", listener=ids["listener"], protocol="HTTP", lb_algorithm="SOURCE_IP")

    assert rival.create(pool) == "CREATE_FAILED"
    assert front.update(LAN + FRONT.replace("port: 80", "port: 81")) == "UPDATE_FAILED"

    assert back.name in front.reason
    assert back.check() == "CHECK_COMPLETE", back.reason
    listener = octavia.call("load-balancer", "GET", f"/lbaas/listeners/{ids['listener']}")["listener"]
    assert listener["default_pool_id"] == ids["pool"]


def test_a_port_gives_its_address_to_a_load_balancer_and_a_rival_listener_is_named(made, benches):
    bench = benches(needs=["load-balancer"])
    port = "{network: {get_resource: net}, fixed_ips: [ip_address: 10.20.0.10]}"
    stack = made(LAN + f"  old: {{type: OS::Neutron::Port, depends_on: subnet, properties: {port}}}")
    front = LAN + FRONT.replace("subnet}}}", "subnet}, vip_address: 10.20.0.10}}")

    assert stack.update(front) == "UPDATE_COMPLETE", stack.reason

    balancer = stack["balancer"].physical_id
    shown = bench.cloud.call("load-balancer", "GET", f"/lbaas/loadbalancers/{balancer}")["loadbalancer"]
    assert shown["vip_address"] == "10.20.0.10"
    rival = bench.prepare("OS::Octavia::Listener", {"loadbalancer": balancer, "protocol": "TCP", "protocol_port": 80})
    with pytest.raises(Failure) as refusal:
        bench.build(rival)
    [blocker] = rival.kind.obstacles(rival.ctx, rival.thing.values, refusal.value)
    assert blocker.id == stack["listener"].physical_id


def test_a_zone_goes_with_records_that_were_shown_but_not_with_another_stacks(made, benches):
    bench = benches(needs=["dns"])
    stack = made(one("OS::Designate::Zone", name=f"z{uuid.uuid4().hex[:8]}.example.org.", email="dns@example.org"))
    record = {"zone": stack["it"].physical_id, "type": "A", "records": ["192.0.2.1"]}
    by_hand = bench.create("OS::Designate::RecordSet", {**record, "name": "mail"})
    other = made(one("OS::Designate::RecordSet", **record, name="www"))

    assert stack.delete() == "DELETE_FAILED"
    assert other.check() == "CHECK_COMPLETE"
    assert other.delete() == "DELETE_COMPLETE"

    [step] = stack.preview("resources: {}").changes
    assert (step.loses_data, {effect.target for effect in step.effects if effect.target}) == (True, {by_hand.id})
    assert stack.delete() == "DELETE_COMPLETE"
    assert bench.observe(by_hand).health == "missing"


def test_a_purge_says_how_many_objects_are_lost(made, benches):
    swift = benches(needs=["object-store"]).cloud
    stack = made(one("OS::Swift::Container", PurgeOnDelete=True))
    swift.call("object-store", "PUT", f"/{stack['it'].physical_id}/notes", {"keep": "me"})

    lost = effects(stack.preview("resources: {}"), Impact.LOSES_DATA)

    assert "its objects, 1 now, are deleted with it" in [effect.detail for effect in lost["it"]]


def test_a_gateway_passes_between_a_router_and_a_resource_of_its_own(made, bench):
    stack = made(LAN + ROUTER + IP_AT_A)
    ids = stack.ids()
    apart, whole = LAN + NO_GATEWAY + GATEWAY, LAN + ROUTER

    for template in (apart + IP_AT_A, whole + IP_AT_A, apart, whole):
        assert stack.update(template) == "UPDATE_COMPLETE", stack.reason
        assert neutron(bench, "router", ids["router"])["external_gateway_info"]


def test_a_preview_does_not_take_the_stacks_own_parts_for_somebody_elses(made, benches):
    benches(needs=["load-balancer"])
    stack = made(LAN + FRONT + MEMBER)

    preview = stack.preview(LAN.replace("/24", "/23") + FRONT + MEMBER)

    assert effects(preview, Impact.REACHES) == {}


def test_a_preview_does_not_say_that_an_association_goes_which_is_only_pointed_anew(made):
    stack = made(LAN + FIXED + IP + POINTER)

    preview = stack.preview(LAN.replace("/24", "/23") + FIXED + IP + POINTER)

    destroyed = [effect.target for found in effects(preview, Impact.DESTROYS).values() for effect in found]
    assert stack["pointer"].physical_id not in destroyed


def test_a_rule_passes_from_a_resource_of_its_own_into_its_group(made, bench):
    rule, group = (
        "protocol: tcp, port_range_min: 22, port_range_max: 22",
        "  group: {type: OS::Neutron::SecurityGroup%s}\n",
    )
    apart = "  rule: {type: OS::Neutron::SecurityGroupRule, properties: {security_group: {get_resource: group}, %s}}\n"
    stack = made(LAN + group % "" + apart % rule)

    assert stack.update(LAN + group % f", properties: {{rules: [{{{rule}}}]}}") == "UPDATE_COMPLETE", stack.reason

    rules = bench.cloud.rows(
        "network", "/security-group-rules", "security_group_rules", {"security_group_id": stack["group"].physical_id}
    )
    assert [rule["port_range_min"] for rule in rules if rule["direction"] == "ingress"] == [22]
