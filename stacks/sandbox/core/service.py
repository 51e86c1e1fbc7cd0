"""A service: its routes, its microversions and the shape of its errors."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from stacks.sandbox.core.calls import Call, Caller, Refusal

Answer = TypeVar("Answer", bound=Callable[..., Any])
Version = tuple[int, int]

FAULT_NAMES = {
    400: "badRequest",
    401: "unauthorized",
    403: "forbidden",
    404: "itemNotFound",
    405: "badMethod",
    409: "conflictingRequest",
    413: "overLimit",
    429: "overLimit",
    501: "notImplemented",
    503: "serviceUnavailable",
}


@dataclass(frozen=True)
class Route:
    answer: Callable[..., Any]
    status: int
    since: int


@dataclass
class Branch:
    children: dict[str, "Branch"] = field(default_factory=dict)
    routes: dict[str, Route] = field(default_factory=dict)


def named_fault(refusal: Refusal) -> Any:
    return {FAULT_NAMES.get(refusal.status, "computeFault"): {"code": refusal.status, "message": refusal.message}}


@dataclass
class Service:
    """Served under `/name/version`. `documents` are answered without a token, by their path after `/name`."""

    name: str
    version: str
    types: tuple[str, ...] = ()  # in the catalog
    endpoint: str = ""  # in the catalog; may hold {tenant}
    product: str = ""
    word_error: Callable[[Refusal], Any] = named_fault
    microversions: tuple[Version, Version] | None = None
    documents: dict[str, Callable[[str], Any]] = field(default_factory=dict)
    seeds: list[Callable[[Call], None]] = field(default_factory=list)  # each runs once in a sandbox's life
    formerly: str = ""  # an older name of the version, which clients still use
    raw: bool = False  # bodies are bytes, not JSON
    tree: Branch = field(default_factory=Branch)

    def route(self, method: str, path: str, status: int = 200, since: int = 0) -> Callable[[Answer], Answer]:
        """The function gets the call and each `{part}` of the path, and returns the body or a `Reply`.

        A last part written `{name...}` takes the rest of the path, slashes and all.
        """

        def register(answer: Answer) -> Answer:
            branch = self.tree
            for part in path.strip("/").split("/"):
                key = "{...}" if part.endswith("...}") else "{}" if part.startswith("{") else part
                branch = branch.children.setdefault(key, Branch())
            branch.routes[method] = Route(answer, status, since)
            return answer

        return register

    def seed(self, plant: Callable[[Call], None]) -> Callable[[Call], None]:
        """The store remembers the function by its name, so one that is renamed runs again."""
        self.seeds.append(plant)
        return plant

    def describe(self, id: str, root: str) -> dict[str, Any]:
        """This service's entry in a list of versions."""
        low, high = map(dotted, self.microversions) if self.microversions else ("", "")
        links = [{"rel": "self", "href": f"{root}/{self.name}/{self.version}/"}]
        return {"id": id, "status": "CURRENT", "links": links} | ({"min_version": low, "version": high} if high else {})

    def relative(self, rest: str, caller: Caller) -> str:
        """The path after the version and the tenant, given what follows `/name`."""
        version = self.formerly if self.formerly and rest.startswith(f"/{self.formerly}/") else self.version
        prefix = f"/{version}" if version else ""
        if not f"{rest}/".startswith(f"{prefix}/"):
            raise Refusal(404, "The resource could not be found.")
        path, tenant = rest.removeprefix(prefix), f"/{caller.tenant}"
        return path.removeprefix(tenant) if "{tenant}" in self.endpoint and path.startswith(f"{tenant}/") else path

    def resolve(self, method: str, path: str, version: Version) -> tuple[Route, list[str]]:
        branch, arguments, parts = self.tree, [], path.strip("/").split("/")
        for place, part in enumerate(parts):
            if "{...}" in branch.children:
                branch = branch.children["{...}"]
                arguments.append("/".join(parts[place:]))
                break
            if part in branch.children and part != "{}":
                branch = branch.children[part]
            elif "{}" in branch.children:
                branch = branch.children["{}"]
                arguments.append(part)
            else:
                raise Refusal(404, "The resource could not be found.")
        route = branch.routes.get(method)
        if route is None and branch.routes:
            raise Refusal(405, f"The method {method} is not allowed for this resource.")
        if route is None or version[1] < route.since:
            raise Refusal(404, "The resource could not be found.")
        return route, arguments

    def negotiate(self, environ: dict[str, Any]) -> Version:
        if not self.microversions:
            return (0, 0)
        low, high = self.microversions
        offers = dict(
            offer.strip().partition(" ")[::2] for offer in environ.get("HTTP_OPENSTACK_API_VERSION", "").split(",")
        )
        asked = offers.get(self.name) or environ.get(f"HTTP_X_OPENSTACK_{self.product.upper()}_API_VERSION")
        if asked in (None, "latest"):
            return high if asked else low
        if not (parts := re.fullmatch(r"(\d{1,4})\.(\d{1,4})", asked)):
            raise Refusal(400, f"API Version String {asked} is of invalid format. Must be of format MajorNum.MinorNum.")
        if not low <= (version := (int(parts[1]), int(parts[2]))) <= high:
            limits = f"Minimum is {dotted(low)} and maximum is {dotted(high)}."
            raise Refusal(406, f"Version {asked} is not supported by the API. {limits}")
        return version


def dotted(version: Version) -> str:
    return f"{version[0]}.{version[1]}"
