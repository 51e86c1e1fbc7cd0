"""Attaches volumes to servers and detaches them. Each function answers None once that is so."""

from resources.contract import CloudError, Context, Failure, InUse, NotFound, NotYet
from resources.nova import api
from resources.values import Values

CHANGING = ("reserved", "attaching", "detaching")
WORKING = ("creating", "downloading", "extending", "retyping", "restoring-backup", "backing-up", "uploading")
STUCK_AFTER = 600.0  # seconds in one of the states that attaching and detaching pass through


def get_volume(ctx: Context, volume_id: str) -> Values:
    volume: Values = ctx.cloud.call("block-storage", "GET", api.path("volumes", volume_id))["volume"]
    return volume


def attachment(volume: Values, server_id: str) -> Values | None:
    return next((row for row in volume["attachments"] if row["server_id"] == server_id), None)


def listed_by(server: Values) -> list[str]:
    return [row["id"] for row in server.get("os-extended-volumes:volumes_attached", ())]


def busy(ctx: Context, volume: Values) -> NotYet | None:
    """Copying data takes as long as it takes, but a reservation that nobody follows up never ends."""
    status = volume["status"]
    if status not in CHANGING + WORKING:
        return None
    was, since = ctx.progress.get("volume", ("", 0.0))
    since = since if was == status else ctx.now
    if status in CHANGING and ctx.now - since > STUCK_AFTER:
        raise InUse(f"Volume {volume['id']} is stuck in {status}. A cloud admin can reset its state.")
    return api.waiting(ctx, f"volume {volume['id']} is {status}", volume=[status, since])


def attach(ctx: Context, server_id: str, volume_id: str, device: str | None) -> NotYet | None:
    volume = get_volume(ctx, volume_id)
    reason, key = f"attaching volume {volume_id}", f"attach {volume_id} {server_id}"
    if wait := busy(ctx, volume):
        return wait
    if attachment(volume, server_id):
        return None
    if ctx.progress.get(key):
        raise Failure(f"Nova gave up attaching volume {volume_id}, which is now {volume['status']}.")
    body = {"volumeAttachment": {"volumeId": volume_id} | ({"device": device} if device else {})}
    url = api.path("servers", server_id, "os-volume_attachments")
    try:
        ctx.cloud.call("compute", "POST", url, body, microversion="2.60" if volume.get("multiattach") else None)
    except CloudError as error:
        if api.is_passing(error):
            return api.waiting(ctx, "the server is busy")
        raise
    return NotYet(reason, progress={**ctx.progress, key: True})


def detach(ctx: Context, server_id: str, volume_id: str) -> NotYet | None:
    reason, key = f"detaching volume {volume_id}", f"detach {volume_id} {server_id}"
    try:
        server = api.server_row(ctx, server_id)
        if volume_id not in listed_by(server):
            return None
        volume = get_volume(ctx, volume_id)
    except NotFound:
        return None
    if volume["status"] == "reserved" and server["status"] == "ERROR":
        raise InUse(f"Server {server_id} failed to boot, and keeps volume {volume_id} reserved until it is deleted.")
    if wait := busy(ctx, volume):
        return wait
    if ctx.progress.get(key) and not attachment(volume, server_id):
        return api.waiting(ctx, reason)
    if ctx.progress.get(key):
        raise InUse(f"Server {server_id} does not let go of volume {volume_id}. Is it still mounted?")
    if wait := api.open_to_detach(ctx, server):
        return wait
    with api.refusing(404):
        ctx.cloud.call("compute", "DELETE", api.path("servers", server_id, "os-volume_attachments", volume_id))
    return NotYet(reason, progress={**ctx.progress, key: True})
