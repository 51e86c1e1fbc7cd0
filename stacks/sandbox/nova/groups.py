"""Server groups. There is always a host that suits the policy."""

from stacks.sandbox.core.calls import Call, Refusal, new_id
from stacks.sandbox.core.checks import Fields, Since, integer, listed, one_of, read, record, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.nova.base import QUOTAS, api

POLICIES = ("affinity", "anti-affinity", "soft-affinity", "soft-anti-affinity")


def _view(call: Call, group: Doc) -> Doc:
    shown = {"id": group["id"], "name": group["name"], "members": list(call.store.ids("server", group=group["id"]))}
    if call.since(13):
        shown |= {"project_id": group["project_id"], "user_id": group["user_id"]}
    if call.since(64):
        return shown | {"policy": group["policy"], "rules": group["rules"]}
    return shown | {"policies": [group["policy"]], "metadata": {}}


def get(call: Call, id: str, status: int = 404) -> Doc:
    group = call.store.get("server_group", id)
    if group is None or not call.owns(group):
        raise Refusal(status, f"Instance group {id} could not be found.")
    return group


@api.route("POST", "/os-server-groups")
def create(call: Call) -> Doc:
    policy = one_of(*POLICIES[: 4 if call.since(15) else 2])
    fields: Fields = {
        "name": text(255, 1),
        "policies": Since(1, listed(policy, 1), until=64),
        "policy": Since(64, policy),
        "rules": Since(64, record({"max_server_per_host": integer(1)})),
    }
    given = read(call, "server_group", fields, ["name", "policy" if call.since(64) else "policies"])
    group = {"id": new_id(), "project_id": call.tenant, "user_id": call.caller.user, "name": given["name"]}
    group |= {"policy": given.get("policy") or "".join(given["policies"]), "rules": given.get("rules", {})}
    if not group["policy"]:
        raise Refusal(400, "Invalid input for field/attribute policies. Value: []. [] is too short")
    if group["rules"] and group["policy"] != "anti-affinity":
        raise Refusal(400, "Only anti-affinity policy supports rules.")
    if QUOTAS.exceeded(call.store, call.tenant, server_groups=1):
        raise Refusal(403, "Quota exceeded, too many server groups.")
    return {"server_group": _view(call, call.store.put("server_group", group))}


@api.route("GET", "/os-server-groups")
def index(call: Call) -> Doc:
    groups = call.store.find("server_group", project_id=call.tenant)
    start = int(call.param("offset")) if call.param("offset").isdecimal() else 0
    return {"server_groups": [_view(call, group) for group in groups[start:]]}


@api.route("GET", "/os-server-groups/{id}")
def show(call: Call, id: str) -> Doc:
    return {"server_group": _view(call, get(call, id))}


@api.route("DELETE", "/os-server-groups/{id}", 204)
def delete(call: Call, id: str) -> None:
    call.store.delete("server_group", get(call, id)["id"])
