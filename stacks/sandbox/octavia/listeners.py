"""Listeners."""

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.checks import cidr, identifier, integer, listed, one_of, optional, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.octavia.balancers import BALANCERS
from stacks.sandbox.octavia.parts import DESCRIBED, PARTS, Part, invalid, links, serve

PORT = integer(1, 65535)
POOL_PROTOCOLS = {
    "TCP": ("HTTP", "HTTPS", "PROXY", "PROXYV2", "TCP"),
    "HTTP": ("HTTP", "PROXY", "PROXYV2"),
    "HTTPS": ("HTTPS", "PROXY", "PROXYV2", "TCP"),
    "TERMINATED_HTTPS": ("HTTP", "PROXY", "PROXYV2"),
    "UDP": ("UDP",),
    "SCTP": ("SCTP",),
}


def check_pool(listener: Doc, pool: Doc) -> None:
    """Whether the listener may send traffic to the pool."""
    if pool["_balancer"] != listener["_balancer"]:
        raise Refusal(404, f"Pool {pool['id']} not found.")
    if pool["protocol"] not in POOL_PROTOCOLS[listener["protocol"]]:
        protocols = f"'{pool['protocol']}' is invalid while the listener protocol is '{listener['protocol']}'"
        raise invalid(f"The pool protocol {protocols}.")


def _socket(listener: Doc) -> tuple[str, int]:
    return listener["protocol"] if listener["protocol"] in ("UDP", "SCTP") else "TCP", listener["protocol_port"]


class Listeners(Part):
    kind = key = "listener"
    title, plural = "Listener", "listeners"
    fixed = {"loadbalancer_id": identifier, "protocol": one_of(*POOL_PROTOCOLS), "protocol_port": PORT}
    changeable = {
        **DESCRIBED,
        "default_pool_id": optional(identifier),
        "connection_limit": optional(integer(-1)),
        "default_tls_container_ref": optional(text()),
        "sni_container_refs": listed(text()),
        "allowed_cidrs": lambda value: listed(cidr)(value) or None,
    }
    required = tuple(fixed)
    defaults = {"connection_limit": -1, "sni_container_refs": []}

    def owner(self, call: Call, doc: Doc) -> Doc:
        return BALANCERS.need(call, doc.pop("loadbalancer_id"))

    def checking(self, call: Call, doc: Doc, given: Doc) -> None:
        protocol, port = doc["protocol"], doc["protocol_port"]
        certified = bool(doc["default_tls_container_ref"] or doc["sni_container_refs"])
        if certified and protocol != "TERMINATED_HTTPS":
            raise invalid(f"Certificate container references are not allowed on {protocol} protocol listeners.")
        if protocol == "TERMINATED_HTTPS" and not certified:
            raise invalid("An SNI or default certificate container reference must be provided for TERMINATED_HTTPS.")
        if given.get("default_pool_id"):
            check_pool(doc, PARTS["pool"].need(call, given["default_pool_id"]))
        others = [each for each in call.store.find(self.kind, _balancer=doc["_balancer"]) if each["id"] != doc["id"]]
        if rival := next((other for other in others if _socket(other) == _socket(doc)), None):
            taken = f"protocol {rival['protocol']} and protocol_port {port}"
            raise Refusal(409, f"Another Listener on this Load Balancer is already using {taken}")

    def removed(self, call: Call, doc: Doc) -> None:
        PARTS["l7policy"].remove(call, listener_id=doc["id"])

    def derive(self, call: Call, doc: Doc) -> Doc:
        policies = links(call, "l7policy", listener_id=doc["id"])
        return {"loadbalancers": [{"id": doc["_balancer"]}], "l7policies": policies}


LISTENERS = serve(Listeners(), "/lbaas/listeners")
