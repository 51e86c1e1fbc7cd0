"""The disks that a server boots with: `block_device_mapping` and `block_device_mapping_v2`."""

from collections.abc import Iterator
from typing import Any

from resources.contract import SPARING, Claim, Context, Failure, NotYet, Thing
from resources.nova import volumes
from resources.schema import Boolean, Flaw, Integer, ListOf, Map, Property, Reference, Text
from resources.values import Values, has_unknown

OLD, NEW = "block_device_mapping", "block_device_mapping_v2"

_SOURCES = {"volume_id": "volume", "snapshot_id": "snapshot", "image": "image"}
_SENT = ("device_name", "device_type", "disk_bus", "boot_index", "volume_size", "delete_on_termination", "volume_type")
_SHARED = {
    "volume_id": Reference("volume", doc="An existing volume."),
    "snapshot_id": Reference("snapshot", doc="A snapshot from which to make a volume."),
    "volume_size": Integer(doc="The size of the volume that is made, in GB."),
    "delete_on_termination": Boolean(doc="Whether the volume is deleted with the server."),
}
_ONLY_NEW = {
    "device_name": Text(doc="The device's name, such as vdb."),
    "image": Reference("image", doc="An image from which to make a volume.", formerly="image_id"),
    "swap_size": Integer(doc="The size of a local swap disk, in MB."),
    "ephemeral_size": Integer(doc="The size of a blank local disk, in GB.", minimum=1),
    "ephemeral_format": Text(doc="The blank disk's file system.", allowed=("ext2", "ext3", "ext4", "xfs", "ntfs")),
    "device_type": Text(doc="What the guest sees.", allowed=("cdrom", "disk")),
    "disk_bus": Text(doc="The device's bus.", allowed=("ide", "lame_bus", "sata", "scsi", "usb", "virtio")),
    "boot_index": Integer(doc="Its place in the boot order; -1 for none. A volume's is 0 unless given."),
    "volume_type": Reference("volume_type", doc="The type of the volume that is made."),
}
PROPERTIES: dict[str, Property] = {
    OLD: ListOf(
        Map({"device_name": Text(doc="The device's name; vda is booted from.", required=True), **_SHARED}),
        doc="Volumes to boot with, in the older form.",
    ),
    NEW: ListOf(Map(_SHARED | _ONLY_NEW), doc="Volumes and local disks to boot with."),
}


def devices(values: Values) -> list[Values]:
    """Return every known device, in the newer form."""
    old = [{**d, "boot_index": 0 if volumes.is_boot_device(d.get("device_name")) else -1} for d in _listed(values, OLD)]
    return [*old, *_listed(values, NEW)]


def is_root(device: Values) -> bool:
    return bool(device.keys() & _SOURCES.keys()) and device.get("boot_index", 0) == 0


def boots_from_volume(values: Values) -> bool:
    return any(map(is_root, devices(values)))


def boots_from(values: Values, volume_id: str) -> bool:
    return any(is_root(device) and device.get("volume_id") == volume_id for device in devices(values))


def check(written: Values) -> Iterator[Flaw]:
    if _listed(written, OLD) and _listed(written, NEW):
        yield Flaw((NEW,), f"cannot be given with {OLD}")
    for name, choices in ((OLD, "volume_id, snapshot_id"), (NEW, "volume_id, snapshot_id, image, swap, ephemeral")):
        for n, device in enumerate(_listed(written, name)):
            given = [device[key] for key in (*_SOURCES, "swap_size") if key in device]
            given += [device[key] for key in ("ephemeral_size", "ephemeral_format") if key in device][:1]
            if not given or sum(not has_unknown(value) for value in given) > 1:
                yield Flaw((name, n), f"needs exactly one of: {choices}")
    roots = [device for device in _listed(written, NEW) if is_root(device) and not has_unknown(device)]
    if len(roots) + ("image" in written and not has_unknown(written["image"])) > 1:
        yield Flaw((NEW,), "gives the server more than one thing to boot from", "Set boot_index to -1 on the others.")
    if "image" not in written and not boots_from_volume(written) and not has_unknown([*map(written.get, (OLD, NEW))]):
        yield Flaw(("image",), "is required unless the server boots from a volume")


def same(one: Values, other: Values) -> bool:
    """True if both ask Nova for the same disks, in either form, and whether or not defaults are written out."""

    def normalized(values: Values) -> list[Values]:
        listed = ({"device_type": "disk", **_mapping(device)} for device in devices(values))
        return [{**each, "device_name": each.get("device_name", "").removeprefix("/dev/")} for each in listed]

    known = not has_unknown([values.get(name) for values in (one, other) for name in PROPERTIES])
    return known and normalized(one) == normalized(other)


