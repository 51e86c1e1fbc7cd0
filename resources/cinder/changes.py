"""Changes a volume in place. Each step answers None once there is nothing left for it to do."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from resources.contract import Change, Context, Effect, Failure, Impact, MustReplace, NotYet, Thing
from resources.nova import api, texts, volumes
from resources.values import Values, has_unknown

TOKEN = "anneal:token"


class _Work(NamedTuple):
    """What is left of a change, apart from the labels."""

    size: int | None  # to extend it to
    restore: str | None  # the id of a backup
    flip: bool  # read_only is to be the other way
    retype: str | None  # the id of the type that it is to get
    offline: bool  # Cinder does some of this only to a detached volume


def next_step(ctx: Context, thing: Thing, volume: Values, change: Change) -> NotYet | None:
    size, restore, flip, retype, offline = _work(ctx, thing, volume, change)
    if volume["status"] == "restoring-backup" and restore:  # asked for just before a crash
        return api.waiting(ctx, "restoring", data={**thing.data, "restored": restore}, restored=True)
    only_labels = change.names and not (size or restore or flip or retype)
    # A shelved server keeps its volumes reserved for as long as it likes, and labels can be set meanwhile.
    if not (only_labels and volume["status"] == "reserved") and (wait := volumes.busy(ctx, volume)):
        return wait
    if volume["status"].startswith("error"):
        raise Failure(problem(ctx, volume))
    return (
        (_take_off(ctx, thing, volume) if offline else None)
        or (_restore(ctx, thing, restore) if restore else None)
        or (_extend(ctx, thing, volume, size) if size else None)
        or (_flip(ctx, volume) if flip else None)
        or _put_back(ctx, thing)
        or (_retype(ctx, volume, retype) if retype else None)
        or _label(ctx, volume, change)
    )


def effects(ctx: Context, thing: Thing, volume: Values, change: Change) -> Iterator[Effect]:
    work = _work(ctx, thing, volume, change)
    if work.restore:
        yield Effect(Impact.LOSES_DATA, f"a backup {'may be' if has_unknown(work.restore) else 'is'} restored over it")
    servers = [row["server_id"] for row in volume["attachments"]]
    if work.offline:
        yield from (volumes.interruption(one, f"it is detached from server {one} for a while") for one in servers)
    if work.retype:
        yield from (volumes.interruption(one, f"its type changes while server {one} uses it") for one in servers)


def cannot_shrink(size: int, wanted: int) -> str:
    return f"The volume has {size} GB and cannot shrink to {wanted} GB."


def is_read_only(volume: Values) -> bool:
    return bool(volume["metadata"].get("readonly") == "True")


def has_type(ctx: Context, volume: Values, type_id: str) -> bool:
    """True if the volume is of this type, which Cinder shows by name."""
    shown = volume["volume_type"]
    return shown == type_id or any(match.name == shown for match in ctx.cloud.lookup("volume_type", type_id))


def labels(ctx: Context, values: Values) -> dict[str, Any]:
    return {
        "name": values.get("name") or ctx.name,
        "description": values.get("description", ""),
        "metadata": {**texts.sent(values.get("metadata", {})), TOKEN: ctx.token},
    }


def problem(ctx: Context, volume: Values) -> str:
    """Return why the volume is broken. It has only a status; the reason is among the project's messages."""
    said = []
    if ctx.cloud.supports("block-storage", microversion="3.5"):
        with suppress(Failure):  # it is broken, whether or not Cinder says why
            rows = ctx.cloud.rows(
                "block-storage", "/messages", "messages", {"resource_uuid": volume["id"]}, microversion="3.5"
            )
            said = [row["user_message"] for row in rows if row.get("resource_uuid") == volume["id"]]
    return f"Cinder has the volume in {volume['status']}" + (f": {said[0]}" if said else ".")


def _work(ctx: Context, thing: Thing, volume: Values, change: Change) -> _Work:
    """Compare the change with the volume. Raise if it cannot be done in place."""
    names, values = change.names, change.values
    size = _larger_size(thing, volume, values) if "size" in names else None
    backup = values.get("backup_id") if "backup_id" in names else None
    due = "backup_id" in change.restoring and not ctx.progress.get("restored")
    restore = backup if due or backup != thing.data.get("restored", thing.values.get("backup_id")) else None
    flip = "read_only" in names and values.get("read_only", False) != is_read_only(volume)
    offline = bool(restore or flip or (size and not ctx.cloud.supports("block-storage", microversion="3.42")))
    for row in volume["attachments"] if offline else ():
        if volumes.is_boot_device(row["device"]):
            why = f"server {row['server_id']} boots from it, and Nova never detaches a boot volume"
            raise MustReplace(why) if restore else Failure(f"The volume must be detached for this change, but {why}.")
    type_id = values.get("volume_type") if "volume_type" in names else None
    retype = type_id if type_id and (has_unknown(type_id) or not has_type(ctx, volume, type_id)) else None
    if size or restore or flip or retype:
        volumes.refuse_if_shelved(ctx, volume)
    return _Work(size, restore, flip, retype, offline)


