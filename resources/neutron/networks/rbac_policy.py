from collections.abc import Iterable
from typing import Any

from resources.contract import Claim, Context, Failure
from resources.neutron.properties import TENANT_ID, known
from resources.neutron.unique import UniqueObject
from resources.schema import Flaw, Text, quoted
from resources.values import Values

_KINDS = ("network", "qos_policy", "security_group", "address_scope", "subnetpool")


class RBACPolicy(UniqueObject):
    """Lets another project use a network or the like."""

    type_name = "OS::Neutron::RBACPolicy"
    extension = "rbac-policies"
    path, singular, plural = "/rbac-policies", "rbac_policy", "rbac_policies"
    properties = {
        "object_type": Text(doc="The kind of thing to share.", required=True, allowed=_KINDS),
        "object_id": Text(doc="Its name or id.", required=True, min_length=1),
        "action": Text(doc="What is allowed.", required=True, allowed=("access_as_shared", "access_as_external")),
        "target_tenant": Text(
            doc="The id of the project that may use it, or * for all.", required=True, updatable=True
        ),
        "tenant_id": TENANT_ID,
    }
    identity = ("object_type", "object_id", "action", "target_tenant")
    filtered = True

    def check(self, written: Values) -> Iterable[Flaw]:
        if written.get("action") == "access_as_external" and written.get("object_type") in _KINDS[1:]:
            yield Flaw(("action",), "can be access_as_external only for a network")

    def claims(self, values: Values) -> Iterable[Claim]:
        if known(*map(values.get, self.identity)):
            yield Claim("grant", " ".join(values[name] for name in self.identity), "object_id")

    def create_body(self, ctx: Context, values: Values) -> dict[str, Any]:
        """What `object_id` names depends on `object_type`, so it cannot be declared as a reference."""
        kind, text = values["object_type"], values["object_id"]
        found = [match.id for match in ctx.cloud.lookup(kind, text)]
        if len(found) > 1:
            raise Failure(f"More than one {kind} is named {quoted(text)}: {', '.join(found)}. Give the id.")
        return super().create_body(ctx, values) | {"object_id": found[0] if found else text}

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        return {"target_tenant": row["target_tenant"]} if "target_tenant" in recorded else {}
