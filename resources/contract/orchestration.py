"""Stacks of their own, which a type may make in this region, in another, or in another cloud."""

from dataclasses import dataclass, field
from typing import Protocol

from resources.contract.effects import Effect
from resources.values import Values


@dataclass(frozen=True)
class StackState:
    id: str
    name: str
    action: str
    status: str
    reason: str
    outputs: Values


class Orchestration(Protocol):
    """A template given here is sent with the files, registry and parameter defaults of the asking stack."""

    def create(self, name: str, template: str, parameters: Values, timeout: int | None) -> str: ...

    def update(self, stack_id: str, template: str, parameters: Values, timeout: int | None) -> None: ...

    def act(self, stack_id: str, action: str) -> None:
        """Starts a "suspend", a "resume", a "delete" or a "cancel_without_rollback"."""

    def update_effects(self, stack_id: str, template: str, parameters: Values) -> list[Effect]:
        """Return what `update` would do to the things in the stack, which are the targets. Changes nothing.

        Where an `Unknown` value leaves it open, anything may go. Raises `Failure` if the update is bound to fail.
        """

    def delete_effects(self, stack_id: str) -> list[Effect]:
        """Return what a delete would do to the things in the stack. Raises `Failure` if it would be refused."""

    def show(self, stack_id: str) -> StackState:
        """Raises `NotFound` once it is deleted."""

    def named(self, name: str) -> list[str]:
        """The ids of the stacks with this name."""


@dataclass(frozen=True)
class OtherCloud:
    """How to sign in to a cloud that is not the project's."""

    credential: str = field(repr=False)  # JSON with "auth_type" and "auth", as in clouds.yaml
    ca_cert: str = ""
    insecure: bool = False


class Regions(Protocol):
    def __call__(self, region: str, other: OtherCloud | None = None, /) -> Orchestration:
        """Return the service of a region, of the project's cloud or of another. "" is the stack's own region."""
