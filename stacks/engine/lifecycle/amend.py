"""Edits records outside any walk, as one audited operation."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils import timezone

from resources.values import Values
from stacks.engine.runtime.clouds import calling_delegation
from stacks.engine.state.ledger import Ledger
from stacks.engine.state.owners import listed_leftovers
from stacks.models import EventData, Operation, OperationKind, Outcome, Stack
from stacks.models.record import record_to_data
from stacks.models.verdict import set_verdict
from stacks.plan.record import Record
from stacks.plan.verdict import Remainder


@dataclass(frozen=True)
class Amendment:
    name: str
    put: Sequence[Record] = ()
    drop: Sequence[Record] = ()
    leave: Sequence[Record] = ()  # to be listed as leftovers
    unsaved: Sequence[str] = ()  # the paths whose parts the stack's snapshots let go of
    stack: Values = field(default_factory=dict)  # new values for the stack's own fields
    notes: Sequence[str] = ()  # for the person who confirms it
    audit: Values = field(default_factory=dict)
    undoable: bool = True
    unsettles: bool = False  # it parts the records from the revision, until an update that somebody has asked for
    remainders: Mapping[str, Remainder] | None = None  # what that update would do; None if that was not worked out

    def originals(self, ledger: Ledger) -> list[Record]:
        """Return the records that it changes or drops, as they are now."""
        return [old for record in (*self.put, *self.drop) if (old := ledger.get(record.id))]


def amend(stack: Stack, amendment: Amendment, actor: str, reason: str) -> Operation:
    """The caller holds the stack's row. Records are edited only while it is idle."""
    ledger, touched = Ledger(stack.stored_records.all().records()), [*amendment.put, *amendment.drop]
    operation = _audited(stack, amendment, ledger, actor, reason)
    said = f"{amendment.name.capitalize()} by {actor}" + (f": {reason}" if reason else "")
    before = {record.id: record for record in amendment.originals(ledger)}
    _apply(ledger, amendment)
    for r in touched:
        ledger.log(EventData(time.time(), r.path, r.action, r.status, said, r.type_name, r.physical_id, r.container))
    for record in amendment.leave:
        ledger.leave(record, said)
    for record in amendment.put:
        if not record.external and record.physical_id != getattr(before.get(record.id), "physical_id", ""):
            listed_leftovers(stack.project_id, record).delete()
    for snapshot in stack.snapshots.all() if amendment.unsaved else ():
        snapshot.parts = {path: part for path, part in snapshot.parts.items() if path not in amendment.unsaved}
        snapshot.save()
    for name, value in amendment.stack.items():
        setattr(stack, name, value)
    if "status" in amendment.stack:
        ledger.log(EventData(time.time(), "", stack.action, stack.status, stack.reason, physical_id=stack.id))
    ledger.flush(stack, operation.id)
    if not stack.busy:
        set_verdict(stack, ledger)
        stack.delegation_id = calling_delegation(stack.delegation_id)  # a scaling request may act on these edits
    stack.version += 1
    stack.save()
    return operation


def records_after(ledger: Ledger, amendment: Amendment) -> list[Record]:
    _apply(after := Ledger(ledger), amendment)
    return list(after)


def _apply(ledger: Ledger, amendment: Amendment) -> None:
    for record in amendment.put:
        ledger.put(record)
    for record in amendment.drop:
        ledger.drop(record.id)


def _audited(stack: Stack, amendment: Amendment, ledger: Ledger, actor: str, reason: str) -> Operation:
    paths = list(dict.fromkeys(record.path for record in (*amendment.put, *amendment.drop)))
    listed = ", ".join(paths[:3]) + (f" and {len(paths) - 3} more" if len(paths) > 3 else "")
    audit: dict[str, Any] = {
        "name": amendment.name,
        "undoable": amendment.undoable,
        "unsettles": amendment.unsettles,
        "remainders": amendment.remainders,
        "notes": list(amendment.notes),
        "before": [record_to_data(record) for record in amendment.originals(ledger)],
        "after": [record_to_data(record) for record in amendment.put],
        "stack_before": {name: getattr(stack, name) for name in amendment.stack},
        "stack_after": amendment.stack,
        **amendment.audit,
    }
    return Operation.objects.create(
        stack=stack,
        kind=OperationKind.REPAIR,
        actor=actor,
        reason=reason,
        outcome=Outcome.SUCCEEDED,
        summary=amendment.name.capitalize() + (f": {listed}" if listed else ""),
        audit=audit,
        started_at=timezone.now(),
        ended_at=timezone.now(),
    )
