"""A stack's stored verdict, and the queries that find stacks by it. Nothing here loads a record."""

import time
from collections.abc import Iterable
from typing import Any

from django.db.models import Case, F, Q, Value, When

from stacks.models import Stack
from stacks.models.verdict import judge_stack
from stacks.plan.record import Record
from stacks.plan.verdict import TROUBLED, Condition, Verdict

STALLED_AFTER = 30.0  # seconds for which an operation has needed a worker and had none
STALLED = "Stalled: no worker is carrying its operation on."


def verdict_of(stack: Stack) -> Verdict:
    """Return the verdict as it was stored, without its details. While an operation runs, that is the status."""
    action, _, status = (stack.full_status if stack.busy else stack.shown_status).partition("_")
    if is_stalled(stack):
        return Verdict(action, status, Condition.STALLED, STALLED)
    return Verdict(action, status, Condition(stack.condition), stack.trouble)


def whole_verdict(stack: Stack, records: Iterable[Record]) -> Verdict:
    """Return the verdict with its details, given all the stack's records. While an operation runs it has none."""
    return verdict_of(stack) if stack.busy else judge_stack(stack, records)


def verdict_data(verdict: Verdict) -> dict[str, Any]:
    """Return a verdict as the API and the commands' JSON give it."""
    ailments = [
        {"path": a.path, "condition": a.condition, "text": a.text, "mismatches": [m._asdict() for m in a.mismatches]}
        for a in verdict.ailments
    ]
    return {name: getattr(verdict, name) for name in ("condition", "action", "status", "trouble")} | {
        "ailments": ailments
    }


def is_stalled(stack: Stack) -> bool:
    """True if the stack's operation has long needed a worker and had none."""
    since = time.time() - STALLED_AFTER
    return stack.busy and stack.due_at is not None and max(stack.due_at, stack.lease_until) < since


def stalled() -> Q:
    """Match the stacks for which `is_stalled` is true."""
    since = time.time() - STALLED_AFTER
    return Q(status="IN_PROGRESS", due_at__isnull=False, due_at__lt=since, lease_until__lt=since)


def in_condition(*conditions: Condition) -> Q:
    """Match the stacks whose verdict has one of these conditions."""
    stored = Q(condition__in=conditions)
    return stored | stalled() if Condition.STALLED in conditions else stored & ~stalled()


def needing_attention() -> Q:
    return in_condition(*TROUBLED)


def condition_now() -> Case:
    """Return the expression for a verdict's condition, to count stacks by."""
    return Case(When(stalled(), then=Value(Condition.STALLED.value)), default=F("condition"))