def _larger_size(thing: Thing, volume: Values, values: Values) -> int | None:
    """Return the size to extend it to, if any. Raise for a new size that would shrink it."""
    size: int = values.get("size", volume["size"])
    if has_unknown(size):
        return size
    if size < volume["size"] and size != thing.values.get("size"):
        raise Failure(cannot_shrink(volume["size"], size))
    return size if size > volume["size"] else None


def _act(ctx: Context, volume: Values, action: str, body: Values, microversion: str | None = None) -> None:
    url = api.path("volumes", volume["id"], "action")
    ctx.cloud.call("block-storage", "POST", url, {action: body}, microversion=microversion)


def _take_off(ctx: Context, thing: Thing, volume: Values) -> NotYet | None:
    """Detach the volume, after recording where it was, so that whichever update comes next puts it back."""
    taken = thing.data.get("taken_from", {})
    attached = {row["server_id"]: row["device"] for row in volume["attachments"]}
    if new := attached.keys() - taken.keys():
        fatal = [server for server in new if volume["id"] in volumes.deleted_with(api.server_row(ctx, server))]
        noted = {"taken_from": taken | attached, "deleted_with": [*thing.data.get("deleted_with", ()), *fatal]}
        return api.waiting(ctx, "detaching", at_once=True, data={**thing.data, **noted})
    return next(filter(None, (volumes.detach(ctx, server, volume["id"]) for server in taken)), None)


def _put_back(ctx: Context, thing: Thing) -> NotYet | None:
    if not (taken := thing.data.get("taken_from")):
        return None
    for server, device in taken.items():
        with api.refusing(404):
            if wait := volumes.attach(ctx, server, thing.physical_id, device):
                return wait
            if server in thing.data.get("deleted_with", ()) and volumes.can_set_fate(ctx):
                volumes.set_fate(ctx, server, thing.physical_id, deleted=True)
    return api.waiting(ctx, "attached again", at_once=True, data={**thing.data, "taken_from": {}, "deleted_with": []})


def _restore(ctx: Context, thing: Thing, backup_id: str) -> NotYet:
    url = api.path("backups", backup_id, "restore")
    ctx.cloud.call("block-storage", "POST", url, {"restore": {"volume_id": thing.physical_id}})
    return api.waiting(ctx, "restoring", data={**thing.data, "restored": backup_id}, restored=True)


def _extend(ctx: Context, thing: Thing, volume: Values, size: int) -> NotYet:
    if ctx.progress.get("extended"):
        raise Failure(f"Cinder could not extend the volume to {size} GB.")
    _act(ctx, volume, "os-extend", {"new_size": size}, "3.42" if volume["attachments"] else None)
    return api.waiting(ctx, "extending", data={**thing.data, "growing_to": size}, extended=True)


def _flip(ctx: Context, volume: Values) -> NotYet | None:
    if ctx.progress.get("flipped"):
        raise Failure("Cinder accepted read_only, but the volume does not show it.")
    _act(ctx, volume, "os-update_readonly_flag", {"readonly": not is_read_only(volume)})
    return api.waiting(ctx, "setting read_only", at_once=True, flipped=True)


def _retype(ctx: Context, volume: Values, type_id: str) -> NotYet:
    if ctx.progress.get("retyped"):
        raise Failure(f"Cinder could not give the volume the type {type_id} without moving its data.")
    _act(ctx, volume, "os-retype", {"new_type": type_id, "migration_policy": "never"})
    return api.waiting(ctx, "changing its type", retyped=True)


def _label(ctx: Context, volume: Values, change: Change) -> NotYet | None:
    """Set the changed labels, and all of them after a restore, which brings the backup's own."""
    wanted = labels(ctx, change.values)
    names = wanted.keys() if "backup_id" in change.names else wanted.keys() & change.names
    if ctx.progress.get("labelled") or not names:
        return None
    body = {"volume": {name: wanted[name] for name in names}}
    ctx.cloud.call("block-storage", "PUT", api.path("volumes", volume["id"]), body)
    return api.waiting(ctx, "updating", at_once=True, labelled=True)
