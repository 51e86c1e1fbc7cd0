"""OS::Cinder::VolumeType and OS::Cinder::EncryptedVolumeType."""

from collections.abc import Iterable, Iterator
from typing import Any

from resources.contract import (
    Blocker,
    Change,
    Claim,
    CloudError,
    Context,
    Done,
    Effect,
    Failure,
    Health,
    InUse,
    NotYet,
    Observation,
    Thing,
)
from resources.neutron.link import Link
from resources.nova import api, texts
from resources.nova.unmarked import Unmarked
from resources.schema import Boolean, Flaw, Integer, ListOf, Map, Reference, Text
from resources.values import Values, has_unknown

_PUBLIC = "os-volume-type-access:is_public"
_ENCRYPTION = ("provider", "control_location", "cipher", "key_size")


class VolumeType(Unmarked):
    """A kind of volume. For admins."""

    type_name = "OS::Cinder::VolumeType"
    admin_only = True
    kind = "volume_type"
    service = "block-storage"
    properties = {
        "name": Text(doc="Its name.", required=True, updatable=True, min_length=1, max_length=255),
        "description": Text(doc="What it is for.", updatable=True, max_length=255),
        "metadata": Map(doc="Its extra specs, for the scheduler and the driver.", updatable=True),
        "is_public": Boolean(doc="Whether every project may use it.", default=True, updatable=True),
        "projects": ListOf(Reference("project"), doc="Who may use it if it is private.", updatable=True, ordered=False),
    }

    def check(self, written: Values) -> Iterator[Flaw]:
        if written.get("projects") and not has_unknown(written["projects"]) and written.get("is_public", True) is True:
            yield Flaw(("projects",), "needs is_public to be false")

    def claims(self, values: Values) -> Iterable[Claim]:
        if values.get("name") and not has_unknown(values["name"]):
            yield Claim("volume type name", values["name"], "name")

    def namesakes(self, ctx: Context, values: Values) -> list[str]:
        rows = ctx.cloud.rows(self.service, "/types", "volume_types", {"is_public": "None"})
        return [row["id"] for row in rows if row["name"] == values["name"]]

    def make(self, ctx: Context, values: Values) -> str:
        body = {"name": values["name"], "description": values.get("description", ""), _PUBLIC: values["is_public"]}
        return str(_call(ctx, "POST", body={"volume_type": body})["volume_type"]["id"])

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return self.update(ctx, thing, Change(thing.values, frozenset(thing.values.keys() & {"metadata", "projects"})))

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        """Raise if the extra specs are to change while a volume has the type, since Cinder refuses that."""
        wanted = change.values.get("metadata", {})
        if "metadata" in change.names and not has_unknown(wanted):
            held = _call(ctx, "GET", thing.physical_id, "extra_specs")["extra_specs"]
            if held != texts.sent(wanted) and (volumes := _volumes_of(ctx, thing.physical_id)):
                raise Failure(f"Cinder changes no extra specs of a type in use, and volume {volumes[0].id} has it.")
        return []

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        type_id, values = thing.physical_id, change.values
        sharing = change.names & {"projects", "is_public"}
        if sharing and values["is_public"] and not _call(ctx, "GET", type_id)["volume_type"]["is_public"]:
            _grant(ctx, type_id, ())  # Cinder would keep the list out of sight, and heed it once the type is private
        if fields := {name: values.get(name, "") for name in change.names & {"name", "description", "is_public"}}:
            _call(ctx, "PUT", type_id, body={"volume_type": fields})
        if "metadata" in change.names:
            held = _call(ctx, "GET", type_id, "extra_specs")["extra_specs"]
            texts.set_specs(
                ctx, self.service, api.path("types", type_id, "extra_specs"), held, values.get("metadata", {})
            )
        if sharing and not values["is_public"]:
            _grant(ctx, type_id, values.get("projects", ()))
        return Done(attributes={"show": _call(ctx, "GET", type_id)["volume_type"]})

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        row = _call(ctx, "GET", thing.physical_id)["volume_type"]
        seen = {"name": row["name"], "description": row["description"] or "", "is_public": row["is_public"]}
        seen["metadata"] = texts.seen(row.get("extra_specs") or {}, thing.values.get("metadata", {}))
        if thing.values.get("projects") and not row["is_public"]:
            seen["projects"] = _projects(ctx, thing.physical_id)
        return Observation(Health.HEALTHY, "", seen, {"show": row}, complete=True)

    def remove(self, ctx: Context, thing: Thing) -> None:
        _remove(ctx, thing.physical_id)

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        return _volumes_of(ctx, thing.physical_id)


