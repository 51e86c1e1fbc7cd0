"""OS::Cinder::VolumeAttachment."""

import re
from collections.abc import Iterable
from contextlib import suppress

from resources.contract import (
    Blocker,
    Change,
    Claim,
    Context,
    Done,
    Effect,
    Failure,
    Health,
    Impact,
    NotFound,
    NotYet,
    Observation,
    ResourceType,
    Thing,
)
from resources.nova import api, obstacles, states, volumes
from resources.rest import SHOW, about_something_else
from resources.schema import Reference, Text
from resources.values import Values, has_unknown

_PLACE = ("instance_uuid", "volume_id", "mountpoint")


class VolumeAttachment(ResourceType):
    """Attaches a volume to a server."""

    # It has nowhere to carry a token. Instead, the one place where it may be attached is recorded before each call.
    type_name = "OS::Cinder::VolumeAttachment"
    service = "block-storage"
    properties = {
        "instance_uuid": Reference("server", doc="The server.", required=True, updatable=True),
        "volume_id": Reference("volume", doc="The volume.", required=True, updatable=True),
        "mountpoint": Text(doc="The device to ask for, such as /dev/vdb. Nova may pick another.", updatable=True),
    }
    attributes = {"show": SHOW}
    goes_with = ("instance_uuid",)
    acts_on = ("instance_uuid", "volume_id")

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        _refuse_servers_own(ctx, values)
        return NotYet("attaching", seconds=0, physical_id=values["volume_id"])

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return self.update(ctx, thing, Change(thing.values, frozenset()))

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        held, wanted = _held(thing), _place(change.values)
        server, volume, device = wanted
        try:
            if held != wanted:
                if held[:2] != wanted[:2]:
                    _refuse_servers_own(ctx, change.values)
                if _must_move(ctx, held, wanted) and (wait := volumes.detach(ctx, held[0], held[1])):
                    return wait
                return api.waiting(ctx, "attaching", at_once=True, data={"held": wanted})
            if wait := volumes.attach(ctx, server, volume, device):
                return wait
            return Done(volume, {"show": volumes.attachment(volumes.get_volume(ctx, volume), server)})
        except NotFound as error:
            raise about_something_else(error) from None

    def create_effects(self, ctx: Context, values: Values) -> Iterable[Effect]:
        if not _attached(ctx, _place(values)):
            return []
        return [
            Effect(Impact.REACHES, "it takes over the attachment that is there already, and undoes it when deleted")
        ]

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        held, wanted = _held(thing), _place(change.values)
        leaving = self.delete_effects(ctx, thing) if _must_move(ctx, held, wanted) else []
        return [*leaving, *(self.create_effects(ctx, change.values) if held[:2] != wanted[:2] else [])]

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        if not _attached(ctx, held := _held(thing)):
            return []
        return [volumes.interruption(held[0], f"volume {held[1]} is detached from server {held[0]}")]

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        held = _held(thing)
        if held != _place(thing.values):  # released, or caught between two places: an update mends either
            return Observation(Health.HEALTHY, values={"instance_uuid": None})
        volume = volumes.get_volume(ctx, held[1] or thing.physical_id)  # an external one has only its id
        row = volumes.attachment(volume, held[0]) if held[0] else next(iter(volume["attachments"]), None)
        if row is None and volume["status"] not in ("reserved", "attaching"):
            return Observation(Health.MISSING, "The volume is not attached to the server.")
        if row and states.is_left_stopped(ctx, row["server_id"]):  # for a detach that failed: an update starts it
            return Observation(Health.HEALTHY, values={"instance_uuid": None}, complete=True)
        return Observation(Health.HEALTHY, attributes={"show": row}, complete=True)

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        held = _held(thing)
        return (volumes.detach(ctx, held[0], held[1]) if held else None) or Done(data={"held": []})

    def claims(self, values: Values) -> Iterable[Claim]:
        server, volume, device = _place(values)
        if volume and not has_unknown(volume):
            yield Claim("volume", volume, "volume_id", releasable=True)
        if server and volume and not has_unknown([server, volume]):  # one that exists is taken over, if it is nobody's
            yield Claim("attachment", f"of {volume} to {server}", "volume_id", releasable=True, enforced=False)
        if server and device and not has_unknown([server, device]):
            yield Claim("device", f"{device} of {server}", "mountpoint", releasable=True)

    def release(self, ctx: Context, thing: Thing, claim: Claim) -> Done | NotYet:
        return self.delete(ctx, thing)

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        gone = obstacles.gone(ctx, {"server": values["instance_uuid"], "volume": values["volume_id"]})
        return gone or obstacles.holders(ctx, values["volume_id"])


def _place(values: Values) -> list[str]:
    return [values.get(name, "") for name in _PLACE]


def _held(thing: Thing) -> list[str]:
    """Return the server, volume and device where it may be attached; nothing once it has been released."""
    return list(thing.data.get("held", _place(thing.values)))


def _attached(ctx: Context, place: list[str]) -> Values | None:
    """Return Cinder's row for the attachment of that volume to that server, if there is one."""
    if place and all(place[:2]) and not has_unknown(place[:2]):
        with suppress(NotFound):
            return volumes.attachment(volumes.get_volume(ctx, place[1]), place[0])
    return None


def _must_move(ctx: Context, held: list[str], wanted: list[str]) -> bool:
    """True if the volume has to be detached first. It stays for a mountpoint that is left out, or that it is on."""
    if not held or held == wanted:
        return False
    if held[:2] != wanted[:2]:
        return True
    row = _attached(ctx, held)
    return bool(wanted[2]) and not (row and _letters(row["device"]) == _letters(wanted[2]))


def _letters(device: str | None) -> str:
    """Return what Nova keeps of a device's name: "b" of /dev/vdb1, which it may call /dev/sdb."""
    return re.sub(r"^(/dev/)?x?[a-z]?d|[0-9]+$", "", device or "")


def _refuse_servers_own(ctx: Context, values: Values) -> None:
    """Refuse to take over a disk that is part of the server: one that it boots from, or that is deleted with it."""
    server, volume, _ = place = _place(values)
    if (row := _attached(ctx, place)) and (
        volumes.is_boot_device(row["device"]) or volume in volumes.deleted_with(api.server_row(ctx, server))
    ):
        raise Failure(f"Volume {volume} is already attached to server {server}, as one of that server's own disks.")
