"""Saves a volume as a backup, which unlike a snapshot outlives it."""

from resources.contract import Context, Done, Failure, NotYet
from resources.nova import api, volumes
from resources.values import Values


def get(ctx: Context, backup_id: str) -> Values:
    backup: Values = ctx.cloud.call("block-storage", "GET", api.path("backups", backup_id))["backup"]
    return backup


def save(ctx: Context, volume_id: str) -> Done | NotYet:
    """The backup's name holds the token, so that a lost reply makes no second one."""
    if backup_id := ctx.progress.get("backup"):
        backup = get(ctx, backup_id)
        if backup["status"] == "creating":
            return api.waiting(ctx, "backing up")
        if backup["status"] != "available":
            raise Failure(f"The volume could not be backed up: {backup.get('fail_reason') or backup['status']}")
        return Done(data={"backup": backup_id})
    name = f"{ctx.name}-{ctx.token}"
    rows = ctx.cloud.rows("block-storage", "/backups/detail", "backups", {"name": name})
    # A finished backup from an earlier try may lack what has been written since.
    backup_id = next((row["id"] for row in rows if row["name"] == name and _is_current(ctx, row)), None)
    if backup_id is None:
        if wait := volumes.busy(ctx, volumes.get_volume(ctx, volume_id)):
            return wait
        body = {"backup": {"volume_id": volume_id, "name": name, "force": True}}
        backup_id = ctx.cloud.call("block-storage", "POST", "/backups", body)["backup"]["id"]
    return api.waiting(ctx, "backing up", backup=backup_id)


def _is_current(ctx: Context, backup: Values) -> bool:
    return backup["status"] == "creating" or (backup["status"] == "available" and api.made_since(ctx, backup))


def delete(ctx: Context, backup_id: str) -> Done | NotYet:
    with api.refusing(404):
        backup = get(ctx, backup_id)
        if backup["status"] == "creating":
            return api.waiting(ctx, "the backup is still being made")
        if backup["status"] != "deleting":
            if ctx.progress.get("asked"):
                raise Failure(
                    f"Backup {backup_id} could not be deleted: {backup.get('fail_reason') or backup['status']}"
                )
            ctx.cloud.call("block-storage", "DELETE", api.path("backups", backup_id))
        return api.waiting(ctx, "deleting the backup", asked=True)
    return Done()
