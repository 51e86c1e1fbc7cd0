from tests.fixtures.sandbox import Operator, serving
from tests.sandbox.refusals import refusal


def booting(cloud, **fields):
    server = {"name": "a", "flavorRef": "1", "imageRef": cloud.cirros, "networks": "none", **fields}
    return refusal(cloud, "POST", cloud.path("server"), {"server": server})


def test_a_server_takes_its_own_port_with_it_and_lets_go_of_the_others(cloud):
    network = cloud.add_network("10.0.0.0/24")
    port = cloud.add_stray_port(network)
    server = cloud.add("server", networks=[{"port": port}, {"uuid": network}])

    assert refusal(cloud, "DELETE", cloud.path("port", port)) == (403, "PolicyNotAuthorized")
    assert booting(cloud, networks=[{"uuid": network}, {"port": port}]) == (409, "conflictingRequest")
    assert len(cloud.ids("port")) == 2

    cloud.remove("server", server)
    assert [(row["id"], row["device_id"]) for row in cloud.find("port")] == [(port, "")]


def test_a_build_lasts_as_long_as_the_pace(tmp_path):
    with serving(tmp_path / "db", "key", pace=3600) as served:
        cloud = Operator(served)
        server = cloud.add("server")
        assert cloud.get("server", server)["status"] == "BUILD"
        assert refusal(cloud, "POST", f"{cloud.path('server', server)}/action", {"os-stop": None})[0] == 409


def test_a_resize_waits_to_be_confirmed_or_reverted(cloud):
    server = cloud.add("server")
    for flavor, ending, final in (("2", "confirmResize", "2"), ("3", "revertResize", "2")):
        cloud.act("server", server, "resize", {"flavorRef": flavor})
        assert cloud.get("server", server)["status"] == "VERIFY_RESIZE"
        cloud.act("server", server, ending)
        shown = cloud.get("server", server)
        assert (shown["status"], shown["flavor"]["id"]) == ("ACTIVE", final)


def test_microversions_decide_what_is_taken_and_filtered(cloud):
    tagged = cloud.add("server", tags=["t"])
    cloud.add("server")
    by_tag = cloud.path("server") + "?tags=t"

    assert [row["id"] for row in cloud.call("GET", by_tag)["servers"]] == [tagged]
    assert len(cloud.call("GET", by_tag, version="compute 2.1")["servers"]) == 2
    assert booting(cloud, tags=["t"]) == (400, "badRequest")
    assert cloud.request("GET", by_tag, version="compute 2.999").status == 406


def test_only_volumes_marked_for_it_go_with_their_server(cloud):
    data = cloud.add("volume")
    root = {"source_type": "image", "destination_type": "volume", "uuid": cloud.cirros, "volume_size": 1}
    extra = {"source_type": "volume", "destination_type": "volume", "uuid": data}
    assert booting(cloud, block_device_mapping_v2=[extra]) == (400, "badRequest")

    mappings = [root | {"boot_index": 0, "delete_on_termination": True}, extra]
    server = cloud.add("server", imageRef="", block_device_mapping_v2=mappings)
    assert [row["status"] for row in cloud.find("volume")] == ["in-use"] * 2

    cloud.remove("server", server)
    assert [(row["id"], row["status"]) for row in cloud.find("volume")] == [(data, "available")]


def test_a_partition_number_is_dropped_from_a_device(cloud):
    path, volume = cloud.path("server", cloud.add("server")), cloud.add("volume")
    cloud.call(
        "POST", f"{path}/os-volume_attachments", {"volumeAttachment": {"volumeId": volume, "device": "/dev/vdc1"}}
    )

    assert cloud.get("volume", volume)["attachments"][0]["device"] == "/dev/sdc"
    assert refusal(cloud, "DELETE", cloud.path("volume", volume)) == (400, "badRequest")


def test_servers_are_listed_by_any_of_several_statuses(cloud):
    server = cloud.add("server")

    assert [row["id"] for row in cloud.find("server", status=["ACTIVE", "BUILD"])] == [server]
    assert cloud.find("server", status="BUILD") == []
