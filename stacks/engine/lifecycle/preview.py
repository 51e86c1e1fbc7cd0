"""A preview is the real walk, on a ledger that is thrown away, with hands that change nothing."""

from dataclasses import dataclass, replace

from django.conf import settings
from django.utils import timezone

from resources.contract import Failure
from stacks.engine.apply.causes import record_failure
from stacks.engine.apply.drafting import removal
from stacks.engine.apply.walk import walk
from stacks.engine.lifecycle.start import Target
from stacks.engine.runtime.refresh import refresh
from stacks.engine.runtime.scheduler import Scheduler
from stacks.engine.state.ledger import Ledger
from stacks.engine.state.run import Run
from stacks.models import Operation, OperationKind, Stack, records_of
from stacks.plan.decide import Action
from stacks.plan.preview import PlannedStep, Preview, PreviewBuilder
from stacks.plan.record import Record, State


@dataclass
class InRequest:
    """Hosts a run that commits nothing and that somebody is waiting for."""

    stopping: bool = False
    wakeups: int = 0
    failed: bool = False

    def sync(self, *, computing: bool = False) -> None:
        pass

    def gives_back(self, seconds: float) -> bool:
        return False


def preview_operation(
    stack: Stack, target: Target | None, operation: Operation | None = None, *, records: list[Record] | None = None
) -> Preview:
    """Of an unsaved operation, by default an update. `records` stand in for the stack's own, as after a repair."""
    preview = preview_of(dry_run(stack, target, operation, records=records))
    return replace(preview, warnings=(*preview.warnings, *_warnings(stack, target)))


def _warnings(stack: Stack, target: Target | None) -> list[str]:
    if target:
        return [str(warning) for warning in target.program.warnings]
    return ["The stack's snapshots are deleted too, before anything else."] if stack.snapshots.exists() else []


def dry_run(
    stack: Stack, target: Target | None, operation: Operation | None = None, *, records: list[Record] | None = None
) -> Run:
    if records is None:
        records = records_of(stack) if stack.revision_id else []
    run = _dry_run(stack, records, operation)

    async def rehearsal() -> None:
        try:
            await walk(run, target)
        except Failure as error:
            await record_failure(run, "", error)

    run.scheduler.run(rehearsal(), InRequest())
    return run


def preview_of(run: Run) -> Preview:
    assert run.draft
    _foresee_what_stopped_the_last_try(run, run.draft)
    for cause in run.causes.values():
        run.draft.add(PlannedStep(cause.path, Action.STOP, cause.type_name, cause.text, record_id=cause.record_id))
    unreached = [f"{len(run.skipped)} more would not be reached, and are not shown."] if run.skipped else []
    return run.draft.preview(unreached)


def _foresee_what_stopped_the_last_try(run: Run, draft: PreviewBuilder) -> None:
    """Some replacements show only on applying. Unless the next preview owns up to them, they can never be confirmed."""
    last = run.stack.failure or (run.stack.operation and run.stack.operation.after)
    for cause in last.causes if last else ():
        record = run.ledger.get(cause.record_id) if cause.kind == "Unconfirmed" else None
        if record and record.operation == run.number and record.state is State.CURRENT:
            draft.add(removal(record, Action.REPLACE, "the last try found that it could not stay", certain=False))


def refreshed(stack: Stack, record: Record) -> Record:
    """The record with what the cloud shows now. Nothing is stored."""
    run = _dry_run(stack, [record])

    async def looking() -> None:
        await refresh(run, record)

    run.scheduler.run(looking(), InRequest())
    return run.ledger[record.id]


def _dry_run(stack: Stack, records: list[Record], operation: Operation | None = None) -> Run:
    operation = operation or Operation(kind=OperationKind.UPDATE)
    operation.created_at = timezone.now()
    return Run(stack, operation, Ledger(records), Scheduler(settings.ANNEAL_THREADS), draft=PreviewBuilder())
