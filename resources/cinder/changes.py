"""Changes a volume in place. Each step answers None once there is nothing left for it to do."""

from typing import Any

from resources.contract import Change, Context, Failure, NotYet, Thing
from resources.nova import api, texts, volumes
from resources.values import Values

TOKEN = "anneal:token"


def next_step(ctx: Context, thing: Thing, volume: Values, change: Change) -> NotYet | None:
    names, values = change.names, change.values
    size = _larger_size(thing, volume, values) if "size" in names else None
    backup = values.get("backup_id") if "backup_id" in names else None
    restore = backup if backup != thing.data.get("restored", thing.values.get("backup_id")) else None
    flip = "read_only" in names and values.get("read_only", False) != is_read_only(volume)
    if volume["status"] == "restoring-backup" and restore:  # asked for just before a crash
        return api.waiting(ctx, "restoring", data={**thing.data, "restored": restore})
    if wait := volumes.busy(ctx, volume):
        return wait
    if volume["status"].startswith("error"):
        raise Failure(problem(ctx, volume))
    offline = restore or flip or (size and not ctx.cloud.supports("block-storage", microversion="3.42"))
    return (
        (_take_off(ctx, thing, volume) if offline else None)
        or (_restore(ctx, thing, restore) if restore else None)
        or (_extend(ctx, thing, volume, size) if size else None)
        or (_flip(ctx, volume) if flip else None)
        or _put_back(ctx, thing)
        or (_retype(ctx, volume, values["volume_type"]) if "volume_type" in names & values.keys() else None)
        or _label(ctx, volume, change)
    )


def is_read_only(volume: Values) -> bool:
    return bool(volume["metadata"].get("readonly") == "True")


def has_type(ctx: Context, volume: Values, type_id: str) -> bool:
    """Cinder shows the type by name."""
    shown = volume["volume_type"]
    return shown == type_id or any(match.name == shown for match in ctx.cloud.lookup("volume_type", type_id))


def labels(ctx: Context, values: Values) -> dict[str, Any]:
    return {
        "name": values.get("name") or ctx.name,
        "description": values.get("description", ""),
        "metadata": {**texts.sent(values.get("metadata", {})), TOKEN: ctx.token},
    }


def problem(ctx: Context, volume: Values) -> str:
    """The volume itself has only a status. Cinder keeps the reason among the project's messages."""
    said = []
    if ctx.cloud.supports("block-storage", microversion="3.5"):
        with api.refusing(400, 403, 404):
            rows = ctx.cloud.rows(
                "block-storage", "/messages", "messages", {"resource_uuid": volume["id"]}, microversion="3.5"
            )
            said = [row["user_message"] for row in rows if row.get("resource_uuid") == volume["id"]]
    return f"Cinder has the volume in {volume['status']}" + (f": {said[0]}" if said else ".")


def _larger_size(thing: Thing, volume: Values, values: Values) -> int | None:
    """A volume cannot shrink. Going back to a size that it once had leaves it larger, so that no rollback is stuck."""
    size: int = values.get("size", volume["size"])
    if size < volume["size"] and size not in (thing.values.get("size"), *thing.data.get("sizes", ())):
        raise Failure(f"The volume has {volume['size']} GB and cannot shrink to {size} GB.")
    return size if size > volume["size"] else None


def _act(ctx: Context, volume: Values, action: str, body: Values, microversion: str | None = None) -> None:
    url = api.path("volumes", volume["id"], "action")
    ctx.cloud.call("block-storage", "POST", url, {action: body}, microversion=microversion)


def _take_off(ctx: Context, thing: Thing, volume: Values) -> NotYet | None:
    """Records where it was attached before detaching it, so that whichever update comes next puts it back."""
    taken = thing.data.get("taken_from", {})
    attached = {row["server_id"]: row["device"] for row in volume["attachments"]}
    if attached.keys() - taken.keys():
        return api.waiting(ctx, "detaching", at_once=True, data={**thing.data, "taken_from": taken | attached})
    return next(filter(None, (volumes.detach(ctx, server, volume["id"]) for server in taken)), None)


def _put_back(ctx: Context, thing: Thing) -> NotYet | None:
    if not (taken := thing.data.get("taken_from")):
        return None
    for server, device in taken.items():
        with api.refusing(404):
            if wait := volumes.attach(ctx, server, thing.physical_id, device):
                return wait
    return api.waiting(ctx, "attached again", at_once=True, data={**thing.data, "taken_from": {}})


def _restore(ctx: Context, thing: Thing, backup_id: str) -> NotYet:
    url = api.path("backups", backup_id, "restore")
    ctx.cloud.call("block-storage", "POST", url, {"restore": {"volume_id": thing.physical_id}})
    return api.waiting(ctx, "restoring", data={**thing.data, "restored": backup_id})


def _extend(ctx: Context, thing: Thing, volume: Values, size: int) -> NotYet:
    if ctx.progress.get("extended"):
        raise Failure(f"Cinder could not extend the volume to {size} GB.")
    _act(ctx, volume, "os-extend", {"new_size": size}, "3.42" if volume["attachments"] else None)
    sizes = [*thing.data.get("sizes", ()), thing.values.get("size", volume["size"])]
    return api.waiting(ctx, "extending", data={**thing.data, "sizes": sizes}, extended=True)


def _flip(ctx: Context, volume: Values) -> NotYet | None:
    if ctx.progress.get("flipped"):
        raise Failure("Cinder accepted read_only, but the volume does not show it.")
    _act(ctx, volume, "os-update_readonly_flag", {"readonly": not is_read_only(volume)})
    return api.waiting(ctx, "setting read_only", at_once=True, flipped=True)


def _retype(ctx: Context, volume: Values, type_id: str) -> NotYet | None:
    if has_type(ctx, volume, type_id):
        return None
    if ctx.progress.get("retyped"):
        raise Failure(f"Cinder could not give the volume the type {type_id} without moving its data.")
    _act(ctx, volume, "os-retype", {"new_type": type_id, "migration_policy": "never"})
    return api.waiting(ctx, "changing its type", retyped=True)


def _label(ctx: Context, volume: Values, change: Change) -> NotYet | None:
    """A restore brings the backup's metadata with it, so that is set again too."""
    wanted = labels(ctx, change.values)
    names = wanted.keys() if "backup_id" in change.names else wanted.keys() & change.names
    if ctx.progress.get("labelled") or not names:
        return None
    body = {"volume": {name: wanted[name] for name in names}}
    ctx.cloud.call("block-storage", "PUT", api.path("volumes", volume["id"]), body)
    return api.waiting(ctx, "updating", at_once=True, labelled=True)
