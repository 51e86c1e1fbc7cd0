"""Create, update, roll back, retry and delete: the operations that move a stack toward a revision."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from django.db import IntegrityError, connection, transaction

from stacks.engine.actions.adopt import ADOPT
from stacks.engine.lifecycle.inbox import drop_scaling_requests
from stacks.engine.lifecycle.preview import preview_operation
from stacks.engine.lifecycle.start import Target, prepare_target, target_of
from stacks.hot import Source
from stacks.models import CHANGES, Approval, Operation, OperationKind, Outcome, Revision, Role, Stack
from stacks.operations.access import Actor
from stacks.operations.approvals.rule import approval_of
from stacks.operations.errors import Absent, BadRequest, Conflict, NameTaken, NeedsApproval
from stacks.operations.stacks.checksums import checksum_of
from stacks.operations.stacks.locking import locked, require_not_being_deleted, require_same_version, require_unchanged
from stacks.operations.stacks.ownership import require_unheld
from stacks.operations.stacks.protection import delete_refusal
from stacks.operations.stacks.starting import start
from stacks.operations.templates.validation import checked
from stacks.plan.cause import CauseKind
from stacks.plan.preview import Preview

NAME = re.compile(r"[a-zA-Z][a-zA-Z0-9_.-]{0,254}")
LONGEST_TIMEOUT = 60 * 24 * 365
LONGEST_TAG = 80


@dataclass(frozen=True)
class Options:
    """How to run a change. A setting that is None stays as it is on the stack."""

    auto_rollback: bool | None = None
    timeout_minutes: int | None = None
    tags: Sequence[str] | None = None
    converge: bool = False
    reason: str = ""
    confirmed: Preview | None = None  # the operation stops rather than destroy what this does not show
    seen_operation: int | None = None  # the stack's last operation when the person looked
    default_timeout: bool = False  # drop the stack's own timeout
    checksum: str | None = None  # of the plan that was shown; a create or an update that no longer fits it is refused


DEFAULTS = Options()


def create_stack(actor: Actor, name: str, source: Source, options: Options = DEFAULTS) -> Stack:
    actor.require(Role.OPERATOR)
    stack = new_stack(actor, name)
    apply_options(stack, options)
    target = checked(stack, source)
    options = held_to_plan(actor, stack, source, target, options)
    try:
        with transaction.atomic():
            stack.save(force_insert=True)
            revision = Revision.objects.keep(stack, source, actor.name)
            start_change(actor, stack, Operation(kind=OperationKind.CREATE, revision=revision), target, options)
    except IntegrityError:
        raise NameTaken(f"A stack named {name} already exists.") from None
    return stack


def new_stack(actor: Actor, name: str) -> Stack:
    """Return an unsaved stack, after checking its name."""
    if not NAME.fullmatch(name):
        raise BadRequest("A stack's name starts with a letter and has at most 255 letters, digits, _, . and -.")
    return Stack(project=actor.project, name=name, owner=actor.name)


def require_free_name(actor: Actor, name: str) -> None:
    """Refuse a name that is not valid, or that a stack of the project has."""
    if Stack.objects.live().filter(project=actor.project, name=new_stack(actor, name).name).exists():
        raise NameTaken(f"A stack named {name} already exists.")


def update_stack(actor: Actor, stack: Stack, source: Source, options: Options = DEFAULTS) -> Operation:
    actor.require(Role.OPERATOR, stack)
    require_not_being_deleted(stack)
    stack.project = actor.project  # which saves reading it again
    target = checked(stack, source)
    options = held_to_plan(actor, stack, source, target, options)
    with locked(actor, stack) as fresh:
        if options.confirmed:
            require_same_version(stack, fresh)
        return start_update(actor, fresh, source, target, options)


def held_to_plan(actor: Actor, stack: Stack, source: Source, target: Target, options: Options) -> Options:
    """Return the options with a preview of the change, if their checksum or the approval rule calls for one."""
    operation = Operation(kind=OperationKind.UPDATE, converge=options.converge)
    if options.checksum is None:
        return _previewed_for_rule(actor, stack, options, lambda: preview_operation(stack, target, operation))
    preview = preview_operation(stack, target, operation)
    if options.checksum != checksum_of(stack, source, preview):
        raise Conflict(
            f"The checksum does not fit: stack {stack.name}, the files or the parameters have changed since that plan. "
            "Nothing was changed. Plan again."
        )
    return replace(options, confirmed=preview)


def held_to_stored(actor: Actor, stack: Stack, options: Options, operation: Callable[[], Operation]) -> Options:
    """Return the options with a preview of an operation that goes to a stored revision, if the rule calls for one."""

    def preview() -> Preview:
        unsaved = operation()
        unsaved.converge = options.converge
        return preview_operation(stack, target_of(stack, unsaved.revision) if unsaved.revision else None, unsaved)

    return _previewed_for_rule(actor, stack, options, preview)


def _previewed_for_rule(actor: Actor, stack: Stack, options: Options, preview: Callable[[], Preview]) -> Options:
    """Where only destroying needs approval, a preview must show that the change does not. The gate holds it to that.

    A preview may call the cloud, so none is made in a transaction. The change then counts as destroying.
    """
    exempt = options.confirmed or actor.clearance.approver or actor.clearance.parent or not stack.revision_id
    if exempt or connection.in_atomic_block or approval_of(stack) is not Approval.DESTROY:
        return options
    return replace(options, confirmed=preview())


def start_update(actor: Actor, stack: Stack, source: Source, target: Target, options: Options) -> Operation:
    """Store a validated source as a revision, and start the update to it. The caller holds the stack's row."""
    require_not_being_deleted(stack)
    if stack.good_id:  # again, as another update may have set the parameters since the validation
        target.scope.check_immutable(stack.parameters)
    apply_options(stack, options)
    revision = Revision.objects.keep(stack, source, actor.name)
    return start_change(actor, stack, Operation(kind=OperationKind.UPDATE, revision=revision), target, options)


