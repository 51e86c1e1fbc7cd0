"""Turns a cloud's error answers into the contract's errors, keeping its own words."""

from typing import Any

from resources.cloud.origin import Answer, blames_the_request, says_missing, says_no_such_route
from resources.cloud.retries import RATE_LIMITED
from resources.contract import CloudError, InUse, NotFound, Unreachable

LONGEST_MESSAGE = 2000
NO_SUCH_ROUTE, NOT_THE_SERVICE = "NoSuchRoute", "NotTheService"  # kinds of `Unreachable`

_LONGEST_QUOTE = 200
_MESSAGE_KEYS = ("message", "faultstring", "description")


def shortened(message: str) -> str:
    return message if len(message) <= LONGEST_MESSAGE else f"{message[: LONGEST_MESSAGE - 3]}..."


def refusal(answer: Answer) -> CloudError:
    """Return the error for an answer whose status is 300 or more."""
    service, status, response = answer.service, answer.status, answer.response
    if status == 404 and not says_missing(answer):
        return _no_such_route(answer) if says_no_such_route(answer) else not_the_service(answer)
    kind, message = _words(answer.json)
    if 300 <= status < 400:
        message = f"The {service} service redirects to {response.headers.get('Location')}. Correct its catalog entry."
    elif not message:
        message = f"The {service} service answered {status} {response.reason}. {response.text}".strip()
    error = CloudError
    if (status < 400 or status >= 500 or status in (401, 408, *RATE_LIMITED)) and not blames_the_request(answer):
        error = Unreachable
    elif status == 404:
        error = NotFound
    elif status == 409 and (answer.method == "DELETE" or "InUse" in kind or "in use" in message):
        error = InUse
    return error(shortened(message), status=status, kind=kind, request_id=answer.request_id)


def not_the_service(answer: Answer) -> Unreachable:
    """Return the error for a gateway's answer. It has no status, so that no caller takes its 404 for the service's."""
    said = " ".join(answer.response.text.split())[:_LONGEST_QUOTE] or "an empty body"
    message = (
        f"Something other than the {answer.service} service, such as a gateway, answered {answer.method} "
        f"/{'/'.join(answer.path)} with {answer.status} and {said}"
    )
    return Unreachable(shortened(message), kind=NOT_THE_SERVICE)


def _no_such_route(answer: Answer) -> Unreachable:
    message = (
        f"The {answer.service} service does not serve {answer.method} /{'/'.join(answer.path)}: it answered 404 "
        "without naming what is missing. Check its catalog entry, its extensions and its policy."
    )
    return Unreachable(shortened(message), kind=NO_SUCH_ROUTE, request_id=answer.request_id)


def _words(body: Any, wrapper: str = "") -> tuple[str, str]:
    """Return an error's kind and message. Most services wrap them in one key, which for Nova is the kind."""
    if not isinstance(body, dict):
        return "", ""
    if message := next((body[key] for key in _MESSAGE_KEYS if body.get(key)), None):
        return str(body.get("type") or body.get("title") or wrapper), str(message).strip()
    return next((_words(inner, key) for key, inner in body.items() if isinstance(inner, dict)), ("", ""))
