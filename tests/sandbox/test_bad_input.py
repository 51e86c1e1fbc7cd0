import pytest

from stacks.sandbox import faults
from stacks.sandbox.cinder import volumes
from stacks.sandbox.neutron.collection import COLLECTIONS
from stacks.sandbox.nova import boot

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
