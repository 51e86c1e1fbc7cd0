"""One call to the cloud: who makes it, what it carries, and how it is answered or refused."""

import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from stacks.sandbox.core.store import Doc, Store

OPERATOR = "cloud-operator"  # the tenant that owns what the cloud comes with
ZONE = "nova"
HOST = "sandbox"


@dataclass(frozen=True)
class Caller:
    tenant: str
    user: str
    admin: bool = False


class Refusal(Exception):
    """An error, which each service words in its own shape. `kind` is the service's name for it."""

    def __init__(self, status: int, message: str, kind: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.kind = kind


@dataclass(frozen=True)
class Reply:
    """`body` is sent as JSON unless it is bytes."""

    status: int
    body: Any = None
    headers: Mapping[str, str] = field(default_factory=dict)
    from_gateway: bool = False  # so it has no request id and no microversion


@dataclass(slots=True)
class Call:
    store: Store
    caller: Caller
    pace: float = 0.0
    root: str = ""  # the sandbox's own address, as the client wrote it
    path: str = ""
    query: dict[str, list[str]] = field(default_factory=dict)
    environ: Mapping[str, Any] = field(default_factory=dict)
    body: Any = None
    version: tuple[int, int] = (0, 0)
    doom: str = ""  # set by a fault rule: what this call begins ends in an error with these words
    stalled_by: str = ""  # the fault rule that keeps what this call begins from ending

    @property
    def tenant(self) -> str:
        return self.caller.tenant

    def param(self, name: str, default: str = "") -> str:
        return self.query.get(name, [default])[-1]

    def flag(self, name: str) -> bool:
        return self.param(name, "false").lower() in ("", "1", "true", "yes", "on")

    def header(self, name: str) -> str:
        return str(self.environ.get("HTTP_" + name.upper().replace("-", "_"), ""))

    def since(self, minor: int) -> bool:
        return self.version[1] >= minor

    def owns(self, doc: Doc) -> bool:
        return self.caller.admin or doc["project_id"] == self.caller.tenant

    def elevated(self, tenant: str | None = None) -> "Call":
        """The same call as one service makes it to another."""
        return replace(self, caller=Caller(self.tenant if tenant is None else tenant, self.caller.user, admin=True))

    def require_admin(self, rule: str) -> None:
        if not self.caller.admin:
            raise Refusal(403, f"Policy doesn't allow {rule} to be performed.")


def new_id() -> str:
    return str(uuid.uuid4())


def timestamp(seconds: float | None = None, suffix: str = "Z") -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + suffix


def public(doc: Doc) -> Doc:
    """Fields that begin with an underscore are the sandbox's own notes."""
    return {name: value for name, value in doc.items() if name[0] != "_"}
