"""Previews an import, and stores what that same preview finds."""

from django.db import IntegrityError, transaction
from django.utils import timezone

from resources.heat.waiting.handles import Handle
from resources.heat.waiting.signals import Signals
from stacks.engine.lifecycle.finish import finish_operation
from stacks.engine.lifecycle.start import adopt_target
from stacks.engine.runtime.clouds import calling_delegation
from stacks.engine.state.declarations import declaration_of
from stacks.engine.state.ledger import Ledger
from stacks.engine.state.run import Run
from stacks.engine.state.store import ProjectStore
from stacks.models import Operation, OperationKind, Revision, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import Conflict
from stacks.operations.importing.inquiry import Inquiry, conflicts
from stacks.operations.importing.plan import ImportPlan, Wish
from stacks.operations.importing.survey import Survey
from stacks.plan.paths import ancestors
from stacks.plan.record import Record, Status


def preview_import(actor: Actor, wish: Wish) -> ImportPlan:
    return Inquiry(actor, wish).plan()[0]


def import_stack(actor: Actor, wish: Wish, *, reason: str = "", checksum: str = "") -> tuple[Stack, ImportPlan]:
    """All or nothing. With a preview's checksum, it refuses to take anything but what that showed."""
    plan, survey = Inquiry(actor, wish).plan()
    if plan.refusals or not survey:
        raise Conflict(" ".join(plan.refusals))
    if checksum and checksum != plan.checksum:
        raise Conflict(f"Stack {plan.heat_stack.name} has changed since the preview. Preview it again.")
    try:
        with transaction.atomic():
            if found := list(conflicts(survey.run.stack, plan.records)):  # another import may have come first
                raise Conflict(" ".join(found))
            return _store(actor, plan, survey, reason), plan
    except IntegrityError:
        raise Conflict(f"Stack {plan.name}, or a software config of it, is here already.") from None


def _store(actor: Actor, plan: ImportPlan, survey: Survey, reason: str) -> Stack:
    run, stack = survey.run, survey.run.stack
    stack.delegation_id = calling_delegation()
    stack.save(force_update=stack.created_at is not None)
    revision = Revision.objects.keep(stack, survey.target.program.source, actor.name)
    adopt_target(stack, revision, survey.target)
    reason = reason or f"Imported from Heat, where it was {plan.heat_stack.status}."
    _open(run, Operation(kind=OperationKind.ADOPT, actor=actor.name, reason=reason, revision=revision))
    run.ledger, run.causes, run.skipped = _ledger(plan, run.operation.id, revision.number), {}, {}
    run.ledger.flush(stack, run.operation.id)
    _fill_store(survey, plan.records)
    finish_operation(run, stack)
    if plan.causes:
        _fail_as_in_heat(run, plan)
    return stack


def _fail_as_in_heat(run: Run, plan: ImportPlan) -> None:
    """The import has succeeded. What failed is Heat's operation, and the repairs on offer follow from its kind."""
    stack = run.stack
    if (
        plan.failed_as is not OperationKind.UPDATE
    ):  # after an update it stays: a rollback to no revision deletes everything
        stack.good = None
    revision = None if plan.failed_as is OperationKind.DELETE else stack.revision
    _open(run, Operation(kind=plan.failed_as, actor="Heat", reason="Before the import.", revision=revision))
    for record in run.ledger:
        if record.status is Status.FAILED:
            run.ledger.change(record.id, operation=run.operation.id)
    run.ledger.flush(stack, run.operation.id)
    run.causes, run.skipped = {cause.path: cause for cause in plan.causes}, dict.fromkeys(plan.never_made)
    finish_operation(run, stack)


def _open(run: Run, operation: Operation) -> None:
    operation.stack, operation.started_at = run.stack, timezone.now()
    operation.save()
    run.operation = run.stack.operation = operation
    run.stack.action = operation.kind.upper()


def _ledger(plan: ImportPlan, operation: int, revision: int) -> Ledger:
    """Each record's event is also where the history keeps what was not carried over."""
    ledger, gaps = Ledger(()), dict[str, str]()
    for gap in plan.gaps:
        gaps[gap.path] = f"{gaps.get(gap.path, '')} {gap.text}"
    failed = {cause.record_id: cause for cause in plan.causes}
    around = {above: cause for cause in plan.causes for above in ancestors(cause.path)}
    for record in plan.records:
        action, status, reason = "ADOPT", Status.COMPLETE, f"Imported from Heat.{gaps.get(record.path, '')}"
        if cause := failed.get(record.id):
            action, status, reason = cause.action, Status.FAILED, cause.text
        elif record.container and (cause := around.get(record.path)):
            status, reason = Status.FAILED, str(cause)
        facts = {"operation": operation, "revision": revision, "updated": record.checked or record.created}
        ledger.announce(ledger.put(record.but(action=action, status=status, reason=reason, **facts)))
    return ledger


def _fill_store(survey: Survey, records: tuple[Record, ...]) -> None:
    store = ProjectStore(survey.run.stack.project_id)
    survey.software.save(store, survey.secrets)
    for record in records:
        if isinstance(kind := declaration_of(record), Handle):
            Signals(store, kind.reference(record.thing)).open()
