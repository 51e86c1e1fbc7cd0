import time

import openstack
import pytest

from stacks.sandbox import Caller
from stacks.sandbox.core import tokens


def test_the_sdk_signs_in_discovers_every_service_and_boots_a_server(cloud):
    with openstack.connection.Connection(**cloud.config) as sdk:
        network = sdk.network.create_network(name="lan")
        sdk.network.create_subnet(network_id=network.id, cidr="10.0.0.0/24", ip_version=4)
        image, flavor = (
            sdk.image.find_image("cirros", ignore_missing=False),
            sdk.compute.find_flavor("m1.tiny", ignore_missing=False),
        )
        server = sdk.compute.create_server(name="a", image_id=image.id, flavor_id=flavor.id, networks="auto")
        volume = sdk.block_storage.create_volume(size=1, consistency_group_id=None)
        sdk.compute.create_volume_attachment(server, volume)

        assert list(sdk.compute.get_server(server).addresses) == ["lan"]
    assert cloud.get("volume", volume.id)["attachments"][0]["server_id"] == server.id


@pytest.mark.parametrize(
    ("user", "password_of", "project", "status"),
    [
        ("a", "a", "a", 201),
        ("admin:a", "admin:a", "a", 201),
        ("a", "b", "a", 401),
        ("a", "a", "b", 401),
        ("admin:a", "a", "a", 401),
    ],
)
def test_a_password_opens_one_tenant_in_one_role(cloud, user, password_of, project, status):
    password = {"user": {"name": user, "password": tokens.password(cloud.served.key, password_of)}}
    auth = {"identity": {"methods": ["password"], "password": password}, "scope": {"project": {"name": project}}}
    assert cloud.request("POST", "/identity/v3/auth/tokens", {"auth": auth}).status == status


def test_expired_and_unknown_tokens_are_refused(cloud):
    caller = Caller(cloud.tenant, "someone")
    for token in (
        "",
        "é",
        tokens.issue(cloud.served.key, caller, 1),
        tokens.issue("other", caller, int(time.time()) + 99),
    ):
        assert cloud.request("GET", cloud.path("port"), headers={"X-Auth-Token": token}).status == 401


def test_tenants_do_not_see_each_other(cloud, cloud_for):
    network = cloud.add_network("10.0.0.0/24")
    server = cloud.add("server", networks=[{"uuid": network}])
    (
        cloud.add("volume"),
        cloud.add("floatingip"),
        cloud.add("image"),
        cloud.add("server_group", name="g", policies=["affinity"]),
    )
    other = cloud_for()

    for kind, (id,) in cloud.everything().items():
        assert other.get(kind, id) is None
        assert id not in [row["id"] for row in other.find(kind)]
        assert other.request("DELETE", other.path(kind, id)).status == 404
    assert other.request("PUT", f"/control/things/server/{server}", {"server": {"status": "ERROR"}}).status == 404
    other.add("port", network_id=other.add_network("10.1.0.0/24", name="theirs"), device_id=server)
    assert list(cloud.get("server", server)["addresses"]) == ["outside"]
