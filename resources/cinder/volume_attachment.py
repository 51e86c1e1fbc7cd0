"""OS::Cinder::VolumeAttachment."""

from collections.abc import Iterable

from resources.contract import (
    Blocker,
    Change,
    Claim,
    Context,
    Done,
    Failure,
    Health,
    NotFound,
    NotYet,
    Observation,
    ResourceType,
    Thing,
)
from resources.nova import api, obstacles, volumes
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

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        _refuse_if_attached(ctx, values)
        return NotYet("attaching", seconds=0, physical_id=values["volume_id"])

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return self.update(ctx, thing, Change(thing.values, frozenset()))

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        held, wanted = _held(thing), _place(change.values)
        server, volume, device = wanted
        try:
            if held != wanted:
                if held and (wait := volumes.detach(ctx, held[0], held[1])):
                    return wait
                _refuse_if_attached(ctx, change.values)
                return api.waiting(ctx, "attaching", at_once=True, data={"held": wanted})
            if wait := volumes.attach(ctx, server, volume, device):
                return wait
            return Done(volume, {"show": volumes.attachment(volumes.get_volume(ctx, volume), server)})
        except NotFound as error:
            raise about_something_else(error) from None

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        held = _held(thing)
        if held != _place(thing.values):  # released, or caught between two places: an update mends either
            return Observation(Health.HEALTHY, values={"instance_uuid": None})
        volume = volumes.get_volume(ctx, held[1] or thing.physical_id)  # an external one has only its id
        row = volumes.attachment(volume, held[0]) if held[0] else next(iter(volume["attachments"]), None)
        if row is None and volume["status"] not in ("reserved", "attaching"):
            return Observation(Health.MISSING, "The volume is not attached to the server.")
        return Observation(Health.HEALTHY, attributes={"show": row}, complete=True)

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        held = _held(thing)
        return (volumes.detach(ctx, held[0], held[1]) if held else None) or Done(data={"held": []})

    def claims(self, values: Values) -> Iterable[Claim]:
        server, volume, device = _place(values)
        if volume and not has_unknown(volume):
            yield Claim("volume", volume, "volume_id", releasable=True)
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
    """Empty once it has been released."""
    return list(thing.data.get("held", _place(thing.values)))


def _refuse_if_attached(ctx: Context, values: Values) -> None:
    if volumes.attachment(volumes.get_volume(ctx, values["volume_id"]), values["instance_uuid"]):
        raise Failure(f"Volume {values['volume_id']} is already attached to server {values['instance_uuid']}.")
