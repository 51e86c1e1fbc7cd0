import pytest

from stacks.sandbox import aodh, designate
from stacks.sandbox.cinder import volumes
from stacks.sandbox.core import faults
from stacks.sandbox.neutron.collection import COLLECTIONS
from stacks.sandbox.nova import boot
from stacks.sandbox.octavia.parts import PARTS

ODD = [None, -1, "\ud800", [[]], {"a": []}]


@pytest.mark.parametrize(
    "kind", ["network", "subnet", "port", "router", "security_group_rule", "server", "volume", "fault"]
)
def test_an_odd_value_in_any_field_is_taken_or_refused_but_is_never_a_server_error(cloud, kind):
    network = cloud.add_network("10.0.0.0/24")
    sound = {
        "subnet": {"network_id": cloud.add_network(), "cidr": "10.1.0.0/24", "ip_version": 4},
        "port": {"network_id": network},
        "security_group_rule": {"security_group_id": cloud.add("security_group"), "direction": "ingress"},
        "server": {"name": "a", "flavorRef": "1", "imageRef": cloud.cirros, "networks": "none"},
        "volume": {"size": 1},
        "fault": {"path": "/x"},
    }.get(kind, {})
    fields = {"server": boot.FIELDS, "volume": volumes.FIELDS, "fault": faults.FIELDS}.get(kind) or COLLECTIONS[
        kind
    ].fields
    path = "/control/faults" if kind == "fault" else cloud.path(kind)

    for field in fields:
        for value in ODD:
            assert cloud.request("POST", path, {kind: sound | {field: value}}).status < 500, (field, value)


@pytest.mark.parametrize(
    ("body", "status"), [(b"{", 400), (b"[]", 400), (b"[" * 100_000, 400), (b" " * (2 << 20), 413)], ids=range(4)
)
def test_a_malformed_or_huge_body_is_refused(cloud, body, status):
    for path in (cloud.path("network"), cloud.path("server"), cloud.path("image"), "/identity/v3/auth/tokens"):
        assert cloud.request("POST", path, body).status == status
    assert cloud.everything() == {}


def test_an_odd_value_is_never_a_server_error_in_octavia_designate_or_aodh(cloud):
    [subnet] = cloud.get("network", cloud.add_network("10.0.0.0/24"))["subnets"]

    def tried(path, key, sound, fields):
        """Returns the id of a sound one."""

        def wrapped(body):
            return {key: body} if key else body

        made = cloud.call("POST", path, wrapped(sound))
        for field in fields:
            for value in ODD:
                assert cloud.request("POST", path, wrapped(sound | {field: value})).status < 500, (path, field, value)
        return made.get(key, made).get("id")

    def part(kind, path, **sound):
        served = PARTS[kind]
        return tried(f"/load-balancer/v2/lbaas/{path}", served.key, sound, [*served.fixed, *served.changeable])

    balancer = part("loadbalancer", "loadbalancers", vip_subnet_id=subnet)
    listener = part("listener", "listeners", loadbalancer_id=balancer, protocol="HTTP", protocol_port=80)
    pool = part("pool", "pools", listener_id=listener, protocol="HTTP", lb_algorithm="SOURCE_IP")
    part("healthmonitor", "healthmonitors", pool_id=pool, type="HTTP", delay=2, timeout=1, max_retries=1)
    part("l7policy", "l7policies", listener_id=listener, action="REJECT")
    name = f"{cloud.tenant}.example.org."
    zone = tried("/dns/v2/zones", "", {"name": name, "email": "a@example.org"}, [*designate.ZONE, "name", "attributes"])
    tried(f"/dns/v2/zones/{zone}/recordsets", "", {"name": name, "type": "A", "records": []}, designate.RECORDSET)
    event = {"name": "a", "type": "event", "event_rule": {}}
    tried("/alarming/v2/alarms", "", event, [*aodh.FIELDS, "event_rule"])
