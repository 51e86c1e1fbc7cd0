"""POST /servers/ID/action."""

from collections.abc import Callable
from typing import Any

from stacks.sandbox import glance
from stacks.sandbox.core.calls import Call, Refusal, Reply
from stacks.sandbox.core.checks import STRINGS, Fields, Since, boolean, one_of, optional, read, reference, text
from stacks.sandbox.core.contents import content_of
from stacks.sandbox.core.store import Doc
from stacks.sandbox.core.transitions import later, step
from stacks.sandbox.neutron.ports.ports import PORTS
from stacks.sandbox.nova import boot, disks, flavors, mappings, servers, views
from stacks.sandbox.nova.base import api, check_quota, fail, get, ports_of, require, save

ACCEPTED = Reply(202)
POWER = {  # the action's name in errors, the states that allow it, its task and the state that it leads to
    "os-stop": ("stop", ("active", "error"), "powering-off", "stopped"),
    "os-start": ("start", ("stopped",), "powering-on", "active"),
    "suspend": ("suspend", ("active",), "suspending", "suspended"),
    "resume": ("resume", ("suspended",), "resuming", "active"),
    "pause": ("pause", ("active",), "pausing", "paused"),
    "unpause": ("unpause", ("paused",), "unpausing", "active"),
}
DISK_CONFIG = "OS-DCF:diskConfig"
REBUILD: Fields = boot.REBUILDABLE | {
    "preserve_ephemeral": boolean,
    "key_name": Since(54, optional(text())),
    "user_data": Since(57, optional(boot.encoded)),
}


def _begin(call: Call, server: Doc, task: str | None, **outcome: Any) -> None:
    server["task_state"] = task
    later(call, "server", server, finished, task, outcome)


@step("server")
def finished(call: Call, server: Doc, task: str | None, outcome: Doc) -> None:
    if server["task_state"] != task:
        return
    if call.doom:
        fail(call, server, call.doom)
    else:
        save(call, server, task_state=None, **outcome)


def power(call: Call, server: Doc, name: str) -> Reply:
    action, states, task, state = POWER[name]
    require(call, server, action, *states)
    _begin(call, server, task, vm_state=state)
    return ACCEPTED


def reboot(call: Call, server: Doc, name: str) -> Reply:
    hard = read(call, name, {"type": one_of("HARD", "SOFT", "hard", "soft")}, ["type"])["type"].upper() == "HARD"
    require(call, server, name, "active", *(("stopped", "paused", "suspended", "error") if hard else ()))
    _begin(call, server, "rebooting_hard" if hard else "rebooting", vm_state="active")
    return ACCEPTED


def resize(call: Call, server: Doc, name: str) -> Reply:
    given = read(call, name, {"flavorRef": reference, DISK_CONFIG: text()}, ["flavorRef"])
    require(call, server, name, "active", "stopped")
    old, new = server["flavor"], flavors.get(call, given["flavorRef"], 400)
    if new["id"] == old["id"]:
        raise Refusal(400, "When resizing, instances must change flavor!")
    if 0 < new["disk"] < server.get("_min_disk", 0) and not any(disk["root"] for disk in server["disks"]):
        raise Refusal(400, boot.DISK_TOO_SMALL)
    check_quota(call, cores=new["vcpus"] - old["vcpus"], ram=new["ram"] - old["ram"])
    before = {"flavor": old, "vm_state": server["vm_state"]}
    server[DISK_CONFIG] = given.get(DISK_CONFIG, "MANUAL")  # Nova forgets it unless it is sent again
    _begin(call, server, "resize_prep", vm_state="resized", flavor=new, before_resize=before)
    return ACCEPTED


def confirm_resize(call: Call, server: Doc, name: str) -> Reply:
    before = _end_resize(call, server, name)
    _begin(call, server, None, vm_state=before["vm_state"])
    return Reply(204)


def revert_resize(call: Call, server: Doc, name: str) -> Reply:
    before = _end_resize(call, server, name)
    _begin(call, server, "resize_reverting", **before)
    return ACCEPTED


def _end_resize(call: Call, server: Doc, name: str) -> Doc:
    require(call, server, name, "resized")
    if "before_resize" not in server:
        raise Refusal(400, "Instance has not been resized.")
    return dict(server.pop("before_resize"))


def rebuild(call: Call, server: Doc, name: str) -> Reply:
    given = read(call, name, REBUILD, ["imageRef"])
    require(call, server, name, "active", "stopped", "error")
    if not server["launched"]:
        raise Refusal(409, f"Cannot 'rebuild' instance {server['id']} while it is in launched_at None")
    if not (image := glance.visible(call, given["imageRef"])):
        raise Refusal(400, "Cannot find image for rebuild")
    boot.check_image(image, server["flavor"])
    boot.check_key(call, given.get("key_name"))
    for volume in filter(None, (call.store.get("volume", disk["volume"]) for disk in server["disks"])):
        if volume["status"] != "in-use":
            message = f"Invalid volume: volume '{volume['id']}' status must be 'in-use'."
            raise Refusal(400, f"{message} Currently in '{volume['status']}' status")
    if any(disk["root"] for disk in server["disks"]):
        _reimage_root(call, server, image)
    else:
        server |= {"image": image["id"]} | content_of(image)
    server["_min_disk"] = server["flavor"]["disk"]
    server |= {DISK_CONFIG: "MANUAL"} | {field: value for field, value in given.items() if field in server}
    _begin(call, server, "rebuilding", vm_state="stopped" if server["vm_state"] == "stopped" else "active")
    return Reply(202, {"server": views.view(call, server)})


