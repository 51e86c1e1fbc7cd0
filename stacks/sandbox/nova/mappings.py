"""Block device mappings: the volumes that a request to boot a server asks for."""

import json

from stacks.sandbox import glance
from stacks.sandbox.cinder import base as cinder
from stacks.sandbox.cinder import snapshots, volumes
from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.checks import anything, boolean, integer, listed, one_of, optional, record, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.nova import disks

NO_BOOT_ORDER = (
    "Block Device Mapping is Invalid: Boot sequence for the instance and image/block device mapping combination"
    " is not valid."
)
SOURCES = {"image": "imageRef", "snapshot": "snapshot_id"}
MAPPING = {
    "source_type": one_of("volume", "image", "snapshot", "blank"),
    "destination_type": one_of("volume", "local"),
    "uuid": text(),
    "boot_index": optional(integer(-(2**31))),
    "volume_size": optional(integer(1)),
    "volume_type": optional(text()),
    "device_name": optional(text()),
    "delete_on_termination": boolean,
    "tag": text(60, 1),
    **dict.fromkeys(("guest_format", "disk_bus", "device_type", "no_device"), anything),
}
MAPPINGS = listed(record(MAPPING, ["source_type"]), 26)
OLD_MAPPINGS = listed(record(MAPPING | {"volume_id": text(), "snapshot_id": text()}), 26)


def check_boot_order(mappings: list[Doc]) -> None:
    """Even with an `imageRef`: once there are mappings, the image needs one too."""
    order = sorted(each["boot_index"] for each in mappings if each.get("boot_index") is not None)
    order = [index for index in order if index >= 0]
    if mappings and (not order or order != list(range(len(order)))):
        raise Refusal(400, NO_BOOT_ORDER)


def modernize(mapping: Doc) -> Doc:
    """A `block_device_mapping` entry as one of `block_device_mapping_v2`."""
    kind = "snapshot" if "snapshot_id" in mapping else "volume"
    root = (mapping.get("device_name") or "").removeprefix("/dev/") in ("vda", "sda", "xvda")
    changes = {"source_type": kind, "uuid": mapping.get(f"{kind}_id", ""), "boot_index": 0 if root else -1}
    return mapping | changes | {"destination_type": "volume"}


def snapshot_disks(call: Call, server: Doc, name: str) -> Doc:
    """Snapshot each volume of a server that boots from one, and return the properties of the image that lists them."""
    listed = []
    for disk in server["disks"]:
        snapshot = snapshots.take(call, call.store.need("volume", disk["volume"]), {"name": f"snapshot for {name}"})
        mapping = {"source_type": "snapshot", "destination_type": "volume", "snapshot_id": snapshot["id"]}
        mapping |= {"boot_index": 0 if disk["root"] else None, "device_name": disk["device"]}
        listed.append(
            mapping | {"volume_size": snapshot["size"], "delete_on_termination": disk["delete_on_termination"]}
        )
    return {"block_device_mapping": json.dumps(listed), "bdm_v2": "True", "root_device_name": disks.DEVICES[0]}


def of_image(call: Call, image_id: str) -> list[Doc]:
    """Return the mappings that an image brings with it."""
    image = glance.visible(call, image_id) or {}
    try:
        listed = json.loads(image.get("block_device_mapping", "[]"))
        return list(MAPPINGS([{"uuid": each.pop("snapshot_id", ""), **each} for each in listed]))
    except (ValueError, TypeError, AttributeError):
        raise Refusal(
            400, "Block Device Mapping is Invalid: the image's block_device_mapping cannot be read."
        ) from None


def map_at_boot(call: Call, server: Doc, mapping: Doc) -> None:
    source, id = mapping["source_type"], mapping.get("uuid", "")
    if mapping.get("volume_type") and not call.since(67):
        raise Refusal(400, "Additional properties are not allowed ('volume_type' was unexpected)")
    if mapping.get("destination_type", "local" if source in ("blank", "image") else "volume") == "local":
        return
    if source in ("image", "blank") and not mapping.get("volume_size"):
        raise Refusal(400, "Block Device Mapping is Invalid: a volume made from an image or blank needs a volume_size.")
    try:
        given = {"size": mapping.get("volume_size"), "volume_type": mapping.get("volume_type"), "name": ""}
        given |= {SOURCES[source]: id} if source in SOURCES else {}
        volume = (
            cinder.get(call, "volume", id)
            if source == "volume"
            else volumes.make(call, given) | {"status": "available"}
        )
    except Refusal as refusal:
        if refusal.status == 413:
            raise Refusal(403, refusal.message) from None
        raise Refusal(400, f"Block Device Mapping is Invalid: failed to get {source} {id}. {refusal.message}") from None
    if mapping.get("boot_index") == 0 and source == "volume" and volume["bootable"] != "true":
        raise Refusal(400, f"Block Device {id} is not bootable.")
    disks.reserve(call, server, volume, mapping | {"root": mapping.get("boot_index") == 0})
