"""The repairs that apply to a stack as it is, the safest first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from resources.contract import Health, ResourceType
from stacks.engine.state.declarations import declaration_of, holds_data, lives_outside
from stacks.models import Operation, OperationKind, Role
from stacks.operations.repairs.advice import is_broken_data
from stacks.operations.repairs.catalogue import REPAIRS, Request
from stacks.operations.repairs.situation import Situation
from stacks.operations.repairs.skipping import delete_failed, taken_by
from stacks.operations.repairs.undo import role_to_undo
from stacks.plan.cause import CauseKind
from stacks.plan.diff import can_put_back, drifted_for_good
from stacks.plan.paths import within_any
from stacks.plan.record import Record, State, Verb
from stacks.plan.verdict import Condition

PASSING = (CauseKind.TIMEOUT, CauseKind.UNREACHABLE, CauseKind.UNCONFIRMED)  # going on is the natural way
OUT_OF_REACH = (CauseKind.OTHER_TENANT, CauseKind.UNINSTALLED)  # causes that no retry gets past
MOST_OFFERED = 3  # repairs of one sort that each name a single resource
DELETES = "Deletes all that the stack owns, whatever state it is in."
LOOKS = "Looks at everything and makes the records true, without changing the cloud."


@dataclass(frozen=True)
class Offer:
    request: Request  # a relink lacks the physical id, which the person gives
    label: str
    why: str
    role: Role
    mends: bool = False  # as things stand it would change what is wrong, so it may be recommended


def _offer(name: str, why: str, label: str = "", *, mends: bool = False, **fields: Any) -> Offer:
    return Offer(Request(name, **fields), label or REPAIRS[name].label, why, REPAIRS[name].role, mends)


def offers_for(now: Situation) -> list[Offer]:
    """Return each repair once, without those that protection would refuse."""
    offers: dict[Request, Offer] = {}
    for offer in _after_failure(now, now.failure) if now.failure else _at_a_revision(now):
        if not _is_refused(now, offer.request):
            offers.setdefault(offer.request, offer)
    return list(offers.values())


def _is_refused(now: Situation, request: Request) -> bool:
    protected, deleting = now.stack.protected, now.failure and now.failure.kind == OperationKind.DELETE
    if request.name == "delete" or (request.go_on and deleting):
        return bool(protected)
    return request.name == "mark-unhealthy" and any(within_any(path, protected) for path in request.paths)


def _after_failure(now: Situation, failure: Operation) -> Iterator[Offer]:
    if paths := now.stuck_links:
        why = f"Lets go of {_named(paths)}, which holds on to a leftover, and carries on with a new one."
        yield _offer("skip", why, mends=True, paths=paths, go_on=True)
    yield from _ways_out(now, failure)
    yield from _ways_around(now, failure)
    yield from _for_resources(now.unhealthy)
    yield from _skips_of_last_resort(now, failure)
    yield from _undoing(now)
    yield _offer("force-recover", LOOKS)
    if good := now.stack.good:
        why = f"Declares revision {good.number} current as things stand, and lists what differs."
        yield _offer("force-revert", why, revision=good.number)
    if failure.kind != OperationKind.DELETE:
        yield _offer("delete", DELETES)


def _at_a_revision(now: Situation) -> Iterator[Offer]:
    setback, conditions = now.verdict.setback, {ailment.condition for ailment in now.verdict.ailments}
    mends = now.mendable and not now.update_stops
    if Condition.UNSETTLED in conditions and now.stack.revision and now.loads:
        number = now.stack.revision.number
        why = f"Changes what differs from revision {number}. The preview shows each step first."
        yield _offer("retry", why, f"Update to revision {number}", mends=mends)
    elif now.mendable and now.loads:
        why = "Makes again what is gone, broken or marked, and undoes drift."
        yield _offer("retry", why, "Put things back", mends=mends)
    if paths := _out_of_reach(now):
        yield _offer("skip", f"Lets go of {_named(paths)} without deleting anything.", paths=paths)
    if any(map(is_broken_data, now.unhealthy)):
        yield _offer("force-recover", f"For when it has been mended. {LOOKS}")
    yield from _for_resources(now.unhealthy)
    yield from _undoing(now)
    if setback or now.unhealthy or now.stalled:
        unanswered = setback is not None and setback.action == Verb.CHECK and not _out_of_reach(now)
        yield _offer("force-recover", LOOKS, mends=now.stalled or unanswered)
    if not now.loads:
        yield _offer("delete", DELETES)


def _ways_out(now: Situation, failure: Operation) -> list[Offer]:
    causes, good, mends = now.causes, now.stack.good, not now.update_stops
    blocked = "Once what is in the way is gone, this" if any(cause.obstacles for cause in causes) else "This"
    if any(cause.kind == CauseKind.PROTECTED for cause in causes):
        blocked = "Once an admin has lifted the protection, this"
    elif any(cause.kind == CauseKind.OTHER_STACK for cause in causes):
        blocked = "Once the other stack has let go of what would be harmed, this"
    forward = _offer("retry", f"{blocked} carries on from where it stopped. What is done stays.", "Retry", mends=mends)
    if good is None and failure.kind == OperationKind.ADOPT:
        return [forward]  # going back would delete what was there before the stack
    if good is None:
        back = _offer("roll-back", "No revision was ever reached, so this removes what was made and keeps the stack.")
    else:
        why = f"Returns to revision {good.number}, the last that worked. What still exists and is sound is used again."
        back = _offer("roll-back", why, f"Roll back to revision {good.number}")
        back = replace(back, mends=not (now.every_update_stops or _out_of_reach(now)))
    if failure.kind == OperationKind.DELETE:
        again = _offer("delete", f"{blocked} deletes what is left.", "Delete again", mends=not now.stops_again)
        return [again, back if good else forward]
    if failure.kind == OperationKind.ROLLBACK:
        number = failure.revision.number if failure.revision else None
        again = _offer("roll-back", f"{blocked} finishes the rollback.", "Roll back again", revision=number)
        again = replace(again, mends=mends if number else not now.stops_again)
        return [again, _offer("retry", "Goes toward the revision that the rollback was leaving.")]
    if good and good.id == failure.revision_id:
        return [forward, back] if failure.kind == OperationKind.RESTORE else [forward]
    interrupted = all(cause.kind in PASSING for cause in causes) and bool(causes)
    return [forward, back] if good is None or (interrupted and mends) else [back, forward]


def _ways_around(now: Situation, failure: Operation) -> Iterator[Offer]:
    held_back = {cause.record_id for cause in now.causes if cause.kind in (CauseKind.PROTECTED, CauseKind.UNCONFIRMED)}
    undeleted = [r for r in now.records if delete_failed(r, failure) and r.id not in held_back]
    saved = [cause.path for cause in now.causes if cause.kind == CauseKind.SNAPSHOT]
    paths = (*(record.path for record in undeleted if not taken_by(record, failure)), *_out_of_reach(now), *saved)
    if stuck := tuple(dict.fromkeys(paths)):
        why = f"Lets go of {_named(stuck)} without deleting anything, and carries on. It becomes a leftover."
        yield _offer("skip", why, paths=stuck, go_on=True)
    if refusing := tuple(record.path for record in now.refusing if not record.marked):
        why = f"If the cloud will not change {_named(refusing)} in place, this makes it anew."
        yield _offer("mark-unhealthy", why, "Replace now", paths=refusing, go_on=True)
    for cause, record in now.failed[:MOST_OFFERED]:
        if record.state is State.PENDING and lives_outside(record) and cause.status == 409:
            yield _offer("relink", f"If {cause.path} already exists, takes it over by its id.", paths=(cause.path,))


def _skips_of_last_resort(now: Situation, failure: Operation) -> Iterator[Offer]:
    """Yield the skips of what is still wanted, and that the cloud will neither change nor delete."""
    holding = (record for record in now.records if delete_failed(record, failure) and taken_by(record, failure))
    if paths := tuple(dict.fromkeys(record.path for record in holding)):
        why = f"Lets go of {_named(paths)}. It keeps its address or name, so the template then has to ask for another."
        yield _offer("skip", why, paths=paths)
    if paths := tuple(record.path for record in (*now.refusing, *now.clinging) if not holds_data(record)):
        why = f"If the cloud will not let {_named(paths)} change, lets go of it and carries on with a new one."
        yield _offer("skip", why, paths=tuple(dict.fromkeys(paths)), go_on=True)


def _out_of_reach(now: Situation) -> tuple[str, ...]:
    return tuple(record.path for cause, record in now.failed if cause.kind in OUT_OF_REACH and not record.container)


def _for_resources(unhealthy: list[Record]) -> Iterator[Offer]:
    if marked := tuple(record.path for record in unhealthy if record.marked):
        yield _offer("mark-healthy", f"Takes the mark off {_named(marked)}, so it is not replaced.", paths=marked)
    if external := tuple(record.path for record in unhealthy if record.external):
        why = f"Sets aside what was found of {_named(external)}, until the next check."
        yield _offer("mark-healthy", why, "Set aside", paths=external)
    if paths := tuple(record.path for record in unhealthy if _needs_replacing(record)):
        why = f"What has drifted on {_named(paths)} cannot be put back in place. This makes it anew."
        yield _offer("mark-unhealthy", why, "Replace now", paths=paths, go_on=True)
    lost = [r for r in unhealthy if r.health in (Health.MISSING, Health.BROKEN) and lives_outside(r)]
    for record in lost[:MOST_OFFERED]:
        why = f"If {record.path} has been made again or restored by hand, points the record at that."
        yield _offer("relink", why, f"Relink {record.path}", paths=(record.path,))
    if paths := tuple(record.path for record in lost if is_broken_data(record)):
        why = f"Replaces {_named(paths)} with an empty one. The data is lost."
        yield _offer("mark-unhealthy", why, "Replace now", paths=paths, go_on=True)


def _needs_replacing(record: Record) -> bool:
    """True if only a replacement undoes its drift. Drift alone is no reason to offer the loss of data."""
    kind = declaration_of(record)
    if not isinstance(kind, ResourceType) or record.marked or not record.drift:
        return False
    return drifted_for_good(kind, record) or not (can_put_back(kind, record) or holds_data(record))


def _undoing(now: Situation) -> Iterator[Offer]:
    latest = now.repairs[0] if now.repairs else None
    if latest and now.loads and latest.audit.get("undoable") and latest.audit.get("unsettles"):
        why = f"Puts the records back as they were before the {latest.audit['name']}."
        yield replace(_offer("undo", why, operation=latest.id), role=role_to_undo(latest))


def _named(paths: tuple[str, ...]) -> str:
    return paths[0] if len(paths) == 1 else f"{len(paths)} resources"
