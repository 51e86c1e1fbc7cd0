"""Pools, their members and their health monitors."""

import re

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.checks import address, boolean, identifier, integer, one_of, optional, record, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.networks.subnets import SUBNETS
from stacks.sandbox.octavia import amphorae
from stacks.sandbox.octavia.balancers import BALANCERS
from stacks.sandbox.octavia.listeners import LISTENERS, PORT, check_pool
from stacks.sandbox.octavia.parts import DESCRIBED, NAMED, Part, invalid, links, serve

PERSISTENCE = record(
    {"type": one_of("SOURCE_IP", "HTTP_COOKIE", "APP_COOKIE"), "cookie_name": optional(text())}, ["type"]
)
WEB_DEFAULTS = {"http_method": "GET", "url_path": "/", "expected_codes": "200"}
METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "TRACE", "OPTIONS", "CONNECT", "PATCH")


class Pools(Part):
    kind = key = "pool"
    title, plural = "Pool", "pools"
    fixed = {
        "listener_id": identifier,
        "loadbalancer_id": identifier,
        "protocol": one_of("HTTP", "HTTPS", "PROXY", "PROXYV2", "SCTP", "TCP", "UDP"),
    }
    changeable = {
        **DESCRIBED,
        "lb_algorithm": one_of("ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT"),
        "session_persistence": optional(PERSISTENCE),
        "tls_enabled": boolean,
    }
    required = ("protocol", "lb_algorithm")
    defaults = {"tls_enabled": False}

    def owner(self, call: Call, doc: Doc) -> Doc:
        balancer, listener = doc.pop("loadbalancer_id"), doc.pop("listener_id")
        if not (balancer or listener):
            raise invalid("Must provide at least one of: loadbalancer_id, listener_id")
        return BALANCERS.need(call, balancer) if balancer else LISTENERS.need(call, listener)

    def checking(self, call: Call, doc: Doc, given: Doc) -> None:
        provider = call.store.need("loadbalancer", doc["_balancer"])["provider"]
        if given.get("lb_algorithm") == "SOURCE_IP_PORT" and provider != "ovn":
            reason = "Amphora provider does not support SOURCE_IP_PORT algorithm."
            raise Refusal(501, f"Provider '{provider}' does not support a requested option: {reason}")
        if persistence := given.get("session_persistence"):
            if (persistence["type"] == "APP_COOKIE") != bool(persistence.get("cookie_name")):
                raise invalid('Field "cookie_name" goes with session persistence of type "APP_COOKIE", and no other.')
            doc["session_persistence"] = {"cookie_name": None, "persistence_timeout": None, **persistence}
        if "listener_id" in given:
            listener = LISTENERS.need(call, given["listener_id"])
            check_pool(listener, doc)
            if listener["default_pool_id"]:
                raise Refusal(409, "This listener already has a default pool")
            call.store.put("listener", listener | {"default_pool_id": doc["id"]})

    def deleting(self, call: Call, doc: Doc) -> None:
        if policy := call.store.first("l7policy", redirect_pool_id=doc["id"]):
            raise Refusal(409, f"Pool {doc['id']} is in use by L7 policy {policy['id']}")

    def removed(self, call: Call, doc: Doc) -> None:
        MEMBERS.remove(call, pool_id=doc["id"])
        MONITORS.remove(call, pool_id=doc["id"])
        for listener in call.store.find("listener", default_pool_id=doc["id"]):
            call.store.put("listener", listener | {"default_pool_id": None})

    def has(self, call: Call, doc: Doc, name: str, wanted: str) -> bool:
        if name == "listener_id":
            return {"id": wanted} in self.derive(call, doc)["listeners"]
        return super().has(call, doc, name, wanted)

    def derive(self, call: Call, doc: Doc) -> Doc:
        policies = call.store.find("l7policy", redirect_pool_id=doc["id"])
        listeners = {
            *call.store.ids("listener", default_pool_id=doc["id"]),
            *(each["listener_id"] for each in policies),
        }
        return {
            "loadbalancers": [{"id": doc["_balancer"]}],
            "listeners": [{"id": id} for id in sorted(listeners)],
            "members": links(call, "member", pool_id=doc["id"]),
            "healthmonitor_id": next(iter(call.store.ids("healthmonitor", pool_id=doc["id"])), None),
        }