def retry(actor: Actor, stack: Stack, number: int | None = None, options: Options = DEFAULTS) -> Operation:
    """Updates toward a stored revision. This also replaces what is marked and puts back what has drifted."""
    prepare(actor, stack, lambda: forward_revision(stack, number))
    options = held_to_stored(actor, stack, options, lambda: operation_toward(stack, forward_revision(stack, number)))
    with locked(actor, stack) as fresh:
        require_not_being_deleted(fresh)
        revision = forward_revision(fresh, number)
        operation = operation_toward(fresh, revision)
        if operation.kind == OperationKind.ADOPT:
            require_unheld(fresh, [seed["physical_id"] for seed in operation.audit[ADOPT].values()])
        return start_change(actor, fresh, operation, target_of(fresh, revision), options)


def prepare(actor: Actor, stack: Stack, revision: Callable[[], Revision | None]) -> None:
    """Evaluate the revision before the stack is locked. Any refusal is left to the checks under the lock."""
    actor.require(Role.OPERATOR, stack)
    with suppress(Absent, Conflict):
        prepare_target(stack, revision())


def operation_toward(stack: Stack, revision: Revision) -> Operation:
    """Return the unsaved operation that goes to a revision: an update, or a failed restore or adoption again."""
    failed = stack.failure
    if failed and failed.revision_id == revision.id and _can_be_taken_up(stack, failed):
        return Operation(kind=failed.kind, revision=revision, snapshot_id=failed.snapshot_id, audit=failed.audit)
    return Operation(kind=OperationKind.UPDATE, revision=revision)


def _can_be_taken_up(stack: Stack, failed: Operation) -> bool:
    if failed.kind == OperationKind.ADOPT:
        return {cause.kind for cause in failed.causes} != {CauseKind.NEVER_MADE} and ADOPT in (failed.audit or {})
    return failed.kind == OperationKind.RESTORE and stack.snapshots.filter(id=failed.snapshot_id).exists()


