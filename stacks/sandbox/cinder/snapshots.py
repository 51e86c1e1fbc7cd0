"""Snapshots of volumes."""

from stacks.sandbox.cinder.base import LABELS, api, check_quota, get, list_page, new, relabel, save
from stacks.sandbox.cinder.volumes import inheritance
from stacks.sandbox.core.calls import Call, Refusal, public
from stacks.sandbox.core.checks import STRINGS, boolean, optional, read, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.core.transitions import later, step

FIELDS = {**LABELS, "volume_id": text(), "force": optional(boolean), "metadata": optional(STRINGS)}


def view(call: Call, snapshot: Doc) -> Doc:
    shown = public(snapshot)
    return shown | {"os-extended-snapshot-attributes:project_id": shown.pop("project_id")}


def take(call: Call, volume: Doc, given: Doc) -> Doc:
    check_quota(call, snapshots=1, gigabytes=volume["size"])
    snapshot = new(call, given, volume_id=volume["id"], size=volume["size"], _inheritance=inheritance(volume))
    later(call, "snapshot", snapshot, taken)
    return snapshot


@step("snapshot")
def taken(call: Call, snapshot: Doc) -> None:
    save(call, "snapshot", snapshot, status="error" if call.doom else "available")


@api.route("POST", "/snapshots", 202)
def create(call: Call) -> Doc:
    given = read(call, "snapshot", FIELDS, ["volume_id"])
    volume = get(call, "volume", given["volume_id"])
    if volume["status"] != "available" and not (
        volume["status"] == "in-use" and (given.get("force") or call.since(66))
    ):
        message = f"Invalid volume: Volume {volume['id']} status must be available, but current status is:"
        raise Refusal(400, f"{message} {volume['status']}.")
    return {"snapshot": view(call, take(call, volume, given))}


@api.route("GET", "/snapshots")
@api.route("GET", "/snapshots/detail")
def index(call: Call) -> Doc:
    return list_page(call, "snapshot", view, {"name", "status", "volume_id", "metadata"})


@api.route("GET", "/snapshots/{id}")
def show(call: Call, id: str) -> Doc:
    return {"snapshot": view(call, get(call, "snapshot", id))}


@api.route("PUT", "/snapshots/{id}")
def update(call: Call, id: str) -> Doc:
    return {"snapshot": view(call, relabel(call, "snapshot", id))}


@api.route("DELETE", "/snapshots/{id}", 202)
def delete(call: Call, id: str) -> None:
    snapshot = get(call, "snapshot", id)
    if snapshot["status"] not in ("available", "error"):
        raise Refusal(
            400, "Invalid snapshot: Snapshot status must be available or error and must not be part of a group."
        )
    later(call, "snapshot", snapshot | {"status": "deleting"}, deleted)


@step("snapshot")
def deleted(call: Call, snapshot: Doc) -> None:
    if call.doom:
        save(call, "snapshot", snapshot, status="error_deleting")
    else:
        call.store.delete("snapshot", snapshot["id"])
