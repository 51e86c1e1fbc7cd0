"""Changes a server in place. Each step answers None once there is nothing left for it to do."""

import hashlib
from typing import Any

from resources.contract import Change, CloudError, Context, Failure, NotYet, Thing
from resources.nova import api, states, texts, volumes
from resources.nova.servers import block_devices, boot, interfaces, user_data
from resources.values import Values

_DISKS = {block_devices.OLD, block_devices.NEW}
_DISK_CONFIG = "OS-DCF:diskConfig"


def fingerprint(values: Values) -> str:
    return hashlib.sha256(values.get("user_data", "").encode()).hexdigest()


def boots_with(thing: Thing, values: Values) -> bool:
    """True if the server was last built with the user data that `values` have."""
    return bool(fingerprint(values) == thing.data.get("booted_with", fingerprint(thing.values)))


def rebuilding(thing: Thing, server: Values, change: Change) -> list[str]:
    """Return the changed names that take a rebuild. It wipes the disk, so a name that is only in doubt is not one."""
    values = change.values
    if not server["image"]:
        return []
    differs = {
        "image": server["image"]["id"] != values.get("image") or "image" in change.restoring,
        "user_data": values.get("user_data_update_policy") == "REBUILD" and not boots_with(thing, values),
    }
    return [name for name in differs if name in change.names and differs[name]]


def next_step(ctx: Context, thing: Thing, server: Values, change: Change) -> NotYet | None:
    if wait := api.busy(ctx, server):
        return wait
    if server["status"] == "ERROR":
        raise Failure(api.fault(server))
    names, values = change.names, change.values
    return (
        (_resize(ctx, server, values["flavor"]) if "flavor" in names else None)
        or _label(ctx, server, change)
        or (interfaces.rewire(ctx, thing, server, values) if "networks" in names else None)
        or (block_devices.take_back(ctx, values, server) if names & _DISKS else None)
        or states.start_again(ctx, server["id"])
        or _rebuild(ctx, thing, server, change)
        or _set_password(ctx, server, change)
    )


def _resize(ctx: Context, server: Values, flavor: str) -> NotYet | None:
    reached = server["flavor"]["id"] == flavor
    if server["status"] == "VERIFY_RESIZE":
        verdict = "confirmResize" if reached else "revertResize"
        if ctx.progress.get("verdict") != verdict:
            _give_verdict(ctx, server["id"], verdict)
        return api.waiting(ctx, "finishing the resize", verdict=verdict)
    if reached:
        return None
    if ctx.progress.get("resized"):
        raise Failure(f"Nova could not resize the server to flavor {flavor}, and left it as it was.")
    if wait := volumes.any_busy(ctx, server):
        return wait
    api.act(ctx, server["id"], "resize", {"flavorRef": flavor, **_disk_config(server.get(_DISK_CONFIG))})
    return api.waiting(ctx, "resizing", resized=True)


def _disk_config(value: str | None) -> Values:
    """Return the field to send again. Without it a resize makes it MANUAL, and a rebuild takes it from the image."""
    return {_DISK_CONFIG: value} if value else {}


def _give_verdict(ctx: Context, server_id: str, verdict: str) -> None:
    """Confirm or revert a resize, unless that was done before a crash or by Nova's own timer.

    Nova also answers 409 if the server is locked or its old host is down, and then the resize stays open.
    """
    try:
        api.act(ctx, server_id, verdict)
    except CloudError as error:
        if "has not been resized" not in str(error) and "vm_state" not in str(error):
            raise


def _label(ctx: Context, server: Values, change: Change) -> NotYet | None:
    if ctx.progress.get("labelled") or not change.names & {"name", "metadata", "tags"}:
        return None
    url, values = api.path("servers", server["id"]), change.values
    if "name" in change.names:
        ctx.cloud.call("compute", "PUT", url, {"server": {"name": values.get("name") or ctx.name}})
    if "metadata" in change.names:
        ctx.cloud.call("compute", "PUT", f"{url}/metadata", {"metadata": texts.sent(values.get("metadata", {}))})
    if "tags" in change.names:
        tags = {"tags": boot.marked(ctx, values.get("tags", ()))}
        ctx.cloud.call("compute", "PUT", f"{url}/tags", tags, microversion=api.SHOWS_TAGS)
    return api.waiting(ctx, "updating", at_once=True, labelled=True)


def _rebuild(ctx: Context, thing: Thing, server: Values, change: Change) -> NotYet | None:
    asked = ctx.progress.get("rebuilt")
    if not (names := rebuilding(thing, server, Change(change.values, change.names) if asked else change)):
        return None
    values, new_user_data = change.values, "user_data" in names
    if asked:
        raise Failure(f"Nova could not rebuild the server from image {values['image']}.")
    if wait := volumes.any_busy(ctx, server):
        return wait
    body: dict[str, Any] = {"imageRef": values["image"], **boot.files(values)}
    body |= _disk_config(values.get("diskConfig") if "image" in names else server.get(_DISK_CONFIG))
    if values.get("image_update_policy") == "REBUILD_PRESERVE_EPHEMERAL":
        body["preserve_ephemeral"] = True
    if values.get("admin_pass"):
        body["adminPass"] = values["admin_pass"]
    if new_user_data:
        body["user_data"] = user_data.encoded(ctx, values) or None
    api.act(ctx, server["id"], "rebuild", body, "2.57" if new_user_data else None)
    data = {**thing.data, "booted_with": fingerprint(values)} if new_user_data else None
    return api.waiting(ctx, "rebuilding", data=data, rebuilt=True, password_set=True)


def _set_password(ctx: Context, server: Values, change: Change) -> NotYet | None:
    if "admin_pass" not in change.names or not change.values.get("admin_pass") or ctx.progress.get("password_set"):
        return None
    api.act(ctx, server["id"], "changePassword", {"adminPass": change.values["admin_pass"]})
    return api.waiting(ctx, "setting the password", password_set=True)
