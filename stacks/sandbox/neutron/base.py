"""The service, its quotas and its usual errors."""

from http import HTTPStatus
from typing import Any

from stacks.sandbox.core.calls import Refusal
from stacks.sandbox.core.quotas import Quotas
from stacks.sandbox.core.service import Service


def word_error(refusal: Refusal) -> Any:
    kind = refusal.kind or "HTTP" + HTTPStatus(refusal.status).phrase.replace(" ", "")
    return {"NeutronError": {"type": kind, "message": refusal.message, "detail": ""}}


api = Service("network", "v2.0", ("network",), "/network", "neutron", word_error)
QUOTAS = Quotas("network")


def invalid(reason: str) -> Refusal:
    return Refusal(400, f"Invalid input for operation: {reason}.", "InvalidInput")


def bad_request(resource: str, reason: str) -> Refusal:
    return Refusal(400, f"Bad {resource} request: {reason}.", "BadRequest")


def disallowed(action: str, field: str = "") -> Refusal:
    rule = f"(rule:{action} and rule:{action}:{field})" if field else f"rule:{action}"
    return Refusal(403, f"{rule} is disallowed by policy", "PolicyNotAuthorized")
