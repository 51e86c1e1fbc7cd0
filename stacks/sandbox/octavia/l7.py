"""L7 policies and their rules."""

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.checks import boolean, identifier, integer, one_of, optional, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.octavia.listeners import LISTENERS, check_pool
from stacks.sandbox.octavia.parts import DESCRIBED, Part, invalid, links, serve
from stacks.sandbox.octavia.pools import POOLS

TARGETS = {"REDIRECT_TO_POOL": "redirect_pool_id", "REDIRECT_TO_URL": "redirect_url"}


class Policies(Part):
    kind = key = "l7policy"
    title, plural = "L7Policy", "l7policies"
    fixed = {"listener_id": identifier}
    changeable = {
        **DESCRIBED,
        "action": one_of("REJECT", *TARGETS),
        "redirect_pool_id": optional(identifier),
        "redirect_url": optional(text()),
        "position": integer(1),
    }
    required = ("listener_id", "action")
    defaults = {"position": 2**31 - 1}

    def owner(self, call: Call, doc: Doc) -> Doc:
        return LISTENERS.need(call, doc["listener_id"])

    def checking(self, call: Call, doc: Doc, given: Doc) -> None:
        listener, target = self.owner(call, doc), TARGETS.get(doc["action"])
        if listener["protocol"] not in ("HTTP", "TERMINATED_HTTPS"):
            raise invalid(f"The listener protocol {listener['protocol']} takes no L7 policies.")
        if target and "action" in given and not given.get(target):
            raise Refusal(400, f"Invalid L7 Policy arguments: {target} must not be None")
        doc |= dict.fromkeys({*TARGETS.values()} - {target or ""})
        if doc["redirect_pool_id"]:
            check_pool(listener, POOLS.need(call, doc["redirect_pool_id"]))
        if doc["redirect_url"] and not doc["redirect_url"].startswith(("http://", "https://")):
            raise Refusal(400, f"Not a valid URL: {doc['redirect_url']}")
        others = [other for other in _in_order(call, doc) if other["id"] != doc["id"]]
        others.insert(min(doc["position"] - 1, len(others)), doc)
        _number(call, others)

    def removed(self, call: Call, doc: Doc) -> None:
        RULES.remove(call, l7policy_id=doc["id"])
        _number(call, _in_order(call, doc))

    def derive(self, call: Call, doc: Doc) -> Doc:
        return {"rules": links(call, "l7rule", l7policy_id=doc["id"])}


def _in_order(call: Call, doc: Doc) -> list[Doc]:
    return sorted(call.store.find("l7policy", listener_id=doc["listener_id"]), key=lambda policy: policy["position"])


def _number(call: Call, policies: list[Doc]) -> None:
    for position, policy in enumerate(policies, 1):
        policy["position"] = position
        call.store.put("l7policy", policy)


class Rules(Part):
    kind, key = "l7rule", "rule"
    title, plural = "L7Rule", "rules"
    under = locks = ("l7policy", "l7policy_id")
    fixed = {}
    changeable = {
        "type": one_of("HOST_NAME", "PATH", "FILE_TYPE", "HEADER", "COOKIE"),
        "compare_type": one_of("REGEX", "STARTS_WITH", "ENDS_WITH", "CONTAINS", "EQUAL_TO"),
        "key": optional(text()),
        "value": text(255, 1),
        "invert": optional(boolean),
    }
    required = ("type", "compare_type", "value")
    defaults = {"invert": False}

    def owner(self, call: Call, doc: Doc) -> Doc:
        return POLICIES.need(call, doc["l7policy_id"])

    def checking(self, call: Call, doc: Doc, given: Doc) -> None:
        if doc["type"] in ("HEADER", "COOKIE") and not doc["key"]:
            raise Refusal(400, "Invalid L7 Rule: L7 rule type requires a key")
        if doc["type"] == "FILE_TYPE" and doc["compare_type"] not in ("REGEX", "EQUAL_TO"):
            raise Refusal(400, "Invalid L7 Rule: invalid comparison type for rule type")


POLICIES = serve(Policies(), "/lbaas/l7policies")
RULES = serve(Rules(), "/lbaas/l7policies/{policy}/rules")
