"""Attaching volumes to a server, and detaching them."""

import re
from itertools import product
from string import ascii_lowercase

from stacks.sandbox.cinder import base as cinder
from stacks.sandbox.core.calls import HOST, Call, Refusal, Reply, new_id
from stacks.sandbox.core.checks import Fields, Since, boolean, identifier, optional, read, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.core.transitions import later, step
from stacks.sandbox.nova.base import api, get, require, save

DEVICES = [f"/dev/sd{first}{last}" for first, last in product(["", *"abc"], ascii_lowercase)]


def _device_path(value: object) -> object:
    if not text()(value).startswith("/dev/"):
        raise ValueError(f"'{value}' does not start with /dev/")
    return value


ATTACHMENT: Fields = {
    "volumeId": identifier,
    "device": optional(_device_path),
    "tag": Since(49, text(60, 1)),
    "delete_on_termination": Since(79, boolean),
}
ATTACHABLE = ("active", "paused", "stopped", "resized")


def _attachable(call: Call) -> tuple[str, ...]:
    return (*ATTACHABLE, "shelved_offloaded") if call.since(20) else ATTACHABLE


def reserve(call: Call, server: Doc, volume: Doc, wanted: Doc) -> Doc:
    holders = list(call.store.ids("server", disks__volume=volume["id"]))
    if server["id"] in holders or (holders and not volume["multiattach"]):
        raise Refusal(
            400, f"Invalid volume: volume {volume['id']} is already attached to instances: {', '.join(holders)}"
        )
    if volume["multiattach"] and not call.since(60):
        raise Refusal(400, "Multiattach volumes are only supported starting with compute API version 2.60.")
    if volume["status"] not in ("available", "in-use"):
        message = (
            f"Invalid volume: Invalid input received: Invalid volume: Volume {volume['id']} status must be available"
        )
        raise Refusal(400, f"{message} or downloading to reserve, but the current status is {volume['status']}.")
    disk = {
        "volume": volume["id"],
        "device": _device(server, wanted),
        "root": wanted.get("root", False),
        "id": new_id(),
    }
    disk |= {"tag": wanted.get("tag"), "delete_on_termination": wanted.get("delete_on_termination", False)}
    server["disks"].append(disk)
    cinder.save(call, "volume", volume, status="reserved")
    return disk


def _device(server: Doc, wanted: Doc) -> str:
    """A name that is asked for keeps its letter, and gets the prefix of the root disk."""
    taken = {disk["device"] for disk in server["disks"]}
    if wanted.get("root"):
        return DEVICES[0]
    if not (asked := wanted.get("device_name")):
        if free := [device for device in DEVICES[1:] if device not in taken]:
            return free[0]
        raise Refusal(403, f"The maximum allowed number of disk devices ({len(DEVICES)}) is attached.")
    device = "/dev/sd" + re.sub(r"^(/dev/)?x?[a-z]?d|[0-9]+$", "", asked)
    if device not in DEVICES:
        raise Refusal(400, f"The supplied device path ({asked}) is invalid.")
    if device in taken or device == DEVICES[0]:
        raise Refusal(409, f"The supplied device path ({asked}) is in use.")
    return device


def connect(call: Call, server: Doc, disk: Doc) -> None:
    if (volume := call.store.get("volume", disk["volume"])) and not _is_connected(server, volume):
        attachment = {"id": volume["id"], "attachment_id": disk["id"], "volume_id": volume["id"], "host_name": HOST}
        attachment |= {"server_id": server["id"], "device": disk["device"], "attached_at": cinder.now()}
        cinder.save(call, "volume", volume, status="in-use", attachments=[*volume["attachments"], attachment])


def _is_connected(server: Doc, volume: Doc) -> bool:
    return any(each["server_id"] == server["id"] for each in volume["attachments"])


def park(call: Call, server: Doc, disk: Doc) -> None:
    """Keep a volume reserved for a shelved server. Cinder then lists no attachment to it."""
    if volume := call.store.get("volume", disk["volume"]):
        others = [each for each in volume["attachments"] if each["server_id"] != server["id"]]
        cinder.save(call, "volume", volume, status="in-use" if others else "reserved", attachments=others)


