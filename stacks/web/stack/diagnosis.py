"""The diagnosis, arranged for the top of a stack's page."""

from collections.abc import Sequence
from dataclasses import dataclass

from stacks.models import Operation, OperationKind, Outcome, Stack, StoredRecord, records_to_show
from stacks.operations.access import Actor
from stacks.operations.repairs import Diagnosis, Offer, diagnose
from stacks.operations.stacks.verdicts import verdict_of
from stacks.plan.cause import Cause
from stacks.plan.record import Record
from stacks.plan.verdict import Ailment, Condition
from stacks.web.badges import CONDITIONS, Badge, condition_badge, operation_title
from stacks.web.change.repairing import address_of

MOST_CAUSES = 3
MOST_AILING = 8
OTHER_OFFERS = 2  # shown beside the recommended one; the rest are folded
STATES = {Condition.MARKED: "is marked unhealthy", Condition.DRIFTED: "has drifted"}


@dataclass(frozen=True)
class Panel:
    diagnosis: Diagnosis
    tone: str
    headline: str
    causes: list[tuple[Cause, int | None]]
    ailments: list[tuple[Ailment, str, Badge]]  # each with its resource's type
    unlisted: int
    offers: list[tuple[Offer, str]]  # each with its address, and without the recommended one
    further_offers: list[tuple[Offer, str]]
    recommended: tuple[Offer, str] | None

    @property
    def edit_template(self) -> bool:
        return any(advice.in_template for advice in self.diagnosis.advice)


def records_to_diagnose(stack: Stack) -> list[Record] | None:
    """Return all the records of an idle stack that needs attention, and otherwise None."""
    return None if verdict_of(stack).sound or stack.busy else records_to_show(stack)


def panel_for(actor: Actor, stack: Stack, records: list[Record] | None) -> Panel | None:
    """Return the panel of a stack that needs attention or was just rolled back."""
    verdict, last = verdict_of(stack), stack.operation
    if verdict.sound and not (last and last.kind == OperationKind.ROLLBACK and last.after_id and not stack.deleted_at):
        return None
    found = diagnose(actor, stack, records)
    if stack.busy and not (found.stalled or found.sound):
        return None  # a check or the like is running, and the frame shows the trouble until it ends
    offers = [(offer, address_of(stack, offer.request)) for offer in found.offers]
    recommended = offers.pop(0) if found.recommended else None
    types = {record.path: record.type_name for record in records or ()}
    ailments = [(a, types.get(a.path, ""), CONDITIONS[a.condition]) for a in found.verdict.ailments[:MOST_AILING]]
    return Panel(
        found,
        "idle" if found.sound else condition_badge(found.verdict).tone,
        _headline(found),
        located_causes(found.original, MOST_CAUSES)
        if found.sound
        else _located(found.failure, found.causes[:MOST_CAUSES]),
        ailments,
        len(found.verdict.ailments) - len(ailments),
        offers[:OTHER_OFFERS],
        offers[OTHER_OFFERS:],
        recommended,
    )


def located_causes(operation: Operation | None, most: int) -> list[tuple[Cause, int | None]]:
    return _located(operation, operation.causes[:most] if operation else [])


def _located(operation: Operation | None, causes: Sequence[Cause]) -> list[tuple[Cause, int | None]]:
    """Return each cause with the revision that its line is in. What is being deleted was defined by an earlier one."""
    own = operation.revision.number if operation and operation.revision else None
    deleted = StoredRecord.objects.all().filter(id__in=[c.record_id for c in causes if c.action == "DELETE"])
    revisions = {record.id: record.revision for record in deleted.records()}
    return [(cause, revisions.get(cause.record_id, own)) for cause in causes]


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
    ailments = found.verdict.ailments
    if ailments and all(ailment.condition is Condition.UNSETTLED for ailment in ailments):
        return "A repair left the stack different from its template"
    if len(paths := found.verdict.paths) == 1:
        return f"{ailments[0].path} {STATES.get(ailments[0].condition, f'is {ailments[0].condition}')}"
    return f"{len(paths)} resources need attention" if paths else ""
