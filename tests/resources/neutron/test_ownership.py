"""Things that share a place in the cloud never take or remove each other's part."""

from resources.contract import Health, Impact, Thing

FORWARDING = "floating-ip-port-forwarding"
SSH = {"protocol": "tcp", "port_range_min": 22, "port_range_max": 22}
ROUTE = {"destination": "10.30.0.0/24", "nexthop": "10.20.0.9"}


def test_a_released_address_can_be_taken_and_given_back(bench, lan):
    wanted = {"network": lan.net.id, "fixed_ips": [{"ip_address": "10.20.0.10"}, {"ip_address": "10.20.0.11"}]}
    old = lan.add("Port", **wanted)
    bench.release(old, bench.claims(old)[0])
    assert [ip["ip_address"] for ip in lan.row("port", old.id)["fixed_ips"]] == ["10.20.0.11"]
    bench.delete(lan.port("10.20.0.10"))

    bench.update(old, wanted, "fixed_ips")
    assert {ip["ip_address"] for ip in lan.row("port", old.id)["fixed_ips"]} == {"10.20.0.10", "10.20.0.11"}


def test_a_link_that_is_there_as_wanted_is_taken_over_and_that_is_said_beforehand(bench, lan):
    interface, port = lan.route_out(), lan.port("10.20.0.10")
    grant = {"object_type": "network", "object_id": lan.net.id, "action": "access_as_shared", "target_tenant": "1" * 32}
    whole, shared = (lan.add("FloatingIP", floating_network="public") for _ in range(2))
    inside = {"internal_port": lan.port("10.20.0.11").id, "internal_ip_address": "10.20.0.11"}
    there = [
        interface,
        lan.add("ExtraRoute", router_id=lan.router.id, **ROUTE),
        lan.add("RBACPolicy", **grant),
        lan.add("FloatingIPAssociation", floatingip_id=whole.id, port_id=port.id),
    ]
    if bench.cloud.supports("network", extension=FORWARDING):
        there += [lan.add("FloatingIPPortForward", floating_ip=shared.id, protocol="tcp", external_port=22, **inside)]

    for original in there:
        ours = bench.prepare(original.kind.type_name, original.thing.values)
        [effect] = ours.kind.create_effects(ours.ctx, ours.thing.values)
        assert (effect.impact, effect.target, effect.target_kind) == (Impact.REACHES, original.id, ours.kind.kind)
        assert any(not claim.enforced for claim in bench.claims(ours))
        assert (bench.build(ours).id, bench.drift(ours)) == (original.id, {})
    assert lan.row("port", interface.thing.data["port"])["device_id"] == lan.router.id


def test_a_link_that_is_there_with_other_settings_is_left_alone(benches, bench, lan):
    benches(needs=[f"network:{FORWARDING}"])
    lan.route_out()
    port, shared = lan.port("10.20.0.10"), lan.add("FloatingIP", floating_network="public")
    forward = {"floating_ip": shared.id, "protocol": "tcp", "external_port": 22}
    forward |= {"internal_port": port.id, "internal_ip_address": "10.20.0.10"}
    theirs = lan.add("FloatingIPPortForward", **forward, internal_port_number=2222)

    error, _ = lan.refusal("FloatingIPPortForward", **forward)

    assert theirs.id in str(error)
    assert bench.drift(theirs) == {}


def test_deleting_a_lost_interface_spares_its_successor(bench, lan):
    lost = lan.route_out()
    bench.cloud.call(
        "network", "PUT", f"/routers/{lan.router.id}/remove_router_interface", {"subnet_id": lan.subnet.id}
    )
    successor = lan.add("RouterInterface", **lost.thing.values)

    assert bench.observe(lost).health is Health.MISSING
    bench.delete(lost)
    assert lan.row("port", successor.thing.data["port"])["device_id"] == lan.router.id


