from collections.abc import Iterable

from resources.contract import Blocker, Context, Effect, Thing
from resources.neutron import api
from resources.neutron.base import NeutronObject
from resources.neutron.properties import DESCRIPTION, NAME, TENANT_ID
from resources.rest import going_along
from resources.schema import Attribute, Boolean


class QoSPolicy(NeutronObject):
    """A set of quality of service rules for ports and networks."""

    type_name = "OS::Neutron::QoSPolicy"
    admin_only = True
    extension = "qos"
    kind = "qos_policy"
    path, singular, plural = "/qos/policies", "policy", "policies"
    properties = {
        "name": NAME,
        "description": DESCRIPTION,
        "shared": Boolean(doc="Whether every project may use it.", updatable=True, default=False),
        "tenant_id": TENANT_ID,
    }
    attributes = {"rules": Attribute("Its rules.", heat_type="list", volatile=True)}

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        return going_along("qos_rule", self.get(ctx, thing)["rules"], "rule")

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        # Neutron cannot filter these lists by policy.
        return [
            Blocker(kind, row["id"], row.get("name", ""), row.get("device_id", ""), "uses this policy")
            for kind in ("network", "port", "floatingip")
            for row in api.rows(ctx, f"{kind}s")
            if row.get("qos_policy_id") == thing.physical_id
        ]
