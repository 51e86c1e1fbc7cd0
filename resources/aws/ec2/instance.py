"""AWS::EC2::Instance."""

import string
from collections.abc import Iterator
from typing import Any

from resources.aws.ec2.translated import ANY_ADDRESS, PAIR, Translated, as_map, maps_in, tags
from resources.nova.servers.server import Server
from resources.schema import Address, Attribute, Boolean, Flaw, Integer, ListOf, Map, Number, Reference, Text
from resources.values import Values, has_unknown

_NO_SUCH = "OpenStack has no such setting"
_INTERFACE = Map({"NetworkInterfaceId": Reference("port", required=True), "DeviceIndex": Integer(minimum=0)})
_EBS = {
    "SnapshotId": Reference("snapshot", doc="The snapshot from which to make the volume.", required=True),
    "VolumeSize": Integer(doc="Its size in GB.", minimum=1),
    "DeleteOnTermination": Boolean(doc="Whether it is deleted with the instance.", default=True),
    "VolumeType": Reference("volume_type", doc="Its Cinder type."),
    "Iops": Number(unsupported=_NO_SUCH),
}
_MAPPING = {
    "DeviceName": Text(doc="The device's name; vda is booted from.", required=True),
    "Ebs": Map(_EBS, doc="The volume to make.", required=True),
    "NoDevice": Map(unsupported=_NO_SUCH),
    "VirtualName": Text(unsupported=_NO_SUCH),
}
_EBS_FIELDS = {
    "SnapshotId": "snapshot_id",
    "VolumeSize": "volume_size",
    "DeleteOnTermination": "delete_on_termination",
    "VolumeType": "volume_type",
}
_ADDRESS = Attribute("One of its addresses.", volatile=True)
_ADDRESSES = ("PrivateIp", "PublicIp", "PrivateDnsName", "PublicDnsName")


class Instance(Translated):
    """A Nova server."""

    type_name = "AWS::EC2::Instance"
    inner = Server()
    properties = {
        "ImageId": Reference("image", doc="The image to boot.", required=True),
        "InstanceType": Reference("flavor", doc="The flavor.", required=True, updatable=True),
        "KeyName": Reference("keypair", doc="The key pair that may sign in, as ec2-user."),
        "AvailabilityZone": Text(doc="Where it runs."),
        "SecurityGroups": ListOf(Reference("security_group"), doc="For the port that it makes.", ordered=False),
        "SecurityGroupIds": ListOf(Reference("security_group"), doc="The same, by id.", ordered=False),
        "NetworkInterfaces": ListOf(_INTERFACE, doc="Its ports; each may be just an id.", updatable=True),
        "SubnetId": Reference("subnet", doc="Where to make a port, unless it is given some.", updatable=True),
        "Tags": tags("Its Nova metadata.", updatable=True),
        "NovaSchedulerHints": ListOf(PAIR, doc="Hints for Nova's scheduler. A repeated key gives a list."),
        "UserData": Text(doc="A script to run at first boot."),
        "Volumes": ListOf(
            Map({"VolumeId": Reference("volume", required=True), "Device": Text(required=True)}),
            doc="Existing volumes to attach.",
        ),
        "BlockDeviceMappings": ListOf(Map(_MAPPING), doc="Volumes to make from snapshots."),
        "Monitoring": Boolean(default=False, unsupported=_NO_SUCH),
        "SourceDestCheck": Boolean(
            doc="If false, the port on its SubnetId may send from any address.", default=True, updatable=True
        ),
        "PrivateIpAddress": Address(doc="Its address on its SubnetId. By default Neutron picks.", updatable=True),
        "PlacementGroupName": Reference("server_group", doc="The Nova server group that it joins."),
        "Tenancy": Text(default="default", unsupported=_NO_SUCH),
        "DisableApiTermination": Boolean(default=False, unsupported="protect the resource instead"),
        **dict.fromkeys(("KernelId", "RamDiskId"), Text(unsupported="Nova takes it from the image")),
    }
    attributes = {"AvailabilityZone": Attribute("Where it runs."), **dict.fromkeys(_ADDRESSES, _ADDRESS)}
    meanings = {
        "ImageId": "image",
        "InstanceType": "flavor",
        "KeyName": "key_name",
        "AvailabilityZone": "availability_zone",
        "NetworkInterfaces": "networks",
        "SubnetId": "networks",
        "PrivateIpAddress": "networks",
        "SourceDestCheck": "networks",
        "Tags": "metadata",
        "UserData": "user_data",
        "Volumes": "block_device_mapping",
        "BlockDeviceMappings": "block_device_mapping",
        "SecurityGroups": "security_groups",
        "SecurityGroupIds": "security_groups",
        "NovaSchedulerHints": "scheduler_hints",
        "PlacementGroupName": "scheduler_hints",
    }

    def translate(self, given: Values) -> Values:
        listed = given.get("NetworkInterfaces")
        if not isinstance(listed, list):
            return given
        return {**given, "NetworkInterfaces": [{"NetworkInterfaceId": n} if isinstance(n, str) else n for n in listed]}

    def check(self, written: Values) -> Iterator[Flaw]:
        for name in ("SecurityGroups", "SecurityGroupIds"):
            if isinstance(written.get(name), list) and written[name] and maps_in(written.get("NetworkInterfaces")):
                yield Flaw((name,), "cannot be given with NetworkInterfaces", "Set GroupSet on the interfaces.")
        if "PlacementGroupName" in written and "group" in _hints(maps_in(written.get("NovaSchedulerHints"))):
            yield Flaw(("PlacementGroupName",), 'cannot be given with the scheduler hint "group"')
        if "SubnetId" not in written or maps_in(written.get("NetworkInterfaces")):
            for name in _of_own_port(written):
                if not has_unknown(written[name]):
                    yield Flaw((name,), "needs SubnetId, and no NetworkInterfaces", "Or set it on an interface.")

    def reshaped(self, values: Values) -> Values:
        groups = (values.get(name) for name in ("SecurityGroups", "SecurityGroupIds"))
        group = {"group": values["PlacementGroupName"]} if "PlacementGroupName" in values else {}
        return {
            "admin_user": "ec2-user",
            "networks": _networks(values),
            "metadata": as_map(values.get("Tags")),
            "security_groups": [*dict.fromkeys(g for listed in groups if isinstance(listed, list) for g in listed)],
            "scheduler_hints": _hints(maps_in(values.get("NovaSchedulerHints"))) | group,
            "block_device_mapping": [*_devices(values)],
        }

    def own_attributes(self, inner: Values) -> Values:
        zone = inner["show"].get("OS-EXT-AZ:availability_zone")
        return {"AvailabilityZone": zone, **dict.fromkeys(_ADDRESSES, inner["first_address"] or "0.0.0.0")}