def for_boot(ctx: Context, values: Values) -> list[dict[str, Any]]:
    """Return the mappings of the boot request.

    Nova also honours `delete_on_termination` when a build fails or is given up. So an existing volume gets the flag
    only once the server runs, from `set_fates`.
    """
    listed = [_mapping(device) for device in devices(values)]
    for each in listed:
        if each["source_type"] == "volume" and each["delete_on_termination"] and volumes.can_set_fate(ctx):
            each["delete_on_termination"] = False
    if not listed or boots_from_volume(values):
        return listed
    local = {"destination_type": "local", "boot_index": 0, "delete_on_termination": True}
    return [{"uuid": values["image"], "source_type": "image", **local}, *listed]  # any list must have the root disk


def claims(values: Values) -> Iterator[Claim]:
    """Claim the existing volumes. Nova never detaches a boot volume, so its server goes first, and must spare it."""
    name = _written_in(values)
    for device in devices(values):
        if "volume_id" in device and not has_unknown(device["volume_id"]):
            yield Claim("volume", device["volume_id"], name, releasable=not is_root(device))
            if is_root(device) and device.get("delete_on_termination"):
                yield Claim("volume", device["volume_id"], name, releasable=True)


def made_for(values: Values, server: Values) -> list[str]:
    """Return the ids of a new server's volumes that Nova made for it."""
    given = {device.get("volume_id") for device in devices(values)}
    return [volume_id for volume_id in volumes.listed_by(server) if volume_id not in given]


def own_volumes(thing: Thing) -> list[str]:
    """Return the ids of the volumes that were made for the server, or were last seen to be deleted with it."""
    return sorted({*thing.data.get("volumes", ()), *volumes.deleted_with(thing.attributes.get("show") or {})})


def sparing(ctx: Context, values: Values, volume_id: str) -> str:
    """Return the property that has an existing volume deleted with the server, if Nova can be told otherwise."""
    asked = any(d.get("volume_id") == volume_id and d.get("delete_on_termination") for d in devices(values))
    return _written_in(values) if asked and volumes.can_set_fate(ctx) else ""


def release(ctx: Context, values: Values, server: Values, claim: Claim) -> NotYet | None:
    volume_id = claim.key
    if claim.kind != SPARING and not boots_from(values, volume_id):
        return volumes.detach(ctx, server["id"], volume_id)
    if volume_id not in volumes.deleted_with(server):
        return None
    if not volumes.can_set_fate(ctx):
        raise Failure(f"This Nova would delete volume {volume_id} with the server, and cannot be told not to.")
    volumes.set_fate(ctx, server["id"], volume_id, deleted=False)
    return None


def take_back(ctx: Context, values: Values, server: Values) -> NotYet | None:
    """Attach the existing volumes again, after a release."""
    for device in devices(values):
        if volume_id := device.get("volume_id"):
            name = device.get("device_name")
            if wait := volumes.attach(ctx, server["id"], volume_id, name and f"/dev/{name.removeprefix('/dev/')}"):
                return wait
    set_fates(ctx, values, server["id"])
    return None


def set_fates(ctx: Context, values: Values, server_id: str) -> None:
    """Tell Nova which of the existing volumes are to be deleted with the server."""
    for device in devices(values):
        if "volume_id" in device and device.get("delete_on_termination") and volumes.can_set_fate(ctx):
            volumes.set_fate(ctx, server_id, device["volume_id"], deleted=True)


def _written_in(values: Values) -> str:
    return OLD if values.get(OLD) else NEW


def _mapping(device: Values) -> dict[str, Any]:
    return _origin(device) | {key: device[key] for key in _SENT if key in device}


def _origin(device: Values) -> dict[str, Any]:
    for key, source in _SOURCES.items():
        if key in device:
            volume = {"destination_type": "volume", "boot_index": 0, "delete_on_termination": False}
            return {"uuid": device[key], "source_type": source, **volume}
    local = {"source_type": "blank", "destination_type": "local", "boot_index": -1, "delete_on_termination": True}
    if "swap_size" in device:
        return local | {"guest_format": "swap", "volume_size": device["swap_size"]}
    fields = {"ephemeral_size": "volume_size", "ephemeral_format": "guest_format"}
    return local | {field: device[key] for key, field in fields.items() if key in device}


def _listed(values: Values, name: str) -> list[Values]:
    listed = values.get(name)
    return [device for device in listed if isinstance(device, dict)] if isinstance(listed, list) else []