def disconnect(call: Call, server: Doc, disk: Doc, *, terminating: bool = False) -> None:
    server["disks"] = [other for other in server["disks"] if other["id"] != disk["id"]]
    if not (volume := call.store.get("volume", disk["volume"])):
        return
    others = [each for each in volume["attachments"] if each["server_id"] != server["id"]]
    cinder.save(call, "volume", volume, status="in-use" if others else "available", attachments=others)
    kept = others or volume.get("_undeletable") or call.store.ids("snapshot", volume_id=volume["id"])
    if terminating and disk["delete_on_termination"] and not kept:
        call.store.delete("volume", volume["id"])


def _view(call: Call, server: Doc, disk: Doc) -> Doc:
    shown = {"serverId": server["id"], "volumeId": disk["volume"], "device": disk["device"]}
    shown |= {"attachment_id": disk["id"], "bdm_uuid": disk["id"]} if call.since(89) else {"id": disk["volume"]}
    return shown | {
        name: disk[name] for minor, name in ((70, "tag"), (79, "delete_on_termination")) if call.since(minor)
    }


def _find(server: Doc, volume: str) -> Doc | None:
    return next((disk for disk in server["disks"] if disk["volume"] == volume), None)


def _disk(server: Doc, volume: str) -> Doc:
    if not (disk := _find(server, volume)):
        raise Refusal(404, f"Instance {server['id']} is not attached to volume {volume}")
    return disk


@api.route("GET", "/servers/{id}/os-volume_attachments")
def index(call: Call, id: str) -> Doc:
    server = get(call, id)
    return {"volumeAttachments": [_view(call, server, disk) for disk in server["disks"]]}


@api.route("GET", "/servers/{id}/os-volume_attachments/{volume}")
def show(call: Call, id: str, volume: str) -> Doc:
    server = get(call, id)
    return {"volumeAttachment": _view(call, server, _disk(server, volume))}


@api.route("POST", "/servers/{id}/os-volume_attachments")
def attach(call: Call, id: str) -> Doc:
    server, given = get(call, id), read(call, "volumeAttachment", ATTACHMENT, ["volumeId"])
    require(call, server, "attach_volume", *_attachable(call))
    volume = cinder.get(call, "volume", given["volumeId"])
    disk = reserve(call, server, volume, given | {"device_name": given.get("device")})
    later(call, "server", server, attached, volume["id"])
    return {"volumeAttachment": _view(call, server, disk)}


@step("server")
def attached(call: Call, server: Doc, volume: str) -> None:
    if disk := _find(server, volume):
        (disconnect if call.doom else connect)(call, server, disk)
        save(call, server)


@api.route("PUT", "/servers/{id}/os-volume_attachments/{volume}", since=85)
def update(call: Call, id: str, volume: str) -> Reply:
    server, given = get(call, id), read(call, "volumeAttachment", ATTACHMENT, ["volumeId"], strict=False)
    if given["volumeId"] != volume:
        raise Refusal(409, "The swap volume API may only be used by Cinder.")
    disk = _disk(server, volume)
    disk["delete_on_termination"] = given.get("delete_on_termination", disk["delete_on_termination"])
    save(call, server)
    return Reply(202)


@api.route("DELETE", "/servers/{id}/os-volume_attachments/{volume}", 202)
def detach(call: Call, id: str, volume_id: str) -> None:
    server, volume = get(call, id), cinder.get(call, "volume", volume_id)
    if _disk(server, volume_id)["root"]:
        raise Refusal(400, "Cannot detach a root device volume")
    require(call, server, "detach_volume", *_attachable(call))
    if server["vm_state"] == "shelved_offloaded":  # at once, and like a delete of the server for this one disk
        disconnect(call, server, _disk(server, volume_id), terminating=True)
        save(call, server)
        return
    if volume["status"] != "in-use":
        message = "Invalid volume: Invalid input received: Invalid volume: Unable to detach volume. Volume status must"
        raise Refusal(400, f"{message} be 'in-use' and attach_status must be 'attached' to detach.")
    cinder.save(call, "volume", volume, status="detaching")
    later(call, "server", server, volume_detached, volume_id)


@step("server")
def volume_detached(call: Call, server: Doc, volume: str) -> None:
    if (disk := _find(server, volume)) and call.doom:
        cinder.save(call, "volume", call.store.need("volume", volume), status="in-use")
    elif disk:
        disconnect(call, server, disk)
        save(call, server)
