"""Attaches volumes to servers and detaches them. Each function answers None once that is so."""

from resources.contract import Context, Effect, Failure, Impact, InUse, NotFound, NotYet
from resources.nova import api, states
from resources.values import Values

CHANGING = ("reserved", "attaching", "detaching")
BUILDING = ("creating", "downloading")
WORKING = (*BUILDING, "extending", "retyping", "restoring-backup", "backing-up", "uploading")
STUCK_AFTER = api.STUCK_AFTER
SHELVED = "SHELVED_OFFLOADED"  # such a server's volumes stay reserved, and Cinder lists no attachment for them

_ALSO_SHELVED = "2.20"  # the microversion from which a shelved server takes and gives up volumes
_LISTED = "os-extended-volumes:volumes_attached"


def get_volume(ctx: Context, volume_id: str) -> Values:
    return api.show(ctx, "block-storage", "volume", volume_id)


def attachment(volume: Values, server_id: str) -> Values | None:
    return next((row for row in volume["attachments"] if row["server_id"] == server_id), None)


def listed_by(server: Values) -> list[str]:
    return [row["id"] for row in server.get(_LISTED, ())]


def deleted_with(server: Values) -> list[str]:
    """Return the ids of the volumes that Nova would delete with the server."""
    return [row["id"] for row in server.get(_LISTED, ()) if row.get("delete_on_termination")]


def is_boot_device(name: str | None) -> bool:
    return (name or "").removeprefix("/dev/") in ("vda", "sda", "xvda", "hda")


def interruption(server_id: str, detail: str) -> Effect:
    return Effect(Impact.INTERRUPTS, detail, server_id, "server")


def busy(ctx: Context, volume: Values) -> NotYet | None:
    """Wait while the volume is in a passing state. Copying data may take long, but a reservation can last for good."""
    status = volume["status"]
    if status not in CHANGING + WORKING:
        return None
    was, since = ctx.progress.get("volume", ("", 0.0))
    since = since if was == status else ctx.now
    if status in CHANGING and ctx.now - since > STUCK_AFTER:
        raise InUse(f"Volume {volume['id']} is stuck in {status}. A cloud admin can reset its state.")
    return api.waiting(ctx, f"volume {volume['id']} is {status}", volume=[status, since])


def refuse_if_shelved(ctx: Context, volume: Values) -> None:
    """Raise if the volume is reserved for a shelved server. That never passes, and only Nova can tell it."""
    if volume["status"] == "reserved":
        for server in ctx.cloud.rows("compute", "/servers/detail", "servers", {"status": SHELVED}):
            if volume["id"] in listed_by(server):
                why = f"The volume cannot change while its server {server['id']} is shelved. Unshelve that first."
                raise InUse(why)


def any_busy(ctx: Context, server: Values) -> NotYet | None:
    """Wait while one of the server's volumes is in a passing state."""
    for volume_id in listed_by(server) if server["status"] != SHELVED else ():
        with api.refusing(404):
            if wait := busy(ctx, get_volume(ctx, volume_id)):
                return wait
    return None


def can_set_fate(ctx: Context) -> bool:
    return ctx.cloud.supports("compute", microversion="2.85")


def set_fate(ctx: Context, server_id: str, volume_id: str, *, deleted: bool) -> None:
    """Tell Nova whether to delete an attached volume with its server."""
    body = {"volumeAttachment": {"volumeId": volume_id, "delete_on_termination": deleted}}
    ctx.cloud.call("compute", "PUT", _url(server_id, volume_id), body, microversion="2.85")


def attach(ctx: Context, server_id: str, volume_id: str, device: str | None) -> NotYet | None:
    return api.in_turn(ctx, lambda: _attach(ctx, server_id, volume_id, device))


def detach(ctx: Context, server_id: str, volume_id: str) -> NotYet | None:
    return api.in_turn(ctx, lambda: _detach(ctx, server_id, volume_id))


def _attach(ctx: Context, server_id: str, volume_id: str, device: str | None) -> NotYet | None:
    volume = get_volume(ctx, volume_id)
    reason, key = f"attaching volume {volume_id}", f"attach {volume_id} {server_id}"
    if volume["status"] == "reserved":
        server = api.server_row(ctx, server_id)
        if server["status"] == SHELVED and volume_id in listed_by(server):
            return None
    if wait := busy(ctx, volume):
        return wait
    if attachment(volume, server_id):
        return states.start_again(ctx, server_id)
    if ctx.progress.get(key):
        raise Failure(f"Nova gave up attaching volume {volume_id}, which is now {volume['status']}.")
    body = {"volumeAttachment": {"volumeId": volume_id} | ({"device": device} if device else {})}
    ctx.cloud.call(
        "compute", "POST", _url(server_id), body, microversion="2.60" if volume.get("multiattach") else _ALSO_SHELVED
    )
    return NotYet(reason, progress={**ctx.progress, key: True})


def _detach(ctx: Context, server_id: str, volume_id: str) -> NotYet | None:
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
    shelved = server["status"] == SHELVED
    if not (shelved and volume["status"] == "reserved") and (wait := busy(ctx, volume)):
        return wait
    if ctx.progress.get(key) and not attachment(volume, server_id):
        return api.waiting(ctx, reason)
    if ctx.progress.get(key):
        raise InUse(f"Server {server_id} does not let go of volume {volume_id}. Is it still mounted?")
    # Detaching from a shelved server deletes a volume that was to go with it. An old Nova has to unshelve it instead.
    at_risk = shelved and volume_id in deleted_with(server)
    if at_risk and can_set_fate(ctx):
        set_fate(ctx, server_id, volume_id, deleted=False)
    elif (at_risk or not shelved) and (wait := states.open_to_detach(ctx, server)):
        return wait
    with api.refusing(404):
        ctx.cloud.call("compute", "DELETE", _url(server_id, volume_id), microversion=_ALSO_SHELVED)
    return NotYet(reason, progress={**ctx.progress, key: True})


def _url(server_id: str, *volume_id: str) -> str:
    return api.path("servers", server_id, "os-volume_attachments", *volume_id)