def _reimage_root(call: Call, server: Doc, image: Doc) -> None:
    volume = call.store.need("volume", next(disk["volume"] for disk in server["disks"] if disk["root"]))
    if volume.get("volume_image_metadata", {}).get("image_id") != image["id"] and not call.since(93):
        raise Refusal(400, "Unable to rebuild with a different image for a volume-backed server.")
    volume |= content_of(image)
    call.store.put("volume", volume | {"volume_image_metadata": {"image_id": image["id"], "image_name": image["name"]}})


def create_image(call: Call, server: Doc, name: str) -> Reply:
    given = read(call, name, {"name": text(255, 1), "metadata": STRINGS}, ["name"])
    require(call, server, name, "active", "stopped", "paused", "suspended")
    fields = {key: value for key, value in given.get("metadata", {}).items() if glance.is_property(key)}
    fields |= {"name": given["name"], "disk_format": "raw", "container_format": "bare", "visibility": "private"}
    if any(disk["root"] for disk in server["disks"]):
        image = glance.register(call, **fields | mappings.snapshot_disks(call, server, given["name"]))
        glance.fill(call, image, b"")
    else:
        fields |= content_of(server)
        image = glance.register(call, **fields | {"image_type": "snapshot", "instance_uuid": server["id"]})
        later(call, "image", image, uploaded)
        later(call, "server", server | {"task_state": "image_uploading"}, snapshot_ended)
    if call.since(45):
        return Reply(202, {"image_id": image["id"]})
    return Reply(202, headers={"Location": f"{call.root}/image/v2/images/{image['id']}"})


@step("image")
def uploaded(call: Call, image: Doc) -> None:
    if call.doom:
        call.store.delete("image", image["id"])
    else:
        glance.fill(call, image, bytes(4096))


@step("server")
def snapshot_ended(call: Call, server: Doc) -> None:
    """A snapshot that fails leaves the server as it was."""
    if server["task_state"] == "image_uploading":
        save(call, server, task_state=None)


def shelve(call: Call, server: Doc, name: str) -> Reply:
    require(call, server, name, "active", "stopped", "paused", "suspended")
    later(call, "server", server | {"task_state": "shelving"}, shelved)
    return ACCEPTED


@step("server")
def shelved(call: Call, server: Doc) -> None:
    if server["task_state"] == "shelving":
        for disk in server["disks"]:
            disks.park(call, server, disk)
        save(call, server, task_state=None, vm_state="shelved_offloaded")


def unshelve(call: Call, server: Doc, name: str) -> Reply:
    require(call, server, name, "shelved_offloaded")
    later(call, "server", server | {"task_state": "unshelving"}, unshelved)
    return ACCEPTED


@step("server")
def unshelved(call: Call, server: Doc) -> None:
    if server["task_state"] == "unshelving":
        for disk in server["disks"]:
            disks.connect(call, server, disk)
        save(call, server, task_state=None, vm_state="active")


def change_password(call: Call, server: Doc, name: str) -> Reply:
    read(call, name, {"adminPass": text()}, ["adminPass"])
    require(call, server, name, "active")
    return ACCEPTED


def lock(call: Call, server: Doc, name: str) -> Reply:
    save(call, server, locked=name == "lock")
    return ACCEPTED


def force_delete(call: Call, server: Doc, name: str) -> Reply:
    servers.delete(call, server["id"])
    return ACCEPTED


def reset_state(call: Call, server: Doc, name: str) -> Reply:
    call.require_admin("os_compute_api:os-admin-actions:reset_state")
    if read(call, name, {"state": one_of("active", "error")}, ["state"])["state"] == "error":
        fail(call, server, "An administrator set this state.")
    else:
        save(call, server, vm_state="active", task_state=None)
    return ACCEPTED


def change_security(call: Call, server: Doc, name: str) -> Reply:
    group = boot.security_group(call, read(call, name, {"name": text(255, 1)}, ["name"])["name"])
    for port in ports_of(call, server):
        groups = [id for id in port["security_groups"] if id != group] + [group] * name.startswith("add")
        PORTS.update(call.elevated(), port, {"security_groups": groups})
    return ACCEPTED


def console_output(call: Call, server: Doc, name: str) -> Reply:
    return Reply(200, {"output": "The sandbox boots no machines.\n"})


ACTIONS: dict[str, Callable[[Call, Doc, str], Reply]] = {
    **dict.fromkeys(POWER, power),
    "reboot": reboot,
    "resize": resize,
    "confirmResize": confirm_resize,
    "revertResize": revert_resize,
    "rebuild": rebuild,
    "createImage": create_image,
    "shelve": shelve,
    "unshelve": unshelve,
    "changePassword": change_password,
    "lock": lock,
    "unlock": lock,
    "forceDelete": force_delete,
    "os-resetState": reset_state,
    "addSecurityGroup": change_security,
    "removeSecurityGroup": change_security,
    "os-getConsoleOutput": console_output,
}
UNLOGGED = {"forceDelete", "os-resetState", "addSecurityGroup", "removeSecurityGroup", "os-getConsoleOutput"}
LONGEST_LOG = 50


@api.route("POST", "/servers/{id}/action")
def act(call: Call, id: str) -> Reply:
    name = next(iter(call.body), "") if isinstance(call.body, dict) else ""
    if name not in ACTIONS:
        raise Refusal(400, f"There is no such action: {name}")
    server = get(call, id)
    if name not in UNLOGGED:  # the action stores the server
        server["_actions"] = [name.removeprefix("os-"), *server.get("_actions", ())][:LONGEST_LOG]
    return ACTIONS[name](call, server, name)


@api.route("GET", "/servers/{id}/os-instance-actions")
def list_actions(call: Call, id: str) -> Doc:
    """Lists the newest first."""
    return {"instanceActions": [{"action": name, "instance_uuid": id} for name in get(call, id).get("_actions", ())]}
