from collections.abc import Iterable
from typing import Any

from resources.contract import Claim, Context, Effect, Impact
from resources.neutron.properties import TENANT_ID, known
from resources.neutron.unique import UniqueObject
from resources.rest import taking_over
from resources.schema import Flaw, Text, VaryingReference
from resources.values import Values

_KINDS = ("network", "qos_policy", "security_group", "address_scope", "subnetpool")


class RBACPolicy(UniqueObject):
    """Lets another project use a network or the like."""

    type_name = "OS::Neutron::RBACPolicy"
    extension = "rbac-policies"
    kind = "rbac_policy"
    path, singular, plural = "/rbac-policies", "rbac_policy", "rbac_policies"
    properties = {
        "object_type": Text(doc="The kind of thing to share.", required=True, allowed=_KINDS),
        "object_id": VaryingReference(kind_in="object_type", doc="Its name or id.", required=True, min_length=1),
        "action": Text(doc="What is allowed.", required=True, allowed=("access_as_shared", "access_as_external")),
        "target_tenant": Text(
            doc="The id of the project that may use it, or * for all.", required=True, updatable=True
        ),
        "tenant_id": TENANT_ID,
    }
    identity = ("object_type", "object_id", "action", "target_tenant")
    filtered = True
    goes_with = ("object_id",)
    interrupting = {"target_tenant": "the project that it named can no longer use the shared thing"}

    def check(self, written: Values) -> Iterable[Flaw]:
        if written.get("action") == "access_as_external" and written.get("object_type") in _KINDS[1:]:
            yield Flaw(("action",), "can be access_as_external only for a network")

    def claims(self, values: Values) -> Iterable[Claim]:
        if known(*map(values.get, self.identity)):
            yield Claim("grant", " ".join(values[name] for name in self.identity), "object_id", enforced=False)

    def create_effects(self, ctx: Context, values: Values) -> Iterable[Effect]:
        """Report a takeover. A grant to every project may stand for the `shared` property of the thing itself."""
        if not (known(*map(values.get, self.identity)) and (row := self.existing(ctx, values))):
            return []
        effects = [taking_over(self.kind, row["id"], "grant")]
        if row["target_tenant"] == "*":
            detail = f"it takes over the sharing of {row['object_id']} with every project"
            effects.append(Effect(Impact.REACHES, detail, row["object_id"], row["object_type"]))
        return effects

    def disturbs(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        return values[name] not in ("*", row[name])

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        return {"target_tenant": row["target_tenant"]} if "target_tenant" in recorded else {}
