"""Edits records outside any walk, as one audited operation. The caller holds the idle stack's row."""

import time
from collections.abc import Iterable
from typing import Any

from django.utils import timezone

from stacks.engine.condition import assess
from stacks.engine.ledger import Ledger
from stacks.models import Happening, Kind, Operation, Outcome, Stack
from stacks.models.record import record_to_data
from stacks.plan.record import Record


def amend(
    stack: Stack,
    name: str,
    actor: str,
    reason: str,
    *,
    put: Iterable[Record] = (),
    drop: Iterable[Record] = (),
    audit: dict[str, Any] | None = None,
) -> Operation:
    """`audit` is whatever else the repair changed. Changes that the caller made to `stack` are saved."""
    ledger, put, drop = Ledger(stack.stored_records.all().records()), list(put), list(drop)
    before = [old for record in (*put, *drop) if (old := ledger.get(record.id))]
    paths = list(dict.fromkeys(record.path for record in (*put, *drop)))
    listed = ", ".join(paths[:3]) + (f" and {len(paths) - 3} more" if len(paths) > 3 else "")
    now = timezone.now()
    operation = Operation.objects.create(
        stack=stack,
        kind=Kind.REPAIR,
        actor=actor,
        reason=reason,
        outcome=Outcome.SUCCEEDED,
        summary=f"{name.capitalize()}: {listed}" if listed else name.capitalize(),
        audit={"name": name, "before": _data(before), "after": _data(put), **(audit or {})},
        started_at=now,
        ended_at=now,
    )
    said = f"{name.capitalize()} by {actor}" + (f": {reason}" if reason else "")
    for record in put:
        ledger.put(record)
    for record in drop:
        ledger.drop(record.id)
    for r in (*put, *drop):
        ledger.log(Happening(time.time(), r.path, r.action, r.status, said, r.type_name, r.physical_id, r.container))
    ledger.flush(stack, operation.id)
    assess(stack, ledger)
    stack.version += 1
    stack.save()
    return operation


def _data(records: list[Record]) -> list[dict[str, Any]]:
    return [record_to_data(record) for record in records]
