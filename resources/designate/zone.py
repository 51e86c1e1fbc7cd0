from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from resources.contract import Blocker, Claim, CloudError, Context, Done, Effect, Failure, InUse, NotYet, Thing
from resources.designate.base import DESCRIPTION, DesignateObject, time_to_live
from resources.neutron.properties import known
from resources.rest import going_along
from resources.schema import Attribute, Flaw, Formatted, ListOf, Map, Text
from resources.values import Values

USUAL_TTL = 3600


@dataclass(frozen=True, kw_only=True)
class Domain(Formatted):
    what = 'a domain that ends with a dot, such as "example.org."'

    def parse(self, text: str) -> str:
        if not text.endswith("."):
            raise ValueError
        return text


class Zone(DesignateObject):
    """A DNS domain. Deleting it deletes all its records, whoever made them."""

    type_name = "OS::Designate::Zone"
    kind = "zone"
    path, plural = "/zones", "zones"
    update_method = "PATCH"
    holds_data = True
    properties = {
        "name": Domain(doc="The domain, ending in a dot.", required=True, max_length=255),
        "type": Text(
            doc="A SECONDARY zone is copied from others.", default="PRIMARY", allowed=("PRIMARY", "SECONDARY")
        ),
        "email": Formatted(doc="Who answers for a PRIMARY zone.", updatable=True),
        "ttl": time_to_live("Seconds for which the records of a PRIMARY zone may be cached."),
        "primaries": ListOf(
            Text(),
            doc="The servers that a SECONDARY zone is copied from.",
            formerly="masters",
            ordered=False,
            updatable=True,
        ),
        "description": DESCRIPTION,
        "attributes": Map(doc="Hints for choosing the pool of name servers."),
    }
    attributes = {"serial": Attribute("Its serial number.", volatile=True)}
    renamed = {"primaries": "masters"}
    resets = {"ttl": USUAL_TTL}

    def check(self, written: Values) -> Iterable[Flaw]:
        kind = written.get("type", "PRIMARY")
        needed, misplaced = ("email", ["primaries"]) if kind == "PRIMARY" else ("primaries", ["email", "ttl"])
        if known(kind):
            if not written.get(needed):
                yield Flaw((needed,), f"is required for a {kind} zone")
            for name in misplaced:
                if written.get(name) and known(written[name]):
                    yield Flaw((name,), f"does not go with a {kind} zone")

    def provides(self, written: Values) -> Iterable[Hashable]:
        return [("zone", written.get("name"))]

    def awaits(self, written: Values) -> Iterable[Hashable]:
        """Wait for the zones above it, so that it is deleted before them, as Designate requires."""
        labels = written["name"].split(".") if known(written.get("name")) else []
        return [("zone", ".".join(labels[start:])) for start in range(1, len(labels) - 1)]

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        """Return the values with each primary as it was written, since Designate leaves out port 53."""
        spelled = {server.removesuffix(":53"): server for server in recorded.get("primaries", ())}
        return super().seen({**row, "masters": [spelled.get(each, each) for each in row["masters"]]}, recorded)

    def claims(self, values: Values) -> Iterable[Claim]:
        if known(values.get("name")):
            yield Claim("zone name", values["name"].lower(), "name")

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        """Wait while an earlier zone of this name is being deleted."""
        try:
            return super().create(ctx, values)
        except CloudError as error:
            rivals = self.listed(ctx, {}, name=values["name"]) if error.kind == "duplicate_zone" else []
            if not any(self.deleting(row) and self.busy(row) for row in rivals):
                raise
        return NotYet("an earlier zone of this name is being deleted")

    def satisfies(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        if name == "name":
            return bool(row[name].lower() == values[name].lower())
        return super().satisfies(ctx, row, name, values)

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        """Name its record sets, except the SOA and the NS at its apex, which Designate makes for every zone."""
        apex = self.get(ctx, thing)["name"]
        rows = ctx.cloud.rows(self.service, self.url({}, thing.physical_id, "recordsets"), "recordsets")
        made = [row for row in rows if not (row["name"] == apex and row["type"] in ("SOA", "NS"))]
        return going_along("recordset", made, "record set")

    def begin_delete(self, ctx: Context, thing: Thing) -> None:
        try:
            super().begin_delete(ctx, thing)
        except CloudError as error:
            if error.kind != "zone_has_sub_zone":
                raise
            raise InUse(str(error), status=error.status, kind=error.kind, request_id=error.request_id) from None

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        return _zones(self.listed(ctx, {}, name=f"*.{self.get(ctx, thing)['name']}"), "is below this zone")

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        taken = isinstance(error, CloudError) and error.kind == "duplicate_zone"
        return _zones(self.listed(ctx, {}, name=values["name"]), "has the name") if taken else []


def _zones(rows: Iterable[Values], relation: str) -> list[Blocker]:
    return [Blocker("zone", row["id"], row["name"], relation=relation) for row in rows]
