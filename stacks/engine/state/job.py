"""What is fixed for a whole operation."""

from dataclasses import dataclass
from functools import cached_property

from resources.contract import Cloud
from resources.values import Values
from stacks.engine.runtime.clouds import cloud_of, region_of
from stacks.engine.state.store import ProjectStore
from stacks.hot import Program
from stacks.models import HealPolicy, Operation, OperationKind, Snapshot, Stack, StoredRecord, heal_policy
from stacks.plan.gate import ONLY_DELETES
from stacks.plan.healing import HealScope
from stacks.plan.paths import within_any
from stacks.worker.call_limits import Endpoint

ASKING_STACK = "stack "  # with its id, the name under which a stack acts on its OS::Heat::Stack


@dataclass(frozen=True)
class Job:
    stack: Stack
    operation: Operation  # unsaved in a preview
    store: ProjectStore
    deadline: float = float("inf")
    previewed: Program | None = None  # in a preview, what stands in for the stack's stored revision

    @cached_property
    def number(self) -> int:
        return self.operation.id or -1

    @cached_property
    def revision(self) -> int:
        return self.operation.revision.number if self.operation.revision else 0

    @property
    def going_back(self) -> bool:
        return self.operation.kind in (OperationKind.ROLLBACK, OperationKind.RESTORE)

    @cached_property
    def restoring(self) -> Values:
        """The parts of the snapshot that is being restored, if one is."""
        if self.operation.kind != OperationKind.RESTORE:
            return {}
        parts: Values = Snapshot.objects.get(id=self.operation.snapshot_id).parts
        return parts

    @cached_property
    def healing(self) -> HealScope | None:
        """What a heal may touch; None for any other operation."""
        if self.operation.kind != OperationKind.HEAL:
            return None
        stored = dict(self.operation.audit["scope"])
        return HealScope(barred=stored.pop("barred"), **{name: frozenset(paths) for name, paths in stored.items()})

    @cached_property
    def heal_policy(self) -> HealPolicy:
        return heal_policy(self.stack.project_id, self.stack.id)

    @cached_property
    def tenant(self) -> str:
        return self.stack.project.tenant

    @cached_property
    def region(self) -> str:
        return region_of(self.stack.project)

    @cached_property
    def cloud(self) -> Cloud:
        return cloud_of(self.stack)

    def endpoint(self, service: str) -> Endpoint:
        """Return what a call to a service counts against."""
        project = self.stack.project
        return Endpoint(project.id, f"{(project.cloud or {}).get('auth', {}).get('auth_url')} {self.region}", service)

    @cached_property
    def parents(self) -> list[StoredRecord]:
        """The OS::Heat::Stack records above the stack, nearest first. An unsaved one, as for a leftover, has none."""
        return [] if self.stack._state.adding else parents_of(self.stack)

    @property
    def protected(self) -> list[str]:
        """The protected paths. An OS::Heat::Stack that its parent protects is protected as a whole."""
        return [""] if self.parents and any(map(is_protected, self.parents)) else self.stack.protected

    @property
    def asked_by_parent(self) -> bool:
        return bool(self.parents) and self.operation.actor == f"{ASKING_STACK}{self.parents[0].stack_id}"

    @cached_property
    def confirmed(self) -> tuple[frozenset[str] | None, float]:
        """What the confirmed preview allows, if there is one, and when it was confirmed. A parent's preview counts."""
        asking = self.operation
        for parent in self.parents if self.operation.id else ():  # a preview is held to no earlier one
            if asking.actor == f"{ASKING_STACK}{parent.stack_id}" and parent.stack.operation:
                asking = parent.stack.operation
        if asking is not self.operation and ONLY_DELETES in (asking.allowed or ()):  # it never looked into this stack
            asking = self.operation
        began = (asking.original if asking.holds_rollback else asking).created_at
        return None if asking.allowed is None else frozenset(asking.allowed), began.timestamp()


def is_protected(row: StoredRecord) -> bool:
    return within_any(row.path, row.stack.protected)


def parents_of(stack: Stack) -> list[StoredRecord]:
    """Return the OS::Heat::Stack record that made this stack, then the one that made that record's stack, and so on."""
    parents: list[StoredRecord] = []
    while parent := _parent_of(parents[-1].stack if parents else stack):
        if parent in parents:  # relinks have closed a circle
            break
        parents.append(parent)
    return parents


def _parent_of(stack: Stack) -> StoredRecord | None:
    rows = StoredRecord.objects.raw("SELECT * FROM stacks_storedrecord WHERE physical_id = %s", [stack.id])
    return next(
        (
            row
            for row in rows
            if row.stack.project_id == stack.project_id and not (row.container or row.record.external)
        ),
        None,
    )
