"""What an endpoint declares, and what it is handed."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from django.conf import settings
from rest_framework.request import Request

from resources.schema import Schema
from resources.values import MASK, Secret, Values, map_leaves, masked, secret
from stacks.api.errors import NotSupported
from stacks.models import Role, Stack
from stacks.operations.access import Actor
from stacks.operations.accounts.credentials import Principal
from stacks.operations.errors import Forbidden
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
        """Masked, but for signal addresses, which give an operator nothing that the role does not."""
        return (
            map_leaves(value, _hidden_unless_signal_url) if self.actor.may(Role.OPERATOR) else masked(_unvalued(value))
        )

    def every_project(self) -> bool:
        if self.query.get("global_tenant") and not self.principal.superuser:
            raise Forbidden("Only an admin of the whole installation may list across projects.")
        return bool(self.query.get("global_tenant"))


@dataclass(frozen=True)
class Endpoint:
    """`run` takes the call and the parts of the URL, and returns JSON data or a `Response`."""

    run: Callable[..., Any]
    role: Role
    query: Schema = field(default_factory=dict)
    body: Schema | None = None  # None: the body is not read, or is the endpoint's own business
    strict: bool = False  # unknown names are refused
    status: int = 200
    gives: Schema | None = None  # the fields of its answer, for the OpenAPI schema


Routes = dict[str, dict[str, Endpoint]]  # by address and method


def endpoint(role: Role, **declared: Any) -> Callable[[Callable[..., Any]], Endpoint]:
    return lambda run: Endpoint(run, role, **declared)


def root_of(level: StackNode) -> Stack:
    """For what only a whole stack can do."""
    if level.container:
        raise NotSupported(f"{level.name} is nested in stack {level.stack.name}. Ask this of that stack.")
    return level.stack


def origin(request: Request) -> str:
    return str(settings.ANNEAL_URL or f"{request.scheme}://{request.get_host()}")


def number(text: str) -> int:
    """A part of the URL as a row's number. No row has the number 0."""
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else 0


def segment(text: str) -> str:
    return text if _PLAIN.fullmatch(text) else quote(text, safe="", errors="replace")


def _unvalued(value: Any) -> Any:
    """Software's inputs and outputs may be secret without a mark, as when they were sent to the API."""
    if isinstance(value, list):
        return [_unvalued(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {key: secret(item) if key in SOFTWARE_VALUES else _unvalued(item) for key, item in value.items()}


def _hidden_unless_signal_url(leaf: Any) -> Any:
    return MASK if isinstance(leaf, Secret) and not _SIGNAL_URL.fullmatch(str(leaf)) else leaf
