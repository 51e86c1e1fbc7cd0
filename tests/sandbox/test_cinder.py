from tests.sandbox.refusals import refusal


def test_a_volume_grows_but_does_not_shrink(cloud):
    volume = cloud.add("volume", metadata={"t": "1"})
    cloud.add("volume", metadata={"t": "2"})
    cloud.act("volume", volume, "os-extend", {"new_size": 3})

    assert refusal(cloud, "POST", f"{cloud.path('volume', volume)}/action", {"os-extend": {"new_size": 2}})[0] == 400
    assert [(row["id"], row["size"]) for row in cloud.find("volume", metadata='{"t": "1"}')] == [(volume, 3)]


def test_a_snapshot_holds_its_volume_and_a_backup_outlives_it(cloud):
    volume = cloud.add("volume", size=2, imageRef=cloud.cirros)
    snapshot, backup = cloud.add("snapshot", volume_id=volume), cloud.add("backup", volume_id=volume)
    assert refusal(cloud, "DELETE", cloud.path("volume", volume)) == (400, "badRequest")

    cloud.remove("snapshot", snapshot)
    cloud.remove("volume", volume)
    cloud.call("POST", f"{cloud.path('backup', backup)}/restore", {"restore": {}})
    assert [(row["size"], row["bootable"], row["status"]) for row in cloud.find("volume")] == [(2, "true", "available")]
