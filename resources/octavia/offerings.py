"""What an admin offers to load balancers: flavors and availability zones, each made from a profile."""

from collections.abc import Iterable
from typing import Any, ClassVar

from resources import marks
from resources.aodh.gnocchi import JsonText
from resources.contract import Blocker, Claim, Context, NotFound, Thing
from resources.neutron.properties import DESCRIPTION, NAME, known
from resources.rest import RestObject
from resources.schema import Attribute, Boolean, Reference, Text
from resources.values import Values

SERVICE = "load-balancer"
PROVIDER = Text(doc="The provider that it is for.", default="amphora", max_length=255)
ENABLED = Boolean(doc="Whether new load balancers may use it.", default=True, updatable=True)


class Offering(RestObject):
    """Its name is unique in the cloud, and it cannot be deleted while a load balancer has it."""

    service, admin_only = SERVICE, True
    used_as: ClassVar[str]  # the field in which a load balancer names it

    def claims(self, values: Values) -> Iterable[Claim]:
        if known(values.get("name")):
            yield Claim(f"{self.kind.replace('_', ' ')} name", values["name"], "name")

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        rows = ctx.cloud.rows(SERVICE, "/lbaas/loadbalancers", "loadbalancers", {self.used_as: thing.physical_id})
        users = [row for row in rows if row[self.used_as] == thing.physical_id]
        return [Blocker("loadbalancer", row["id"], row["name"], relation="uses it") for row in users]


class Flavor(Offering):
    """A kind of load balancer that users can choose. For admins."""

    type_name = "OS::Octavia::Flavor"
    kind, used_as = "loadbalancer_flavor", "flavor_id"
    path, singular, plural = "/lbaas/flavors", "flavor", "flavors"
    properties = {
        "flavor_profile": Reference("flavor_profile", doc="The profile with its settings.", required=True),
        "name": NAME,
        "description": DESCRIPTION,
        "enabled": ENABLED,
    }
    attributes = {"flavor_profile_id": Attribute("The id of its profile.")}
    renamed = {"flavor_profile": "flavor_profile_id"}


class AvailabilityZone(Offering):
    """A place for load balancers that users can choose. Its id is its name. For admins."""

    type_name = "OS::Octavia::AvailabilityZone"
    kind, used_as = "loadbalancer_zone", "availability_zone"
    path, singular, plural = "/lbaas/availabilityzones", "availability_zone", "availability_zones"
    properties = {
        "availability_zone_profile": Reference("zone_profile", doc="The profile with its settings.", required=True),
        "name": Text(doc="Its name, which Octavia cannot change. By default one is made up.", pattern=r"(?!\.+$)[^/]+"),
        "description": DESCRIPTION,
        "enabled": ENABLED,
    }
    attributes = {"availability_zone_profile_id": Attribute("The id of its profile.")}
    renamed = {"availability_zone_profile": "availability_zone_profile_id"}

    def find(self, ctx: Context, values: Values) -> list[str]:
        rows = ctx.cloud.rows(SERVICE, self.path, self.plural, {"name": values.get("name", ctx.name)})
        return [row["name"] for row in rows if marks.carries(row["description"], ctx.token)]

    def noted(self, row: Values, values: Values) -> Values:
        return {"profile": row["availability_zone_profile_id"]}

    def get(self, ctx: Context, thing: Thing) -> Values:
        """A zone never changes its profile, so one with another is somebody else's that has taken the name."""
        row = super().get(ctx, thing)
        if thing.data and self.noted(row, thing.values) != thing.data:
            raise NotFound(f'The availability zone "{thing.physical_id}" is not the one that was made.', status=404)
        return row

    def send_delete(self, ctx: Context, thing: Thing, params: Values | None = None) -> None:
        self.get(ctx, thing)
        super().send_delete(ctx, thing, params)

    def _exchange(self, ctx: Context, method: str, url: str, body: Values | None = None) -> Values:
        row = super()._exchange(ctx, method, url, body)
        return {**row, "id": row["name"]}


class Profile(RestObject):
    """It has no description, so it is made under the name that only its record has, and is then renamed.

    Octavia changes no settings of a profile that is in use, so other settings replace it.
    """

    service, admin_only, described = SERVICE, True, False
    offering: ClassVar[Offering]  # the type that is made from it

    def create_body(self, ctx: Context, values: Values) -> dict[str, Any]:
        return super().create_body(ctx, {**values, "name": ctx.name})

    def unfinished(self, ctx: Context, values: Values) -> bool:
        return "name" in values

    def finish(self, ctx: Context, thing: Thing) -> None:
        if "name" in thing.values:
            self.put(ctx, thing, {"name": thing.values["name"]})

    def find(self, ctx: Context, values: Values) -> list[str]:
        rows = ctx.cloud.rows(SERVICE, self.path, self.plural, {"name": ctx.name})
        return [row["id"] for row in rows if row["name"] == ctx.name]

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        kind, [field] = self.offering.kind, self.offering.renamed.values()
        rows = ctx.cloud.rows(SERVICE, self.offering.path, self.offering.plural)
        users = [row for row in rows if row[field] == thing.physical_id]
        return [Blocker(kind, row.get("id", row["name"]), row["name"], relation="is made from it") for row in users]


class FlavorProfile(Profile):
    """A provider's settings for a flavor of load balancer. For admins."""

    type_name = "OS::Octavia::FlavorProfile"
    kind, offering = "flavor_profile", Flavor()
    path, singular, plural = "/lbaas/flavorprofiles", "flavorprofile", "flavorprofiles"
    properties = {
        "flavor_data": JsonText(doc="The settings, as JSON.", required=True, max_length=4096),
        "provider_name": PROVIDER,
        "name": NAME,
    }


class AvailabilityZoneProfile(Profile):
    """A provider's settings for an availability zone of load balancers. For admins."""

    type_name = "OS::Octavia::AvailabilityZoneProfile"
    kind, offering = "zone_profile", AvailabilityZone()
    path = "/lbaas/availabilityzoneprofiles"
    singular, plural = "availability_zone_profile", "availability_zone_profiles"
    properties = {
        "availability_zone_data": JsonText(doc="The settings, as JSON.", required=True, max_length=4096),
        "provider_name": PROVIDER,
        "name": NAME,
    }
