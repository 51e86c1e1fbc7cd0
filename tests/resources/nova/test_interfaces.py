import pytest

from resources.contract import Blocker, Failure, Health, Thing, Unreachable
from tests.resources.conftest import require
from tests.resources.nova.scenery import SERVER, SMALL, Tapped, act, network, on, port_ids, ports, server_row, until


def test_every_form_of_entry_gives_its_interface_and_no_drift(bench):
    net, subnet = network(bench, routed=True)
    port = bench.create("OS::Neutron::Port", {"network": net, "fixed_ips": [{"ip_address": "10.41.0.5"}]}).id
    floating = bench.create("OS::Nova::FloatingIP", {"pool": "public"})
    extra = {"mac_address": "fa:16:3e:00:41:07", "allowed_address_pairs": [{"ip_address": "10.41.0.200"}]}

    server = bench.create(
        SERVER,
        on(
            {"port": port},
            {"uuid": net, "fixed_ip": "10.41.0.6", "floating_ip": floating.id, "tag": "front"},
            {"subnet": subnet, "fixed_ip": "10.41.0.7", "port_extra_properties": extra},
        ),
    )

    address = bench.attribute(floating, "ip")
    assert bench.attribute(server, "networks")[net] == ["10.41.0.5", "10.41.0.6", address, "10.41.0.7"]
    first, *_, last = bench.attribute(server, "addresses")[net]
    assert (first["port"], first["subnets"][0]["cidr"], first["network"]["id"]) == (port, "10.41.0.0/24", net)
    assert last["OS-EXT-IPS-MAC:mac_addr"] == extra["mac_address"]
    assert bench.attribute(server, "first_address") == "10.41.0.5"
    assert bench.drift(server) == {}

    bench.delete(server)
    assert [row["id"] for row in ports(bench, network_id=net) if "network:" not in row["device_owner"]] == [port]


def test_a_port_stays_when_its_entry_is_only_reworded(bench):
    net, subnet = network(bench)
    server = bench.create(SERVER, on({"network": net}, {"network": net, "fixed_ip": "10.41.0.33"}, {"subnet": subnet}))
    before = [address["port"] for address in bench.attribute(server, "addresses")[net]]

    bench.update(server, on({"subnet": subnet}, {"port": before[0]}, {"network": net, "subnet": subnet}))

    assert [address["port"] for address in bench.attribute(server, "addresses")[net]] == before


def test_a_lent_port_is_given_back_even_if_it_would_fit(bench):
    net, _ = network(bench)
    port = bench.create("OS::Neutron::Port", {"network": net})
    server = bench.create(SERVER, on({"port": port.id}))

    bench.update(server, on({"network": net}))

    bench.delete(port)
    assert len(port_ids(bench, server)) == 1


def test_port_settings_change_in_place_and_are_reset(bench):
    net, _ = network(bench)
    server = bench.create(SERVER, on({"network": net}))
    [before] = ports(bench, device_id=server.id)

    bench.update(server, on({"network": net, "port_extra_properties": {"port_security_enabled": False}}))
    [unfiltered] = ports(bench, device_id=server.id)
    bench.update(server, on({"network": net}))
    [after] = ports(bench, device_id=server.id)

    assert (unfiltered["id"], unfiltered["port_security_enabled"]) == (before["id"], False)
    assert (after["id"], after["port_security_enabled"]) == (before["id"], True)
    assert after["security_groups"] == before["security_groups"]


def test_a_port_that_is_made_later_gets_the_servers_security_groups(bench):
    (one, _), (other, _) = network(bench), network(bench, "10.42.0.0/24")
    group = bench.create("OS::Neutron::SecurityGroup", {}).id
    server = bench.create(SERVER, on({"network": one}, security_groups=[group]))

    bench.update(server, on({"network": other}, security_groups=[group]))

    assert [(p["network_id"], p["security_groups"]) for p in ports(bench, device_id=server.id)] == [(other, [group])]
    assert ports(bench, network_id=one) == []


