def contents(cloud):
    return cloud.call("GET", "/control/contents")


def test_a_rebuild_wipes_a_disk_and_its_image_brings_the_data_back(cloud):
    server = cloud.add("server")
    token = cloud.call("POST", "/control/contents")["contents"][server]
    image = cloud.act("server", server, "createImage", {"name": "saved"})["image_id"]

    cloud.act("server", server, "rebuild", {"imageRef": cloud.cirros})
    assert contents(cloud) == {"contents": {}, "copies": [token]}

    cloud.act("server", server, "rebuild", {"imageRef": image})
    another = cloud.add("server", imageRef=image)
    assert contents(cloud)["contents"] == {server: token, another: token}
    assert token not in str([cloud.get("server", server), cloud.get("image", image)])


def test_a_restore_overwrites_a_volume(cloud):
    volume = cloud.add("volume")
    first = cloud.call("POST", "/control/contents")["contents"][volume]
    backup = cloud.add("backup", volume_id=volume)
    assert cloud.call("POST", "/control/contents")["contents"][volume] != first

    cloud.call("POST", f"{cloud.path('backup', backup)}/restore", {"restore": {"volume_id": volume}})

    assert contents(cloud) == {"contents": {volume: first}, "copies": [first]}
