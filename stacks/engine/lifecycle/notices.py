"""Decides whether an operation's end is news, and queues its delivery."""

import hashlib

from django_q.models import Schedule
from django_q.tasks import async_task

from stacks.models import CHANGES, Operation, OperationKind, Outcome, Stack, Watch, rows
from stacks.worker.brokers import broker

DELIVER = "stacks.operations.notices.deliver"


def schedule_name(stack_id: str) -> str:
    return f"check {stack_id}"


def notify(stack: Stack, operation: Operation) -> None:
    if not (watch := rows.first(Watch, "stack_id = %s", stack.id)):
        return
    if stack.deleted_at:
        Schedule.objects.filter(name=schedule_name(stack.id)).delete()
    news = operation.outcome == Outcome.FAILED
    if operation.kind in (OperationKind.CHECK, OperationKind.RECOVER):
        findings = [hashlib.sha256(f"{c.path} {c.kind} {c.message}".encode()).hexdigest() for c in operation.causes]
        news, watch.known_findings = bool(set(findings) - set(watch.known_findings)), findings
    elif operation.kind in CHANGES and not news:
        watch.known_findings = []
    watch.save(update_fields=["known_findings"])
    if news and (watch.webhook_url or watch.emails):
        async_task(DELIVER, operation.id, broker=broker(stack.project_id))
