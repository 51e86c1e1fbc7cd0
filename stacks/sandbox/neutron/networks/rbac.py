"""Lending a thing to other tenants. `shared` and `router:external` are policies whose target is everybody."""

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.checks import UUID, identifier, one_of, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.base import disallowed, invalid
from stacks.sandbox.neutron.bodies import REQUIRED, Field
from stacks.sandbox.neutron.collection import COLLECTIONS, Collection, grants
from stacks.sandbox.neutron.serving import serve

SHARED = "access_as_shared"
EXTERNAL = "access_as_external"
USERS = {  # what refers to a thing of each kind, and by which field
    "network": [
        ("port", "network_id"),
        ("floatingip", "floating_network_id"),
        ("router", "external_gateway_info__network_id"),
    ],
    "qos_policy": [("network", "qos_policy_id"), ("port", "qos_policy_id"), ("floatingip", "qos_policy_id")],
    "security_group": [("port", "security_groups")],
    "address_scope": [("subnetpool", "address_scope_id")],
    "subnetpool": [("subnet", "subnetpool_id")],
}


def _target(value: object) -> object:
    if value != "*" and not (isinstance(value, str) and UUID.fullmatch(value)):
        raise invalid(f"'{value}' is not a valid target project ID; expected a UUID or '*'")
    return value


class Policies(Collection):
    kind = "rbac_policy"
    path = "/rbac-policies"
    standard = False
    missing = "RbacPolicyNotFound: RBAC policy of type UNKNOWN with ID {} not found"
    fields = {
        "object_type": Field(one_of(*USERS), REQUIRED, put=False),
        "object_id": Field(identifier, REQUIRED, put=False),
        "action": Field(text(), REQUIRED, put=False),
        "target_tenant": Field(_target, REQUIRED),
    }

    def creating(self, call: Call, doc: Doc) -> None:
        thing = COLLECTIONS[doc["object_type"]].get_own(call, doc["object_id"], "create_rbac_policy")
        if doc["action"] not in (SHARED, EXTERNAL if doc["object_type"] == "network" else SHARED):
            raise invalid(f"Invalid action '{doc['action']}' for object type '{doc['object_type']}'")
        self._check_target(call, doc, "create_rbac_policy")
        if doc["action"] == EXTERNAL:
            call.store.put("network", thing | {"router:external": True})

    def updating(self, call: Call, old: Doc, doc: Doc, given: Doc) -> None:
        if doc["target_tenant"] != old["target_tenant"]:
            self._check_target(call, doc, "update_rbac_policy")
            self._check_unused(call, old, doc["target_tenant"])

    def deleting(self, call: Call, doc: Doc) -> None:
        self._check_unused(call, doc, None)
        if (
            doc["action"] == EXTERNAL
            and len(call.store.ids(self.kind, object_id=doc["object_id"], action=EXTERNAL)) == 1
        ):
            call.store.put("network", call.store.need("network", doc["object_id"]) | {"router:external": False})

    def _check_target(self, call: Call, doc: Doc, action: str) -> None:
        if doc["target_tenant"] == "*" and not call.caller.admin:
            raise disallowed(action, "target_tenant")
        if call.store.ids(self.kind, **{name: doc[name] for name in ("object_id", "action", "target_tenant")}):
            raise Refusal(409, "An RBAC policy already exists with those values.", "DuplicateRbacPolicy")

    def _check_unused(self, call: Call, doc: Doc, new_target: str | None) -> None:
        store, id = call.store, doc["object_id"]
        others = [policy for policy in store.find(self.kind, object_id=id) if policy["id"] != doc["id"]]
        keeping = {
            new_target,
            "",
            store.need(doc["object_type"], id)["project_id"],
            *(p["target_tenant"] for p in others),
        }
        using = {user["project_id"] for kind, by in USERS[doc["object_type"]] for user in store.find(kind, **{by: id})}
        if "*" not in keeping and any(doc["target_tenant"] in ("*", tenant) for tenant in using - keeping):
            message = f"RBAC policy on object {id} cannot be removed because other objects depend on it."
            raise Refusal(409, message, "RbacPolicyInUse")


POLICIES = serve(Policies(), quota=True)


def lend_to_all(call: Call, kind: str, doc: Doc, action: str, wanted: bool) -> None:
    policy = call.store.first("rbac_policy", object_id=doc["id"], action=action, target_tenant="*")
    if wanted and not policy:
        call.store.put(kind, doc)
        given = {"object_type": kind, "object_id": doc["id"], "action": action, "target_tenant": "*"}
        POLICIES.create(call.elevated(doc["project_id"]), given)
    elif policy and not wanted:
        POLICIES.delete(call, policy)


def is_shared(call: Call, id: str) -> bool:
    return SHARED in grants(call, id)
