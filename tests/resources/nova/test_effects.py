"""What each change to a server, a volume or an EC2 type is said to do, and which edits change nothing.

Each row starts from things that are really made, so the tables also run against a real cloud.
"""

import pytest

from resources.contract import Change, Impact
from tests.resources.contract.case import Case, Ref, Unique
from tests.resources.contract.cases.nova import NETWORK, ROUTED
from tests.resources.contract.test_contract import Scene
from tests.resources.nova.scenery import OFFLINE, PUBLIC_KEY, SERVER, SMALL, on, port_ids, server_row, until
from tests.resources.test_effects import rows

VOLUME, ATTACHMENT, KEY = "OS::Cinder::Volume", "OS::Cinder::VolumeAttachment", "OS::Nova::KeyPair"
GROUP, ASSOCIATION, INSTANCE = "OS::Nova::ServerGroup", "OS::Nova::FloatingIPAssociation", "AWS::EC2::Instance"
INTERRUPTS, LOSES_DATA, REACHES = Impact.INTERRUPTS, Impact.LOSES_DATA, Impact.REACHES
NIC, ON_SUBNET = {"network": Ref("net")}, {"SubnetId": Ref("subnet")}
ONLINE, SMALL_DISK = on(NIC), {"size": 1}
DISKS = dict.fromkeys(("disk", "spare"), (VOLUME, SMALL_DISK)) | {"server": (SERVER, OFFLINE)}
PLUGGED = {"instance_uuid": Ref("server"), "volume_id": Ref("disk")}
PAIR = {**ROUTED, "one": (SERVER, ONLINE), "two": (SERVER, ONLINE), "ip": ("OS::Nova::FloatingIP", {})}
POINTED = {"floating_ip": Ref("ip"), "server_id": Ref("one")}
FILTERS = NETWORK | {name: ("OS::Neutron::SecurityGroup", {}) for name in ("web", "db")}
BOOT = {"root": (VOLUME, {"size": 1, "image": "cirros"})}
ON_ROOT = {**OFFLINE, "image": None, "block_device_mapping_v2": [{"volume_id": Ref("root"), "device_name": "vda"}]}
EC2 = {"ImageId": "cirros", "InstanceType": "m1.tiny", **ON_SUBNET}
IMPORTED = {"name": Unique("key"), "public_key": PUBLIC_KEY}


@pytest.fixture
def stage(benches):
    def make(type_name, given, create):
        return Scene(Case(type_name, create, given=given), benches(admin=type_name == "OS::Nova::Flavor"))

    return make


def effects_of(scene, made, edit):
    change = scene.bench.change(made, scene.properties(edit))
    assert change.names
    return list(made.kind.update_effects(made.ctx, made.thing, change))


def replacing(scene, made, edit):
    """The names for which an edit replaces the thing, once it has been looked at."""
    change = scene.bench.change(made, scene.properties(edit))
    assert change.names
    forcing = frozenset(made.kind.forces_replacement(made.thing, change))
    return forcing.difference(made.kind.already_so(made.ctx, made.thing, Change(change.values, forcing)))


@rows(
    # The type, what it needs, what it is made with, and edits with the impacts of each.
    (
        SERVER,
        NETWORK,
        ONLINE | {"user_data_update_policy": "REBUILD"},
        [
            ({"flavor": "m1.small"}, {INTERRUPTS}),
            ({"user_data": "#!/bin/true"}, {INTERRUPTS, LOSES_DATA}),
            ({"user_data": "#!/bin/true", "user_data_update_policy": "IGNORE"}, set()),
            ({"name": "other", "tags": ["a"], "metadata": {"a": 1}}, set()),
            ({"networks": [NIC, NIC]}, set()),
            ({"networks": [{"subnet": Ref("subnet")}]}, set()),
            ({"networks": [NIC | {"fixed_ip": "10.40.0.1"}]}, {INTERRUPTS}),
            ({"networks": [NIC | {"port_extra_properties": {"admin_state_up": False}}]}, {INTERRUPTS}),
            ({"networks": OFFLINE["networks"]}, {INTERRUPTS}),
        ],
    ),
    (
        SERVER,
        PAIR | {"link": (ASSOCIATION, POINTED)},
        ONLINE,
        [({"networks": [NIC | {"floating_ip": Ref("ip")}]}, {REACHES})],
    ),
    (
        SERVER,
        ROUTED | {"ip": PAIR["ip"]},
        on(NIC | {"floating_ip": Ref("ip")}),
        [({"networks": [NIC]}, {INTERRUPTS})],
    ),
    (INSTANCE, NETWORK, EC2, [({"InstanceType": "m1.small"}, {INTERRUPTS}), ({"Tags": []}, set())]),
    (VOLUME, {}, SMALL_DISK, [({"read_only": True}, set()), ({"size": 2}, set())]),
    (
        ATTACHMENT,
        DISKS,
        PLUGGED,
        [
            ({"volume_id": Ref("spare")}, {INTERRUPTS}),
            ({"mountpoint": "/dev/vdd"}, {INTERRUPTS}),
            ({"mountpoint": "/dev/vdb"}, set()),
        ],
    ),
    (ASSOCIATION, PAIR, POINTED, [({"server_id": Ref("two")}, {INTERRUPTS})]),
    ("AWS::EC2::EIP", PAIR, {"InstanceId": Ref("one")}, [({"InstanceId": Ref("two")}, {INTERRUPTS})]),
    (
        "AWS::EC2::EIPAssociation",
        PAIR,
        {"AllocationId": Ref("ip"), "InstanceId": Ref("one")},
        [({"InstanceId": Ref("two")}, {INTERRUPTS}), ({"AllocationId": None, "EIP": Ref("ip")}, set())],
    ),
)
def test_an_update_says_what_it_does(stage, row):
    scene = stage(*row[:3])
    made = scene.create()

    assert [(edit, {effect.impact for effect in effects_of(scene, made, edit)}) for edit, _ in row[3]] == row[3]


