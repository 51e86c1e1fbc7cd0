"""The service, its quotas, and finding a server that is in a state to be worked on."""

from typing import Any

from stacks.sandbox.core.calls import Call, Refusal, timestamp
from stacks.sandbox.core.quotas import Quotas, count, total
from stacks.sandbox.core.service import Service
from stacks.sandbox.core.store import Doc

api = Service("compute", "v2.1", ("compute",), "/compute/v2.1", "nova", microversions=((2, 1), (2, 100)))
UNCOUNTED = (  # limits that are kept and shown, but not enforced
    *("metadata_items", "server_group_members", "injected_files", "injected_file_content_bytes"),
    *("injected_file_path_bytes", "fixed_ips", "floating_ips", "security_groups", "security_group_rules"),
)
QUOTAS = Quotas(
    "compute",
    {
        "instances": count("server"),
        "cores": total(lambda server: server["flavor"]["vcpus"], "server"),
        "ram": total(lambda server: server["flavor"]["ram"], "server"),
        "key_pairs": count("keypair"),
        "server_groups": count("server_group"),
        **dict.fromkeys(UNCOUNTED, lambda store, tenant: 0),
    },
)


def get(call: Call, id: str) -> Doc:
    server = call.store.get("server", id)
    if server is None or not call.owns(server):
        raise Refusal(404, f"Instance {id} could not be found.")
    return server


def ports_of(call: Call, server: Doc) -> list[Doc]:
    """Anybody can write any `device_id` on a port of their own."""
    return call.store.find("port", device_id=server["id"], project_id=server["project_id"])


def save(call: Call, server: Doc, **changes: Any) -> Doc:
    server |= {"updated": timestamp(), **changes}
    return call.store.put("server", server)


def require_unlocked(call: Call, server: Doc) -> None:
    if server["locked"] and not call.caller.admin:
        raise Refusal(409, f"Instance {server['id']} is locked")


def require(call: Call, server: Doc, action: str, *states: str, idle: bool = True) -> None:
    require_unlocked(call, server)
    refused = f"Cannot '{action}' instance {server['id']} while it is in"
    if server["vm_state"] not in states:
        raise Refusal(409, f"{refused} vm_state {server['vm_state']}")
    if idle and server["task_state"]:
        raise Refusal(409, f"{refused} task_state {server['task_state']}")


def fail(call: Call, server: Doc, message: str) -> None:
    save(
        call, server, vm_state="error", task_state=None, fault={"code": 500, "created": timestamp(), "message": message}
    )


def check_quota(call: Call, **wanted: int) -> None:
    if over := QUOTAS.exceeded(call.store, call.tenant, **wanted):
        used = [QUOTAS.used(call.store, call.tenant, name) for name in over]
        columns = (over, [wanted[name] for name in over], used, over.values())
        message = "Quota exceeded for {0}: Requested {1}, but already used {2} of {3} {0}"
        raise Refusal(403, message.format(*(", ".join(map(str, column)) for column in columns)))


def links(call: Call, path: str, id: str) -> list[Doc]:
    return [
        {"rel": "self", "href": f"{call.root}/compute/v2.1/{path}/{id}"},
        {"rel": "bookmark", "href": f"{call.root}/compute/{path}/{id}"},
    ]
