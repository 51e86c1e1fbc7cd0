"""Why an operation failed. Text here has had its secrets scrubbed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from resources.contract import Blocker, Failure
from resources.values import Values


class CauseKind(StrEnum):
    """The engine's own names for what went wrong. A cloud's error keeps the cloud's name."""

    TEMPLATE = "Template"
    NO_SUCH_REFERENCE = "NoSuchReference"
    IMMUTABLE = "Immutable"
    IMPOSSIBLE = "Impossible"
    BROKEN_DATA = "BrokenData"
    IN_USE = "InUse"
    # The gate's refusals.
    PROTECTED = "Protected"
    RESTRICTED = "Restricted"
    UNCONFIRMED = "Unconfirmed"
    OTHER_STACK = "OtherStack"
    # What a check finds.
    DRIFTED = "Drifted"
    BROKEN = "Broken"
    MISSING = "Missing"
    MARKED = "Marked"
    NEVER_MADE = "NeverMade"
    # The step could not be tried, or did not end.
    OTHER_TENANT = "OtherTenant"
    UNINSTALLED = "Uninstalled"
    UNREACHABLE = "Unreachable"
    TIMEOUT = "Timeout"
    SNAPSHOT = "Snapshot"
    INTERNAL = "Internal"


class Stopped(Failure):
    """The engine will not go on."""

    def __init__(self, message: str, kind: CauseKind, blockers: Sequence[Blocker] = (), *, about: str = "") -> None:
        super().__init__(message)
        self.kind = kind
        self.blockers = blockers
        self.about = about  # the id of the record that would have been harmed


def not_installed(implementation: str) -> Stopped:
    advice = "Install it, or skip and retain this resource."
    return Stopped(f"The type {implementation} is not installed. {advice}", CauseKind.UNINSTALLED)


@dataclass(frozen=True)
class Obstacle:
    """Something that was in the way of a failed step, with the stack that owns it."""

    kind: str
    id: str
    name: str = ""
    relation: str = ""
    held_by: str = ""
    stack_id: str = ""  # empty if no stack of the project owns it or what holds it
    stack_name: str = ""
    path: str = ""

    def owned_by(self, stack_id: str, stack_name: str, path: str) -> "Obstacle":
        return replace(self, stack_id=stack_id, stack_name=stack_name, path=path)

    def __str__(self) -> str:
        label = f"{self.name} ({self.id})" if self.name and self.id else self.name or self.id
        if not self.id or self.kind == "quota":
            return f"{self.kind} {label} {self.relation}"
        owner = f"which belongs to {self.path} of stack {self.stack_name}" if self.stack_id else "which no stack owns"
        return f"{self.kind} {label}, {owner}, {self.relation}"


@dataclass(frozen=True)
class Cause:
    """Why a step failed. A step that only waited for a failed one has no cause of its own."""

    path: str
    action: str
    message: str
    file: str = ""
    line: int = 0
    type_name: str = ""
    record_id: str = ""
    physical_id: str = ""
    kind: str = ""  # the cloud's name for the error, or a `CauseKind`
    status: int = 0
    request_id: str = ""
    obstacles: tuple[Obstacle, ...] = ()

    @classmethod
    def from_data(cls, data: Values) -> "Cause":
        fields: dict[str, Any] = {**data, "obstacles": tuple(Obstacle(**item) for item in data["obstacles"])}
        return cls(**fields)

    @property
    def text(self) -> str:
        """The message, and what is in the way."""
        blockers = "; ".join(map(str, self.obstacles[:5]))
        more = f"; and {len(self.obstacles) - 5} more" if len(self.obstacles) > 5 else ""
        return self.message + (f" In the way: {blockers}{more}." if blockers else "")

    def __str__(self) -> str:
        place = f" ({self.file}:{self.line})" if self.file and self.line and self.kind != "Template" else ""
        return f"{self.path}{place}: {self.text}" if self.path else self.text
