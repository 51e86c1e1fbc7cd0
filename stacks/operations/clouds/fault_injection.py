"""Changes the sandbox behind the stacks' backs, as a colleague or a failing cloud would."""

from typing import Any

from resources.values import Values
from stacks.engine.runtime.clouds import cloud_for
from stacks.models import Role
from stacks.operations.access import Actor
from stacks.operations.errors import Absent, BadRequest

BYPASS_FAULTS = {"X-Sandbox-Bypass-Faults": "1"}  # fault rules leave such a call alone
COLLECTIONS = {
    "server": ("compute", "/servers"),
    "volume": ("block-storage", "/volumes"),
    "floatingip": ("network", "/floatingips"),
    "port": ("network", "/ports"),
    "router": ("network", "/routers"),
    "subnet": ("network", "/subnets"),
    "network": ("network", "/networks"),
    "security_group": ("network", "/security-groups"),
}


def things(actor: Actor) -> dict[str, list[Values]]:
    """Returns all that the project has in the sandbox, by kind."""
    return dict(_call(actor, "GET", "/things")["things"])


def quotas(actor: Actor) -> dict[str, Values]:
    """Returns each quota's `limit` and `in_use`, by its name."""
    return {name: row for service in _call(actor, "GET", "/quotas")["quotas"].values() for name, row in service.items()}


def faults(actor: Actor) -> list[Values]:
    return list(_call(actor, "GET", "/faults")["faults"])


def add_stray_port(actor: Actor, network_id: str) -> str:
    return str(
        _call(actor, "POST", "/ports", {"port": {"name": "JUNK", "network_id": network_id}}, "network")["port"]["id"]
    )


def delete(actor: Actor, kind: str, thing_id: str) -> None:
    service, path = _address(kind, thing_id)
    _call(actor, "DELETE", path, service=service)


def rename(actor: Actor, kind: str, thing_id: str) -> None:
    service, path = _address(kind, thing_id)
    _call(actor, "PUT", path, {kind: {"name": "renamed-by-hand"}}, service)


def set_state(actor: Actor, kind: str, thing_id: str, state: Values) -> None:
    _address(kind, thing_id)
    _call(actor, "PUT", f"/things/{kind}/{thing_id}", {kind: dict(state)})


def set_quota(actor: Actor, name: str, limit: int) -> None:
    """Sets a quota's limit. -1 means no limit."""
    _call(actor, "PUT", "/quotas", {"quotas": {name: limit}})


def add_fault(actor: Actor, rule: Values) -> None:
    _call(actor, "POST", "/faults", {"fault": dict(rule)})


def clear_fault(actor: Actor, fault_id: str) -> None:
    _call(actor, "DELETE", f"/faults/{_checked(fault_id)}")


def _address(kind: str, thing_id: str) -> tuple[str, str]:
    if kind not in COLLECTIONS:
        raise BadRequest(f"Only these can be tampered with: {', '.join(COLLECTIONS)}.")
    service, path = COLLECTIONS[kind]
    return service, f"{path}/{_checked(thing_id)}"


def _checked(text: str) -> str:
    if not (text.isascii() and text.replace("-", "").isalnum()):
        raise BadRequest("That is not an id.")
    return text


def _call(actor: Actor, method: str, path: str, body: Any = None, service: str = "sandbox") -> Any:
    actor.require(Role.VIEWER if method == "GET" else Role.OPERATOR)
    if not actor.project.on_sandbox:
        raise Absent(f"Project {actor.project.name} runs on a real cloud, which Anneal never tampers with.")
    return cloud_for(actor.project).call(service, method, path, body, headers=BYPASS_FAULTS)