def test_going_back_after_a_cut_off_update_undoes_what_it_attached(bench):
    net, _ = network(bench)
    old, new = (bench.create("OS::Neutron::Port", {"network": net}).id for _ in range(2))
    server = bench.create(SERVER, on({"port": old}))
    Tapped(server).cut("POST", "/os-interface", delivered=True)
    with pytest.raises(Unreachable):
        bench.update(server, on({"port": new}))
    assert list(bench.drift(server)) == ["networks"]

    bench.update(server, on({"port": old}), "networks")

    assert port_ids(bench, server) == {old}


def test_a_port_made_before_a_crash_is_used_by_the_next_try(bench):
    net, subnet = network(bench)
    server = bench.prepare(SERVER, on({"subnet": subnet}))
    Tapped(server).cut("POST", "/servers", delivered=False)
    with pytest.raises(Unreachable):
        bench.build(server)
    [made] = ports(bench, network_id=net)
    assert server.kind.find(server.ctx, server.thing.values) == []

    bench.build(server)

    assert [(port["id"], port["device_id"]) for port in ports(bench, network_id=net)] == [(made["id"], server.id)]


def test_a_port_made_before_a_crash_goes_when_the_record_does(bench):
    net, subnet = network(bench)
    server = bench.prepare(SERVER, on({"subnet": subnet}))
    Tapped(server).cut("POST", "/ports", delivered=True)
    with pytest.raises(Unreachable):
        bench.build(server)
    assert len(ports(bench, network_id=net)) == 1

    assert server.kind.tidies_without_id
    bench.delete(server)

    assert ports(bench, network_id=net) == []


def test_a_refused_boot_names_the_holder_and_leaves_no_port(bench):
    net, subnet = network(bench)
    port = bench.create("OS::Neutron::Port", {"network": net}).id
    holder = bench.create(SERVER, on({"port": port}))
    server = bench.prepare(SERVER, on({"subnet": subnet}, {"port": port}))

    with pytest.raises(Failure) as refusal:
        bench.build(server)

    [obstacle] = server.kind.obstacles(server.ctx, server.thing.values, refusal.value)
    assert (obstacle.id, obstacle.held_by) == (port, holder.id)
    assert [row["id"] for row in ports(bench, network_id=net)] == [port]


def test_a_port_goes_to_the_replacement_with_its_floating_ip_and_can_come_back(bench):
    net, _ = network(bench, routed=True)
    port = bench.create("OS::Neutron::Port", {"network": net}).id
    floating = bench.create("OS::Nova::FloatingIP", {"pool": "public"})
    properties = on({"port": port, "floating_ip": floating.id})
    old = bench.create(SERVER, properties)

    for claim in bench.claims(old):
        bench.release(old, claim)
    new = bench.create(SERVER, properties)
    for claim in bench.claims(new):
        bench.release(new, claim)
    bench.update(old, properties, "networks")
    bench.delete(new)

    assert port_ids(bench, old) == {port}
    assert bench.attribute(floating, "show")["port_id"] == port


def test_a_server_in_error_gives_up_its_port_and_stays_broken(bench, benches):
    net, _ = network(bench)
    port = bench.create("OS::Neutron::Port", {"network": net}).id
    old = bench.create(SERVER, on({"port": port}))
    act(benches(admin=True), old, "os-resetState", {"state": "error"})
    assert bench.observe(old).health is Health.BROKEN

    bench.release(old, *bench.claims(old))
    assert bench.observe(old).health is Health.BROKEN
    new = bench.create(SERVER, on({"port": port}))
    bench.delete(old)

    assert port_ids(bench, new) == {port}


def test_a_server_lets_go_of_its_own_port_when_that_blocks_a_subnet(bench):
    net, subnet = network(bench)
    server = bench.create(SERVER, on({"subnet": subnet}))
    [port] = port_ids(bench, server)
    assert server.kind.hold_on(server.thing, Blocker("port", port, held_by="another")) is None

    bench.release(server, server.kind.hold_on(server.thing, Blocker("port", port, held_by=server.id)))

    assert ports(bench, network_id=net) == []
    assert server_row(bench, server)["status"] == "ACTIVE"