def test_deleting_a_released_association_spares_its_successor(bench, lan):
    lan.route_out()
    port, floating = lan.port("10.20.0.10"), lan.add("FloatingIP", floating_network="public")
    old = lan.add("FloatingIPAssociation", floatingip_id=floating.id, port_id=port.id)
    bench.release(old, bench.claims(old)[0])
    assert lan.row("floatingip", floating.id)["port_id"] is None

    bench.update(floating, {"floating_network": "public", "port_id": port.id})
    bench.delete(old)
    assert lan.row("floatingip", floating.id)["port_id"] == port.id


def test_a_route_moves_from_one_set_to_another(bench, lan):
    lan.route_out()
    old = lan.add("ExtraRouteSet", router=lan.router.id, routes=[ROUTE])
    bench.release(old, bench.claims(old)[0])
    lan.add("ExtraRouteSet", router=lan.router.id, routes=[ROUTE])
    bench.delete(old)
    assert lan.row("router", lan.router.id)["routes"] == [ROUTE]


def test_routes_need_no_atomic_extension(bench, lan, monkeypatch):
    monkeypatch.setattr(bench.cloud, "supports", lambda *args, **kwargs: False)
    lan.route_out()
    first = lan.add("ExtraRoute", router_id=lan.router.id, **{**ROUTE, "nexthop": "10.20.0.8"})
    lan.add("ExtraRoute", router_id=lan.router.id, **ROUTE)
    bench.delete(first)
    assert lan.row("router", lan.router.id)["routes"] == [ROUTE]


def test_a_group_leaves_separate_and_unchanged_rules_alone(bench, lan):
    group = lan.add("SecurityGroup", rules=[SSH])
    lan.add("SecurityGroupRule", security_group=group.id, protocol="udp")
    assert bench.drift(group) == {}
    before = {rule["id"] for rule in lan.row("security_group", group.id)["security_group_rules"]}

    bench.update(group, {"rules": [{"protocol": "icmp"}, SSH]})
    assert before < {rule["id"] for rule in lan.row("security_group", group.id)["security_group_rules"]}


def test_a_rule_that_moves_into_its_group_survives_the_clean_up(bench, lan):
    group = lan.add("SecurityGroup")
    separate = lan.add("SecurityGroupRule", security_group=group.id, **SSH)
    bench.update(group, {"rules": [SSH]})
    bench.delete(separate)
    assert 22 in [rule["port_range_min"] for rule in lan.row("security_group", group.id)["security_group_rules"]]


def test_spelling_out_port_security_keeps_groups_that_the_template_never_set(bench, lan):
    port, group = lan.add("Port", network=lan.net.id), lan.add("SecurityGroup")
    bench.cloud.call("network", "PUT", f"/ports/{port.id}", {"port": {"security_groups": [group.id]}})
    bench.update(port, {"network": lan.net.id, "port_security_enabled": True})
    assert lan.row("port", port.id)["security_groups"] == [group.id]


def test_an_address_under_a_floating_ip_is_released_and_given_back_with_it(bench, lan):
    lan.route_out()
    port = lan.port("10.20.0.10")
    floating = lan.add("FloatingIP", floating_network="public", port_id=port.id)

    bench.release(port, bench.claims(port)[0])
    assert lan.row("port", port.id)["fixed_ips"] == []

    bench.update(port, port.thing.values, "fixed_ips")
    assert lan.row("floatingip", floating.id)["port_id"] == port.id


def test_an_adopted_group_keeps_the_rules_that_it_does_not_know(bench, lan):
    group = lan.add("SecurityGroup", rules=[SSH, {"protocol": "udp"}])
    group.thing = Thing(group.id, bench.values("OS::Neutron::SecurityGroup", {"rules": [SSH]}))
    assert bench.drift(group) == {}

    bench.update(group, {"rules": [{"protocol": "icmp"}]})
    rules = lan.row("security_group", group.id)["security_group_rules"]
    assert {rule["protocol"] for rule in rules} == {None, "udp", "icmp"}
