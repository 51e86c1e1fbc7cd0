"""The repairs that apply to a stack as it is, the safest first."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from resources.contract import Health, ResourceType
from stacks.engine.state.declarations import declaration_of, holds_data, lives_outside
from stacks.models import CHANGES, Operation, OperationKind, Role, Stack
from stacks.operations.repairs.catalogue import REPAIRS, Request
from stacks.plan.cause import Cause, CauseKind
from stacks.plan.diff import drifted_for_good
from stacks.plan.record import Record, State, Status

PASSING = (CauseKind.TIMEOUT, CauseKind.UNREACHABLE, CauseKind.UNCONFIRMED)  # going on is the natural way
OUT_OF_REACH = (CauseKind.OTHER_TENANT, CauseKind.UNINSTALLED)  # causes that no retry gets past
UNSEEN = (CauseKind.UNREACHABLE, *OUT_OF_REACH)  # a check's causes for what it could not look at
MOST_OFFERED = 3  # repairs of one sort that each name a single resource


@dataclass(frozen=True)
class Offer:
    request: Request  # a relink lacks the physical id, which the person gives
    label: str
    why: str
    role: Role


def _offer(name: str, why: str, label: str = "", **fields: Any) -> Offer:
    return Offer(Request(name, **fields), label or REPAIRS[name].label, why, REPAIRS[name].role)


def offers_for(
    stack: Stack, causes: tuple[Cause, ...], unhealthy: tuple[Record, ...], records: list[Record], *, doubtful: bool
) -> Iterator[Offer]:
    failure = None if stack.busy else stack.failure
    if failure:
        yield from _ways_out(stack, failure, causes)
        yield from _ways_around(failure, causes, records)
    elif unhealthy:
        yield _offer("retry", "Makes again what is gone, broken or marked, and undoes drift.", "Put things back")
    elif doubtful and stack.operation and stack.operation.kind in CHANGES and not stack.busy:
        yield _offer("retry", "Changes what the force revert left different from its revision.", "Finish going back")
    if not failure and (paths := _out_of_reach(causes, records)):
        yield _offer("skip", f"Lets go of {_named(paths)} without deleting anything.", paths=paths)
    yield from _for_resources(unhealthy)
    if doubtful or unhealthy:
        yield _offer("force-recover", "Looks at everything and makes the records true, without changing the cloud.")
    if failure and stack.good:
        why = f"Declares revision {stack.good.number} current as things stand, and lists what differs."
        yield _offer("force-revert", why, revision=stack.good.number)
    if failure and failure.kind != OperationKind.DELETE and not stack.protected:
        yield _offer("delete", "Deletes all that the stack owns, whatever state it is in.")


def _ways_out(stack: Stack, failure: Operation, causes: tuple[Cause, ...]) -> list[Offer]:
    blocked = "Once what is in the way is gone, this" if any(cause.obstacles for cause in causes) else "This"
    if any(cause.kind == CauseKind.PROTECTED for cause in causes):
        blocked = "Once an admin has lifted the protection, this"
    elif any(cause.kind == CauseKind.OTHER_STACK for cause in causes):
        blocked = "Once the other stack has let go of what would be harmed, this"
    forward = _offer("retry", f"{blocked} carries on from where it stopped. What is done stays.", "Retry")
    good = stack.good
    if good is None and failure.kind == OperationKind.ADOPT:
        return [forward]  # going back would delete what was there before the stack
    if good is None:
        back = _offer("roll-back", "No revision was ever reached, so this removes what was made and keeps the stack.")
    else:
        why = f"Returns to revision {good.number}, the last that worked. What still exists and is sound is used again."
        back = _offer("roll-back", why, f"Roll back to revision {good.number}")
    if failure.kind == OperationKind.DELETE:
        again = _offer("delete", f"{blocked} deletes what is left.", "Delete again")
        return [again, back if good else forward]
    if failure.kind == OperationKind.ROLLBACK:
        number = failure.revision.number if failure.revision else None
        again = _offer("roll-back", f"{blocked} finishes the rollback.", "Roll back again", revision=number)
        return [again, _offer("retry", "Goes toward the revision that the rollback was leaving.")]
    if good and good.id == failure.revision_id:
        return [forward, back] if failure.kind == OperationKind.RESTORE else [forward]
    interrupted = all(cause.kind in PASSING for cause in causes) and bool(causes)
    return [forward, back] if good is None or interrupted else [back, forward]


def _ways_around(failure: Operation, causes: tuple[Cause, ...], records: list[Record]) -> Iterator[Offer]:
    by_id = {record.id: record for record in records}
    failed = [(cause, by_id[cause.record_id]) for cause in causes if cause.record_id in by_id]
    held_back = {cause.record_id for cause in causes if cause.kind in (CauseKind.PROTECTED, CauseKind.UNCONFIRMED)}
    undeleted = [r.path for r in records if _delete_failed(r, failure) and r.id not in held_back]
    saved = [cause.path for cause in causes if cause.kind == CauseKind.SNAPSHOT]
    if stuck := tuple(dict.fromkeys((*undeleted, *_out_of_reach(causes, records), *saved))):
        why = f"Lets go of {_named(stuck)} without deleting anything, and carries on. It becomes a leftover."
        yield _offer("skip", why, paths=stuck, go_on=True)
    refusing = tuple(c.path for c, r in failed if r.attempted and r.state is State.CURRENT and not r.marked)
    if refusing:
        why = f"If the cloud will not change {_named(refusing)} in place, this makes it anew."
        yield _offer("mark-unhealthy", why, "Replace now", paths=refusing, go_on=True)
    for cause, record in failed[:MOST_OFFERED]:
        if record.state is State.PENDING and lives_outside(record) and cause.status == 409:
            yield _offer("relink", f"If {cause.path} already exists, takes it over by its id.", paths=(cause.path,))


def _delete_failed(record: Record, failure: Operation) -> bool:
    """Also where it was to be deleted first, so that the cause lies with what needed its place."""
    failed = (record.operation, record.action, record.status) == (failure.id, "DELETE", Status.FAILED)
    return failed and not record.container


def _out_of_reach(causes: tuple[Cause, ...], records: list[Record]) -> tuple[str, ...]:
    ids = {cause.record_id for cause in causes if cause.kind in OUT_OF_REACH}
    return tuple(record.path for record in records if record.id in ids and not record.container)


def _for_resources(unhealthy: tuple[Record, ...]) -> Iterator[Offer]:
    if marked := tuple(record.path for record in unhealthy if record.marked):
        yield _offer("mark-healthy", f"Takes the mark off {_named(marked)}, so it is not replaced.", paths=marked)
    if external := tuple(record.path for record in unhealthy if record.external):
        why = f"The stack does not own {_named(external)}, so it cannot mend it. This sets the finding aside."
        yield _offer("mark-healthy", why, "Set aside", paths=external)
    if paths := tuple(record.path for record in unhealthy if _needs_replacing(record)):
        why = f"What has drifted on {_named(paths)} cannot be put back in place. This makes it anew."
        yield _offer("mark-unhealthy", why, "Replace now", paths=paths, go_on=True)
    lost = [r for r in unhealthy if r.health in (Health.MISSING, Health.BROKEN) and lives_outside(r)]
    for record in lost[:MOST_OFFERED]:
        why = f"If {record.path} has been made again or restored by hand, points the record at that."
        yield _offer("relink", why, f"Relink {record.path}", paths=(record.path,))
    if paths := tuple(r.path for r in lost if holds_data(r) and not r.marked):
        why = f"Replaces {_named(paths)} with an empty one. The data is lost."
        yield _offer("mark-unhealthy", why, "Replace now", paths=paths, go_on=True)


def _needs_replacing(record: Record) -> bool:
    kind = declaration_of(record)
    return isinstance(kind, ResourceType) and not record.marked and drifted_for_good(kind, record)


def _named(paths: tuple[str, ...]) -> str:
    return paths[0] if len(paths) == 1 else f"{len(paths)} resources"
