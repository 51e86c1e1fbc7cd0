"""Volumes and their metadata."""

from stacks.sandbox import glance
from stacks.sandbox.cinder import types
from stacks.sandbox.cinder.base import LABELS, api, check_quota, get, links, list_page, new, relabel, save
from stacks.sandbox.core.calls import HOST, ZONE, Call, Refusal, public
from stacks.sandbox.core.checks import (
    STRINGS,
    Fields,
    Since,
    boolean,
    identifier,
    integer,
    one_of,
    optional,
    read,
    section,
    text,
)
from stacks.sandbox.core.contents import CONTENT, content_of
from stacks.sandbox.core.store import Doc
from stacks.sandbox.core.transitions import later, step

FIELDS: Fields = {
    **LABELS,
    "size": optional(integer(1)),
    "metadata": optional(STRINGS),
    "volume_type": optional(text()),
    "availability_zone": optional(text()),
    "imageRef": optional(text()),
    "snapshot_id": optional(identifier),
    "source_volid": optional(identifier),
    "backup_id": Since(47, optional(identifier)),
    "multiattach": optional(boolean),
    **dict.fromkeys(("consistencygroup_id", "group_id"), one_of(None)),
}
FILTERS = {"name", "status", "metadata", "bootable", "availability_zone"}
DELETABLE = ("available", "error", "error_restoring", "error_extending", "error_managing")


def view(call: Call, volume: Doc) -> Doc:
    shown = public(volume) | {"links": links(call, "volume", volume)}
    shown["os-vol-tenant-attr:tenant_id"] = shown.pop("project_id")
    if kind := call.store.get("volume_type", volume["_type"]):
        shown["volume_type"] = kind["name"]
    if call.caller.admin:
        shown["os-vol-host-attr:host"] = HOST
    if volume["_readonly"] is not None:
        shown["metadata"] = volume["metadata"] | {"readonly": str(volume["_readonly"])}
    return shown


def _brief(call: Call, volume: Doc) -> Doc:
    return {"id": volume["id"], "name": volume["name"], "links": links(call, "volume", volume)}


def make(call: Call, given: Doc) -> Doc:
    """A volume that is still `creating`, and is not saved yet."""
    source = _source(call, given)
    size = given.get("size") or source.get("size")
    if not size:
        raise Refusal(400, "Invalid input received: Volume size 'None' must be an integer and greater than 0")
    if size < source.get("size", 0):
        raise Refusal(
            400,
            f"Invalid input received: Volume size '{size}'GB cannot be smaller than its source's {source['size']}GB.",
        )
    if (zone := given.get("availability_zone") or ZONE) != ZONE:
        raise Refusal(400, f"Availability zone '{zone}' is invalid.")
    if given.get("multiattach"):
        raise Refusal(400, "multiattach parameter has been removed. Use a multiattach enabled volume type.")
    check_quota(call, volumes=1, gigabytes=size)
    volume = new(
        call, given, size=size, availability_zone=ZONE, user_id=call.caller.user, attachments=[], _readonly=None
    )
    volume |= {name: given.get(name) for name in ("snapshot_id", "source_volid")}
    volume |= {"bootable": source.get("bootable", "false"), "replication_status": None, "consistencygroup_id": None}
    volume |= {name: source[name] for name in ("volume_image_metadata", CONTENT) if name in source}
    return volume | of_type(types.find(call, given.get("volume_type") or source.get("_type") or types.DEFAULT))


def of_type(kind: Doc) -> Doc:
    shared = kind["extra_specs"].get("multiattach") == "<is> True"
    return {
        "_type": kind["id"],
        "volume_type": kind["name"],
        "multiattach": shared,
        "encrypted": bool(kind["_encryption"]),
    }


def inheritance(volume: Doc) -> Doc:
    """What a volume hands on to one that is made from it, or from its snapshot or backup."""
    names = ("size", "bootable", "volume_image_metadata", "_type")
    return {name: volume[name] for name in names if name in volume} | content_of(volume)


