"""OS::Cinder::QoSSpecs and OS::Cinder::QoSAssociation."""

from collections.abc import Iterable
from typing import Any

from resources.contract import Change, Claim, Context, Done, Effect, Health, Impact, NotYet, Observation, Thing
from resources.memberships import Assignment, Membership
from resources.nova import api, texts
from resources.nova.unmarked import Unmarked
from resources.schema import Formatted, ListOf, Map, Reference
from resources.values import Values, has_unknown

_CONSUMER = {"consumer": "back-end"}  # it is written as one of the specs, and has this default


class QoSSpecs(Unmarked):
    """Limits on the speed of volumes, for volume types to use. For admins."""

    type_name = "OS::Cinder::QoSSpecs"
    kind = "qos_specs"
    service = "block-storage"
    admin_only = True
    properties = {
        "name": Formatted(doc="Its name. By default one is made up.", max_length=255),
        "specs": Map(doc="The limits, and under `consumer` who applies them.", required=True, updatable=True),
    }

    def claims(self, values: Values) -> Iterable[Claim]:
        if "name" in values and not has_unknown(values["name"]):
            yield Claim("QoS specs name", values["name"], "name")

    def namesakes(self, ctx: Context, values: Values) -> list[str]:
        found = ctx.cloud.rows(self.service, "/qos-specs", "qos_specs")
        return [row["id"] for row in found if row["name"] == values.get("name", ctx.name)]

    def make(self, ctx: Context, values: Values) -> str:
        body = texts.sent(values["specs"]) | {"name": values.get("name", ctx.name)}
        return str(_call(ctx, "POST", body={"qos_specs": body})["qos_specs"]["id"])

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return Done(attributes=self.observe(ctx, thing).attributes)

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        row, recorded = _call(ctx, "GET", thing.physical_id)["qos_specs"], thing.values.get("specs", {})
        held = row["specs"] | ({"consumer": row["consumer"]} if "consumer" in recorded else {})
        return Observation(Health.HEALTHY, "", {"specs": texts.seen(held, recorded)}, {"show": row}, complete=True)

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        specs, wanted = thing.physical_id, _CONSUMER | texts.sent(change.values["specs"])
        _call(ctx, "PUT", specs, body={"qos_specs": wanted})
        if stale := sorted(_call(ctx, "GET", specs)["qos_specs"]["specs"].keys() - wanted.keys()):
            _call(ctx, "PUT", specs, "delete_keys", body={"keys": stale})
        return self.settle(ctx, thing)

    def remove(self, ctx: Context, thing: Thing) -> None:
        _call(ctx, "DELETE", thing.physical_id, force="True")  # takes it off the volume types that have it

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        for row in _types_with(ctx, thing.physical_id):
            yield Effect(Impact.REACHES, f"the volume type {row['name']} loses these limits", row["id"], "volume_type")


class QoSAssociation(Assignment):
    """Gives QoS specs to volume types. For admins."""

    type_name = "OS::Cinder::QoSAssociation"
    kind = "QoS association"
    service = "block-storage"
    admin_only = True
    owner, goes_with = "qos_specs", ("qos_specs",)
    properties = {
        "qos_specs": Reference("qos_specs", doc="The specs.", required=True),
        "volume_types": ListOf(
            Reference("volume_type"), doc="The types.", required=True, updatable=True, ordered=False
        ),
    }
    membership = Membership(  # Cinder makes these two changes on a GET
        "volume_types",
        lambda ctx, specs: [row["id"] for row in _types_with(ctx, specs)],
        lambda ctx, specs, volume_type: _call(ctx, "GET", specs, "associate", vol_type_id=volume_type),
        lambda ctx, specs, volume_type: _call(ctx, "GET", specs, "disassociate", vol_type_id=volume_type),
        "a volume type loses these limits",
    )

    def claims(self, values: Values) -> Iterable[Claim]:
        for volume_type in values["volume_types"] if isinstance(values["volume_types"], list) else ():
            if not has_unknown(volume_type):
                yield Claim("QoS of volume type", volume_type, "volume_types", enforced=False)


def _call(ctx: Context, method: str, *segments: str, body: Values | None = None, **params: str) -> Any:
    return ctx.cloud.call("block-storage", method, api.path("qos-specs", *segments), body, params=params)


def _types_with(ctx: Context, specs: str) -> list[Values]:
    return list(_call(ctx, "GET", specs, "associations")["qos_associations"])
