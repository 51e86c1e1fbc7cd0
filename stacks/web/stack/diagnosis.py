"""The diagnosis, arranged for the top of a stack's page."""

from dataclasses import dataclass
from typing import Any

from stacks.models import Operation, OperationKind, Outcome, Stack, StoredRecord, records_of
from stacks.operations.access import Actor
from stacks.operations.repairs import Diagnosis, Offer, diagnose
from stacks.plan.cause import Cause
from stacks.plan.record import Record
from stacks.web.badges import operation_title
from stacks.web.change.repairing import address_of

MOST_CAUSES = 3
MOST_AILING = 8
FIRST_OFFERS = 3  # the others are folded


@dataclass(frozen=True)
class Ailment:
    record: Record
    drift: list[tuple[str, Any, Any]]  # property, recorded, seen


@dataclass(frozen=True)
class Panel:
    diagnosis: Diagnosis
    tone: str
    headline: str
    causes: list[tuple[Cause, int | None]]
    ailments: list[Ailment]
    unlisted: int
    offers: list[tuple[Offer, str]]
    further_offers: list[tuple[Offer, str]]


def records_to_diagnose(stack: Stack) -> list[Record] | None:
    """None for a stack that gives no cause for worry. Those of a busy one say nothing yet."""
    last = stack.operation
    worrying = (
        stack.trouble
        or stack.failure
        or (last and (last.outcome == Outcome.FAILED or last.kind == OperationKind.ROLLBACK))
    )
    if stack.deleted_at or not (worrying or stack.busy):
        return None
    return [] if stack.busy else records_of(stack)


def panel_for(actor: Actor, stack: Stack, records: list[Record]) -> Panel | None:
    found = diagnose(actor, stack, records)
    if found.sound and not found.original:
        return None
    offers = [(offer, address_of(stack, offer.request)) for offer in found.offers]
    ailments = [_ailment(record) for record in found.unhealthy[:MOST_AILING]]
    tone = "bad" if found.failure else "idle" if found.sound else "warn"
    unlisted = len(found.unhealthy) - len(ailments)
    causes = located_causes(found.original if found.sound else found.failure, MOST_CAUSES)
    first, further = offers[:FIRST_OFFERS], offers[FIRST_OFFERS:]
    return Panel(found, tone, _headline(found), causes, ailments, unlisted, first, further)


def located_causes(operation: Operation | None, most: int) -> list[tuple[Cause, int | None]]:
    """Each with the revision that its file and line are in. What is being deleted was defined by an earlier one."""
    if operation is None:
        return []
    causes, own = operation.causes[:most], operation.revision.number if operation.revision else None
    deleted = StoredRecord.objects.all().filter(id__in=[c.record_id for c in causes if c.action == "DELETE"])
    revisions = {record.id: record.revision for record in deleted.records()}
    return [(cause, revisions.get(cause.record_id, own)) for cause in causes]


def _ailment(record: Record) -> Ailment:
    return Ailment(record, [(name, record.values.get(name), seen) for name, seen in record.drift.items()])


def _headline(found: Diagnosis) -> str:
    if found.stalled:
        return "No worker is carrying this operation on"
    if failure := found.failure:
        what = f"The {operation_title(failure).lower()}"
        if failure.outcome == Outcome.SUPERSEDED:
            return f"{what} was stopped before it was done"
        places = [cause.path for cause in found.causes if cause.path]
        where = f" at {places[0]}" if len(places) == 1 else f" at {len(places)} resources" if places else ""
        return f"{what} failed{where}"
    if len(found.unhealthy) == 1:
        record = found.unhealthy[0]
        state = "is marked unhealthy" if record.marked else "has drifted" if record.health == "drifted" else ""
        return f"{record.path} {state or f'is {record.health}'}"
    return f"{len(found.unhealthy)} resources need attention" if found.unhealthy else ""
