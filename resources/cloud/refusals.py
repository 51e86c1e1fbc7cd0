"""Turns a cloud's error answers into the contract's errors, keeping its own words."""

import ssl
from typing import TYPE_CHECKING, Any

from resources.contract import CloudError, InUse, NotFound, Unreachable

if TYPE_CHECKING:
    import requests

LONGEST_MESSAGE = 2000

# These always explain a 404 in JSON. Any other came from a proxy, and must not make a resource look missing.
_EXPLAIN_IN_JSON = frozenset({"network", "compute", "block-storage", "load-balancer", "dns", "alarming"})
_MESSAGE_KEYS = ("message", "faultstring", "description")


def shortened(message: str) -> str:
    return message if len(message) <= LONGEST_MESSAGE else f"{message[: LONGEST_MESSAGE - 3]}..."


def why_unanswered(error: BaseException) -> str:
    """A refused certificate lies several wrappings deep."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    if not isinstance(cause, ssl.SSLCertVerificationError):
        return str(error)
    reason = cause.verify_message.rstrip(".")
    return f"its certificate is not trusted ({reason}). A private authority's must be given as the CA bundle."


def refusal(service: str, method: str, response: "requests.Response") -> CloudError:
    status = response.status_code
    try:
        body = response.json()
    except ValueError:
        body = None
    kind, message = _words(body)
    if 300 <= status < 400:
        message = f"The {service} service redirects to {response.headers.get('Location')}. Correct its catalog entry."
    elif not message:
        message = f"The {service} service answered {status} {response.reason}. {response.text}".strip()
    error = CloudError
    if status < 400 or status >= 500 or status in (401, 408, 429):
        error = Unreachable
    elif status == 404:
        error = Unreachable if body is None and method != "HEAD" and service in _EXPLAIN_IN_JSON else NotFound
    elif status == 409 and (method == "DELETE" or "InUse" in kind or "in use" in message):
        error = InUse
    request_id = response.headers.get("X-OpenStack-Request-Id") or response.headers.get("X-Compute-Request-Id", "")
    return error(shortened(message), status=status, kind=kind, request_id=request_id)


def _words(body: Any, wrapper: str = "") -> tuple[str, str]:
    """The kind and the message. Most services wrap them in one key, which for Nova and Cinder is the kind."""
    if not isinstance(body, dict):
        return "", ""
    if message := next((body[key] for key in _MESSAGE_KEYS if body.get(key)), None):
        return str(body.get("type") or body.get("title") or wrapper), str(message).strip()
    return next((_words(inner, key) for key, inner in body.items() if isinstance(inner, dict)), ("", ""))
