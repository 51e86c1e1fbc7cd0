"""OS::Keystone::Region, OS::Keystone::Service and OS::Keystone::Endpoint."""

from collections.abc import Iterable

from resources.contract import ITSELF, Blocker, Claim, Context, Effect, Thing
from resources.keystone.base import ENABLED, KeystoneObject, name_of, rows
from resources.rest import going_along
from resources.schema import Reference, Text
from resources.values import Values, has_unknown


class Region(KeystoneObject):
    """A division of the cloud, in which endpoints are. For admins."""

    type_name = "OS::Keystone::Region"
    kind = "region"
    properties = {
        "id": Text(doc="Its id, which is also its name. By default a UUID.", pattern="[^/]+", max_length=255),
        "parent_region": Reference("region", doc="The region above it.", updatable=True),
        "description": Text(doc="What it is for.", updatable=True, max_length=255),
        "enabled": ENABLED,
    }
    renamed = {"parent_region": "parent_region_id"}
    goes_with = ("parent_region",)

    def claims(self, values: Values) -> Iterable[Claim]:
        if not has_unknown(values.get("id")):
            yield Claim("region id", values.get("id") or ITSELF, "id")

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        return going_along("region", _below(ctx, thing.physical_id))

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        regions = {thing.physical_id, *(row["id"] for row in _below(ctx, thing.physical_id))}
        found = (row for row in rows(ctx, "endpoints") if row.get("region_id") in regions)
        return [Blocker("endpoint", row["id"], row["url"], relation="is in this region") for row in found]


class Service(KeystoneObject):
    """An entry of the catalog. For admins."""

    type_name = "OS::Keystone::Service"
    kind = "service"
    properties = {
        "name": name_of(),
        "description": Text(doc="What it is for.", updatable=True),
        "type": Text(doc="What clients look it up by, such as compute.", required=True, updatable=True, min_length=1),
        "enabled": ENABLED,
    }
    unique_name = False
    when_disabled = "it leaves the catalog"

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        return going_along("endpoint", rows(ctx, "endpoints", service_id=thing.physical_id))


class Endpoint(KeystoneObject):
    """An address of a service in the catalog. For admins."""

    type_name = "OS::Keystone::Endpoint"
    kind = "endpoint"
    properties = {
        "name": name_of(),
        "region": Reference("region", doc="The region that it serves.", updatable=True),
        "service": Reference("service", doc="The service.", required=True, updatable=True),
        "interface": Text(doc="Who it is for.", required=True, allowed=("public", "internal", "admin"), updatable=True),
        "url": Text(doc="The address.", required=True, updatable=True, min_length=1),
        "enabled": ENABLED,
    }
    renamed = {"region": "region_id", "service": "service_id"}
    goes_with = ("service",)
    unique_name = False
    when_disabled = "it leaves the catalog"


def _below(ctx: Context, region: str) -> list[Values]:
    """Return the regions under this one, at any depth."""
    every, above = rows(ctx, "regions"), [region]
    for parent in above:
        above += [row["id"] for row in every if row["parent_region_id"] == parent and row["id"] not in above]
    return [row for row in every if row["id"] in above[1:]]