def test_a_new_image_wipes_the_disk_unless_the_server_has_it(stage):
    scene = stage(SERVER, {}, OFFLINE)
    server = scene.create()

    def impacts(image):
        change = Change({**server.thing.values, "image": image}, frozenset({"image"}))
        return {effect.impact for effect in server.kind.update_effects(server.ctx, server.thing, change)}

    assert (impacts("another"), impacts(server.thing.values["image"])) == ({LOSES_DATA, INTERRUPTS}, set())


@pytest.mark.parametrize(
    ("name", "value", "impacts"),
    [
        ("read_only", True, [INTERRUPTS]),
        ("backup_id", "saved", [LOSES_DATA, INTERRUPTS]),
        ("volume_type", "faster", [INTERRUPTS]),
        ("size", 2, []),
    ],
)
def test_a_change_to_an_attached_volume_names_the_server_that_it_interrupts(stage, name, value, impacts):
    scene = stage(ATTACHMENT, DISKS, PLUGGED)
    scene.create()
    disk, server = scene.given["disk"], scene.given["server"]

    effects = disk.kind.update_effects(
        disk.ctx, disk.thing, Change({**disk.thing.values, name: value}, frozenset({name}))
    )

    assert [effect.impact for effect in effects] == impacts
    assert all(effect.target == server.id for effect in effects if effect.impact is INTERRUPTS)


def test_a_delete_names_just_the_volumes_and_ports_that_go_with_the_server(stage):
    given = NETWORK | {"port": ("OS::Neutron::Port", NIC), "kept": DISKS["disk"], "by hand": DISKS["disk"]}
    disks = [{"image": "cirros", "volume_size": 1, "delete_on_termination": True}]
    disks += [{"volume_id": Ref("kept"), "boot_index": -1}]
    entries = ({"port": Ref("port")}, NIC, {"subnet": Ref("subnet")})
    scene = stage(SERVER, given, on(*entries, image=None, block_device_mapping_v2=disks))
    bench, server = scene.bench, scene.create()
    body = {"volumeAttachment": {"volumeId": scene.given["by hand"].id, "delete_on_termination": True}}
    bench.cloud.call("compute", "POST", f"/servers/{server.id}/os-volume_attachments", body, microversion="2.79")
    until(lambda: bench.attribute(scene.given["by hand"], "status") == "in-use")
    volumes = {("volume", row["id"]) for row in server_row(bench, server)["os-extended-volumes:volumes_attached"]}
    parts = volumes | {("port", port) for port in port_ids(bench, server)}

    named = {(effect.target_kind, effect.target) for effect in server.kind.delete_effects(server.ctx, server.thing)}
    bench.delete(server)

    assert parts - named == {("volume", scene.given["kept"].id), ("port", scene.given["port"].id)}
    assert len(named) == 4
    until(lambda: {part for part in parts if not bench.cloud.lookup(*part)} == named)


@rows(
    (SERVER, {}, OFFLINE, [LOSES_DATA]),
    (SERVER, BOOT, ON_ROOT, []),
    (INSTANCE, NETWORK, EC2, [LOSES_DATA, Impact.DESTROYS]),
    (ATTACHMENT, DISKS, PLUGGED, [INTERRUPTS]),
    (ASSOCIATION, PAIR, POINTED, [INTERRUPTS]),
)
def test_a_delete_says_what_else_it_does(stage, row):
    made = stage(*row[:3]).create()

    assert [effect.impact for effect in made.kind.delete_effects(made.ctx, made.thing)] == row[3]


