"""What a repair does to the records, as it may be shown."""

from collections.abc import Sequence
from dataclasses import dataclass

from stacks.engine.lifecycle.amend import Amendment
from stacks.engine.state.ledger import Ledger
from stacks.models import Operation
from stacks.models.record import record_from_data
from stacks.plan.record import Record

SHOWN = ("path", "state", "physical_id", "health", "marked", "doubt")  # none of them can hold a secret


@dataclass(frozen=True)
class Edit:
    """One record before and after, as it may be shown."""

    path: str
    type_name: str
    physical_id: str  # before; empty for a new record
    fields: dict[str, tuple[str, str]]  # a side is empty where there is no record


def edits_of(ledger: Ledger, amendment: Amendment) -> tuple[Edit, ...]:
    return _edits(amendment.originals(ledger), amendment.put)


def audited_edits(operation: Operation) -> tuple[Edit, ...]:
    """What a repair did to the records."""
    audit = operation.audit or {}
    return _edits(*([record_from_data(data) for data in audit.get(side, ())] for side in ("before", "after")))


def _edits(before: Sequence[Record], after: Sequence[Record]) -> tuple[Edit, ...]:
    old, new = {r.id: r for r in before}, {r.id: r for r in after}
    edits = []
    for record in (new | old).values():
        sides = {n: (str(getattr(old.get(record.id), n, "")), str(getattr(new.get(record.id), n, ""))) for n in SHOWN}
        fields = {name: pair for name, pair in sides.items() if pair[0] != pair[1]}
        edits.append(Edit(record.path, record.type_name, sides["physical_id"][0], fields))
    return tuple(edits)
