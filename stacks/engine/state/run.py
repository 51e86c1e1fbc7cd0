"""What the steps of one slice of an operation, or of one preview, share."""

import weakref
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypedDict

from resources.contract import Cloud, Existing
from resources.values import Values
from stacks.engine.runtime.clouds import cloud_of, region_of
from stacks.engine.runtime.scheduler import Scheduler, Task, until
from stacks.engine.runtime.secrets import Scrubber
from stacks.engine.state.ledger import Ledger
from stacks.models import Operation, OperationKind, Snapshot, Stack
from stacks.plan.cause import Cause
from stacks.plan.dispositions import Dispositions
from stacks.plan.preview import PreviewBuilder
from stacks.plan.record import Record


class Notes(TypedDict, total=False):
    """What must outlast a slice. It is stored as plain JSON, so it holds nothing hidden."""

    batches: dict[str, dict[str, Any]]  # by a group's record id: the members built, and the end of the pause
    found: dict[str, dict[str, list[str]]]  # the ids that a name stands for, by kind, then name
    gone: list[str]  # the physical ids of what was deleted early
    hooks: dict[str, str]  # the hook at which each path waits
    recovered: bool
    scaled: list[str]  # the paths of the groups that were asked to scale
    taken: dict[str, dict[str, bool]]  # by a claimant's path, the ids of the records that let go for it
    tries: dict[str, Any]
    vacating: list[str]  # the id of the record whose range is being cleared, and why


@dataclass
class Run:
    stack: Stack
    operation: Operation
    ledger: Ledger
    scheduler: Scheduler
    deadline: float = float("inf")
    draft: PreviewBuilder | None = None  # in a preview, where steps are written down instead of being carried out
    dispositions: Dispositions = field(default_factory=Dispositions)
    causes: dict[str, Cause] = field(default_factory=dict)  # by path
    skipped: dict[str, None] = field(default_factory=dict)
    outputs: dict[str, Any] | None = None
    known_secrets: Callable[[], Any] = tuple
    sources: str = ""  # a digest of the target's files and environments
    take: Callable[..., Awaitable[None]] | None = None  # in an import, what is done with each place and its type

    changes: int = 0  # rises with every change in the cloud
    read_at: dict[tuple[str, str], int] = field(default_factory=dict)  # `changes` when a volatile attribute was read
    lookups: dict[str, dict[str, Task[Any]]] = field(default_factory=dict)  # by kind, then text
    uncommitted: dict[str, str] = field(default_factory=dict)  # record id -> the id that a create has just returned
    restored: dict[str, Values] = field(default_factory=dict)  # the template's own text, by each restored path
    as_members: dict[str, tuple[Record, Existing]] = field(default_factory=dict)  # how a group last saw each, by id
    irreplaceable: set[str] = field(default_factory=set)  # the walked paths that the environment so restricts
    again: bool = False  # something that was already built had to be taken apart
    _held: set[str] = field(default_factory=set)

    @property
    def notes(self) -> Notes:
        """Saved with every commit."""
        notes: Notes = self.operation.notes
        return notes

    @cached_property
    def number(self) -> int:
        return self.operation.id or -1

    @cached_property
    def revision(self) -> int:
        return self.operation.revision.number if self.operation.revision else 0

    @cached_property
    def restoring(self) -> Values:
        """The parts of the snapshot that is being restored, if one is."""
        if self.operation.kind != OperationKind.RESTORE:
            return {}
        parts: Values = Snapshot.objects.get(id=self.operation.snapshot_id).parts
        return parts

    @cached_property
    def tenant(self) -> str:
        return self.stack.project.tenant

    @cached_property
    def region(self) -> str:
        return region_of(self.stack.project)

    @cached_property
    def cloud(self) -> Cloud:
        return cloud_of(self.stack)

    @cached_property
    def scrub(self) -> Scrubber:
        run = weakref.proxy(self)  # a cycle would keep the whole tree in memory until a full collection

        def gather() -> Any:
            recorded = [(r.values, r.attributes, r.attempted) for r in run.ledger]
            return run.stack.parameters, run.known_secrets(), recorded

        return Scrubber(gather)

    @asynccontextmanager
    async def holding(self, record_id: str) -> AsyncIterator[None]:
        """One step at a time acts on a thing."""
        while record_id in self._held:
            await until(lambda: record_id not in self._held, patient=True)
        self._held.add(record_id)
        try:
            yield
        finally:
            self._held.remove(record_id)
