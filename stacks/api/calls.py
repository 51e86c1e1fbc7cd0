"""`Endpoint`, which declares an API route, and `Call`, the checked request that it receives."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from django.conf import settings
from rest_framework.request import Request

from resources.schema import Schema
from resources.values import MASK, Secret, Values, map_leaves, masked, secret
from stacks.models import Role, Stack
from stacks.operations.access import Actor
from stacks.operations.accounts.credentials import Principal
from stacks.operations.errors import Forbidden, NotSupported
from stacks.operations.stacks.tree import StackNode

_SIGNAL_URL = re.compile(r"https?://[^\s@]+/guest/signal/[\w.-]+")
_PLAIN = re.compile(r"[A-Za-z0-9_.-]*")

SOFTWARE_VALUES = frozenset({"options", "input_values", "output_values", "value"})


@dataclass(frozen=True)
class Call:
    """A request that has passed its checks."""

    request: Request
    principal: Principal
    base: str  # the project's endpoint
    query: Values
    body: Values

    @property
    def actor(self) -> Actor:
        return self.principal.actor

    def url(self, name: str, identifier: str) -> str:
        return f"{self.base}/stacks/{segment(name)}/{identifier}"

    def shown(self, value: Any) -> Any:
        """Returns the value with its secrets masked.

        An operator still sees signal URLs, which allow nothing that the role does not.
        """
        return (
            map_leaves(value, _hidden_unless_signal_url) if self.actor.may(Role.OPERATOR) else masked(_unvalued(value))
        )

    def listed_projects(self) -> dict[str, Any]:
        """Returns the filter for a list: the token's project, or with `global_tenant` all that it may see."""
        if not self.query.get("global_tenant"):
            return {"project_id": self.actor.project.id}
        if not self.principal.sees_other_projects:
            raise Forbidden("Only an admin of the cloud, or of the whole installation, may list across projects.")
        return {} if self.principal.superuser else {"project__in_keystone": True}


@dataclass(frozen=True)
class Endpoint:
    """One method of one route. `run` takes the call and the parts of the URL, and returns JSON or a `Response`."""

    run: Callable[..., Any]
    role: Role
    query: Schema = field(default_factory=dict)
    body: Schema | None = None  # None if the endpoint takes no body, or reads it itself
    strict: bool = False  # unknown names are refused
    planning: bool = False  # a plan-only credential may call it too
    status: int = 200
    gives: Schema | None = None  # the fields of its answer, for the OpenAPI schema


Routes = dict[str, dict[str, Endpoint]]  # by address and method


def endpoint(role: Role, **declared: Any) -> Callable[[Callable[..., Any]], Endpoint]:
    return lambda run: Endpoint(run, role, **declared)


def root_of(level: StackNode) -> Stack:
    """Returns the stack, and refuses a nested one. It is for requests that only a root stack supports."""
    if level.container:
        raise NotSupported(f"{level.name} is nested in stack {level.stack.name}. Ask this of that stack.")
    return level.stack


def stack_id_in(text: str) -> str:
    """Returns the id at the end of a stack's ARN. Any other text is a name or an id already."""
    return text.rpartition("/")[2] if text.startswith("arn:") else text


def origin(request: Request) -> str:
    return str(settings.ANNEAL_URL or f"{request.scheme}://{request.get_host()}")


def number(text: str) -> int:
    """Returns a part of the URL as a row's id, or 0, which no row has, if it is not a number."""
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else 0


def segment(text: str) -> str:
    return text if _PLAIN.fullmatch(text) else quote(text, safe="", errors="replace")


def _unvalued(value: Any) -> Any:
    """Marks software inputs and outputs as secret. Those that came through the API may be secret but unmarked."""
    if isinstance(value, list):
        return [_unvalued(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {key: secret(item) if key in SOFTWARE_VALUES else _unvalued(item) for key, item in value.items()}


def _hidden_unless_signal_url(leaf: Any) -> Any:
    return MASK if isinstance(leaf, Secret) and not _SIGNAL_URL.fullmatch(str(leaf)) else leaf
