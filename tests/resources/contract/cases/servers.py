"""The properties of servers and instances that the cases in nova.py and ec2.py leave out."""

from tests.resources.contract import outside
from tests.resources.contract.case import Case, Ref, Unique, put, showing
from tests.resources.contract.cases.cinder import VOLUME
from tests.resources.contract.cases.nova import NETWORK, ROUTED
from tests.resources.nova.scenery import OFFLINE, PUBLIC_KEY, SERVER, SMALL

MAC, OTHER_MAC = "fa:16:3e:00:00:21", "fa:16:3e:00:00:22"
EXTRAS = {
    "key": ("OS::Nova::KeyPair", {"name": Unique("key"), "public_key": PUBLIC_KEY}),
    "together": ("OS::Nova::ServerGroup", {"policies": ["soft-affinity"]}),
    "group": ("OS::Neutron::SecurityGroup", {"name": Unique("web")}),
}
PLACED = {"key_name": Unique("key"), "OS-EXT-AZ:availability_zone": "nova", "server_groups": [Ref("together")]}
SNAPSHOT = {"snapshot": outside.copy_of_volume("snapshot")}
DISKS = {"volume": VOLUME, "data": VOLUME}


def shows(created, updated=None):
    return showing("compute", "/servers/{id}", "server", created, updated, microversion="2.71")


def disks(cloud, thing):
    """Each volume's device, size, snapshot and whether it is deleted with the server."""
    path, seen = f"/servers/{thing.physical_id}/os-volume_attachments", []
    for held in cloud.call("compute", "GET", path, microversion="2.79")["volumeAttachments"]:
        volume = cloud.call("block-storage", "GET", f"/volumes/{held['volumeId']}")["volume"]
        seen.append([volume["size"], volume["snapshot_id"], held["delete_on_termination"]])
    return sorted(seen, key=lambda disk: disk[0])


def ports(*names):
    def look(cloud, thing):
        rows = cloud.rows("network", "/ports", "ports", {"device_id": thing.physical_id})
        for row in rows:
            row["addresses"] = len(row["fixed_ips"])
            row["floating"] = [
                ip["id"] for ip in cloud.rows("network", "/floatingips", "floatingips", {"port_id": row["id"]})
            ]
        return [[row[name] for name in names] for row in sorted(rows, key=lambda row: row["mac_address"])]

    return look


def extra(**settings):
    return {"networks": [{"network": Ref("net"), "port_extra_properties": settings}]}


PAIR = {"ip_address": "10.50.0.1", "mac_address": OTHER_MAC}
TUNED = {
    "mac_address": MAC,
    "binding:vnic_type": "normal",
    "value_specs": {"extra_dhcp_opts": [{"opt_name": "mtu", "opt_value": "1400"}]},
}

