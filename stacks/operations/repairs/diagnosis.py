"""What broke, what is half done, and which repairs apply, the safest first. It calls no cloud."""

from collections.abc import Iterator
from dataclasses import dataclass

from stacks.models import Operation, OperationKind, Role, Stack, records_to_show
from stacks.operations.access import Actor
from stacks.operations.repairs.advice import Advice
from stacks.operations.repairs.offers import Offer, offers_for
from stacks.operations.repairs.situation import Situation
from stacks.operations.stacks.verdicts import whole_verdict
from stacks.plan.cause import Cause
from stacks.plan.record import Record, State, Status
from stacks.plan.verdict import Condition, Verdict


@dataclass(frozen=True)
class HalfDone:
    path: str
    what: str
    physical_id: str = ""


@dataclass(frozen=True)
class Diagnosis:
    verdict: Verdict
    failure: Operation | None  # the change that left the stack between revisions, or another action that failed
    causes: tuple[Cause, ...]
    original: Operation | None  # what the last rollback followed, whether or not it succeeded
    skipped: tuple[str, ...]  # the paths that only waited for a cause
    half_done: tuple[HalfDone, ...]
    unhealthy: tuple[Record, ...]  # marked, missing, broken or drifted
    offers: tuple[Offer, ...]  # those that this person may make, the safest first
    advice: tuple[Advice, ...]  # for what no update to the stack's own revision would mend

    @property
    def sound(self) -> bool:
        return self.verdict.sound

    @property
    def stalled(self) -> bool:
        return self.verdict.condition is Condition.STALLED

    @property
    def recommended(self) -> Offer | None:
        """The first offer, if it would change what is wrong."""
        return self.offers[0] if self.offers and self.offers[0].mends else None


def diagnose(actor: Actor, stack: Stack, records: list[Record] | None = None) -> Diagnosis:
    """Diagnose a stack. A caller that has loaded all of its records may pass them."""
    actor.require(Role.VIEWER, stack)
    records = [] if stack.busy else records_to_show(stack) if records is None else records
    now = Situation(stack, verdict := whole_verdict(stack, records), records)
    failure = now.failure or (stack.operations.get(id=verdict.setback.operation) if verdict.setback else None)
    rollback = next((op for op in (failure, stack.operation) if op and op.kind == OperationKind.ROLLBACK), None)
    return Diagnosis(
        verdict,
        failure,
        now.causes,
        rollback.original if rollback and rollback.after_id else None,
        tuple(failure.skipped) if failure else (),
        tuple(_half_done(records)) if failure else (),
        tuple(now.unhealthy),
        () if verdict.sound else tuple(offer for offer in offers_for(now) if actor.may(offer.role)),
        () if verdict.sound else tuple(now.advice),
    )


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