def _source(call: Call, given: Doc) -> Doc:
    sources = [name for name in ("imageRef", "snapshot_id", "source_volid", "backup_id") if given.get(name)]
    if len(sources) > 1:
        raise Refusal(400, f"Invalid input received: May specify only one of {', '.join(sources)}")
    if not sources:
        return {}
    if sources == ["imageRef"]:
        return _image(call, given["imageRef"], given.get("size"))
    kind = {"snapshot_id": "snapshot", "source_volid": "volume", "backup_id": "backup"}[sources[0]]
    source = get(call, kind, given[sources[0]])
    if source["status"] not in ("available", "in-use"):
        raise Refusal(400, f"Invalid {kind}: Originating {kind} status must be one of 'available' values")
    return inheritance(source) if kind == "volume" else dict(source["_inheritance"])


def _image(call: Call, id: str, size: int | None) -> Doc:
    named = (glance.visible(call, each) for each in call.store.ids("image", name=id))
    if not (image := glance.visible(call, id) or next(filter(None, named), None)):
        raise Refusal(400, "Invalid image identifier or unable to access requested image.")
    if image["status"] != "active":
        raise Refusal(400, f"Invalid input received: Image {id} is not active.")
    if size and size < image["min_disk"]:
        raise Refusal(
            400,
            f"Invalid input received: {size}GB is less than the image minDisk size {image['min_disk']}GB.",
        )
    return {"bootable": "true", "volume_image_metadata": {"image_id": image["id"], "image_name": image["name"]}}


@api.route("POST", "/volumes", 202)
def create(call: Call) -> Doc:
    volume = make(call, read(call, "volume", FIELDS, strict=call.since(53)))
    later(call, "volume", volume, settled, "available", "error")
    return {"volume": view(call, volume)}


@step("volume")
def settled(call: Call, volume: Doc, status: str, failed: str, changes: Doc | None = None) -> None:
    if volume["status"] != "deleting":
        save(call, "volume", volume, **({"status": failed} if call.doom else {"status": status, **(changes or {})}))


@api.route("GET", "/volumes")
def index(call: Call) -> Doc:
    return list_page(call, "volume", _brief, FILTERS)


@api.route("GET", "/volumes/detail")
def index_in_detail(call: Call) -> Doc:
    return list_page(call, "volume", view, FILTERS)


@api.route("GET", "/volumes/{id}")
def show(call: Call, id: str) -> Doc:
    return {"volume": view(call, get(call, "volume", id))}


@api.route("PUT", "/volumes/{id}")
def update(call: Call, id: str) -> Doc:
    return {"volume": view(call, relabel(call, "volume", id))}


@api.route("DELETE", "/volumes/{id}", 202)
def delete(call: Call, id: str) -> None:
    volume = get(call, "volume", id)
    if forced := call.flag("force"):
        call.require_admin("volume_extension:volume_admin_actions:force_delete")
    held = volume["attachments"] or (call.store.ids("snapshot", volume_id=id) and not call.flag("cascade"))
    if held or volume.get("_undeletable") or not (forced or volume["status"] in DELETABLE):
        message = f"Invalid volume: Volume status must be {' or '.join(DELETABLE)} and must not be migrating, attached,"
        message += " belong to a group, have snapshots, awaiting a transfer, or be disassociated from snapshots after"
        raise Refusal(400, f"{message} volume transfer.")
    later(call, "volume", volume | {"status": "deleting"}, deleted)


@step("volume")
def deleted(call: Call, volume: Doc) -> None:
    if call.doom:
        save(call, "volume", volume, status="error_deleting")
    else:
        call.store.delete_where("snapshot", volume_id=volume["id"])
        call.store.delete("volume", volume["id"])


@api.route("GET", "/volumes/{id}/metadata")
def show_metadata(call: Call, id: str) -> Doc:
    return {"metadata": get(call, "volume", id)["metadata"]}


@api.route("PUT", "/volumes/{id}/metadata")
def replace_metadata(call: Call, id: str) -> Doc:
    save(call, "volume", get(call, "volume", id), metadata=section(call, "metadata", STRINGS))
    return show_metadata(call, id)


@api.route("POST", "/volumes/{id}/metadata")
def merge_metadata(call: Call, id: str) -> Doc:
    volume = get(call, "volume", id)
    save(call, "volume", volume, metadata=volume["metadata"] | section(call, "metadata", STRINGS))
    return show_metadata(call, id)


@api.route("DELETE", "/volumes/{id}/metadata/{key}")
def remove_metadata(call: Call, id: str, key: str) -> None:
    volume = get(call, "volume", id)
    if volume["metadata"].pop(key, None) is None:
        raise Refusal(404, f"Volume {id} has no metadata with key {key}.")
    save(call, "volume", volume)
