"""Create, update, roll back, retry and delete: the operations that move a stack toward a revision."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import IntegrityError, transaction

from stacks.engine.apply.adopt import ADOPT
from stacks.engine.lifecycle.start import Target, start_operation, target_of
from stacks.hot import Source
from stacks.models import CHANGES, Operation, OperationKind, Outcome, Revision, Role, Stack, rows
from stacks.operations.access import Actor
from stacks.operations.errors import Absent, BadRequest, Conflict, NameTaken
from stacks.operations.stacks.locking import locked, require_unchanged
from stacks.operations.stacks.ownership import require_unheld
from stacks.operations.templates.validation import checked
from stacks.plan.preview import Preview

NAME = re.compile(r"[a-zA-Z][a-zA-Z0-9_.-]{0,254}")
LONGEST_TIMEOUT = 60 * 24 * 365
LONGEST_TAG = 80


@dataclass(frozen=True)
class Options:
    """A setting that is None stays as it is on the stack."""

    auto_rollback: bool | None = None
    timeout_minutes: int | None = None
    tags: Sequence[str] | None = None
    converge: bool = False
    reason: str = ""
    confirmed: Preview | None = None  # the operation stops rather than destroy what this does not show
    seen_operation: int | None = None  # the stack's last operation when the person looked


DEFAULTS = Options()


def create_stack(actor: Actor, name: str, source: Source, options: Options = DEFAULTS) -> Stack:
    actor.require(Role.OPERATOR)
    stack = new_stack(actor, name)
    apply_options(stack, options)
    target = checked(stack, source)
    try:
        with transaction.atomic():
            rows.insert(stack)
            revision = Revision.objects.keep(stack, source, actor.name)
            _start(actor, stack, Operation(kind=OperationKind.CREATE, revision=revision), target, options)
    except IntegrityError:
        raise NameTaken(f"A stack named {name} already exists.") from None
    return stack


def new_stack(actor: Actor, name: str) -> Stack:
    """A stack that is not saved yet."""
    if not NAME.fullmatch(name):
        raise BadRequest("A stack's name starts with a letter and has at most 255 letters, digits, _, . and -.")
    return Stack(project=actor.project, name=name, owner=actor.name)


def update_stack(actor: Actor, stack: Stack, source: Source, options: Options = DEFAULTS) -> Operation:
    actor.require(Role.OPERATOR, stack)
    target = checked(stack, source)
    with locked(actor, stack) as fresh:
        revision = Revision.objects.keep(fresh, source, actor.name)
        return _start(actor, fresh, Operation(kind=OperationKind.UPDATE, revision=revision), target, options)


def retry(actor: Actor, stack: Stack, number: int | None = None, options: Options = DEFAULTS) -> Operation:
    """Updates toward a stored revision. This also replaces what is marked and puts back what has drifted."""
    with locked(actor, stack) as fresh:
        revision = forward_revision(fresh, number)
        operation = operation_toward(fresh, revision)
        if operation.kind == OperationKind.ADOPT:
            require_unheld(fresh, [seed["physical_id"] for seed in operation.audit[ADOPT].values()])
        return _start(actor, fresh, operation, target_of(fresh, revision), options)


def operation_toward(stack: Stack, revision: Revision) -> Operation:
    """An update, not yet saved; but an update would neither restore nor adopt, so those are taken up again."""
    failed = stack.failure
    if failed and failed.revision_id == revision.id and _can_be_taken_up(stack, failed):
        return Operation(kind=failed.kind, revision=revision, snapshot_id=failed.snapshot_id, audit=failed.audit)
    return Operation(kind=OperationKind.UPDATE, revision=revision)


def _can_be_taken_up(stack: Stack, failed: Operation) -> bool:
    if failed.kind == OperationKind.ADOPT:
        return {cause.kind for cause in failed.causes} != {"NeverMade"} and ADOPT in (failed.audit or {})
    return failed.kind == OperationKind.RESTORE and stack.snapshots.filter(id=failed.snapshot_id).exists()


def forward_revision(stack: Stack, number: int | None = None) -> Revision:
    """By default the stack's own revision; while a rollback is unfinished, the one that it was leaving."""
    if number is not None:
        return _numbered(stack, number)
    left = None
    if stack.failure and stack.failure.kind == OperationKind.ROLLBACK:
        original = stack.failure.original
        left = stack.good if original.kind == OperationKind.ROLLBACK else original.revision
    if revision := left or stack.revision:
        return revision
    raise Conflict(f"Stack {stack.name} has no revision.")


