"""How each service words its answers, which tells them from those of a gateway in front of it. Pure.

The shapes are those that the real services give. A request id is good evidence too, but a proxy may remove it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from resources.values import dig

NO_ID = "00000000-0000-4000-8000-000000000000"

# What the services' web frameworks say about a path or a microversion that they do not serve.
_NO_SUCH_ROUTE = re.compile(
    r"((the )?resource (could not be|not) found|(404:? )?not found|api version .* not supported on this method)?\.?",
    re.IGNORECASE,
)
_SWIFT_PAGE = re.compile(r"<html><h1>[\w ]+</h1><p>(?P<words>[^<]*)</p></html>|.*\b(?P<ceph>NoSuch(Bucket|Key))\b.*")


@dataclass(frozen=True)
class Dialect:
    words: Callable[[Any], Any]  # returns the message of an error body that has this service's shape, else None
    absent: str  # the path of a thing that never exists, to hear the service's own voice
    deletes_later: bool = False  # a thing may look unchanged just after a DELETE that was answered with 202
    echoes: bool = False  # every GET, POST and PUT is answered with a body
    terse: bool = False  # a 404 in its own shape is always about a thing, although it may not name it
    bad_input: str = ""  # a pattern for the refusals of a bad request that come with the status 401 or 500


def _at(*path: str, beside: tuple[str, ...] = ()) -> Callable[[Any], Any]:
    """Return a reader of the text at `path`, which must have the keys `beside` as its neighbours."""

    def read(body: Any) -> Any:
        holder = dig(body, path[:-1])
        shaped = isinstance(holder, dict) and holder.keys() >= {path[-1], *beside}
        return str(holder[path[-1]] or "") if shaped else None

    return read


def _either(*readers: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda body: next((words for read in readers if (words := read(body)) is not None), None)


def _designate(body: Any) -> Any:
    typed = isinstance(body, dict) and re.fullmatch(r"[a-z]+(_[a-z]+)+", str(body.get("type")))
    return _at("message", beside=("code",))(body) if typed else None


def _swift(body: Any) -> Any:
    """Swift's page names nothing, and has no other meaning than that the container or the object is missing."""
    return "Swift does not have it." if _SWIFT_PAGE.fullmatch(str(body).strip()) else None


_WEBOB = _at("message", beside=("code", "title"))
_PECAN = _at("description", beside=("code", "title"))
_WSME = _at("faultstring", beside=("faultcode",))
_NEUTRON = _at("NeutronError", "message")
_NOVA = _at("itemNotFound", "message")
_KEYSTONE = _at("error", "message", beside=("code", "title"))
_AODH = _at("error_message", "faultstring")
_AODH_BAD_INPUT = "You are not authorized to create action|string indices must be integers"

DIALECTS = {
    "network": Dialect(_NEUTRON, f"/networks/{NO_ID}", echoes=True),
    "compute": Dialect(_NOVA, f"/servers/{NO_ID}", deletes_later=True),
    "block-storage": Dialect(_NOVA, f"/volumes/{NO_ID}", deletes_later=True),
    "image": Dialect(_WEBOB, f"/images/{NO_ID}"),
    "identity": Dialect(_KEYSTONE, f"/projects/{NO_ID}"),
    "load-balancer": Dialect(_either(_WSME, _PECAN), f"/lbaas/loadbalancers/{NO_ID}"),
    "dns": Dialect(_designate, f"/zones/{NO_ID}", deletes_later=True),
    "object-store": Dialect(_swift, f"/{NO_ID}"),
    "alarming": Dialect(_AODH, f"/alarms/{NO_ID}", echoes=True, bad_input=_AODH_BAD_INPUT),
    "key-manager": Dialect(_PECAN, f"/v1/secrets/{NO_ID}"),
    "shared-file-system": Dialect(_NOVA, f"/shares/{NO_ID}", deletes_later=True, terse=True),
    "orchestration": Dialect(_at("error", "message", beside=("type", "traceback")), f"/stacks/{NO_ID}"),
}
any_openstack_words = _either(_NEUTRON, _NOVA, _WSME, _PECAN, _KEYSTONE, _AODH, _designate, _WEBOB)


def means_no_such_route(words: str) -> bool:
    """True if a service's own 404 only says that it serves no such path, which says nothing about any thing."""
    return bool(_NO_SUCH_ROUTE.fullmatch(words.replace("<br />", "").strip()))
