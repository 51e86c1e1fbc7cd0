from tests.resources.contract.case import Case, Ref, Unique, fields, put
from tests.resources.nova.scenery import OFFLINE

VOLUME = ("OS::Cinder::Volume", {"size": 1})
SERVER = ("OS::Nova::Server", OFFLINE)


def holders(name):
    """A `look` at the servers to which the volume in the named property is attached."""

    def look(cloud, thing):
        volume = cloud.call("block-storage", "GET", f"/volumes/{thing.values[name]}")["volume"]
        return [row["server_id"] for row in volume["attachments"]]

    return look


CASES = [
    Case(
        "OS::Cinder::Volume",
        {"size": 1, "name": Unique("data"), "description": "old", "metadata": {"copies": 2}},
        update={"size": 2, "description": "new", "read_only": True, "metadata": {}},
        one_way=True,
        replace={"image": "cirros"},
        drift=put("block-storage", "/volumes/{id}", {"volume": {"name": "renamed", "metadata": {"copies": "3"}}}),
        drifted=("name", "metadata"),
        look=fields("block-storage", "/volumes/{id}", "volume", "status", "size", "description"),
        created=["available", 1, "old"],
        updated=["available", 2, "new"],
    ),
    Case(
        "OS::Cinder::VolumeAttachment",
        {"instance_uuid": Ref("one"), "volume_id": Ref("volume"), "mountpoint": "/dev/vdb"},
        given={"one": SERVER, "other": SERVER, "volume": VOLUME},
        update={"instance_uuid": Ref("other")},
        look=holders("volume_id"),
        created=[Ref("one")],
        updated=[Ref("other")],
        vanishes=False,
    ),
    Case(
        "OS::Cinder::VolumeType",
        {"name": Unique("type"), "metadata": {"x:speed": "slow"}},
        admin=True,
        update={"description": "quick", "metadata": {"x:iops": 900}, "is_public": False, "projects": ["admin"]},
        drift=put("block-storage", "/types/{id}", {"volume_type": {"is_public": False}}),
        drifted=("is_public",),
        look=fields("block-storage", "/types/{id}", "volume_type", "is_public", "extra_specs"),
        created=[True, {"x:speed": "slow"}],
        updated=[False, {"x:iops": "900"}],
    ),
    Case(
        "OS::Cinder::EncryptedVolumeType",
        {"volume_type": Ref("type"), "provider": "luks", "key_size": 512},
        given={"type": ("OS::Cinder::VolumeType", {"name": Unique("type")})},
        admin=True,
        update={"key_size": 256, "cipher": "aes-xts-plain64"},
        look=fields("block-storage", "/types/{id}/encryption", "", "key_size", "cipher"),
        created=[512, None],
        updated=[256, "aes-xts-plain64"],
    ),
]
