"""A preview is the real walk with the `PreviewExecutor`, on a ledger that is thrown away."""

import copy
from dataclasses import replace

from django.utils import timezone

from resources.contract import Failure
from stacks.engine.actions.heal import heal_resource
from stacks.engine.apply.causes import record_failure
from stacks.engine.apply.container import UNDECIDED
from stacks.engine.apply.resource import converge
from stacks.engine.apply.walk import walk
from stacks.engine.executors.preview import PreviewExecutor
from stacks.engine.gate.permits import request_for
from stacks.engine.lifecycle.start import Target
from stacks.engine.runtime.refresh import refresh
from stacks.engine.runtime.scheduler import InRequest
from stacks.engine.state.job import Job
from stacks.engine.state.ledger import Ledger
from stacks.engine.state.run import Run
from stacks.engine.state.store import ProjectStore
from stacks.models import Operation, OperationKind, Stack, records_of
from stacks.plan.cause import CauseKind
from stacks.plan.decide import Action
from stacks.plan.gate import LOSSES, Call, Request
from stacks.plan.preview import PlannedStep, Preview
from stacks.plan.quotas import demand_of
from stacks.plan.record import Record
from stacks.plan.texts import first_few


def preview_operation(
    stack: Stack, target: Target | None, operation: Operation | None = None, *, records: list[Record] | None = None
) -> Preview:
    """Preview an unsaved operation, by default an update. `records` stand in for the stack's own, as after a repair."""
    preview = preview_of(dry_run(stack, target, operation, records=records))
    return replace(preview, warnings=(*preview.warnings, *_warnings(stack, target)))


def _warnings(stack: Stack, target: Target | None) -> list[str]:
    if target:
        return [str(warning) for warning in target.program.warnings]
    return ["The stack's snapshots are deleted too, before anything else."] if stack.snapshots.exists() else []


def dry_run(
    stack: Stack, target: Target | None, operation: Operation | None = None, *, records: list[Record] | None = None
) -> Run:
    """Walk toward a target without changing anything, and return the run with the records as they would be."""
    if records is None:
        records = records_of(stack) if stack.revision_id else []
    run = preview_run(copy.copy(stack), records, operation, target)

    async def walking() -> None:
        try:
            refused = await _refused_last_time(run)
            await walk(run, target, heal_resource if run.job.healing else converge)
            _own_up_to(run, refused)
        except Failure as error:
            await record_failure(run, "", error)

    run.scheduler.run(walking(), InRequest())
    return run


def preview_of(run: Run) -> Preview:
    assert isinstance(run.executor, PreviewExecutor)
    for cause in run.causes.values():
        stop = PlannedStep(cause.path, Action.STOP, cause.type_name, cause.text, record_id=cause.record_id)
        run.executor.steps.add(replace(stop, physical_id=cause.physical_id))
    warnings = [f"{path}: {remark}" for path, remark in run.checkpoint.remarks.items()]
    if skipped := list(run.this_pass.skipped):
        warnings.append(f"Not reached, and so not shown: {first_few(skipped, 5)}.")
    preview = run.executor.steps.preview(warnings)
    rolled = {group.path for group in map(run.ledger.get, run.checkpoint.batches) if group}
    demand = demand_of(run.ledger, run.executor.transitions, rolled, run.job.tenant)
    demand.uncounted += (step.path for step in preview.steps if step.because == UNDECIDED)
    return replace(preview, demand=demand)


async def _refused_last_time(run: Run) -> list[Request]:
    """Return the deletes for which the last operation lacked a confirmation."""
    stack = run.job.stack
    last = stack.failure or (stack.operation and stack.operation.after)
    ids = (cause.record_id for cause in (last.causes if last else ()) if cause.kind == CauseKind.UNCONFIRMED)
    records = (record for record in map(run.ledger.get, ids) if record and not record.container)
    return [await request_for(run, Call.DELETE_FIRST, record) for record in records]


def _own_up_to(run: Run, refused: list[Request]) -> None:
    """List as possible the losses that show only when a step is applied. Otherwise they could never be confirmed."""
    assert isinstance(run.executor, PreviewExecutor)
    steps = run.executor.steps.preview().changes if refused else []
    for request in refused:
        own = [step for step in steps if step.record_id == request.record.id]
        if own and not any(effect.impact in LOSSES for step in own for effect in step.effects):
            run.executor.note_removal(
                run, request._replace(call=Call.REPLACE), "the last try found that it could not stay"
            )


def refreshed(stack: Stack, record: Record) -> Record:
    """Return the record with what the cloud shows now. Nothing is stored."""
    run = preview_run(stack, [record])

    async def looking() -> None:
        await refresh(run, record)

    run.scheduler.run(looking(), InRequest())
    return run.ledger[record.id]


def preview_run(
    stack: Stack, records: list[Record], operation: Operation | None = None, target: Target | None = None
) -> Run:
    operation = operation or Operation(kind=OperationKind.UPDATE)
    operation.created_at = timezone.now()
    job = Job(stack, operation, ProjectStore(stack.project_id), previewed=target.program if target else None)
    return Run(job, Ledger(records), PreviewExecutor())
