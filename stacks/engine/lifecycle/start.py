"""Starts an operation, superseding whatever runs. The caller holds the stack's row in a transaction."""

import hashlib
import json
import time
from contextlib import suppress
from dataclasses import dataclass

from django.utils import timezone

from resources.values import masked
from stacks.engine.evaluate.programs import load_program
from stacks.engine.runtime.clouds import calling_delegation, region_of
from stacks.hot import Identity, Invalid, Program, Scope
from stacks.models import CHANGES, Event, EventData, Operation, OperationKind, Outcome, Revision, Snapshot, Stack, rows
from stacks.models.operation import action_of
from stacks.plan.verdict import Condition
from stacks.worker.queue import ask_for_worker


@dataclass(frozen=True)
class Target:
    """A revision, parsed and with its parameters resolved."""

    program: Program
    scope: Scope

    @property
    def sources(self) -> str:
        """While this digest is unchanged, so is every template below the root."""
        source = self.program.source
        text = json.dumps([sorted(source.files.items()), source.environment, source.environment_files], default=str)
        return hashlib.sha256(text.encode()).hexdigest()


def identity_of(stack: Stack) -> Identity:
    return Identity(stack.name, stack.id, stack.project.tenant, region_of(stack.project))


def target_of(stack: Stack, revision: Revision) -> Target:
    program = load_program(revision.source())
    return Target(program, program.root(identity_of(stack)))


def prepare_target(stack: Stack, revision: Revision | None) -> None:
    """Evaluate a revision ahead of a transaction that will need it. Its slow expressions are then not run in there."""
    if revision:
        with suppress(Invalid):
            target_of(stack, revision)


def start_operation(stack: Stack, operation: Operation, target: Target | None = None) -> Operation:
    superseded = _supersede(stack, operation)
    operation.stack = stack
    if operation.kind in (OperationKind.ROLLBACK, OperationKind.CANCEL):
        left = operation.after or stack.failure or superseded
        operation.after = left and left.original
    operation.save()
    if operation.kind != OperationKind.CANCEL:
        stack.action = action_of(operation.kind)
    stack.suspended |= operation.kind == OperationKind.SUSPEND  # however far it gets, there is something to resume
    if operation.kind in CHANGES:
        _aim(stack, operation, target)
    stack.operation, stack.status = operation, "IN_PROGRESS"
    stack.reason = (
        f"Stack {stack.action} {'is being cancelled' if operation.kind == OperationKind.CANCEL else 'started'}"
    )
    stack.delegation_id = calling_delegation(stack.delegation_id)
    stack.version += 1
    stack.due_at = stack.queued_at = time.time()
    rows.update(stack)
    announce(stack)
    ask_for_worker(stack.id, stack.project_id)
    return operation


def announce(stack: Stack) -> None:
    """Stores the event that says what the stack's status has become."""
    event = EventData(time.time(), "", stack.action, stack.status, stack.reason, physical_id=stack.id)
    Event.objects.store(stack.id, stack.operation_id, [event])


def adopt_target(stack: Stack, revision: Revision, target: Target) -> None:
    stack.revision = revision
    for name, value in revision.options.items():
        setattr(stack, name, value)
    stack.description = masked(target.program.template.description or "")
    stack.parameters = dict(target.scope.parameters)
    stack.outline = [[name, definition.type_name] for name, definition in target.scope.definitions.items()]


def _aim(stack: Stack, operation: Operation, target: Target | None) -> None:
    stack.condition, stack.trouble = Condition.CHANGING.value, ""  # other kinds leave the verdict until they end
    if operation.kind not in (OperationKind.CREATE, OperationKind.ADOPT, OperationKind.DELETE):
        stack.updated_at = timezone.now()
    if operation.revision is None:
        stack.outline = []
    elif target:
        adopt_target(stack, operation.revision, target)


def _supersede(stack: Stack, successor: Operation) -> Operation | None:
    running = stack.operation if stack.busy else None
    if running is None:
        return None
    what = OperationKind(successor.kind).label.lower()
    running.outcome, running.ended_at = Outcome.SUPERSEDED, timezone.now()
    running.summary = f"Stopped by {successor.actor}'s {what}"
    running.save(update_fields=["outcome", "ended_at", "summary"])
    if running.kind in CHANGES:
        stack.failure = running
    if running.kind == OperationKind.SNAPSHOT:
        Snapshot.objects.filter(id=running.snapshot_id).update(status="FAILED", reason=running.summary)
    return running