def roll_back(actor: Actor, stack: Stack, number: int | None = None, options: Options = DEFAULTS) -> Operation:
    """Toward a revision: by default the last one reached, or nothing if none was."""
    with locked(actor, stack) as fresh:
        revision = back_revision(fresh, number)
        target = target_of(fresh, revision) if revision else None
        return _start(actor, fresh, Operation(kind=OperationKind.ROLLBACK, revision=revision), target, options)


def back_revision(stack: Stack, number: int | None = None) -> Revision | None:
    return stack.good if number is None else _numbered(stack, number)


def _numbered(stack: Stack, number: int) -> Revision:
    if revision := stack.revisions.filter(number=number).first():
        return revision
    raise Absent(f"Stack {stack.name} has no revision {number}.")


def delete_stack(actor: Actor, stack: Stack, options: Options = DEFAULTS) -> Operation:
    with locked(actor, stack) as fresh:
        if fresh.protected:
            what = "it is" if "" in fresh.protected else f"{', '.join(fresh.protected)} is"
            raise Conflict(f"Stack {fresh.name} cannot be deleted while {what} protected.")
        return _start(actor, fresh, Operation(kind=OperationKind.DELETE), None, options)


def cancel(actor: Actor, stack: Stack, *, rollback: bool, options: Options = DEFAULTS) -> Operation:
    """Stops what runs once its calls in flight return, and then either rolls back or leaves things as they are."""
    with locked(actor, stack) as fresh:
        running = fresh.operation
        if running is None or running.outcome != Outcome.RUNNING:
            raise Conflict(f"Stack {fresh.name} has nothing to cancel: it is {fresh.full_status}.")
        if rollback and has_a_way_back(fresh, running):
            return roll_back(actor, fresh, options=options)
        return _start(actor, fresh, Operation(kind=OperationKind.CANCEL), None, options)


def has_a_way_back(stack: Stack, operation: Operation) -> bool:
    """Only a create is undone by removing everything: any other change found things there."""
    return operation.kind == OperationKind.CREATE or (operation.kind in CHANGES and stack.good_id is not None)


def _start(actor: Actor, stack: Stack, operation: Operation, target: Target | None, options: Options) -> Operation:
    require_unchanged(stack, options.seen_operation)
    apply_options(stack, options)
    operation.actor, operation.reason, operation.converge = actor.name, options.reason, options.converge
    operation.allowed = sorted(options.confirmed.allows) if options.confirmed else None
    if operation.kind in (OperationKind.CREATE, OperationKind.UPDATE):
        operation.rollback_on_failure = stack.auto_rollback and has_a_way_back(stack, operation)
    return start_operation(stack, operation, target)


def apply_options(stack: Stack, options: Options) -> None:
    if options.auto_rollback is not None:
        stack.auto_rollback = options.auto_rollback
    if options.timeout_minutes is not None:
        if not 0 <= options.timeout_minutes <= LONGEST_TIMEOUT:
            raise BadRequest(f"The timeout must be between 0 and {LONGEST_TIMEOUT} minutes.")
        stack.timeout_minutes = options.timeout_minutes
    if options.tags is not None:
        if any("," in tag or len(tag) > LONGEST_TAG for tag in options.tags):
            raise BadRequest(f"A tag has at most {LONGEST_TAG} characters, and no comma.")
        stack.tags = list(dict.fromkeys(options.tags))
