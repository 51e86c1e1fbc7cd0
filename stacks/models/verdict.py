"""Reads what a stack's verdict depends on, and keeps the verdict on the stack's row, so that lists load no records.

A migration calls this on plain rows, so it uses only the models' fields and relations.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from stacks.models.operation import CHANGES, Operation, OperationKind, Outcome, action_of
from stacks.models.stack import Stack
from stacks.plan.cause import Cause
from stacks.plan.record import Record, Status
from stacks.plan.verdict import Facts, Remainder, Setback, Verdict, judge

MOST_REPAIRS = 200  # how far back to look for them
PAUSES = (OperationKind.SUSPEND, OperationKind.RESUME)
_OLD_NOTE = re.compile(r"(.+?) differs: the next update would (update|replace|stop) it \((.*)\)\.", re.DOTALL)


def judge_stack(stack: Stack, records: Iterable[Record], *, changed: bool = False) -> Verdict:
    """Work out a stack's verdict afresh. `changed` says that no repair has followed its last change."""
    last = None if stack.status == Status.COMPLETE else stack.operation
    changed_last = bool(last and last.kind in CHANGES)
    facts = Facts(
        stack.action,
        stack.status,
        list(records),
        wanted=[name for name, _ in stack.outline],
        reached=stack.good_id is not None,
        changing=changed_last and stack.status == Status.IN_PROGRESS,
        deleted=stack.deleted_at is not None,
        change=_setback(stack.failure),
        pause=_setback(_last_pause(stack)) if stack.suspended else None,
        last=_setback(last) if stack.status == Status.FAILED else None,
        remainders={} if changed or stack.failure_id else _remainders(stack),
    )
    return judge(facts)


def set_verdict(stack: Stack, records: Iterable[Record], *, changed: bool = False) -> Verdict:
    """Put a fresh verdict on the stack's row, which the caller saves. Call it whenever an idle stack has changed."""
    verdict = judge_stack(stack, records, changed=changed)
    stack.condition, stack.trouble = str(verdict.condition), verdict.trouble
    stack.shown_status = f"{verdict.action}_{verdict.status}"
    return verdict


def standing_repairs(stack: Stack) -> Iterator[Operation]:
    """Yield the repairs made since the stack was last changed and not undone, the latest first."""
    undone = set()
    for operation in stack.operations.filter(kind__in=[*CHANGES, OperationKind.REPAIR]).order_by("-id")[:MOST_REPAIRS]:
        if operation.kind != OperationKind.REPAIR:
            return
        if "undoes" in operation.audit:
            undone.add(operation.audit["undoes"])
        elif operation.id not in undone:
            yield operation


def _setback(operation: Operation | None) -> Setback | None:
    if not operation or operation.outcome not in (Outcome.FAILED, Outcome.SUPERSEDED):
        return None
    causes, stopped = list(map(Cause.from_data, operation.cause_data)), operation.outcome == Outcome.SUPERSEDED
    return Setback(operation.id, action_of(operation.kind), operation.summary, causes, stopped)


def _last_pause(stack: Stack) -> Operation | None:
    """Return the last suspend or resume, unless a change or a force-recover has followed it."""
    last = stack.operations.filter(kind__in=[*PAUSES, *CHANGES, OperationKind.RECOVER]).order_by("-id").first()
    return last if last and last.kind in PAUSES else None


def _remainders(stack: Stack) -> dict[str, Remainder]:
    """Return what the latest repair that compared the stack with its revision found."""
    for audit in (repair.audit for repair in standing_repairs(stack)):
        if (found := audit["remainders"] if "remainders" in audit else _as_first_released(audit)) is not None:
            return {path: Remainder(*remainder) for path, remainder in found.items()}
    return {}


def _as_first_released(audit: dict[str, Any]) -> dict[str, Remainder] | None:
    """Release 0.1.0 kept what a force revert left only as sentences, and did not follow a relink through."""
    if audit["name"] == "force revert":
        return {note[1]: Remainder(note[2], note[3]) for note in map(_OLD_NOTE.fullmatch, audit["notes"]) if note}
    if audit["name"] == "relink":
        return {audit["after"][-1]["path"]: Remainder("follow", "it was relinked, and outputs may name the old one")}
    return None
