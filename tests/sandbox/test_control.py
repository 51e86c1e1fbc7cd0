import http.client

import pytest

from tests.sandbox.refusals import refusal


def make_network(cloud):
    return cloud.request("POST", cloud.path("network"), {"network": {}}, bypass_faults=False).status


def boot(cloud):
    server = {"name": "a", "flavorRef": "1", "imageRef": cloud.cirros, "networks": "none"}
    return cloud.call("POST", cloud.path("server"), {"server": server}, bypass_faults=False)["server"]["id"]


def test_a_rule_fires_as_often_as_told_and_only_for_its_tenant(cloud, cloud_for):
    cloud.fault("POST", "/net*", status=503, after=1, count=2)

    assert [make_network(cloud) for _ in range(2)] + [make_network(cloud_for())] == [201, 503, 201]
    assert [make_network(cloud) for _ in range(2)] == [503, 201]
    assert len(cloud.ids("network")) == 2
    assert cloud.calls() == ["POST /networks"] * 4


def test_a_lost_reply_leaves_the_thing_made(cloud):
    cloud.fault("POST", "/networks", "lose_reply", count=1)
    cloud.fault("POST", "/networks", "hang_up", count=1)

    assert make_network(cloud) == 504
    with pytest.raises(http.client.IncompleteRead):
        make_network(cloud)
    assert len(cloud.ids("network")) == 2


def test_a_build_can_be_made_to_fail_or_to_hang(cloud):
    cloud.fault("POST", "/servers", "error", count=1, message="No valid host was found.")
    cloud.fault("POST", "/servers", "stall")
    failed, stalled = boot(cloud), boot(cloud)

    assert cloud.get("server", failed)["fault"]["message"] == "No valid host was found."
    assert cloud.get("server", stalled)["status"] == "BUILD"
    cloud.clear_faults()
    assert cloud.get("server", stalled)["status"] == "ACTIVE"


def test_states_can_be_set(cloud):
    server, volume = cloud.add("server"), cloud.add("volume")
    cloud.tamper("server", server, status="ERROR")
    cloud.tamper("volume", volume, undeletable=True)

    assert cloud.get("server", server)["status"] == "ERROR"
    assert refusal(cloud, "DELETE", cloud.path("volume", volume)) == (400, "badRequest")
    cloud.tamper("volume", volume, undeletable=False)
    cloud.remove("volume", volume)
    assert cloud.ids("volume") == []


def test_each_service_refuses_over_quota_in_its_own_way(cloud):
    cloud.set_quota(network=1, cores=0, gigabytes=1)
    cloud.add_network()
    server = {"name": "a", "flavorRef": "1", "imageRef": cloud.cirros, "networks": "none"}

    assert refusal(cloud, "POST", cloud.path("network"), {"network": {}}) == (409, "OverQuota")
    assert refusal(cloud, "POST", cloud.path("server"), {"server": server}) == (403, "forbidden")
    assert refusal(cloud, "POST", cloud.path("volume"), {"volume": {"size": 2}}) == (413, "overLimit")
    details = cloud.call("GET", f"/network/v2.0/quotas/{cloud.tenant}/details")["quota"]
    assert details["network"] == {"limit": 1, "used": 1, "reserved": 0}
    assert cloud.request("PUT", "/control/quotas", {"quotas": {"nonsense": 1}}).status == 400


def test_a_wipe_frees_the_tenants_addresses_on_the_public_network(cloud, cloud_for):
    floating = cloud.add("floatingip")
    cloud.wipe()

    assert cloud.everything() == {}
    assert cloud_for().call("GET", f"{cloud.path('port')}?device_id={floating}", admin=True) == {"ports": []}


@pytest.mark.parametrize("header", ["X-Sandbox-Bypass-Faults", "X-Sandbox-Meddling"])
def test_a_call_with_the_bypass_header_passes_the_rules(cloud, header):
    cloud.fault("POST", "/networks", status=503)

    answer = cloud.request("POST", cloud.path("network"), {"network": {}}, bypass_faults=False, headers={header: "yes"})

    assert (answer.status, make_network(cloud)) == (201, 503)
