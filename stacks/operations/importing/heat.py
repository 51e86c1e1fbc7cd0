"""Reads from Heat's API with the project's own token. It sends only GET."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote, urlsplit

import requests

from resources.cloud import OpenStack
from resources.cloud.refusals import NO_SUCH_ROUTE, NOT_THE_SERVICE
from resources.contract import CloudError, NotFound, Unreachable
from resources.values import Values
from stacks.engine.runtime.clouds import cloud_for
from stacks.models import Role, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import Absent, BadRequest, Conflict
from stacks.operations.templates.fetching import allowed_url

SERVICE = "orchestration"
AT_ONCE = 4  # Heat loads a whole stack for most answers

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class HeatStack:
    """A root stack in Heat."""

    id: str
    name: str
    status: str
    imported_as: str = ""  # the name of this project's stack that has its id


@dataclass(frozen=True)
class Heat:
    cloud: OpenStack
    url: str

    def get(self, *segments: str, key: str = "", **query: Any) -> Any:
        """Returns the answer, or its part under `key`. Heat's own links are never followed: they may name any host."""
        path = "".join(f"/{quote(segment, safe='')}" for segment in segments)
        answer = self.cloud.read(SERVICE, self.url + path, query)
        if not isinstance(answer, dict) or (key and key not in answer):
            raise Unreachable(f"{self.url}{path} does not answer as Heat does.")
        return answer[key] if key else answer

    def find(self, *segments: str, key: str) -> Values | None:
        try:
            found: Values = self.get(*segments, key=key)
        except NotFound:
            return None
        return found

    def each(self, read: Callable[[T], R], items: Iterable[T]) -> list[R]:
        with ThreadPoolExecutor(AT_ONCE) as pool:
            return list(pool.map(read, items))

    def stacks(self, **query: Any) -> list[HeatStack]:
        """Returns this tenant's stacks. Heat shows an admin every tenant's, so the others are left out here."""
        try:
            rows = self.get("stacks", key="stacks", **query)
        except CloudError as error:
            if not isinstance(error, NotFound) and error.kind not in (NO_SUCH_ROUTE, NOT_THE_SERVICE):
                raise
            raise BadRequest(f"There is no Heat at {self.url}. {error}") from None
        ours = (row for row in rows if row.get("project", self.cloud.tenant) == self.cloud.tenant)
        return [HeatStack(row["id"], row["stack_name"], row["stack_status"]) for row in ours]

    def stack(self, name_or_id: str) -> HeatStack:
        if found := [stack for stack in self.stacks() if name_or_id in (stack.id, stack.name)]:
            return found[0]
        raise Absent(f"The Heat at {self.url} has no stack {name_or_id}.")


def heat_stacks(actor: Actor, url: str = "") -> tuple[str, list[HeatStack]]:
    """Returns Heat's address, and its root stacks sorted by name."""
    heat = heat_for(actor, url)
    here = dict(Stack.objects.live().filter(project=actor.project).values_list("id", "name"))
    listed = [HeatStack(stack.id, stack.name, stack.status, here.get(stack.id, "")) for stack in heat.stacks()]
    return heat.url, sorted(listed, key=lambda stack: stack.name)


def heat_for(actor: Actor, url: str) -> Heat:
    """Returns a client for the Heat at `url`, or without one for the Heat in the cloud's catalog."""
    actor.require(Role.ADMIN if url else Role.OPERATOR)
    if actor.project.on_sandbox and not url:
        raise Conflict(f"Project {actor.project.name} uses the sandbox, which has no Heat. Connect it to a cloud.")
    cloud = cloud_for(actor.project)
    # The sandbox's catalog names this machine, which is no reason to trust its other ports.
    catalog = {} if actor.project.on_sandbox else cloud.addresses()
    if url:
        return Heat(cloud, _completed(_trusted(url, catalog.values()), cloud.tenant))
    if SERVICE not in catalog:
        raise Conflict("The cloud's catalog has no orchestration service. An admin can give Heat's address.")
    return Heat(cloud, catalog[SERVICE])


def _trusted(url: str, catalog: Iterable[str]) -> str:
    try:
        parts = urlsplit(sent := requests.Request("GET", url).prepare().url or "")
    except (ValueError, requests.RequestException):
        raise BadRequest("Heat's address must be an http or https URL, such as https://heat.example:8004.") from None
    if parts.query or parts.fragment or "@" in parts.netloc:
        raise BadRequest("Heat's address has no user, query or fragment.")
    known = {(address.scheme, address.hostname) for address in map(urlsplit, catalog)}
    return sent if (parts.scheme, parts.hostname) in known else allowed_url(sent)


def _completed(url: str, tenant: str) -> str:
    root = url.rstrip("/").removesuffix(f"/{quote(tenant)}").removesuffix("/v1")
    return f"{root}/v1/{quote(tenant)}"
