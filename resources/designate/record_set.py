import re
from collections.abc import Iterable
from typing import Any

from resources.contract import Blocker, Claim, CloudError, Context, Failure
from resources.designate.base import DESCRIPTION, DesignateObject, time_to_live
from resources.neutron.properties import known
from resources.schema import Formatted, ListOf, Reference, Text
from resources.values import Values

TYPES = ("A", "AAAA", "CNAME", "MX", "SRV", "TXT", "SPF", "NS", "PTR", "SSHFP", "CAA", "CERT", "NAPTR")
LONGEST_LABEL = 63


class RecordSet(DesignateObject):
    """The DNS records of one name and type."""

    type_name = "OS::Designate::RecordSet"
    kind = "recordset"
    path, plural = "/zones/{zone}/recordsets", "recordsets"
    properties = {
        "zone": Reference("zone", doc="Its zone.", required=True),
        "name": Formatted(doc="The name. One that does not end in a dot is within the zone.", max_length=255),
        "type": Text(doc="The type of the records.", required=True, allowed=TYPES),
        "records": ListOf(Text(), doc="The data of each record.", required=True, ordered=False, updatable=True),
        "ttl": time_to_live("Seconds for which they may be cached; by default as the zone says."),
        "description": DESCRIPTION,
    }
    unsent = frozenset({"zone"})
    goes_with = ("zone",)
    interrupting = {"records": "a record that it has now is no longer served"}

    def satisfies(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        if name == "name":
            return bool(known(values["zone"]) and row[name].lower() == _full_name(ctx, values).lower())
        return super().satisfies(ctx, row, name, values)

    def disturbs(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        return not set(row[name]) <= set(values[name])

    def create_body(self, ctx: Context, values: Values) -> dict[str, Any]:
        return super().create_body(ctx, {**values, "name": _full_name(ctx, values)})

    def claims(self, values: Values) -> Iterable[Claim]:
        zone, name, kind = (values.get(part) for part in ("zone", "name", "type"))
        if known(zone, name, kind):
            yield Claim("record set", f"{kind} {str(name).lower()} in {zone}", "name")

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        """Return the record sets that hold the name. No claim shows another spelling, or a CNAME beside others."""
        if not (isinstance(error, CloudError) and error.kind in ("duplicate_recordset", "invalid_recordset_location")):
            return []
        name = _full_name(ctx, values)
        return [
            Blocker(self.kind, row["id"], row["name"], relation=f"has {row['type']} records of that name")
            for row in self.listed(ctx, values, name=name)
            if row["name"] == name and (row["type"] == values["type"] or "CNAME" in (row["type"], values["type"]))
        ]


def _full_name(ctx: Context, values: Values) -> str:
    name: str = values.get("name") or re.sub(r"[^A-Za-z0-9]", "-", ctx.name)[-LONGEST_LABEL:].strip("-")
    if name.endswith("."):
        return name
    zone = ctx.cloud.call("dns", "GET", f"/zones/{values['zone']}")
    return f"{name}.{zone['name']}"
