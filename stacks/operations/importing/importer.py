"""Previews an import, and stores what that same preview finds."""

from django.db import IntegrityError, transaction
from django.utils import timezone

from resources.heat.waiting.handles import Handle
from resources.heat.waiting.signals import Signals
from stacks.engine.lifecycle.finish import Result, finish_operation
from stacks.engine.lifecycle.start import adopt_target
from stacks.engine.runtime.clouds import calling_delegation
from stacks.engine.state.declarations import declaration_of
from stacks.engine.state.ledger import Ledger
from stacks.engine.state.store import ProjectStore
from stacks.models import Operation, OperationKind, Revision, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import Conflict
from stacks.operations.importing.inquiry import Inquiry, conflicts
from stacks.operations.importing.plan import ImportPlan, ImportRequest
from stacks.operations.importing.survey import Survey
from stacks.plan.paths import ancestors
from stacks.plan.record import Record, Status, Verb


def preview_import(actor: Actor, request: ImportRequest) -> ImportPlan:
    return Inquiry(actor, request).plan()[0]


def import_stack(
    actor: Actor, request: ImportRequest, *, reason: str = "", checksum: str = ""
) -> tuple[Stack, ImportPlan]:
    """Imports a stack, whole or not at all. Given a preview's checksum, it refuses if the plan has changed."""
    plan, survey = Inquiry(actor, request).plan()
    if plan.refusals or not survey:
        raise Conflict(" ".join(plan.refusals))
    if checksum and checksum != plan.checksum:
        raise Conflict(f"Stack {plan.heat_stack.name} has changed since the preview. Preview it again.")
    try:
        with transaction.atomic():
            if found := list(conflicts(survey.run.job.stack, plan.records)):  # another import may have come first
                raise Conflict(" ".join(found))
            return _store(actor, plan, survey, reason), plan
    except IntegrityError:
        raise Conflict(f"Stack {plan.name}, or a software config of it, is here already.") from None


def _store(actor: Actor, plan: ImportPlan, survey: Survey, reason: str) -> Stack:
    stack = survey.run.job.stack
    stack.delegation_id = calling_delegation()
    stack.save(force_update=stack.created_at is not None)
    revision = Revision.objects.keep(stack, survey.target.program.source, actor.name)
    adopt_target(stack, revision, survey.target)
    reason = reason or f"Imported from Heat, where it was {plan.heat_stack.status}."
    operation = _open(stack, Operation(kind=OperationKind.ADOPT, actor=actor.name, reason=reason, revision=revision))
    ledger = _ledger(plan, operation.id, revision.number)
    ledger.flush(stack, operation.id)
    _fill_store(survey, plan.records)
    finish_operation(stack, operation, ledger, Result(outputs=survey.run.this_pass.outputs))
    if plan.causes:
        _fail_as_in_heat(stack, ledger, plan)
    return stack


def _fail_as_in_heat(stack: Stack, ledger: Ledger, plan: ImportPlan) -> None:
    """Store Heat's failed operation after the import, as the repairs on offer follow from its kind."""
    if plan.failed_as is not OperationKind.UPDATE:
        stack.good = None  # after an update it stays, as a rollback to no revision deletes everything
    revision = None if plan.failed_as is OperationKind.DELETE else stack.revision
    failed = _open(stack, Operation(kind=plan.failed_as, actor="Heat", reason="Before the import.", revision=revision))
    for record in ledger:
        if record.status is Status.FAILED:
            ledger.change(record.id, operation=failed.id)
    ledger.flush(stack, failed.id)
    finish_operation(stack, failed, ledger, Result(plan.causes, plan.never_made))


def _open(stack: Stack, operation: Operation) -> Operation:
    operation.stack, operation.started_at = stack, timezone.now()
    operation.save()
    stack.operation, stack.action = operation, operation.kind.upper()
    return operation


def _ledger(plan: ImportPlan, operation: int, revision: int) -> Ledger:
    """Returns a ledger of the plan's records. Each record's event also says what was not carried over."""
    ledger, gaps = Ledger(()), dict[str, str]()
    for gap in plan.gaps:
        gaps[gap.path] = f"{gaps.get(gap.path, '')} {gap.text}"
    failed = {cause.record_id: cause for cause in plan.causes}
    around = {above: cause for cause in plan.causes for above in ancestors(cause.path)}
    for record in plan.records:
        action, status, reason = Verb.ADOPT, Status.COMPLETE, f"Imported from Heat.{gaps.get(record.path, '')}"
        if cause := failed.get(record.id):
            action, status, reason = Verb(cause.action), Status.FAILED, cause.text
        elif record.container and (cause := around.get(record.path)):
            status, reason = Status.FAILED, str(cause)
        record = record.but(operation=operation, revision=revision, updated=record.checked or record.created)
        ledger.announce(ledger.put(record.but(action=action, status=status, reason=reason)))
    return ledger


def _fill_store(survey: Survey, records: tuple[Record, ...]) -> None:
    store = ProjectStore(survey.run.job.stack.project_id)
    survey.software.save(store, survey.secrets)
    for record in records:
        if isinstance(kind := declaration_of(record), Handle):
            Signals(store, kind.reference(record.thing)).open()