class Members(Part):
    kind = key = "member"
    title, plural = "Member", "members"
    under = locks = ("pool", "pool_id")
    fixed = {"address": address, "protocol_port": PORT, "subnet_id": identifier}
    changeable = {
        **NAMED,
        "weight": optional(integer(0, 256)),
        "backup": optional(boolean),
        "monitor_address": optional(address),
        "monitor_port": optional(PORT),
    }
    required = ("address", "protocol_port")
    defaults = {"weight": 1, "backup": False}

    def owner(self, call: Call, doc: Doc) -> Doc:
        return POOLS.need(call, doc["pool_id"])

    def checking(self, call: Call, doc: Doc, given: Doc) -> None:
        if "subnet_id" in given:
            SUBNETS.get(call, given["subnet_id"])
        place = {name: doc[name] for name in ("pool_id", "address", "protocol_port")}
        if "address" in given and call.store.ids("member", **place):
            taken = f"ip {doc['address']} on protocol_port {doc['protocol_port']}"
            raise Refusal(409, f"Another member on this pool is already using {taken}")

    def created(self, call: Call, doc: Doc) -> None:
        amphorae.follow_members(call, call.store.need("loadbalancer", doc["_balancer"]))

    deleted = created


def _codes(value: object) -> str:
    if not re.fullmatch(r"\d{3}(\s*,\s*\d{3})*|\d{3}-\d{3}", codes := str(text(64)(value))):
        raise ValueError("Value should be a status, a list of them or a range")
    return codes


class Monitors(Part):
    kind = key = "healthmonitor"
    title, plural = "Health Monitor", "healthmonitors"
    locks = ("pool", "pool_id")
    fixed = {"pool_id": identifier, "type": one_of("HTTP", "HTTPS", "PING", "SCTP", "TCP", "TLS-HELLO", "UDP-CONNECT")}
    changeable = {
        **NAMED,
        "delay": integer(),
        "timeout": integer(),
        "max_retries": integer(1, 10),
        "max_retries_down": optional(integer(1, 10)),
        "http_method": optional(one_of(*METHODS)),
        "url_path": optional(text(2048)),
        "expected_codes": optional(_codes),
    }
    required = ("pool_id", "type", "delay", "timeout", "max_retries")
    defaults = {"max_retries_down": 3}

    def owner(self, call: Call, doc: Doc) -> Doc:
        return POOLS.need(call, doc["pool_id"])

    def checking(self, call: Call, doc: Doc, given: Doc) -> None:
        kind, datagrams = doc["type"], POOLS.need(call, doc["pool_id"])["protocol"] in ("UDP", "SCTP")
        if kind in (("HTTPS", "PING", "TLS-HELLO") if datagrams else ("UDP-CONNECT", "SCTP")):
            raise invalid(f"The {kind} type is not supported for this pool's protocol.")
        if kind in ("HTTP", "HTTPS"):
            doc |= {name: doc[name] or default for name, default in WEB_DEFAULTS.items()}
            if not doc["url_path"].startswith("/"):
                raise Refusal(400, f"url_path is not a valid URL path: {doc['url_path']}")
        elif misplaced := sorted(given.keys() & WEB_DEFAULTS):
            raise Refusal(400, f"{misplaced[0]} is not a valid option for health monitors of type {kind}")
        if "pool_id" in given and call.store.ids("healthmonitor", pool_id=doc["pool_id"]):
            raise Refusal(409, "This pool already has a health monitor")

    def derive(self, call: Call, doc: Doc) -> Doc:
        return {"pools": [{"id": doc["pool_id"]}]}


POOLS = serve(Pools(), "/lbaas/pools")
MEMBERS = serve(Members(), "/lbaas/pools/{pool}/members")
MONITORS = serve(Monitors(), "/lbaas/healthmonitors")
