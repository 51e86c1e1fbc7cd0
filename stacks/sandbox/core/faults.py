"""Rules that make a tenant's calls go wrong."""

from fnmatch import fnmatchcase
from http import HTTPStatus

from stacks.sandbox.core import transitions
from stacks.sandbox.core.calls import Call, Refusal, Reply, new_id
from stacks.sandbox.core.checks import integer, one_of, optional, read, text
from stacks.sandbox.core.store import Doc, Store

MOST_RULES = 100
LONGEST_DELAY = 120
STATUSES = {"refuse": 500, "lose_reply": 504, "gateway": 404, **dict.fromkeys(("hang_up", "delay", "error", "stall"))}
GATEWAY_BODY = '{"message": "no Route matched with those values"}'


def _seconds(value: object) -> float:
    if not (isinstance(value, int | float) and 0 <= value <= LONGEST_DELAY):
        raise ValueError(f"It must be a number from 0 to {LONGEST_DELAY}")
    return value


def _status(value: object) -> int:
    return int(HTTPStatus(integer(200, 599)(value)))


FIELDS = {
    "effect": one_of(*STATUSES),
    "method": one_of("*", "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"),
    "path": text(255, 1),
    "service": text(),
    "containing": text(),
    "count": optional(integer(1)),
    "after": integer(),
    "status": _status,
    "type": text(),
    "message": text(1000, 1),
    "seconds": _seconds,
    "body": text(4000),
}
DEFAULTS: Doc = {
    "effect": "refuse",
    "method": "*",
    "service": "",
    "containing": "",
    "count": None,
    "after": 0,
    "type": "",
    "message": "A fault rule of the sandbox made this fail.",
    "seconds": 0,
}


def add(call: Call) -> Doc:
    rule = DEFAULTS | read(call, "fault", FIELDS, ["path"])
    if len(call.store.ids("fault", project_id=call.tenant)) >= MOST_RULES:
        raise Refusal(409, f"A tenant can have {MOST_RULES} fault rules. Clear some first.")
    rule.setdefault("status", STATUSES[rule["effect"]])
    if rule["effect"] != "gateway" and ("body" in rule or (rule["status"] or 400) < 400):
        raise Refusal(400, 'Only the effect "gateway" takes a body, or a status below 400.')
    return call.store.put("fault", {"id": new_id(), "project_id": call.tenant, **rule, "matched": 0, "fired": 0})


def gateway_reply(rule: Doc) -> Reply:
    """Return what a gateway says in the service's place: the rule's body, with none of the service's headers."""
    body = b"" if rule["status"] == 204 else rule.get("body", GATEWAY_BODY).encode()
    media = "application/json" if body.startswith((b"{", b"[")) else "text/html"
    return Reply(rule["status"], body, {"Content-Type": media}, from_gateway=True)


def clear(store: Store, rule: str) -> None:
    store.delete("fault", rule)
    transitions.release(store, rule)


def strike(store: Store, tenant: str, service: str, method: str, path: str, body: bytes) -> Doc | None:
    """Return the oldest rule that fires for this call, and count the call against each rule that it matches."""
    for rule in store.find("fault", project_id=tenant):
        if (
            rule["fired"] != rule["count"]
            and rule["method"] in ("*", method)
            and rule["service"] in ("", service)
            and fnmatchcase(path, rule["path"])
            and rule["containing"].encode() in body
        ):
            rule["matched"] += 1
            fires = rule["matched"] > rule["after"]
            rule["fired"] += fires
            store.put("fault", rule)
            if fires:
                return rule
    return None