@rows(
    # The type, what it needs, what it is made with, edits that describe the same thing, and edits that do not.
    (
        SERVER,
        FILTERS | {"key": (KEY, IMPORTED), "group": (GROUP, {"policies": ["soft-affinity"]})},
        ONLINE | {"user_data_format": "RAW"},
        [
            {"availability_zone": "nova"},
            {"config_drive": False, "diskConfig": "MANUAL", "admin_user": "me"},
            {"security_groups": ["default"]},
            {"scheduler_hints": {}, "personality": {}, "block_device_mapping": []},
        ],
        [
            {"availability_zone": "elsewhere"},
            {"config_drive": True},
            {"diskConfig": "AUTO"},
            {"key_name": Ref("key")},
            {"security_groups": [Ref("web")]},
            {"scheduler_hints": {"group": Ref("group")}},
            {"user_data": "new"},
        ],
    ),
    (
        SERVER,
        FILTERS | {"key": (KEY, IMPORTED)},
        ONLINE | {"availability_zone": "nova", "key_name": Ref("key"), "security_groups": [Ref("web")]},
        [{"availability_zone": None}, {"availability_zone": ""}],
        [{"key_name": None}, {"security_groups": None}, {"security_groups": [Ref("web"), Ref("db")]}],
    ),
    (
        SERVER,
        BOOT,
        ON_ROOT,
        [
            {"block_device_mapping_v2": [{"volume_id": Ref("root"), "device_name": "/dev/vda", "boot_index": 0}]},
            {
                "block_device_mapping_v2": None,
                "block_device_mapping": [
                    {"volume_id": Ref("root"), "device_name": "vda", "delete_on_termination": False}
                ],
            },
        ],
        [
            {"block_device_mapping_v2": [{"image": "cirros", "volume_size": 1}]},
            {"block_device_mapping_v2": None, **SMALL},
        ],
    ),
    (
        VOLUME,
        {"disk": DISKS["disk"]},
        {"size": 1, "image": "cirros"},
        [{"availability_zone": "nova"}, {"availability_zone": "", "scheduler_hints": {}}, {"image": None}],
        [
            {"availability_zone": "elsewhere"},
            {"image": None, "source_volid": Ref("disk")},
            {"scheduler_hints": {"same_host": [Ref("disk")]}},
        ],
    ),
    (
        KEY,
        {},
        IMPORTED,
        [{"type": "ssh"}, {"public_key": f"{PUBLIC_KEY} me@home\n"}, {"save_private_key": True}],
        [{"type": "x509"}, {"public_key": None}, {"name": "another"}],
    ),
    (KEY, {}, {"name": Unique("key")}, [{"type": "ssh"}], [{"save_private_key": True}, {"public_key": PUBLIC_KEY}]),
    (
        GROUP,
        {},
        {"name": Unique("group")},
        [{"rules": {"max_server_per_host": 1}}, {"name": None}],
        [{"rules": {"max_server_per_host": 2}}, {"policies": ["affinity"]}, {"name": "another"}],
    ),
    (
        "OS::Nova::Flavor",
        {},
        {"name": Unique("flavor"), "ram": 64, "vcpus": 1},
        [{"flavorid": "auto"}, {"name": None}],
        [{"flavorid": "another"}, {"swap": 1}, {"is_public": False}],
    ),
    ("OS::Nova::FloatingIP", NETWORK, {}, [{"pool": "public"}], [{"pool": Ref("net")}]),
    ("AWS::EC2::EIP", {}, {}, [{"Domain": "vpc"}], []),
    (
        INSTANCE,
        FILTERS,
        EC2 | {"SecurityGroups": [Ref("web")]},
        [{"AvailabilityZone": "nova"}, {"SecurityGroups": None, "SecurityGroupIds": [Ref("web")]}, {"UserData": ""}],
        [{"AvailabilityZone": "elsewhere"}, {"SecurityGroupIds": [Ref("db")]}, {"UserData": "new"}],
    ),
    (
        "AWS::EC2::NetworkInterface",
        NETWORK,
        ON_SUBNET | {"PrivateIpAddress": "10.40.0.9"},
        [{"PrivateIpAddress": None}, {"Description": ""}],
        [{"PrivateIpAddress": "10.40.0.8"}, {"Description": "eth1"}],
    ),
    (
        "AWS::EC2::Volume",
        {},
        {"AvailabilityZone": "nova", "Size": 1},
        [{"Tags": []}],
        [{"Size": 2}, {"Tags": [{"Key": "use", "Value": "logs"}]}, {"AvailabilityZone": "elsewhere"}],
    ),
    ("AWS::EC2::SecurityGroup", {}, {"GroupDescription": "a"}, [{"VpcId": "any"}], [{"GroupDescription": "b"}]),
)
def test_only_an_edit_that_asks_for_something_else_replaces(stage, row):
    scene, same, different = stage(*row[:3]), *row[3:]
    made = scene.create()

    assert [edit for edit in same + different if replacing(scene, made, edit)] == different
