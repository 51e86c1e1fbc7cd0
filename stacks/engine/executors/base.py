"""All that differs between an apply and a preview. Nothing else asks which of the two it is in."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from resources.contract import Change, Claim, Effect
from resources.values import Values
from stacks.engine.evaluate.place import Place
from stacks.engine.state.run import Run
from stacks.plan.decide import Step
from stacks.plan.gate import Permit, Request
from stacks.plan.record import Record


class Executor(ABC):
    """Each changing function takes the gate's permit, which names the record to act on."""

    being_shown: bool  # a person will see the steps before any is carried out
    retry_pauses: Sequence[float]  # before each repeat of a call that got no answer

    @abstractmethod
    async def create(self, run: Run, permit: Permit, *, repeat: bool) -> None:
        """Make the thing. With `repeat`, an earlier call may have made it already."""

    @abstractmethod
    async def finish_create(self, run: Run, permit: Permit) -> None: ...

    @abstractmethod
    async def update(self, run: Run, permit: Permit, change: Change) -> None: ...

    @abstractmethod
    async def release(self, run: Run, permit: Permit, claim: Claim) -> None: ...

    @abstractmethod
    async def delete(self, run: Run, permit: Permit) -> None: ...

    @abstractmethod
    def abandon(self, run: Run, record: Record) -> None:
        """Tell the type that nobody waits for its step any longer."""

    @abstractmethod
    async def wait_until(self, run: Run, moment: float) -> None: ...

    @abstractmethod
    async def wait_at_hook(self, run: Run, path: str, type_name: str, hook: str) -> None: ...

    # The walk says what it is about to do. An apply has its events, so it need not listen.

    def note_step(self, run: Run, place: Place, step: Step, values: Values, effects: Sequence[Effect] = ()) -> None:  # noqa: B027
        """Hear of a step toward the definition at a place."""

    def note_removal(self, run: Run, request: Request, because: str) -> None:  # noqa: B027
        """Hear that a record is deleted, that it is retained (DISPLACE), or that it may be replaced."""

    def note_effects(self, run: Run, record: Record, effects: Sequence[Effect]) -> None:  # noqa: B027
        """Hear of what a step would do before it stops."""

    def note_stop(self, run: Run, path: str, type_name: str, because: str) -> None:  # noqa: B027
        """Hear that the cloud will refuse a step. It is sent all the same, as the records may be out of date."""

    def note_move(self, record: Record, to: str, because: str) -> None:  # noqa: B027
        """Hear that a record moves to another path."""
