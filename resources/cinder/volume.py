"""OS::Cinder::Volume."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from resources.cinder import backups, changes, volume_schema
from resources.contract import (
    Blocker,
    Change,
    CloudError,
    Context,
    Done,
    Failure,
    Health,
    InUse,
    NotFound,
    NotYet,
    Observation,
    ResourceType,
    Thing,
)
from resources.nova import api, obstacles, texts, volumes
from resources.schema import Flaw
from resources.values import UNKNOWN, Values, has_unknown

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
    properties = volume_schema.PROPERTIES
    attributes = volume_schema.ATTRIBUTES

    def check(self, written: Values) -> Iterator[Flaw]:
        sources = [name for name in _SOURCES if name in written and not has_unknown(written[name])]
        if len(sources) > 1:
            yield Flaw((sources[1],), f"cannot be given with {sources[0]}")
        if not written.keys() & {"size", "snapshot_id", "source_volid", "backup_id"}:
            yield Flaw(("size",), "is required unless there is a snapshot_id, a source_volid or a backup_id")

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        """A backup is restored afterwards, into a volume that already has its id on record."""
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
        later = frozenset(thing.values.keys() & {"backup_id", "read_only"})
        blank = replace(thing, values={name: value for name, value in thing.values.items() if name not in later})
        return self.update(ctx, blank, Change(thing.values, later))

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        volume = _get(ctx, thing)
        if change.values.get("multiattach") and not volume.get("multiattach") and volume["status"] == "available":
            raise Failure(f"multiattach needs a volume_type that allows it, and {volume['volume_type']} does not.")
        return changes.next_step(ctx, thing, volume, change) or Done(attributes=volume_schema.exposed(volume))

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        volume = _get(ctx, thing)
        if volume["status"].startswith("error"):
            return Observation(Health.BROKEN, changes.problem(ctx, volume), attributes=volume_schema.exposed(volume))
        seen = _seen(ctx, thing.values, volume)
        return Observation(Health.HEALTHY, values=seen, attributes=volume_schema.exposed(volume), complete=True)

    def read(self, ctx: Context, thing: Thing, names: frozenset[str]) -> Values:
        return volume_schema.exposed(_get(ctx, thing))

    def predict(self, values: Values, thing: Thing | None, changed: frozenset[str]) -> Values:
        following = {_FOLLOWING[name]: UNKNOWN for name in changed if name in _FOLLOWING}
        return {**super().predict(values, thing, changed), **following}

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        volume = volumes.get_volume(ctx, thing.physical_id)
        if volume["status"] == "deleting":
            return api.waiting(ctx, "deleting")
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
            if error.status == 400 and self.blockers(ctx, thing):
                raise InUse(str(error), status=400, kind=error.kind, request_id=error.request_id) from None
            raise
        return api.waiting(ctx, "deleting", asked=True)

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        rows = ctx.cloud.rows(self.service, "/snapshots", "snapshots", {"volume_id": thing.physical_id})
        return obstacles.holders(ctx, thing.physical_id) + [
            Blocker("snapshot", row["id"], row["name"] or "", relation="was taken of this volume")
            for row in rows
            if row["volume_id"] == thing.physical_id
        ]

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        kinds = {"image": "image", "snapshot_id": "snapshot", "source_volid": "volume", "backup_id": "backup"}
        return obstacles.quota(error) + obstacles.gone(ctx, {kind: values.get(name) for name, kind in kinds.items()})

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


def _seen(ctx: Context, recorded: Values, volume: Values) -> Values:
    written = recorded.get("metadata", {})
    metadata = {k: v for k, v in volume["metadata"].items() if k in written or k not in (changes.TOKEN, *_CINDERS_OWN)}
    seen: dict[str, Any] = {
        "description": volume["description"] or "",
        "size": volume["size"],
        "metadata": texts.seen(metadata, written),
        "read_only": changes.is_read_only(volume),
    }
    if recorded.get("name"):
        seen["name"] = volume["name"]
    if type_id := recorded.get("volume_type"):
        seen["volume_type"] = type_id if changes.has_type(ctx, volume, type_id) else volume["volume_type"]
    return {name: value for name, value in seen.items() if name in recorded}
