"""Backups of volumes, and restoring them."""

from stacks.sandbox.cinder import volumes
from stacks.sandbox.cinder.base import LABELS, api, check_quota, get, links, list_page, new, save
from stacks.sandbox.core.calls import Call, Refusal, public
from stacks.sandbox.core.checks import STRINGS, Fields, Since, boolean, optional, read, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.core.transitions import later, step

FIELDS: Fields = {
    **LABELS,
    "volume_id": text(),
    "force": boolean,
    "incremental": boolean,
    "container": optional(text()),
    "snapshot_id": optional(text()),
    "metadata": Since(43, optional(STRINGS)),
    "availability_zone": Since(51, optional(text())),
}
FILTERS = {"name", "status", "volume_id"}


def view(call: Call, backup: Doc) -> Doc:
    shown = public(backup) | {"links": links(call, "backup", backup)}
    del shown["project_id"]
    return shown


def _brief(call: Call, backup: Doc) -> Doc:
    return {"id": backup["id"], "name": backup["name"], "links": links(call, "backup", backup)}


@api.route("POST", "/backups", 202)
def create(call: Call) -> Doc:
    given = read(call, "backup", FIELDS, ["volume_id"])
    volume = get(call, "volume", given["volume_id"])
    if volume["status"] not in ("available", "in-use"):
        message = "Invalid volume: Volume to be backed up must be available or in-use, but the current status is"
        raise Refusal(400, f'{message} "{volume["status"]}".')
    if volume["status"] == "in-use" and not given.get("force"):
        raise Refusal(400, "Invalid volume: Backing up an in-use volume must use the force flag.")
    check_quota(call, backups=1, backup_gigabytes=volume["size"])
    backup = new(call, given, volume_id=volume["id"], size=volume["size"], _inheritance=volumes.inheritance(volume))
    backup |= {"fail_reason": None, "is_incremental": given.get("incremental", False), "has_dependent_backups": False}
    backup |= {name: given.get(name) for name in ("container", "snapshot_id", "availability_zone")}
    later(call, "volume", volume | {"status": "backing-up"}, volumes.settled, volume["status"], volume["status"])
    later(call, "backup", backup, settled, "error")
    return {"backup": _brief(call, backup)}


@step("backup")
def settled(call: Call, backup: Doc, failed: str) -> None:
    save(call, "backup", backup, status=failed if call.doom else "available", fail_reason=call.doom or None)


@api.route("GET", "/backups")
def index(call: Call) -> Doc:
    return list_page(call, "backup", _brief, FILTERS)


@api.route("GET", "/backups/detail")
def index_in_detail(call: Call) -> Doc:
    return list_page(call, "backup", view, FILTERS)


@api.route("GET", "/backups/{id}")
def show(call: Call, id: str) -> Doc:
    return {"backup": view(call, get(call, "backup", id))}


@api.route("DELETE", "/backups/{id}", 202)
def delete(call: Call, id: str) -> None:
    backup = get(call, "backup", id)
    if backup["status"] not in ("available", "error"):
        raise Refusal(400, "Invalid backup: Backup status must be available or error")
    later(call, "backup", backup | {"status": "deleting"}, deleted)


@step("backup")
def deleted(call: Call, backup: Doc) -> None:
    if call.doom:
        settled(call, backup, "error")
    else:
        call.store.delete("backup", backup["id"])


@api.route("POST", "/backups/{id}/restore", 202)
def restore(call: Call, id: str) -> Doc:
    backup = get(call, "backup", id)
    given = read(call, "restore", {"volume_id": optional(text()), "name": optional(text())})
    if backup["status"] != "available":
        raise Refusal(400, "Invalid backup: Backup status must be available")
    if given.get("volume_id"):
        volume = get(call, "volume", given["volume_id"])
        if volume["status"] != "available":
            raise Refusal(400, "Invalid volume: Volume to be restored to must be available")
        if volume["size"] < backup["size"]:
            raise Refusal(
                400,
                f"Invalid volume: volume size {volume['size']} is too small to restore {backup['size']} GB.",
            )
    else:
        volume = volumes.make(call, {"name": given.get("name") or f"restore_backup_{id}", "size": backup["size"]})
    contents = {name: value for name, value in backup["_inheritance"].items() if name not in ("size", "_type")}
    later(
        call,
        "volume",
        volume | {"status": "restoring-backup"},
        volumes.settled,
        "available",
        "error_restoring",
        contents,
    )
    later(call, "backup", backup | {"status": "restoring"}, settled, "available")
    return {"restore": {"backup_id": id, "volume_id": volume["id"], "volume_name": volume["name"]}}
