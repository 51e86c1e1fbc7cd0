"""POST /volumes/ID/action."""

from collections.abc import Callable

from stacks.sandbox.cinder import types
from stacks.sandbox.cinder.base import api, check_quota, get, save
from stacks.sandbox.cinder.volumes import of_type, settled
from stacks.sandbox.core.calls import Call, Refusal, Reply
from stacks.sandbox.core.checks import boolean, integer, one_of, read, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.core.transitions import later


def _require(volume: Doc, verb: str, *statuses: str) -> None:
    if volume["status"] not in statuses:
        message = f"Invalid volume: Volume {volume['id']} status must be '{' or '.join(statuses)}' to {verb},"
        raise Refusal(400, f"{message} currently {volume['status']}.")


def extend(call: Call, volume: Doc) -> int:
    size = read(call, "os-extend", {"new_size": integer(1)}, ["new_size"])["new_size"]
    _require(volume, "extend", *("available", "in-use")[: 1 + call.since(42)])
    if size <= volume["size"]:
        message = "Invalid input received: New size for extend must be greater than current size."
        raise Refusal(400, f"{message} (current: {volume['size']}, extended: {size}).")
    check_quota(call, gigabytes=size - volume["size"])
    later(
        call, "volume", volume | {"status": "extending"}, settled, volume["status"], "error_extending", {"size": size}
    )
    return 202


def retype(call: Call, volume: Doc) -> int:
    given = read(
        call, "os-retype", {"new_type": text(), "migration_policy": one_of("never", "on-demand")}, ["new_type"]
    )
    kind = types.find(call, given["new_type"])
    _require(volume, "retype", "available", "in-use")
    if kind["id"] == volume["_type"]:
        raise Refusal(400, f"Invalid input received: New volume_type {given['new_type']} is the same as the original.")
    later(call, "volume", volume | {"status": "retyping"}, settled, volume["status"], volume["status"], of_type(kind))
    return 202


def set_bootable(call: Call, volume: Doc) -> int:
    bootable = read(call, "os-set_bootable", {"bootable": boolean}, ["bootable"])["bootable"]
    save(call, "volume", volume, bootable=str(bootable).lower())
    return 200


def set_readonly(call: Call, volume: Doc) -> int:
    readonly = read(call, "os-update_readonly_flag", {"readonly": boolean}, ["readonly"])["readonly"]
    _require(volume, "update readonly flag", "available")
    save(call, "volume", volume, _readonly=readonly)
    return 202


def reset_status(call: Call, volume: Doc) -> int:
    call.require_admin("volume_extension:volume_admin_actions:reset_status")
    save(call, "volume", volume, **read(call, "os-reset_status", {"status": text(40, 1)}, strict=False))
    return 202


ACTIONS: dict[str, Callable[[Call, Doc], int]] = {
    "os-extend": extend,
    "os-retype": retype,
    "os-set_bootable": set_bootable,
    "os-update_readonly_flag": set_readonly,
    "os-reset_status": reset_status,
}


@api.route("POST", "/volumes/{id}/action")
def act(call: Call, id: str) -> Reply:
    name = next(iter(call.body), "") if isinstance(call.body, dict) else ""
    if name not in ACTIONS:
        raise Refusal(400, f"There is no such action: {name}")
    return Reply(ACTIONS[name](call, get(call, "volume", id)))