def forward_revision(stack: Stack, number: int | None = None) -> Revision:
    """Return the revision to go forward to: the numbered one, the one that a failed rollback left, or the stack's."""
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
    """Start a rollback to a revision. By default that is the last one reached; if none was, all is removed."""
    prepare(actor, stack, lambda: back_revision(stack, number))
    options = held_to_stored(
        actor, stack, options, lambda: Operation(kind=OperationKind.ROLLBACK, revision=back_revision(stack, number))
    )
    with locked(actor, stack) as fresh:
        revision = back_revision(fresh, number)
        target = target_of(fresh, revision) if revision else None
        return start_change(actor, fresh, Operation(kind=OperationKind.ROLLBACK, revision=revision), target, options)


def back_revision(stack: Stack, number: int | None = None) -> Revision | None:
    return stack.good if number is None else _numbered(stack, number)


def _numbered(stack: Stack, number: int) -> Revision:
    if revision := stack.revisions.filter(number=number).first():
        return revision
    raise Absent(f"Stack {stack.name} has no revision {number}.")


def delete_stack(actor: Actor, stack: Stack, options: Options = DEFAULTS) -> Operation:
    with locked(actor, stack) as fresh:
        if refusal := delete_refusal(fresh):
            raise Conflict(refusal)
        return start_change(actor, fresh, Operation(kind=OperationKind.DELETE), None, options)


def cancel(actor: Actor, stack: Stack, *, rollback: bool, options: Options = DEFAULTS) -> Operation:
    """Stops what runs once its calls in flight return, and then either rolls back or leaves things as they are."""
    if rollback:
        prepare(actor, stack, lambda: stack.good)
    with locked(actor, stack) as fresh:
        running = fresh.operation
        if running is None or running.outcome != Outcome.RUNNING:
            raise Conflict(f"Stack {fresh.name} has nothing to cancel: it is {fresh.full_status}.")
        if rollback and has_a_way_back(fresh, running):
            try:
                return roll_back(actor, fresh, options=options)
            except NeedsApproval:
                raise NeedsApproval(
                    f"Stack {fresh.name} was not stopped, as a rollback needs a second person's approval. "
                    "Cancel without a rollback, and then propose one."
                ) from None
        return start_change(actor, fresh, Operation(kind=OperationKind.CANCEL), None, options)


def has_a_way_back(stack: Stack, operation: Operation) -> bool:
    """True if the operation can be rolled back: a create to nothing, any other change to the last revision reached."""
    return operation.kind == OperationKind.CREATE or (operation.kind in CHANGES and stack.good_id is not None)


def start_change(
    actor: Actor, stack: Stack, operation: Operation, target: Target | None, options: Options
) -> Operation:
    """Start an operation with the person's options, held to the preview that they confirmed, if any."""
    require_unchanged(stack, options.seen_operation)
    drop_scaling_requests(stack, f"{actor.name} started another operation first")
    apply_options(stack, options)
    operation.actor, operation.reason, operation.converge = actor.name, options.reason, options.converge
    operation.allowed = sorted(options.confirmed.allows) if options.confirmed else None
    if operation.kind in (OperationKind.CREATE, OperationKind.UPDATE):
        operation.rollback_on_failure = stack.auto_rollback and has_a_way_back(stack, operation)
    return start(actor, stack, operation, target, options.confirmed)


def apply_options(stack: Stack, options: Options) -> None:
    if options.auto_rollback is not None:
        stack.auto_rollback = options.auto_rollback
    if options.timeout_minutes is not None or options.default_timeout:
        stack.timeout_minutes = valid_timeout(options.timeout_minutes)
    if options.tags is not None:
        stack.tags = valid_tags(options.tags)


def valid_timeout(minutes: int | None) -> int | None:
    if not 0 <= (minutes or 0) <= LONGEST_TIMEOUT:
        raise BadRequest(f"The timeout must be between 0 and {LONGEST_TIMEOUT} minutes.")
    return minutes


def valid_tags(tags: Sequence[str]) -> list[str]:
    if any("," in tag or len(tag) > LONGEST_TAG for tag in tags):
        raise BadRequest(f"A tag has at most {LONGEST_TAG} characters, and no comma.")
    return list(dict.fromkeys(tags))
