"""Decides whether an operation's end is news, and queues its delivery."""

from collections.abc import Iterable

from django.utils.crypto import salted_hmac

from stacks.models import CHANGES, Operation, OperationKind, Outcome, Stack, Watch, rows
from stacks.plan.record import Record
from stacks.worker.queue import enqueue, remove_schedule

DELIVER = "stacks.operations.notices.deliver"


def schedule_name(stack_id: str) -> str:
    return f"check {stack_id}"


def notify(stack: Stack, operation: Operation, records: Iterable[Record]) -> None:
    if not (watch := rows.get(Watch, stack.id)):
        return
    if stack.deleted_at:
        remove_schedule(schedule_name(stack.id))
    news = operation.outcome == Outcome.FAILED
    if operation.kind in (OperationKind.CHECK, OperationKind.RECOVER):
        drift = {record.id: record.drift for record in records}
        found = (f"{c.path} {c.kind} {c.message} {drift.get(c.record_id)}" for c in operation.causes)
        findings = [salted_hmac("finding", text, algorithm="sha256").hexdigest() for text in found]
        news, watch.known_findings = bool(set(findings) - set(watch.known_findings)), findings
    elif operation.kind in CHANGES and not news:
        watch.known_findings = []
    watch.save(update_fields=["known_findings"])
    if news and (watch.webhook_url or watch.emails):
        enqueue(DELIVER, operation.id, lane=stack.project_id)
