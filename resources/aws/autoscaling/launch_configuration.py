from collections.abc import Iterable

from resources.contract import Cloud, Context, Done, Failure, ResourceType
from resources.schema import Boolean, Flaw, ListOf, Map, Number, Reference, Text
from resources.values import Values

NOT_IN_NOVA = "Nova has no such setting"
EBS = {
    "SnapshotId": Reference("snapshot", doc="The snapshot to make the volume from.", required=True),
    "VolumeSize": Text(doc="Its size in GiB."),
    "DeleteOnTermination": Boolean(doc="Whether it is deleted with the instance.", default=True),
    "Iops": Number(unsupported=NOT_IN_NOVA),
    "VolumeType": Reference("volume_type", doc="Its Cinder type."),
}
DEVICE = {
    "DeviceName": Text(doc="A name such as vdb.", required=True),
    "Ebs": Map(EBS, doc="The volume.", required=True),
    "NoDevice": Map(unsupported=NOT_IN_NOVA),
    "VirtualName": Text(unsupported=NOT_IN_NOVA),
}


class LaunchConfiguration(ResourceType):
    """What the instances of a group are made from. They also get its metadata."""

    type_name = "AWS::AutoScaling::LaunchConfiguration"
    known_by = "name"
    properties = {
        "ImageId": Reference("image", doc="Their image."),
        "InstanceType": Reference("flavor", doc="Their flavor."),
        "KeyName": Reference("keypair", doc="Their key pair."),
        "SecurityGroups": ListOf(Text(), doc="The names of their security groups."),
        "InstanceId": Reference("server", doc="A server from which to take any of those four that are not given."),
        "UserData": Text(doc="Their user data."),
        "BlockDeviceMappings": ListOf(Map(DEVICE), doc="Their volumes."),
        "NovaSchedulerHints": ListOf(
            Map({"Key": Text(required=True), "Value": Text(required=True)}), doc="Hints for Nova's scheduler."
        ),
        "KernelId": Text(unsupported=NOT_IN_NOVA),
        "RamDiskId": Text(unsupported=NOT_IN_NOVA),
    }

    def check(self, written: Values) -> Iterable[Flaw]:
        missing = (
            [] if "InstanceId" in written else [name for name in ("ImageId", "InstanceType") if name not in written]
        )
        return [Flaw((name,), "is required where there is no InstanceId") for name in missing]

    def create(self, ctx: Context, values: Values) -> Done:
        if "InstanceId" not in values:
            return Done(ctx.token)
        return Done(ctx.token, data=taken_from_server(ctx.cloud, values))


def taken_from_server(cloud: Cloud, values: Values) -> Values:
    """Return the image, flavor, key pair and security groups of the server that `InstanceId` names."""
    server = cloud.call("compute", "GET", f"/servers/{values['InstanceId']}")["server"]
    if not (server["image"] or "ImageId" in values):
        raise Failure(f"the server {server['name']} boots from a volume, so a launch configuration must give ImageId")
    taken = {
        "ImageId": server["image"] and server["image"]["id"],
        "InstanceType": server["flavor"]["id"],
        "KeyName": server.get("key_name"),
        "SecurityGroups": sorted({group["name"] for group in server.get("security_groups", ())}),
    }
    return {name: value for name, value in taken.items() if value}
