"""A preview is the real walk, on a ledger that is thrown away, with hands that change nothing."""

from dataclasses import dataclass

from django.conf import settings
from django.utils import timezone

from stacks.engine.begin import Target
from stacks.engine.ledger import Ledger
from stacks.engine.run import Run
from stacks.engine.scheduler import Scheduler
from stacks.engine.walk import walk
from stacks.models import Kind, Operation, Stack
from stacks.plan.decide import Action
from stacks.plan.preview import Draft, PlannedStep, Preview
from stacks.plan.record import Record


@dataclass
class InRequest:
    """Hosts a run that commits nothing and that somebody is waiting for."""

    stopping: bool = False
    pokes: int = 0
    failed: bool = False

    def sync(self) -> None:
        pass

    def gives_back(self, seconds: float) -> bool:
        return False


def dry_run(stack: Stack, records: list[Record] | None = None, *, converge: bool = False) -> Run:
    operation = Operation(kind=Kind.UPDATE, converge=converge, created_at=timezone.now())
    if records is None:
        records = stack.stored_records.all().records() if stack.revision_id else []
    return Run(stack, operation, Ledger(records), Scheduler(settings.ANNEAL_THREADS), draft=Draft())


def rehearse(
    stack: Stack, target: Target | None, *, converge: bool = False, records: list[Record] | None = None
) -> Preview:
    """`records` stand in for the stack's own, to see what would follow a repair."""
    run = dry_run(stack, records, converge=converge)
    assert run.draft
    run.scheduler.run(walk(run, target), InRequest())
    for cause in run.causes.values():
        step = PlannedStep(cause.path, Action.STOP, cause.type_name, cause.text, record_id=cause.record_id)
        run.draft.add(step)
    if run.skipped:
        run.draft.warnings.append(f"{len(run.skipped)} more would not be reached, and are not shown.")
    run.draft.warnings += [str(problem) for problem in target.program.warnings] if target else []
    return run.draft.preview()
