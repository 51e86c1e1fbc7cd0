"""Stores how an operation ended, and starts what follows from that. The caller holds the stack's row."""

from dataclasses import asdict

from django.utils import timezone

from stacks.engine.lifecycle.health import assess
from stacks.engine.lifecycle.inbox import hooks_box, scale_if_asked, scaling_box
from stacks.engine.lifecycle.notices import notify
from stacks.engine.lifecycle.start import announce, start_operation, target_of
from stacks.engine.state.run import Run
from stacks.engine.state.store import ProjectStore
from stacks.hot import Invalid
from stacks.models import CHANGES, Operation, OperationKind, Outcome, Stack, rows

MOST_SKIPPED = 500  # paths kept with an operation


def finish_operation(run: Run, stack: Stack) -> None:
    operation, failed = run.operation, bool(run.causes)
    operation.outcome = Outcome.FAILED if failed else Outcome.SUCCEEDED
    operation.summary, operation.ended_at = _summary(run, stack), timezone.now()
    operation.cause_data = [asdict(cause) for cause in run.causes.values()]
    operation.skipped = list(run.skipped)[:MOST_SKIPPED]
    had_hooks, operation.notes = "hooks" in run.notes, {}
    rows.update(operation, "outcome", "summary", "started_at", "ended_at", "cause_data", "skipped", "notes")

    stack.status = "FAILED" if failed or operation.kind == OperationKind.CANCEL else "COMPLETE"
    stack.reason = operation.summary
    if run.outputs is not None:
        stack.outputs = run.outputs
    if operation.kind in CHANGES:
        _conclude_change(stack, operation, failed)
    elif operation.kind == OperationKind.RESUME:
        stack.suspended = failed
    assess(stack, run.ledger)
    stack.version += 1
    rows.update(stack)
    announce(stack)
    if had_hooks:
        ProjectStore(stack.project_id).empty(hooks_box(operation.id))
    if stack.deleted_at:
        ProjectStore(stack.project_id).empty(scaling_box(stack))
    notify(stack, operation)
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
    start_operation(
        stack, Operation(kind=OperationKind.ROLLBACK, actor="Anneal", revision=stack.good, after=failed), target
    )


def _summary(run: Run, stack: Stack) -> str:
    operation = run.operation
    if operation.kind == OperationKind.CANCEL:
        return f"Stack {stack.action} cancelled by {operation.actor}"
    if run.causes:
        first, others = next(iter(run.causes.values())), len(run.causes) - 1
        subject = f"Resource {first.action}" if first.path else f"Stack {stack.action}"
        text = f"{subject} failed: {first}" + (f" (and {others} more)" if others else "")
    else:
        text = f"Stack {stack.action} completed successfully"
    if operation.kind == OperationKind.ROLLBACK and operation.after:
        text += f"{'' if text.endswith('.') else '.'} It followed this: {operation.original.summary}"
    return text