CASES = [
    Case(
        SERVER,
        SMALL
        | {"networks": [{"network": Ref("net"), "tag": "front"}], "security_groups": [Ref("group")]}
        | {"key_name": Ref("key"), "availability_zone": "nova", "scheduler_hints": {"group": Ref("together")}}
        | {"admin_user": "ann", "admin_pass": "first", "config_drive": True, "diskConfig": "AUTO"}
        | {"personality": {"/etc/motd": "hello"}, "flavor_update_policy": "RESIZE", "name": "web"},
        label="options",
        given=NETWORK | EXTRAS,
        unseen=("admin_user", "personality", "scheduler_hints"),
        update={"name": "shop", "admin_pass": "second", "flavor_update_policy": "REPLACE"},
        by_hand=put("compute", "/servers/{id}", {"server": {"accessIPv4": "10.40.0.99"}}),
        **shows(
            PLACED | {"name": "web", "OS-DCF:diskConfig": "AUTO", "security_groups": [{"name": Unique("web")}]},
            {"name": "shop"},
        ),
    ),
    Case(
        SERVER,
        OFFLINE
        | {"user_data": "one", "user_data_format": "RAW", "user_data_update_policy": "REBUILD"}
        | {"image_update_policy": "REBUILD", "software_config_transport": "POLL_SERVER_HEAT"}
        | {"key_name": Ref("key"), "diskConfig": "AUTO", "metadata": {"role": "web"}, "tags": ["blue"]},
        label="rebuilt-whole",
        given={"key": EXTRAS["key"]},
        update={"user_data": "two"},
        touches=("OS-SRV-USG:launched_at",),
        by_hand=put("compute", "/servers/{id}", {"server": {"accessIPv4": "10.40.0.99"}}),
        **shows({"status": "ACTIVE", "key_name": Unique("key"), "metadata": {"role": "web"}}),
    ),
    Case(
        SERVER,
        OFFLINE | {"diskConfig": "AUTO", "metadata": {"role": "web"}},
        label="resized-whole",
        update={"flavor": "m1.small"},
        touches=("OS-SRV-USG:launched_at",),
        **shows({"flavor/original_name": "m1.tiny", "OS-DCF:diskConfig": "AUTO"}, {"flavor/original_name": "m1.small"}),
    ),
    Case(
        SERVER,
        SMALL | extra(**TUNED, allowed_address_pairs=[PAIR], port_security_enabled=True),
        label="own-port",
        findable=False,  # the reply that is lost is about its port
        given=NETWORK,
        update=extra(**TUNED, admin_state_up=False),
        touches=("ports",),
        look=ports("mac_address", "allowed_address_pairs", "admin_state_up", "extra_dhcp_opts"),
        created=[[MAC, [PAIR], True, [{"opt_name": "mtu", "opt_value": "1400", "ip_version": 4}]]],
        updated=[[MAC, [], False, [{"opt_name": "mtu", "opt_value": "1400", "ip_version": 4}]]],
    ),
    Case(
        SERVER,
        SMALL | extra(no_fixed_ips=True),
        label="no-address",
        findable=False,  # the reply that is lost is about its port
        given=NETWORK,
        look=ports("addresses"),
        created=[[0]],
        needs=("network:ip_allocation",),
    ),
    Case(
        SERVER,
        SMALL | extra(qos_policy=Ref("policy"), propagate_uplink_status=False),
        label="qos",
        findable=False,  # the reply that is lost is about its port
        given={**NETWORK, "policy": ("OS::Neutron::QoSPolicy", {})},
        look=ports("qos_policy_id", "propagate_uplink_status"),
        created=[[Ref("policy"), False]],
        admin=True,
        needs=("network:qos", "network:uplink-status-propagation"),
    ),
    Case(
        SERVER,
        SMALL | {"networks": [{"port": Ref("port"), "floating_ip": Ref("address")}]},
        label="floating",
        given={
            **ROUTED,
            "port": ("OS::Neutron::Port", {"network": Ref("net"), "fixed_ips": [{"subnet": Ref("subnet")}]}),
            "address": ("OS::Nova::FloatingIP", {}),
        },
        update={"networks": [{"port": Ref("port")}]},
        touches=("addresses", "floatingips"),
        look=ports("id", "floating"),
        created=[[Ref("port"), [Ref("address")]]],
        updated=[[Ref("port"), []]],
    ),
    Case(
        SERVER,
        OFFLINE
        | {
            "block_device_mapping": [
                {"device_name": "vdb", "volume_id": Ref("data")},
                {"device_name": "vdc", "snapshot_id": Ref("snapshot"), "volume_size": 2, "delete_on_termination": True},
            ]
        },
        label="old-disks",
        given=DISKS,
        outside=SNAPSHOT,
        look=disks,
        created=[[1, None, False], [2, Ref("snapshot"), True]],
    ),
    Case(
        SERVER,
        {
            "flavor": Ref("flavor"),
            "networks": OFFLINE["networks"],
            "block_device_mapping_v2": [
                {"image": "cirros", "volume_size": 3, "delete_on_termination": True, "volume_type": "__DEFAULT__"}
                | {"device_name": "vda", "device_type": "disk", "disk_bus": "virtio", "boot_index": 0},
                {"volume_id": Ref("data"), "boot_index": -1},
                {"snapshot_id": Ref("snapshot"), "volume_size": 2, "boot_index": -1, "delete_on_termination": True},
                {"swap_size": 16},
                {"ephemeral_size": 1, "ephemeral_format": "ext4"},
            ],
        },
        label="disks",
        given={**DISKS, "flavor": ("OS::Nova::Flavor", {"ram": 64, "vcpus": 1, "disk": 1, "swap": 16, "ephemeral": 1})},
        outside=SNAPSHOT,
        look=disks,
        created=[[1, None, False], [2, Ref("snapshot"), True], [3, None, True]],
        admin=True,
    ),
    Case(
        "AWS::EC2::Instance",
        {"ImageId": "cirros", "InstanceType": "m1.tiny", "SubnetId": Ref("subnet"), "AvailabilityZone": "nova"}
        | {"KeyName": Ref("key"), "NovaSchedulerHints": [{"Key": "group", "Value": Ref("together")}]}
        | {"SecurityGroups": [Unique("web")], "SecurityGroupIds": [Ref("group")]},
        label="options",
        given=NETWORK | EXTRAS,
        findable=False,
        **shows(PLACED | {"security_groups": [{"name": Unique("web")}]}),
    ),
    Case(
        "AWS::EC2::Instance",
        {
            "ImageId": "cirros",
            "InstanceType": "m1.tiny",
            "SubnetId": Ref("subnet"),
            "Volumes": [{"VolumeId": Ref("data"), "Device": "/dev/vdb1"}],
            "BlockDeviceMappings": [
                {
                    "DeviceName": "vdc",
                    "Ebs": {
                        "SnapshotId": Ref("snapshot"),
                        "VolumeSize": 2,
                        "DeleteOnTermination": True,
                        "VolumeType": "__DEFAULT__",
                    },
                }
            ],
        },
        label="disks",
        given=NETWORK | DISKS,
        findable=False,
        outside=SNAPSHOT,
        look=disks,
        created=[[1, None, False], [2, Ref("snapshot"), True]],
    ),
]
