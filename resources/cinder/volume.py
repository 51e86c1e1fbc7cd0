"""OS::Cinder::Volume."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from resources.cinder import backups, changes, quotas, volume_schema
from resources.contract import (
    Blocker,
    Change,
    CloudError,
    Context,
    Done,
    Effect,
    Failure,
    Health,
    InUse,
    LeftBehind,
    NotFound,
    NotYet,
    Observation,
    QuotaUse,
    ResourceType,
    Thing,
)
from resources.nova import api, obstacles, texts, volumes
from resources.schema import Flaw
from resources.values import UNKNOWN, Values, has_unknown

NEVER_MADE = 1800.0  # seconds after which a delete no longer waits for Cinder to finish making a volume

_SOURCES = ("image", "snapshot_id", "source_volid")
_SENT = ("size", "availability_zone", "volume_type", *_SOURCES)
_CINDERS_OWN = ("readonly", "attached_mode", "src_backup_id")  # keys that it adds to the metadata
_FOLLOWING = {"name": "display_name", "description": "display_description", "metadata": "metadata_values"}


class Volume(ResourceType):
    """A disk that outlives servers."""

    type_name = "OS::Cinder::Volume"
    kind = "volume"
    service = "block-storage"
    holds_data = True
    can_snapshot = True
    restores_again = True
    properties = volume_schema.PROPERTIES
    attributes = volume_schema.ATTRIBUTES

    def check(self, written: Values) -> Iterator[Flaw]:
        sources = [name for name in _SOURCES if name in written and not has_unknown(written[name])]
        if len(sources) > 1:
            yield Flaw((sources[1],), f"cannot be given with {sources[0]}")
        if not written.keys() & {"size", "snapshot_id", "source_volid", "backup_id"}:
            yield Flaw(("size",), "is required unless there is a snapshot_id, a source_volid or a backup_id")

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        """Ask for the volume. A backup is restored in `settle`, once the volume's id is on record."""
        body = {"imageRef" if name == "image" else name: values[name] for name in _SENT if values.get(name)}
        if "backup_id" in values and "size" not in body:
            body["size"] = backups.get(ctx, values["backup_id"])["size"]
        hints = {"OS-SCH-HNT:scheduler_hints": values["scheduler_hints"]} if values.get("scheduler_hints") else {}
        answer = ctx.cloud.call(
            self.service, "POST", "/volumes", {"volume": body | changes.labels(ctx, values), **hints}
        )
        return NotYet("creating", physical_id=answer["volume"]["id"])

    def find(self, ctx: Context, values: Values) -> list[str]:
        rows = ctx.cloud.rows(
            self.service, "/volumes/detail", "volumes", {"metadata": json.dumps({changes.TOKEN: ctx.token})}
        )
        ours = [row for row in rows if row["metadata"].get(changes.TOKEN) == ctx.token]
        return [row["id"] for row in sorted(ours, key=lambda row: row["created_at"])]

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        later = frozenset(thing.values.keys() & {"backup_id", "read_only", "multiattach"})
        blank = replace(thing, values={name: value for name, value in thing.values.items() if name not in later})
        return self.update(ctx, blank, Change(thing.values, later))

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        volume = _get(ctx, thing)
        if wait := api.in_turn(ctx, lambda: changes.next_step(ctx, thing, volume, change)):
            return wait
        insists = change.values.get("multiattach") and change.names & {"multiattach", "volume_type"}
        if insists and not volume.get("multiattach"):
            raise Failure(_not_shareable(volume["volume_type"]))
        return Done(attributes=volume_schema.exposed(volume))

    def already_so(self, ctx: Context, thing: Thing, change: Change) -> Iterable[str]:
        """Return the names that hold. A zone, a source or a hint that is left out asks for nothing, so it holds too."""
        volume, values = _get(ctx, thing), change.values
        held = {name: volume.get(name) for name in ("availability_zone", "snapshot_id", "source_volid", "size")}
        held["image"] = volume.get("volume_image_metadata", {}).get("image_id")
        if not has_unknown(metadata := values.get("metadata", {})):
            held["metadata"] = _metadata(volume, metadata)
        asked = {name: value for name, value in values.items() if value or name == "metadata"}
        return [name for name in change.names if name not in asked or asked[name] == held.get(name)]

    def impossible(self, thing: Thing, change: Change) -> Mapping[str, str]:
        values, found = change.values, {}
        size, wanted = thing.values.get("size") or int(thing.attributes.get("size") or 0), values.get("size")
        if "size" in change.names and isinstance(wanted, int) and wanted < size:
            found["size"] = changes.cannot_shrink(size, wanted)
        insists = "multiattach" in change.names and values.get("multiattach") is True
        if insists and "volume_type" not in change.names and thing.attributes.get("multiattach") is False:
            found["multiattach"] = _not_shareable(thing.attributes["volume_type"])
        return found

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        if not change.names & {"size", "backup_id", "read_only", "volume_type"}:
            return []
        return list(changes.effects(ctx, thing, _get(ctx, thing), change))

    def quota_use(self, values: Values) -> Iterable[QuotaUse]:
        return quotas.volume_use(values.get("size"), values)

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        volume = _get(ctx, thing)
        if volume["status"].startswith("error"):
            return Observation(Health.BROKEN, changes.problem(ctx, volume), attributes=volume_schema.exposed(volume))
        if volume["status"] == "extending":  # nothing can call that back
            volume = {**volume, "size": max(volume["size"], thing.data.get("growing_to", 0))}
        seen, building = _seen(ctx, thing.values, volume), volume["status"] in volumes.BUILDING
        return Observation(Health.HEALTHY, "", seen, volume_schema.exposed(volume), complete=True, building=building)

    def read(self, ctx: Context, thing: Thing, names: frozenset[str]) -> Values:
        return volume_schema.exposed(_get(ctx, thing))

    def predict(self, values: Values, thing: Thing | None, changed: frozenset[str]) -> Values:
        following = {_FOLLOWING[name]: UNKNOWN for name in changed if name in _FOLLOWING}
        return {**super().predict(values, thing, changed), **following}

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        volume = volumes.get_volume(ctx, thing.physical_id)
        if volume["status"] == "deleting":
            return api.waiting(ctx, "deleting")
        if volume["status"] in volumes.BUILDING and api.age(ctx, volume["created_at"]) > NEVER_MADE:
            raise LeftBehind(f"It is stuck in {volume['status']}, and only a cloud admin can delete such a volume.")
        volumes.refuse_if_shelved(ctx, volume)
        if busy := volumes.busy(ctx, volume):
            return busy
        if ctx.progress.get("asked"):
            raise Failure(changes.problem(ctx, volume))
        if servers := [row["server_id"] for row in volume["attachments"]]:
            raise InUse(f"The volume is attached to {', '.join(servers)}.", status=400)
        try:
            saving = ctx.snapshot_first and volume["status"] != "error"  # that one never held anything
            if saving and isinstance(wait := backups.save(ctx, thing.physical_id), NotYet):
                return wait
        except NotFound as error:  # must not read as "the volume is gone"
            raise Failure(f"The volume could not be backed up: {error}") from None
        try:
            ctx.cloud.call(self.service, "DELETE", api.path("volumes", thing.physical_id))
        except CloudError as error:
            if error.status == 400 and any(row["status"] == "deleting" for row in _snapshots(ctx, thing)):
                return api.waiting(ctx, "its snapshots are being deleted")
            if error.status == 400 and self.blockers(ctx, thing):
                raise InUse(str(error), status=400, kind=error.kind, request_id=error.request_id) from None
            raise
        return api.waiting(ctx, "deleting", asked=True)

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        return obstacles.holders(ctx, thing.physical_id) + [
            Blocker("snapshot", row["id"], row["name"] or "", relation="was taken of this volume")
            for row in _snapshots(ctx, thing)
        ]

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        kinds = {"image": "image", "snapshot_id": "snapshot", "source_volid": "volume", "backup_id": "backup"}
        gone = obstacles.gone(ctx, {kind: values.get(name) for name, kind in kinds.items()})
        return obstacles.quota(error, "for volumes") + gone

    def snapshot(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return api.with_begun(backups.save(ctx, thing.physical_id), "backup")

    def restored(self, written: Values, snapshot: Values) -> Values:
        return {**written, "backup_id": snapshot["backup"]} if "backup" in snapshot else written

    def delete_snapshot(self, ctx: Context, snapshot: Values) -> Done | NotYet:
        return backups.delete(ctx, snapshot["backup"]) if "backup" in snapshot else Done()


def _get(ctx: Context, thing: Thing) -> Values:
    volume = volumes.get_volume(ctx, thing.physical_id)
    if volume["status"] == "deleting":
        raise NotFound(f"Volume {thing.physical_id} is being deleted.", status=404)
    return volume


def _snapshots(ctx: Context, thing: Thing) -> list[Values]:
    rows = ctx.cloud.rows("block-storage", "/snapshots", "snapshots", {"volume_id": thing.physical_id})
    return [row for row in rows if row["volume_id"] == thing.physical_id]


def _not_shareable(type_name: str) -> str:
    return f"multiattach needs a volume_type that allows it, and {type_name} does not."


def _metadata(volume: Values, written: Values) -> Values:
    """Return the volume's metadata without the keys that Anneal and Cinder add, as `written` if that says the same."""
    held = {k: v for k, v in volume["metadata"].items() if k in written or k not in (changes.TOKEN, *_CINDERS_OWN)}
    return texts.seen(held, written)


def _seen(ctx: Context, recorded: Values, volume: Values) -> Values:
    seen: dict[str, Any] = {
        "description": volume["description"] or "",
        "size": volume["size"],
        "metadata": _metadata(volume, recorded.get("metadata", {})),
        "read_only": changes.is_read_only(volume),
    }
    if recorded.get("name"):
        seen["name"] = volume["name"]
    if type_id := recorded.get("volume_type"):
        seen["volume_type"] = type_id if changes.has_type(ctx, volume, type_id) else volume["volume_type"]
    return {name: value for name, value in seen.items() if name in recorded}
