from tests.resources.contract import outside
from tests.resources.contract.case import Case, Ref, Unique, fields, put, showing
from tests.resources.nova.scenery import OFFLINE

VOLUME = ("OS::Cinder::Volume", {"size": 1})
SERVER = ("OS::Nova::Server", OFFLINE)


def holders(name):
    """A `look` at the servers to which the volume in the named property is attached."""

    def look(cloud, thing):
        volume = cloud.call("block-storage", "GET", f"/volumes/{thing.values[name]}")["volume"]
        return [row["server_id"] for row in volume["attachments"]]

    return look


def shows(created, updated=None):
    return showing("block-storage", "/volumes/{id}", "volume", created, updated)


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
        touches=("attachments",),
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
        touches=("extra_specs", "os-volume-type-access:is_public"),
        look=fields("block-storage", "/types/{id}", "volume_type", "is_public", "extra_specs"),
        created=[True, {"x:speed": "slow"}],
        updated=[False, {"x:iops": "900"}],
    ),
    Case(
        "OS::Cinder::EncryptedVolumeType",
        {"volume_type": Ref("type"), "provider": "luks", "key_size": 512},
        given={"type": ("OS::Cinder::VolumeType", {"name": Unique("type")})},
        admin=True,
        update={"key_size": 256, "cipher": "aes-xts-plain64", "control_location": "back-end"},
        look=fields("block-storage", "/types/{id}/encryption", "", "key_size", "cipher", "control_location"),
        created=[512, None, "front-end"],
        updated=[256, "aes-xts-plain64", "back-end"],
    ),
    Case(
        "OS::Cinder::Volume",
        {"source_volid": Ref("volume"), "availability_zone": "nova", "scheduler_hints": {"same_host": Ref("volume")}},
        label="copy",
        unseen=("scheduler_hints",),
        given={"volume": VOLUME},
        update={"name": "renamed"},
        by_hand=lambda cloud, thing: cloud.call(
            "block-storage", "POST", f"/volumes/{thing.physical_id}/action", {"os-set_bootable": {"bootable": True}}
        ),
        **shows({"source_volid": Ref("volume"), "availability_zone": "nova", "size": 1}),
    ),
    Case(
        "OS::Cinder::Volume",
        {"snapshot_id": Ref("snapshot"), "size": 2},
        label="from-a-snapshot",
        given={"volume": VOLUME},
        outside={"snapshot": outside.copy_of_volume("snapshot")},
        **shows({"snapshot_id": Ref("snapshot"), "size": 2}),
    ),
    Case(
        "OS::Cinder::Volume",
        {"backup_id": Ref("backup"), "name": "restored"},
        label="from-a-backup",
        given={"volume": VOLUME},
        outside={"backup": outside.copy_of_volume("backup")},
        **shows({"name": "restored", "size": 1, "status": "available"}),
        needs=("backups",),
    ),
    Case(
        "OS::Cinder::Volume",
        {"size": 1, "volume_type": Ref("one"), "multiattach": True, "metadata": {"use": "logs"}},
        label="retyped",
        given={  # with the same specs, since a driver may have to move the data for any others
            name: ("OS::Cinder::VolumeType", {"name": Unique(name), "metadata": {"multiattach": "<is> True"}})
            for name in ("one", "other")
        },
        update={"volume_type": Ref("other")},
        touches=("volume_type_id",),
        **shows({"volume_type": Unique("one"), "multiattach": True}, {"volume_type": Unique("other")}),
        admin=True,
    ),
]
