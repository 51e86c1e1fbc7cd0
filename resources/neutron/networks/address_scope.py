from collections.abc import Mapping
from typing import Any

from resources import marks
from resources.contract import Blocker, Change, Context, Thing
from resources.neutron import api
from resources.neutron.base import NeutronObject
from resources.neutron.properties import NAME
from resources.schema import Boolean, Integer, Reference
from resources.values import Values


class AddressScope(NeutronObject):
    """A space of addresses in which subnet pools never overlap."""

    type_name = "OS::Neutron::AddressScope"
    extension = "address-scope"
    kind = "address_scope"
    path, singular, plural = "/address-scopes", "address_scope", "address_scopes"
    properties = {
        "name": NAME,
        "ip_version": Integer(doc="The address family.", default=4, allowed=(4, 6)),
        "shared": Boolean(doc="Whether every project may use it.", updatable=True, default=False),
        "tenant_id": Reference("project", doc="The project that owns it. Only an admin may name another."),
    }
    described = False  # so the token travels in the name, until the id is safe

    def create_body(self, ctx: Context, values: Values) -> dict[str, Any]:
        return super().create_body(ctx, values) | {"name": marks.marked("", ctx.token)}

    def marked_with_token(self, ctx: Context, values: Values) -> list[str]:
        return [match.id for match in ctx.cloud.lookup(self.kind, marks.marked("", ctx.token))]

    def unfinished(self, ctx: Context, values: Values) -> bool:
        return True

    def finish(self, ctx: Context, thing: Thing) -> None:
        self.put(ctx, thing, {"name": thing.values.get("name", ctx.name)})

    def impossible(self, thing: Thing, change: Change) -> Mapping[str, str]:
        unshared = thing.values.get("shared") and change.values.get("shared") is False
        return {"shared": "Neutron cannot stop sharing an address scope."} if unshared else {}

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        pools = api.rows(ctx, "subnetpools", address_scope_id=thing.physical_id)
        return [Blocker("subnetpool", row["id"], row["name"], relation="is in this scope") for row in pools]
