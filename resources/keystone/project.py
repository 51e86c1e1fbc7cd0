"""OS::Keystone::Project."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from resources.contract import Blocker, Change, Context, Done, Effect, Impact, InUse, NotFound, NotYet, Thing
from resources.keystone.base import DESCRIPTION, DOMAIN, ENABLED, IN_A_DOMAIN, KeystoneObject, name_of, rows
from resources.keystone.grants import revoked_with
from resources.neutron import api as neutron
from resources.nova.api import refusing
from resources.schema import Attribute, ListOf, Reference, Text
from resources.values import Values


class _Listing(NamedTuple):
    kind: str
    service: str
    path: str
    owner: str  # the field of a row that has its project. It is checked, as a service may ignore a filter
    holds_data: bool
    filter: str = "project_id"
    every_project: bool = False  # an admin must ask for other projects' with `all_tenants`


# Swift and Barbican do not let an admin list another project's.
_CONTENTS = (
    _Listing("server", "compute", "/servers/detail", "tenant_id", True, every_project=True),
    _Listing("volume", "block-storage", "/volumes/detail", "os-vol-tenant-attr:tenant_id", True, every_project=True),
    _Listing("share", "shared-file-system", "/shares/detail", "project_id", True, every_project=True),
    _Listing("image", "image", "/images", "owner", True, filter="owner"),
    _Listing("network", "network", "/networks", "project_id", False),
    _Listing("router", "network", "/routers", "project_id", False),
    _Listing("floatingip", "network", "/floatingips", "project_id", False),
    _Listing("loadbalancer", "load-balancer", "/lbaas/loadbalancers", "project_id", False),
)


class Project(KeystoneObject):
    """A tenant. For admins.

    Keystone deletes a project whatever is in it, and its members then cannot reach those things. A preview names its
    servers, volumes, shares, images, networks, routers, floating IPs and load balancers.
    """

    type_name = "OS::Keystone::Project"
    kind = "project"
    holds_data = True
    goes_with = ("domain",)
    properties = {
        "name": name_of(64),
        "domain": DOMAIN,
        "description": DESCRIPTION,
        "enabled": ENABLED,
        "parent": Reference("project", doc="The project above it, which must be in the same domain."),
        "tags": ListOf(Text(pattern="[^,/]+"), doc="Its tags.", default=[], updatable=True, ordered=False),
    }
    attributes = {
        **IN_A_DOMAIN,
        "parent_id": Attribute("The id of the project above it, or else of its domain."),
        "is_domain": Attribute("Whether it is a domain too.", heat_type="boolean"),
    }
    renamed = {"domain": "domain_id", "parent": "parent_id"}
    hindered = frozenset({"enabled"})
    when_disabled = "its members cannot work in it"

    def satisfies(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        return super().satisfies(ctx, row, name, {"parent": row["domain_id"], **values})

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        """Neutron gives every project a security group, which would outlive it. One that ports still use stays."""
        with suppress(NotFound):
            super().delete(ctx, thing)
        if ctx.cloud.supports("network", extension="security-group"):
            for group in neutron.rows(ctx, "security_groups", project_id=thing.physical_id, name="default"):
                with suppress(NotFound, InUse):
                    ctx.cloud.call("network", "DELETE", neutron.path("security-groups", group["id"]))
        return Done()

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        return [*revoked_with(ctx, "scope.project.id", thing.physical_id), *stranded(ctx, thing.physical_id)]

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        return _children(ctx, thing, "is below this project")

    def hindrances(self, ctx: Context, thing: Thing, change: Change) -> list[Blocker]:
        """Keystone disables a project only after all those below it."""
        disabling = change.values["enabled"] is False
        return _children(ctx, thing, "is below this project, and enabled", enabled="true") if disabling else []


def _children(ctx: Context, thing: Thing, relation: str, **filters: str) -> list[Blocker]:
    found = rows(ctx, "projects", parent_id=thing.physical_id, **filters)
    return [Blocker("project", row["id"], row["name"], relation=relation) for row in found]


def stranded(ctx: Context, project: str) -> Iterator[Effect]:
    """Yield an effect for each thing that the project's delete would leave without an owner."""
    for listing in (listing for listing in _CONTENTS if ctx.cloud.supports(listing.service)):
        query = {listing.filter: project} | ({"all_tenants": "1"} if listing.every_project else {})
        with refusing(403):  # Keystone's admin need not be every service's
            for row in ctx.cloud.rows(listing.service, listing.path, f"{listing.kind}s", query):
                if row.get(listing.owner) == project:
                    impact = Impact.LOSES_DATA if listing.holds_data else Impact.REACHES
                    detail = (
                        f"the {listing.kind} {row.get('name') or row['id']} is left where only an admin can reach it"
                    )
                    yield Effect(impact, detail, row["id"], listing.kind)
