"""Each project's connection to its cloud, shared by the threads of a process.

A project from Keystone has no credentials of its own. A request there calls the cloud with the caller's token, and a
stack's operations with the delegation of the member who last acted on that stack.
"""

import functools
import hmac
import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings

from resources.cloud import OpenStack
from resources.contract import Failure
from resources.values import Values
from stacks.models import Project, Stack

SANDBOX_REGION = "RegionOne"
NEXT_MEMBER = "The next member who acts on the stack, even with a check, supplies a new one."


@dataclass(frozen=True)
class Caller:
    """On whose rights a project from Keystone is being used."""

    project_id: str
    name: str
    auth: Values = field(repr=False)
    delegation_id: int | None = None  # none for a request that only reads


_caller: ContextVar[Caller | None] = ContextVar("caller", default=None)


@contextmanager
def calling_as(caller: Caller | None) -> Iterator[None]:
    token = _caller.set(caller)
    try:
        yield
    finally:
        _caller.reset(token)


def caller_for(stack: Stack) -> Caller | None:
    """Whoever is calling now, and only if nobody is, the member who last acted on the stack."""
    if (caller := _caller.get()) or not (left := stack.delegation):
        return caller
    return Caller(left.project_id, left.owner, left.auth, left.id)


def calling_delegation(otherwise: int | None = None) -> int | None:
    """The delegation on which work that is asked for now has to run."""
    caller = _caller.get()
    return caller.delegation_id if caller else otherwise


def viewpoint(project: Project) -> str:
    """Differs wherever the cloud may show other things, for the keys of caches."""
    caller = _caller.get()
    seer = [project.id, project.tenant, region_of(project), caller and dict(caller.auth)]
    return hmac.new(settings.SECRET_KEY.encode(), json.dumps(seer).encode(), "sha256").hexdigest()


def cloud_of(stack: Stack) -> OpenStack:
    with calling_as(caller_for(stack)):
        return cloud_for(stack.project)


def cloud_for(project: Project, region: str = "") -> OpenStack:
    """Signs in on first use, not here."""
    config = _delegated_config(project) if project.in_keystone else project.cloud or sandbox_config(project)
    return _connection(json.dumps({**config, "region_name": region} if region else config, sort_keys=True))


def sign_in_anew(project: Project) -> None:
    """Try the caller's credential for a project from Keystone, without a token that it gave earlier."""
    with closing(OpenStack(_delegated_config(project))) as cloud:
        cloud.token_info()


def region_of(project: Project) -> str:
    if project.in_keystone:
        return str(settings.ANNEAL_KEYSTONE_REGION)
    return str(project.cloud.get("region_name", "")) if project.cloud else SANDBOX_REGION


def sandbox_url() -> str:
    """As configured, or else where `up` last served it."""
    noted = settings.ANNEAL_HOME / "sandbox.url"
    return str(settings.ANNEAL_SANDBOX_URL or (noted.read_text().strip() if noted.exists() else ""))


def sandbox_config(project: Project) -> dict[str, Any]:
    user = f"admin:{project.id}" if project.sandbox_admin else project.id
    auth = {
        "auth_url": f"{sandbox_url()}/identity/v3",
        "username": user,
        "password": hmac.new(settings.ANNEAL_SANDBOX_KEY.encode(), user.encode(), "sha256").hexdigest(),
        "project_name": project.id,
        "user_domain_id": "default",
        "project_domain_id": "default",
    }
    return {"auth": auth, "region_name": SANDBOX_REGION}


def _delegated_config(project: Project) -> dict[str, Any]:
    caller = _caller.get()
    if not settings.ANNEAL_KEYSTONE_URL:
        raise Failure(f"Project {project.name} comes from Keystone, and ANNEAL_KEYSTONE_URL is not set.")
    if caller is None or caller.project_id != project.id:
        raise Failure(f"Only a member who comes through Keystone can reach the cloud of project {project.name}.")
    auth = {"auth_url": settings.ANNEAL_KEYSTONE_URL, **caller.auth}
    if "trust_id" in auth:
        auth["password"] = settings.ANNEAL_KEYSTONE_TRUSTEE_PASSWORD
    return {
        "auth": auth,
        "region_name": region_of(project),
        "interface": settings.ANNEAL_KEYSTONE_INTERFACE,
        "cacert": settings.ANNEAL_KEYSTONE_CA_BUNDLE,
        "if_refused": f"The credential that {caller.name} supplied no longer works. {NEXT_MEMBER}",
    }


@functools.lru_cache(maxsize=256)
def _connection(config: str) -> OpenStack:
    return OpenStack(json.loads(config), concurrency=settings.ANNEAL_PROJECT_CALLS)