def test_a_server_that_names_no_network_joins_the_only_one_and_keeps_it(bench):
    if [row for row in bench.cloud.rows("network", "/networks", "networks") if not row["router:external"]]:
        pytest.skip("the project already has a network")
    alone = bench.create(SERVER, SMALL)
    net, _ = network(bench)
    server = bench.create(SERVER, SMALL)
    other, _ = network(bench, "10.42.0.0/24")

    with pytest.raises(Failure, match=f"names no network.*{other}"):
        bench.create(SERVER, SMALL)
    bench.update(server, on({"network": other}))
    bench.update(server, SMALL)

    assert port_ids(bench, alone) == set()
    assert [port["network_id"] for port in ports(bench, device_id=server.id)] == [net]
    bench.delete(server)


def test_a_port_detached_by_hand_is_drift_that_an_update_mends(bench):
    net, _ = network(bench)
    port = bench.create("OS::Neutron::Port", {"network": net}).id
    server = bench.create(SERVER, on({"port": port}))
    bench.cloud.call("compute", "DELETE", f"/servers/{server.id}/os-interface/{port}")
    until(lambda: not server_row(bench, server)["addresses"])

    assert bench.drift(server) == {"networks": []}
    bench.update(server, on({"port": port}), "networks")

    assert port_ids(bench, server) == {port}


def test_an_imported_server_takes_the_port_that_was_made_for_it_along(bench):
    net, subnet = network(bench)
    port = bench.cloud.call("network", "POST", "/ports", {"port": {"network_id": net, "name": "web-port-0"}})["port"]
    outside = bench.create(SERVER, on({"port": port["id"]}))
    imported = bench.prepare(SERVER, on({"subnet": subnet}))
    imported.thing = Thing(outside.id, imported.thing.values)

    bench.delete(imported)

    assert ports(bench, network_id=net) == []


def test_a_new_tag_attaches_the_same_port_again(bench):
    net, _ = network(bench)
    port = bench.create("OS::Neutron::Port", {"network": net}).id
    server = bench.create(SERVER, on({"port": port, "tag": "old"}))

    bench.update(server, on({"port": port, "tag": "new"}))

    answer = bench.cloud.call("compute", "GET", f"/servers/{server.id}/os-interface", microversion="2.70")
    assert [(row["port_id"], row["tag"]) for row in answer["interfaceAttachments"]] == [(port, "new")]


def test_a_port_follows_its_uplink_again_once_that_is_left_out(bench):
    require(bench.cloud, "network:uplink-status-propagation")
    net, _ = network(bench)
    server = bench.create(SERVER, on({"network": net, "port_extra_properties": {"propagate_uplink_status": False}}))

    bench.update(server, on({"network": net}))

    assert [port["propagate_uplink_status"] for port in ports(bench, device_id=server.id)] == [True]


def test_nova_builds_no_server_with_security_groups_on_a_network_that_filters_nothing(bench):
    net = bench.create("OS::Neutron::Net", {"port_security_enabled": False}).id
    bench.create("OS::Neutron::Subnet", {"network": net, "cidr": "10.41.0.0/24"})
    group = bench.create("OS::Neutron::SecurityGroup", {}).id

    with pytest.raises(Failure, match="Exhausted all hosts"):
        bench.create(SERVER, on({"network": net}) | {"security_groups": [group]})


def test_a_port_without_an_address_does_not_serve_an_entry_that_wants_one(bench):
    require(bench.cloud, "network:ip_allocation")
    net, _ = network(bench)
    server = bench.create(SERVER, on({"network": net, "port_extra_properties": {"no_fixed_ips": True}}))
    [port] = ports(bench, device_id=server.id)
    bench.cloud.call("compute", "DELETE", f"/servers/{server.id}/os-interface/{port['id']}")
    until(lambda: not ports(bench, device_id=server.id))

    bench.update(server, on({"network": net}))

    assert [len(port["fixed_ips"]) for port in ports(bench, network_id=net)] == [1]
