"""Deletes a server, and then the ports that it made. The volumes that it made and that outlive it are named."""

from resources.contract import Context, Done, Failure, LeftBehind, NotFound, NotYet, Thing
from resources.nova import api, ports, volumes
from resources.nova.servers import block_devices, images, networks, watch

TRIES = 3


def delete(ctx: Context, thing: Thing) -> Done | NotYet:
    server_id, tries = thing.physical_id, ctx.progress.get("tries", 0)
    if not server_id:
        return _tidy(ctx, thing)
    if not (tries or ctx.snapshot_first):  # then nothing that a look could show would change the first step
        with api.refusing(404, 409):
            _ask(ctx, thing, "")
        return api.waiting(ctx, "deleting", tries=1)
    if tries and (wait := watch.still_deleting(ctx, server_id)):
        return wait
    try:
        server = api.server_row(ctx, server_id)
    except NotFound:
        return _tidy(ctx, thing)
    if server["status"] == "DELETED":
        return _tidy(ctx, thing)
    if api.task(server) in ("deleting", "soft-deleting"):
        return watch.looked(ctx, api.waiting(ctx, "deleting", tries=tries or 1))
    if tries >= TRIES:
        raise Failure(f"The server would not be deleted. {api.fault(server) if server.get('fault') else ''}".strip())
    with api.refusing(404):  # only the next look may conclude that the server is gone
        if wait := _ask(ctx, thing, server["status"]):
            return wait
    return api.waiting(ctx, "deleting", tries=tries + 1)


def _ask(ctx: Context, thing: Thing, status: str) -> NotYet | None:
    server_id = thing.physical_id
    if status == "SOFT_DELETED":  # it would hold its ports and volumes until Nova reclaims it
        api.act(ctx, server_id, "forceDelete")
        return None
    if images.saved_first(ctx, status) and isinstance(wait := images.save(ctx, server_id), NotYet):
        return wait
    ports.adopt(ctx, thing)
    if floating := networks.floating_ips(thing.values.get("networks")):
        ports.withdraw(ctx, floating, ports.attached(ctx, server_id))
    ctx.cloud.call("compute", "DELETE", api.path("servers", server_id))
    return None


def _tidy(ctx: Context, thing: Thing) -> Done:
    watch.of(ctx.cloud).forget("deleting", thing.physical_id)
    ports.delete(ctx, ports.spare(ctx, thing.physical_id))
    if left := [volume_id for volume_id in block_devices.own_volumes(thing) if _lies_about(ctx, volume_id)]:
        why = "Its server made it, and is gone. Nova keeps a volume that has a snapshot, or no delete_on_termination."
        raise LeftBehind(why, parts=dict.fromkeys(left, "OS::Cinder::Volume"))
    return Done()


def _lies_about(ctx: Context, volume_id: str) -> bool:
    """True if the volume is neither going nor in use. Nova has asked Cinder to delete it before the server is gone."""
    try:
        volume = volumes.get_volume(ctx, volume_id)
    except NotFound:
        return False
    return volume["status"] != "deleting" and not volume["attachments"]
