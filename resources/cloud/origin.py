"""Decides whether an answer is the service's own or a gateway's. Pure.

Only the service's own word makes a thing missing or a change done.
"""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from json import loads
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from resources.cloud.dialects import DIALECTS, any_openstack_words, means_no_such_route
from resources.values import leaves

if TYPE_CHECKING:
    import requests

_REQUEST_IDS = ("X-OpenStack-Request-Id", "X-Compute-Request-Id", "X-Trans-Id")
_SWIFT_HEADERS = ("x-account-", "x-container-", "x-object-", "x-timestamp")
_ACCEPTED = "The request is accepted for processing."  # Nova's, Cinder's and Swift's whole answer to many a change
_COMPLAINTS = frozenset({"message", "error", "errors", "maintenance"})
_NOTICES = _COMPLAINTS | {"status", "code", "detail", "msg", "ok", "success"}
_BEING_DELETED = re.compile(r"(soft-)?deleting|deleted|pending_delete|delete(_in_progress|_complete)?", re.IGNORECASE)


class Origin(Enum):
    SERVICE = auto()
    GATEWAY = auto()
    UNSURE = auto()  # nothing in the answer tells, as with an empty 204 that has no request id


@dataclass(frozen=True)
class Answer:
    service: str
    method: str
    response: "requests.Response"

    @property
    def status(self) -> int:
        return self.response.status_code

    @cached_property
    def json(self) -> Any:
        """The parsed body; None if it is empty or not JSON."""
        try:
            return loads(self.response.content)
        except ValueError:
            return None

    @property
    def request_id(self) -> str:
        return next(filter(None, map(self.response.headers.get, _REQUEST_IDS)), "")

    @property
    def path(self) -> list[str]:
        return [unquote(segment) for segment in urlsplit(self.response.url).path.split("/") if segment]


def says_missing(answer: Answer) -> bool:
    """True if a 404 is the service's own word that the thing, or something that the request names, does not exist."""
    if answer.service == "object-store" and answer.request_id:
        return True
    words = _error_words(answer)
    terse = answer.service in DIALECTS and DIALECTS[answer.service].terse and "API version" not in (words or "")
    return words is not None and (terse or not means_no_such_route(words))


def says_no_such_route(answer: Answer) -> bool:
    """True if a 404 is the service's own, but about the path: an extension is off, or the address is wrong."""
    return not says_missing(answer) and bool(answer.request_id or _error_words(answer) is not None)


def blames_the_request(answer: Answer) -> bool:
    """True if the service will always refuse this request, although the status is that of a passing fault."""
    dialect, words = DIALECTS.get(answer.service), _error_words(answer) if answer.status >= 400 else None
    if not (dialect and words):
        return False
    return answer.status == 501 or bool(dialect.bad_input and re.search(dialect.bad_input, words))


def _error_words(answer: Answer) -> str | None:
    """Return the message of an error in the service's own shape, else None."""
    body = answer.response.text if answer.json is None else answer.json
    if dialect := DIALECTS.get(answer.service):
        words: str | None = dialect.words(body)
        return words
    # A plug-in's service. Gateways often repeat the whole path, but only the service names the id by itself.
    if (familiar := any_openstack_words(body)) is not None:
        return str(familiar)
    named = re.compile(rf"(?<![\w/-]){re.escape(''.join(answer.path[-1:]))}(?![\w/-])")
    texts = [leaf for leaf in leaves(body) if isinstance(leaf, str)]
    if answer.request_id:
        return max(texts, key=len, default="")
    return next((text for text in texts if answer.json and " " in text and named.search(text)), None)


def origin_of_success(answer: Answer) -> Origin:
    """Return who gave an answer whose status is 2xx."""
    dialect, content = DIALECTS.get(answer.service), answer.response.content.strip()
    if answer.service == "object-store":
        if answer.request_id or any(name.lower().startswith(_SWIFT_HEADERS) for name in answer.response.headers):
            return Origin.SERVICE
        if answer.method in ("GET", "HEAD"):
            return Origin.GATEWAY
    if content and content != b"null" and answer.json is None and _ACCEPTED not in answer.response.text:
        plain_receipt = not dialect and answer.method != "GET" and not content.startswith(b"<")
        if not plain_receipt:
            return Origin.GATEWAY
    if _is_about_the_path(answer):
        return Origin.SERVICE
    if dialect and _is_notice(answer.json, _NOTICES) and not (answer.request_id and answer.method == "GET"):
        return Origin.GATEWAY
    if answer.request_id:
        return Origin.SERVICE
    if dialect and not content and answer.method != "DELETE" and (dialect.echoes or answer.method == "GET"):
        return Origin.GATEWAY
    if not dialect and answer.method != "DELETE":
        return Origin.GATEWAY if _is_notice(answer.json, _COMPLAINTS) else Origin.SERVICE
    return Origin.UNSURE


def vouches(second: Answer) -> bool:
    """True if a second answer shows that the service is reached, through a proxy that removes request ids.

    If the service's answers do arrive with their ids, then the first answer, which had none, was not the service's.
    """
    if second.request_id:
        return False
    if second.status == 404:
        return says_missing(second)
    if second.status < 300:
        return origin_of_success(second) is Origin.SERVICE
    return second.status in (400, 403, 405) and second.json is not None


def confirms_delete(delete: Answer, look: Answer) -> bool:
    """True if a look at the same address, just after a DELETE of unsure origin, shows that the service received it."""
    if look.status == 404:
        return says_missing(look) or (says_no_such_route(look) and not look.request_id)  # it cannot be looked at
    if look.status >= 300 or not vouches(look):
        return vouches(look)
    dialect = DIALECTS.get(delete.service)
    if dialect is None:
        return bool(look.json)
    going = any(isinstance(leaf, str) and _BEING_DELETED.fullmatch(leaf) for leaf in leaves(look.json))
    return going or (dialect.deletes_later and delete.status == 202)


def _is_about_the_path(answer: Answer) -> bool:
    """True if the body is a row, or has rows under a key that the path names, as /ports has "port" or "ports"."""
    body = answer.json[0] if isinstance(answer.json, list) and answer.json else answer.json
    if not isinstance(body, dict):
        return False
    if body.keys() & {"alarm_id", "member_id"} or ("id" in body and not _COMPLAINTS & body.keys()):
        return True
    stems = [_stem(segment) for segment in answer.path]
    return any(_stem(key) in stems and isinstance(value, dict | list) for key, value in body.items())


def _stem(word: str) -> str:
    return re.sub(r"^os-|[-_]|(ies|y|s)$", "", word.lower())


def _is_notice(body: Any, words: frozenset[str]) -> bool:
    """True for a body such as {"message": "Back soon"}, which tells of a state of affairs and holds no row."""
    if not isinstance(body, dict) or not words & body.keys():
        return False
    return not any(isinstance(value, dict | list) for key, value in body.items() if key not in words)
