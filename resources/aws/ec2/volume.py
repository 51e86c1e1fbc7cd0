"""AWS::EC2::Volume and AWS::EC2::VolumeAttachment."""

from collections.abc import Iterator

from resources.aws.ec2.translated import Translated, as_map, tags
from resources.cinder import volume, volume_attachment
from resources.schema import Flaw, Integer, Reference, Text
from resources.values import Values


class Volume(Translated):
    """A Cinder volume. Nothing about it can change."""

    type_name = "AWS::EC2::Volume"
    inner = volume.Volume()
    properties = {
        "AvailabilityZone": Text(doc="Where it is kept.", required=True, immutable=True),
        "Size": Integer(doc="Its size in GB.", minimum=1, immutable=True),
        "SnapshotId": Reference("backup", doc="A Cinder backup to fill it from.", immutable=True),
        "Tags": tags("Its Cinder metadata.", immutable=True),
    }
    meanings = {"AvailabilityZone": "availability_zone", "Size": "size", "SnapshotId": "backup_id", "Tags": "metadata"}

    def check(self, written: Values) -> Iterator[Flaw]:
        if not written.keys() & {"Size", "SnapshotId"}:
            yield Flaw(("Size",), "is required unless there is a SnapshotId")

    def reshaped(self, values: Values) -> Values:
        return {"metadata": as_map(values.get("Tags"))}


class VolumeAttachment(Translated):
    """Attaches a volume to an instance."""

    type_name = "AWS::EC2::VolumeAttachment"
    inner = volume_attachment.VolumeAttachment()
    properties = {
        "InstanceId": Reference("server", doc="The instance.", required=True, updatable=True),
        "VolumeId": Reference("volume", doc="The volume.", required=True, updatable=True),
        "Device": Text(doc="The device to ask for.", required=True, updatable=True, pattern="/dev/vd[b-z]"),
    }
    meanings = {"InstanceId": "instance_uuid", "VolumeId": "volume_id", "Device": "mountpoint"}
