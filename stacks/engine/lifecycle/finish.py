"""Stores how an operation ended, and starts what follows from that. The caller holds the stack's row."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from django.utils import timezone

from stacks.engine.lifecycle.healing import heal_if_asked, what_was_healed
from stacks.engine.lifecycle.inbox import hooks_box, scale_if_asked, scaling_box
from stacks.engine.lifecycle.notices import notify
from stacks.engine.lifecycle.start import announce, start_operation, target_of
from stacks.hot import Invalid
from stacks.models import CHANGES, Message, Operation, OperationKind, Outcome, Stack, rows
from stacks.models.verdict import set_verdict
from stacks.plan.cause import Cause
from stacks.plan.record import Record

MOST_SKIPPED = 500  # paths kept with an operation
MOST_REMARKS = 10  # in its summary; each also has an event


@dataclass(frozen=True)
class Result:
    causes: Sequence[Cause] = ()
    skipped: Sequence[str] = ()
    outputs: dict[str, Any] | None = None  # none leaves the stored ones
    remarks: Mapping[str, str] = field(default_factory=dict)  # as in `Checkpoint.remarks`
    hooked: bool = False


def finish_operation(stack: Stack, operation: Operation, records: Iterable[Record], result: Result) -> None:
    failed = bool(result.causes)
    operation.outcome = Outcome.FAILED if failed else Outcome.SUCCEEDED
    operation.summary, operation.ended_at = _summary(stack, operation, result), timezone.now()
    if operation.kind == OperationKind.HEAL and (healed := what_was_healed(operation, records)):
        operation.summary = f"{operation.summary.removesuffix('.')}. {healed}" if failed else healed
    operation.cause_data = [asdict(cause) for cause in result.causes]
    operation.skipped, operation.notes = result.skipped[:MOST_SKIPPED], {}
    rows.update(operation, "outcome", "summary", "started_at", "ended_at", "cause_data", "skipped", "notes")

    stack.status = "FAILED" if failed or operation.kind == OperationKind.CANCEL else "COMPLETE"
    stack.reason = operation.summary
    if result.outputs is not None:
        stack.outputs = result.outputs
    if operation.kind in CHANGES:
        _conclude_change(stack, operation, failed)
    elif operation.kind == OperationKind.RESUME:
        stack.suspended = failed
    stack.operation = operation
    set_verdict(stack, records, changed=operation.kind in CHANGES)
    stack.version += 1
    rows.update(stack)
    announce(stack)
    boxes = [hooks_box(operation.id)] * result.hooked + [scaling_box(stack)] * bool(stack.deleted_at)
    rows.delete_many(Message, "box", boxes)
    notify(stack, operation, records)
    if operation.kind == OperationKind.CHECK:
        heal_if_asked(stack)
    scale_if_asked(stack)  # after a failed create or update, this drops the requests
    if failed and operation.rollback_on_failure:
        _roll_back(stack, operation)


def _conclude_change(stack: Stack, operation: Operation, failed: bool) -> None:
    stack.failure = operation if failed else None
    if failed:
        return
    stack.good = operation.revision
    if operation.revision is None:
        stack.outputs = {}
    if operation.kind == OperationKind.DELETE:
        stack.deleted_at = timezone.now()


def _roll_back(stack: Stack, failed: Operation) -> None:
    try:
        target = target_of(stack, stack.good) if stack.good else None
    except Invalid:
        target = None  # the rollback will fail, and say why
    rollback = Operation(kind=OperationKind.ROLLBACK, actor="Anneal", revision=stack.good, after=failed)
    if failed.holds_rollback:
        rollback.allowed = failed.allowed or []
        rollback.hold_rollback()
    start_operation(stack, rollback, target)


def _summary(stack: Stack, operation: Operation, result: Result) -> str:
    if operation.kind == OperationKind.CANCEL:
        return f"Stack {stack.action} cancelled by {operation.actor}"
    if result.causes:
        first, others = result.causes[0], len(result.causes) - 1
        subject = f"Resource {first.action}" if first.path else f"Stack {stack.action}"
        text = f"{subject} failed: {first}" + (f" (and {others} more)" if others else "")
    else:
        text = f"Stack {stack.action} completed successfully"
    more = [f"{path}: {remark}" for path, remark in list(result.remarks.items())[:MOST_REMARKS]]
    if operation.kind == OperationKind.ROLLBACK and operation.after:
        more.append(f"It followed this: {operation.original.summary}")
    return " ".join([text.removesuffix(".") + ".", *more]) if more else text
