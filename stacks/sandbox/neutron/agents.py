"""One DHCP agent and one L3 agent. They do nothing, but an admin can schedule networks and routers on them."""

from stacks.sandbox.core.calls import ZONE, Call, Refusal
from stacks.sandbox.core.checks import checked, identifier, record
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.base import api, disallowed
from stacks.sandbox.neutron.collection import COLLECTIONS

AGENTS = {
    "network": {"id": "a9e27000-0000-4000-8000-000000000001", "agent_type": "DHCP agent"},
    "router": {"id": "a9e27000-0000-4000-8000-000000000002", "agent_type": "L3 agent"},
}
RUNNING = {"host": "sandbox", "alive": True, "admin_state_up": True, "availability_zone": ZONE}


@api.route("GET", "/agents")
def list_agents(call: Call) -> Doc:
    rows = [row | RUNNING for row in AGENTS.values() if call.param("agent_type") in ("", row["agent_type"])]
    return {"agents": rows if call.caller.admin else []}


def _serve(kind: str, word: str) -> None:
    def scheduled(call: Call, action: str, id: str, agent: str = "") -> Doc:
        if not call.caller.admin:
            raise disallowed(action)
        if agent not in ("", AGENTS[kind]["id"]):
            raise Refusal(404, f"Agent {agent} could not be found.", "AgentNotFound")
        return COLLECTIONS[kind].get(call, id)

    @api.route("GET", f"/{kind}s/{{id}}/{word}-agents")
    def list_hosts(call: Call, id: str) -> Doc:
        return {"agents": [AGENTS[kind] | RUNNING] if scheduled(call, f"get_{word}-agents", id).get("_hosted") else []}

    @api.route("POST", f"/agents/{{agent}}/{word}-{kind}s", 201)
    def add(call: Call, agent: str) -> None:
        field = f"{kind}_id"
        id = checked("body", call.body, record({field: identifier}, [field]))[field]
        doc = scheduled(call, f"create_{word}-{kind}", id, agent)
        if doc.get("_hosted") and kind == "network":
            message = f"The network {id} has been already hosted by the DHCP Agent {agent}."
            raise Refusal(409, message, "NetworkHostedByDHCPAgent")
        call.store.put(kind, doc | {"_hosted": True})

    @api.route("DELETE", f"/agents/{{agent}}/{word}-{kind}s/{{id}}", 204)
    def remove(call: Call, agent: str, id: str) -> None:
        call.store.put(kind, scheduled(call, f"delete_{word}-{kind}", id, agent) | {"_hosted": False})


_serve("network", "dhcp")
_serve("router", "l3")
