"""What broke, what is half done, and which repairs apply, the safest first. It calls no cloud."""

from collections.abc import Iterator
from dataclasses import dataclass

from stacks.models import Operation, OperationKind, Outcome, Role, Stack
from stacks.operations.access import Actor
from stacks.operations.repairs.offers import UNSEEN, Offer, offers_for
from stacks.operations.stacks.waiting import is_stalled
from stacks.plan.cause import Cause
from stacks.plan.record import Record, State, Status


@dataclass(frozen=True)
class HalfDone:
    path: str
    what: str
    physical_id: str = ""


@dataclass(frozen=True)
class Diagnosis:
    failure: Operation | None  # the change that left the stack between revisions, or another action that failed
    causes: tuple[Cause, ...]
    original: Operation | None  # what the last rollback followed, whether or not it succeeded
    skipped: tuple[str, ...]  # the paths that only waited for a cause
    half_done: tuple[HalfDone, ...]
    unhealthy: tuple[Record, ...]  # marked, missing, broken or drifted
    stalled: bool
    offers: tuple[Offer, ...]  # those that this person may make; the first is the recommended one

    @property
    def sound(self) -> bool:
        return not (self.failure or self.unhealthy or self.stalled)


def diagnose(actor: Actor, stack: Stack, records: list[Record] | None = None) -> Diagnosis:
    """Diagnose a stack. A caller that has loaded all of its records may pass them."""
    actor.require(Role.VIEWER, stack)
    records = stack.stored_records.all().records() if records is None else records
    last = stack.operation
    other = last if last and last.outcome == Outcome.FAILED and _still_matters(last, records) else None
    failure = None if stack.busy else stack.failure or other
    causes = tuple(failure.causes) if failure else ()
    unhealthy = tuple(r for r in records if r.state is State.CURRENT and r.unhealthy and not stack.busy)
    stalled = is_stalled(stack)
    offers = (
        () if stack.deleted_at else offers_for(stack, causes, unhealthy, records, doubtful=bool(failure or stalled))
    )
    rollback = next((op for op in (failure, last) if op and op.kind == OperationKind.ROLLBACK), None)
    return Diagnosis(
        failure,
        causes,
        rollback.original if rollback and rollback.after_id else None,
        tuple(failure.skipped) if failure else (),
        () if stack.busy else tuple(_half_done(records)),
        unhealthy,
        stalled,
        tuple({offer.request: offer for offer in offers if actor.may(offer.role)}.values()),
    )


def _still_matters(failed: Operation, records: list[Record]) -> bool:
    """True if a failed operation is still a problem in itself.

    A failed check is one only if it could not look at something. What it did see is on the records.
    """
    if failed.kind not in (OperationKind.CHECK, OperationKind.RECOVER):
        return True
    unseen = {cause.record_id for cause in failed.causes if cause.kind in UNSEEN}
    return any(record.id in unseen for record in records)


def _half_done(records: list[Record]) -> Iterator[HalfDone]:
    for record in records:
        if what := None if record.container else _unfinished(record):
            yield HalfDone(record.path, what, record.physical_id)


def _unfinished(record: Record) -> str:
    if record.state is State.RETIRED:
        refused = record.action == "DELETE" and record.status is Status.FAILED
        return "Its delete did not complete." if refused else "It still exists, and waits to be deleted."
    if record.state is State.PENDING:
        return "Its create began, and did not complete." if record.physical_id else ""
    if record.released:
        return f"It gave up part of its {', '.join(record.released)}, and has not taken it back."
    return f"An update of {', '.join(record.attempted)} may have been applied in part." if record.attempted else ""
