"""What a template may say about a volume, and ask of it."""

import json
from typing import Any

from resources.cinder.changes import TOKEN
from resources.rest import SHOW
from resources.schema import Attribute, Boolean, Integer, Map, Reference, Schema, Text
from resources.values import Values

PROPERTIES: Schema = {
    "name": Text(doc="Its name.", updatable=True, max_length=255),
    "description": Text(doc="What it is for.", updatable=True, max_length=255),
    "size": Integer(doc="Its size in GB. It can grow, and never shrinks.", updatable=True, minimum=1),
    "availability_zone": Text(doc="Where it is kept."),
    "volume_type": Reference("volume_type", doc="Its type.", updatable=True),
    "image": Reference("image", doc="An image to fill it from.", formerly="imageRef"),
    "snapshot_id": Reference("snapshot", doc="A snapshot to fill it from."),
    "source_volid": Reference("volume", doc="A volume to copy."),
    "backup_id": Reference("backup", doc="A backup to restore. A new one overwrites the data.", updatable=True),
    "metadata": Map(doc="Keys and values that Cinder keeps, as text or JSON.", default={}, updatable=True),
    "scheduler_hints": Map(doc="Hints for Cinder's scheduler."),
    "read_only": Boolean(doc="Whether servers may only read it. It is detached while this changes.", updatable=True),
    "multiattach": Boolean(doc="Insists that servers can share it, which its type decides.", updatable=True),
}
ATTRIBUTES = {
    "display_name": Attribute("Its name."),
    "display_description": Attribute("Its description."),
    "size": Attribute("Its size in GB."),
    "availability_zone": Attribute("Where it is kept."),
    "volume_type": Attribute("The name of its type."),
    "snapshot_id": Attribute("The snapshot that it was filled from."),
    "source_volid": Attribute("The volume that it is a copy of."),
    "created_at": Attribute("When it was made."),
    "bootable": Attribute("Whether a server can boot from it."),
    "encrypted": Attribute("Whether it is encrypted."),
    "multiattach": Attribute("Whether several servers can share it.", heat_type="boolean"),
    "metadata": Attribute("Its metadata, as JSON."),
    "metadata_values": Attribute("Its metadata.", heat_type="map"),
    "status": Attribute("Its status.", volatile=True),
    "attachments": Attribute("Where it is attached, as text.", volatile=True),
    "attachments_list": Attribute("Where it is attached.", heat_type="list", volatile=True),
    "show": SHOW,
}


def exposed(volume: Values) -> dict[str, Any]:
    metadata = {key: value for key, value in volume["metadata"].items() if key != TOKEN}
    fields = {name: None if volume[name] is None else str(volume[name]) for name in ATTRIBUTES if name in volume}
    return fields | {
        "display_name": volume["name"],
        "display_description": volume["description"],
        "multiattach": volume.get("multiattach", False),
        "metadata": json.dumps(metadata),
        "metadata_values": metadata,
        "attachments_list": volume["attachments"],
        "show": {**volume, "metadata": metadata},
    }
