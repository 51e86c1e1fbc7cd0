"""Decides whether an operation's end is news, and puts its notice in the outbox in the same transaction."""

from collections.abc import Iterable, Sequence

from django.utils.crypto import salted_hmac

from stacks.models import Delivery, NoticeEvent, Operation, OperationKind, Outcome, Stack, Watch, rows
from stacks.plan.findings import Finding, compare_findings
from stacks.plan.record import Record
from stacks.worker.queue import check_schedule, remove_schedule

CHECKS = (OperationKind.CHECK, OperationKind.RECOVER)


def notify(stack: Stack, operation: Operation, records: Iterable[Record], only: Sequence[str] = ()) -> None:
    """Tells the stack's receivers, or `only` some of them, of a failure, a heal, or what a check newly found."""
    if not (watch := watch_with_receivers(stack)):
        return
    if stack.deleted_at:
        remove_schedule(check_schedule(stack.id))
    causes = operation.causes if operation.kind in CHECKS else []
    standing, new = compare_findings(map(Finding._make, watch.reported), causes, records, _digest)
    watch.reported = sorted(standing)
    watch.save(update_fields=["reported"])
    if new or (operation.outcome == Outcome.FAILED and not causes):
        event = NoticeEvent.DRIFT if any(finding.drift for finding in new) else NoticeEvent.FAILURE
        Delivery.objects.add(stack, operation, event, only or watch.receivers)
    elif operation.kind == OperationKind.HEAL:
        Delivery.objects.add(stack, operation, NoticeEvent.HEALED, watch.receivers)


def watch_with_receivers(stack: Stack) -> Watch | None:
    """Returns the stack's watch. One is made if only its project names receivers. The caller holds the stack's row."""
    if watch := rows.get(Watch, stack.id):
        watch.stack = stack
    elif Watch(stack=stack).receivers:
        watch = Watch.objects.create(stack=stack)
    return watch


def _digest(text: str) -> str:
    return salted_hmac("finding", text, algorithm="sha256").hexdigest()  # keyed, as a drifted value may be secret
