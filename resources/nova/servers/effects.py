"""What making, changing and deleting a server interrupts, wipes and takes along."""

from collections.abc import Iterator

from resources.contract import CannotChange, Change, Context, Effect, Impact, Thing
from resources.nova import api, ports, volumes
from resources.nova.servers import block_devices, boot, images, interfaces, networks, updates, watch
from resources.values import Values, has_unknown

_DISTURBING = {"flavor", "image", "user_data", "networks"}


def of_create(ctx: Context, values: Values) -> list[Effect]:
    entries = networks.entries_of(values.get("networks"))
    lent = [entry["port"] for entry in entries if "port" in entry]
    return ports.taking(ctx, networks.floating_ips(entries), lent)


def of_update(ctx: Context, thing: Thing, change: Change) -> Iterator[Effect]:
    if not change.names & _DISTURBING:
        return
    server, values = api.get_server(ctx, thing.physical_id), change.values
    if "flavor" in change.names and server["flavor"]["id"] != values["flavor"]:
        _require_room(ctx, server, values["flavor"])
        yield Effect(Impact.INTERRUPTS, "it is shut down and started again for the resize")
    if "networks" in change.names:
        yield from interfaces.effects(ctx, thing, server, values)
    if names := updates.rebuilding(thing, server, change):
        certain = not all(has_unknown(values.get(name)) for name in names)
        yield Effect(Impact.LOSES_DATA, "the rebuild wipes its disk" if certain else "a rebuild may wipe its disk")
        yield Effect(Impact.INTERRUPTS, "it is down while it is rebuilt")


def _require_room(ctx: Context, server: Values, flavor: str) -> None:
    """Raise if the flavor has a smaller disk than the one with which the server was built or last rebuilt.

    Nova does not show which that was, so this can tell only for a server that has not been resized since.
    """
    if has_unknown(flavor) or not server["image"]:
        return
    with api.refusing(403, 404):
        had, wanted = (api.show(ctx, "compute", "flavor", each)["disk"] for each in (server["flavor"]["id"], flavor))
        if not 0 < wanted < had:
            return
        log = ctx.cloud.call("compute", "GET", api.path("servers", server["id"], "os-instance-actions"))
        done = (row["action"] for row in log["instanceActions"] if row["action"] in ("create", "rebuild", "resize"))
        if next(done, "resize") != "resize":  # the newest comes first
            raise CannotChange("flavor", f"Nova cannot shrink a server's disk from {had} GB to {wanted} GB.")


def of_delete(ctx: Context, thing: Thing) -> Iterator[Effect]:
    """Yield what Nova says goes with the server, so also a volume that somebody attached by hand."""
    if not thing.physical_id:
        return
    server = watch.shared_row(ctx, thing.physical_id, boot.mark(ctx))
    if _has_local_data(thing.values, server) and not images.saved_first(ctx, server["status"]):
        yield Effect(Impact.LOSES_DATA, "its local disk is deleted with it")
    for volume_id in volumes.deleted_with(server):
        name = block_devices.sparing(ctx, thing.values, volume_id)
        yield Effect(Impact.LOSES_DATA, f"volume {volume_id} is deleted with it", volume_id, "volume", spared_by=name)
    going = ports.deleted_with(ctx, thing)
    for port in going:
        yield Effect(Impact.DESTROYS, f"{ports.named(port)} is deleted with it", port["id"], "port")
    yield from map(ports.cut_off, ports.floating_ips(ctx, going))


def _has_local_data(values: Values, server: Values) -> bool:
    """True if the server has run, and has a disk on its host."""
    blank = any(device.keys() & {"ephemeral_size", "ephemeral_format"} for device in block_devices.devices(values))
    return bool(server.get("OS-SRV-USG:launched_at") and (server["image"] or blank))
