"""The services that no real counterpart has checked, driven by a client that was written for the real ones."""

import openstack
import pytest
from openstack.exceptions import BadRequestException, ConflictException, ForbiddenException, NotFoundException


def connect(cloud):
    return openstack.connect(load_yaml_config=False, load_envvars=False, **cloud.config)


@pytest.fixture
def sdk(cloud):
    with connect(cloud) as connection:
        yield connection


def test_octavia(sdk, cloud, cloud_for):
    octavia, network = sdk.load_balancer, cloud.add_network("10.0.0.0/24")
    [subnet] = cloud.get("network", network)["subnets"]
    balancer = octavia.create_load_balancer(name="front", vip_subnet_id=subnet)
    assert balancer.provisioning_status == "PENDING_CREATE"
    assert octavia.wait_for_load_balancer(balancer.id).provisioning_status == "ACTIVE"
    assert cloud.get("port", balancer.vip_port_id)["fixed_ips"][0]["ip_address"] == balancer.vip_address
    web = {"load_balancer_id": balancer.id, "protocol": "HTTP", "protocol_port": 80}
    listener = octavia.create_listener(**web)
    pool = octavia.create_pool(listener_id=listener.id, protocol="HTTP", lb_algorithm="ROUND_ROBIN")
    monitor = octavia.create_health_monitor(pool_id=pool.id, type="HTTP", delay=5, timeout=3, max_retries=2)
    policy = octavia.create_l7_policy(listener_id=listener.id, action="REDIRECT_TO_POOL", redirect_pool_id=pool.id)
    rule = octavia.create_l7_rule(policy, type="PATH", compare_type="EQUAL_TO", rule_value="/a")

    cloud.fault("POST", "/lbaas/pools/*/members", "stall")
    member = octavia.create_member(pool, address="10.0.0.5", protocol_port=80, tags=["web"])
    with pytest.raises(ConflictException, match="immutable"):
        octavia.update_listener(listener, connection_limit=5)
    cloud.clear_faults()

    assert octavia.update_member(member, pool, weight=7).weight == 7
    assert [each.id for each in octavia.members(pool, tags="web")] == [member.id]
    assert [each.id for each in octavia.l7_rules(policy)] == [rule.id]
    assert octavia.get_pool(pool.id).health_monitor_id == monitor.id
    with pytest.raises(ConflictException, match="already using"):
        octavia.create_listener(**web)
    with pytest.raises(ConflictException, match="in use by L7 policy"):
        octavia.delete_pool(pool)
    with pytest.raises(BadRequestException, match="has children"):
        octavia.delete_load_balancer(balancer.id)
    with connect(cloud_for()) as stranger, pytest.raises(ForbiddenException):
        stranger.load_balancer.get_pool(pool.id)

    octavia.delete_load_balancer(octavia.find_load_balancer("front", ignore_missing=False), cascade=True)
    assert list(cloud.everything()) == ["network", "subnet"]


def test_designate(sdk, cloud, cloud_for):
    dns, name = sdk.dns, f"{cloud.tenant}.example.org."
    zone = dns.create_zone(name=name, email="dns@example.org")
    assert (zone.status, dns.find_zone(name, ignore_missing=False).status) == ("PENDING", "ACTIVE")
    made = [dns.create_recordset(zone, name=f"h{n}.{name}", type="A", records=["192.0.2.1"]) for n in range(21)]

    assert [each.id for each in dns.recordsets(zone)] == [each.id for each in made]
    assert dns.update_recordset(made[0], records=["192.0.2.2"]).records == ["192.0.2.2"]
    assert dns.update_zone(zone, ttl=60).ttl == 60
    with pytest.raises(ConflictException):
        dns.create_recordset(zone, name=made[0].name, type="A", records=["192.0.2.3"])
    for wrong in ({"name": "a.example.com."}, {"name": "relative"}, {"records": ["::1"]}):
        with pytest.raises(BadRequestException):
            dns.create_recordset(zone, **{"name": f"a.{name}", "type": "A", "records": ["192.0.2.3"]} | wrong)
    with connect(cloud_for()) as stranger:
        with pytest.raises(ForbiddenException):
            stranger.dns.create_zone(name=f"below.{name}", email="dns@example.org")
        with pytest.raises(NotFoundException):
            stranger.dns.get_zone(zone.id)

    dns.delete_zone(zone)
    assert cloud.everything() == {}


def test_swift(sdk, cloud, cloud_for):
    swift = sdk.object_store
    swift.create_container("photos")
    swift.set_container_metadata("photos", colour="red", read_ACL=".referrer:*")
    swift.upload_object("photos", "2020/a.txt", data=b"12345")

    seen = swift.get_container_metadata("photos")
    assert (seen.metadata, seen.read_ACL, seen.object_count, seen.bytes_used) == ({"colour": "red"}, ".r:*", 1, 5)
    assert [each.name for each in (*swift.containers(), *swift.objects("photos"))] == ["photos", "2020/a.txt"]
    with pytest.raises(ConflictException):
        swift.delete_container("photos")
    assert cloud_for().request("HEAD", f"/object-store/v1/AUTH_{cloud.tenant}/photos").status == 403

    swift.delete_object("2020/a.txt", container="photos")
    swift.delete_container("photos")
    assert cloud.everything() == {}


def test_aodh(sdk):
    """openstacksdk has no proxy for it, so this is its plain session."""

    def post(**fields):
        body = {"name": "a", "type": "event", "event_rule": {}} | fields
        return sdk.session.post("/v2/alarms", json=body, endpoint_filter={"service_type": "alarming"}, raise_exc=False)

    assert post().json()["event_rule"] == {"event_type": "*", "query": []}
    for wrong in ({"event_rule": None}, {"type": "threshold"}, {"ok_actions": ["ftp://a"]}, {"severity": "dire"}):
        assert post(**wrong).status_code == 400
