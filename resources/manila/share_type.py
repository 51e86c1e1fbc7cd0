"""OS::Manila::ShareType."""

from collections.abc import Iterable
from typing import Any

from resources.contract import Blocker, Change, Claim, Context, Done, NotYet, Thing
from resources.manila.base import SERVICE, ManilaObject, rows
from resources.nova import texts
from resources.schema import Boolean, Map, Text
from resources.values import Values, has_unknown

_FLAGS = frozenset(
    {"driver_handles_share_servers", "snapshot_support"}
)  # extra specs that have a property of their own


class ShareType(ManilaObject):
    """A kind of share. For admins."""

    type_name = "OS::Manila::ShareType"
    kind, singular, plural, path = "share_type", "share_type", "share_types", "/types"
    admin_only = True
    properties = {
        "name": Text(doc="Its name.", required=True, min_length=1, max_length=255),
        "is_public": Boolean(doc="Whether every project may use it.", default=True),
        "driver_handles_share_servers": Boolean(doc="Whether its shares need a share network.", required=True),
        "snapshot_support": Boolean(doc="Whether its shares can have snapshots.", default=True),
        "extra_specs": Map(doc="Further keys and values for the scheduler and the driver.", updatable=True),
    }
    renamed = {"is_public": "share_type_access:is_public"}
    unsent = frozenset({*_FLAGS, "extra_specs"})

    def claims(self, values: Values) -> Iterable[Claim]:
        if not has_unknown(values["name"]):
            yield Claim("share type name", values["name"], "name")

    def create_body(self, ctx: Context, values: Values) -> dict[str, Any]:
        return super().create_body(ctx, values) | {"extra_specs": _specs(values)}

    def candidates(self, ctx: Context, values: Values) -> list[dict[str, Any]]:
        return rows(ctx, self.path, self.plural, is_public="all")

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        if "extra_specs" not in recorded:
            return {}
        held = {
            key: value
            for key, value in row["extra_specs"].items()
            if key not in _FLAGS - recorded["extra_specs"].keys()
        }
        return {"extra_specs": texts.seen(held, recorded["extra_specs"])}

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        if "extra_specs" in change.names:
            url, held = self.url({}, thing.physical_id, "extra_specs"), self.get(ctx, thing)["extra_specs"]
            texts.set_specs(ctx, SERVICE, url, held, _specs(change.values))
        return self.outcome(ctx, self.get(ctx, thing))

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        found = rows(ctx, "/shares/detail", "shares", all_tenants="1", share_type_id=thing.physical_id)
        return [Blocker("share", row["id"], row["name"] or "", relation="is of this type") for row in found]


def _specs(values: Values) -> dict[str, str]:
    return {name: str(values[name]) for name in _FLAGS} | texts.sent(values.get("extra_specs", {}))