class EncryptedVolumeType(Link):
    """Has Cinder encrypt the volumes of a type. For admins."""

    type_name = "OS::Cinder::EncryptedVolumeType"
    admin_only = True
    service = "block-storage"
    kind = "volume type encryption"
    goes_with = ("volume_type",)
    properties = {
        "volume_type": Reference("volume_type", doc="The type.", required=True),
        "provider": Text(doc="What encrypts, such as luks.", required=True, updatable=True),
        "control_location": Text(
            doc="Whether Nova (front-end) or Cinder encrypts.",
            default="front-end",
            allowed=("front-end", "back-end"),
            updatable=True,
        ),
        "cipher": Text(doc="The algorithm and its mode.", allowed=("aes-xts-plain64", "aes-cbc-essiv"), updatable=True),
        "key_size": Integer(doc="The length of the key, in bits.", minimum=0, updatable=True),
    }

    def claims(self, values: Values) -> Iterable[Claim]:
        if values.get("volume_type") and not has_unknown(values["volume_type"]):
            yield Claim("encryption of volume type", values["volume_type"], "volume_type", enforced=False)

    def identify(self, ctx: Context, values: Values) -> str:
        return str(values["volume_type"])

    def taken(self, ctx: Context, values: Values) -> str:
        held = _call(ctx, "GET", values["volume_type"], "encryption")
        differs = held and any(held[name] != values.get(name) for name in _ENCRYPTION)
        return f"Volume type {values['volume_type']} is already encrypted in another way." if differs else ""

    def look(self, ctx: Context, thing: Thing) -> Values | None:
        return _call(ctx, "GET", thing.physical_id, "encryption") or None

    def seen(self, row: Values, recorded: Values) -> Values:
        return {name: row[name] for name in _ENCRYPTION if name in recorded}

    def join(self, ctx: Context, values: Values) -> Done:
        type_id, body = values["volume_type"], {"encryption": {name: values.get(name) for name in _ENCRYPTION}}
        if held := _call(ctx, "GET", type_id, "encryption"):
            if any(held[name] != value for name, value in body["encryption"].items()):
                _call(ctx, "PUT", type_id, "encryption", held["encryption_id"], body=body)
        else:
            _call(ctx, "POST", type_id, "encryption", body=body)
        return Done(attributes={"show": _call(ctx, "GET", type_id, "encryption")})

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        return self.join(ctx, change.values)

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        if held := self.look(ctx, thing):
            _remove(ctx, thing.physical_id, "encryption", held["encryption_id"])
        return Done()

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        return _volumes_of(ctx, thing.physical_id)


def _call(ctx: Context, method: str, *segments: str, body: Values | None = None) -> Any:
    return ctx.cloud.call("block-storage", method, api.path("types", *segments), body)


def _projects(ctx: Context, type_id: str) -> list[str]:
    return [row["project_id"] for row in _call(ctx, "GET", type_id, "os-volume-type-access")["volume_type_access"]]


def _grant(ctx: Context, type_id: str, wanted: Iterable[str]) -> None:
    """Let these projects use a private type, and no others."""
    have, want = set(_projects(ctx, type_id)), set(wanted)
    for action, projects in (("addProjectAccess", want - have), ("removeProjectAccess", have - want)):
        for project in sorted(projects):
            _call(ctx, "POST", type_id, "action", body={action: {"project": project}})


def _remove(ctx: Context, type_id: str, *segments: str) -> None:
    try:
        _call(ctx, "DELETE", type_id, *segments)
    except CloudError as error:
        if error.status == 400 and _volumes_of(ctx, type_id):
            raise InUse(str(error), status=400, kind=error.kind, request_id=error.request_id) from None
        raise


def _volumes_of(ctx: Context, type_id: str) -> list[Blocker]:
    name = _call(ctx, "GET", type_id)["volume_type"]["name"]
    rows = ctx.cloud.rows("block-storage", "/volumes/detail", "volumes", {"all_tenants": 1, "volume_type_id": type_id})
    typed = [row for row in rows if row["volume_type"] == name]
    return [Blocker("volume", row["id"], row["name"] or "", relation="is of this type") for row in typed]