def _networks(values: Values) -> list[Values] | None:
    def position(pair: tuple[int, Values]) -> Any:
        index = pair[1].get("DeviceIndex")
        return pair[0] if index is None or has_unknown(index) else index

    interfaces = sorted(enumerate(maps_in(values.get("NetworkInterfaces"))), key=position)
    ports: list[Values] = [{"port": interface.get("NetworkInterfaceId")} for _, interface in interfaces]
    if ports or "SubnetId" not in values:
        return ports or None
    own = {"subnet": values["SubnetId"]}
    if "PrivateIpAddress" in values:
        own["fixed_ip"] = values["PrivateIpAddress"]
    if values.get("SourceDestCheck") is False:
        own["port_extra_properties"] = {"allowed_address_pairs": ANY_ADDRESS}
    return [own]


def _of_own_port(written: Values) -> list[str]:
    """Return the names of the given properties that are about the port which the instance makes for itself."""
    return [name for name in ("PrivateIpAddress", "SourceDestCheck") if written.get(name, True) is not True]


def _hints(pairs: list[Values]) -> dict[str, Any]:
    hints: dict[Any, list[Any]] = {}
    for pair in pairs:
        hints.setdefault(pair.get("Key"), []).append(pair.get("Value"))
    return {key: listed if len(listed) > 1 else listed[0] for key, listed in hints.items()}


def _devices(values: Values) -> Iterator[Values]:
    for mapping in maps_in(values.get("BlockDeviceMappings")):
        for ebs in maps_in([mapping.get("Ebs")]):
            fields = {field: ebs[name] for name, field in _EBS_FIELDS.items() if name in ebs}
            yield {"device_name": mapping.get("DeviceName", ""), **fields}
    for volume in maps_in(values.get("Volumes")):
        disk = volume.get("Device", "").rstrip(string.digits)  # templates name a partition, such as /dev/vdc1
        yield {"device_name": disk, "volume_id": volume.get("VolumeId")}
