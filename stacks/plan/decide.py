"""The one function that says what to do at a path. Preview and apply both call it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from resources.contract import Health, Observation
from resources.values import has_unknown
from stacks.plan.cause import CauseKind
from stacks.plan.diff import Difference, Wanted, compare
from stacks.plan.record import Doubt, Record, State, Status, Verb


class Action(StrEnum):
    FIND = "find"  # by token, then decide again
    REFRESH = "refresh"  # look at it, then decide again
    COMPARE = "compare"  # ask whether it is already as wanted, then decide again
    KEEP = "keep"
    CREATE = "create"
    IMPORT = "import"  # take over the thing that its import_id names; then decide again
    REVIVE = "revive"  # make an earlier record current, finishing its create if need be; then decide again
    UPDATE = "update"
    REPLACE = "replace"
    MOVE = "move"
    DELETE = "delete"
    RETAIN = "retain"  # forget it, and leave it in the cloud
    STOP = "stop"  # a person must decide


@dataclass(frozen=True, slots=True)
class Step:
    action: Action
    record: Record | None = None
    because: str = ""
    difference: Difference | None = None
    kind: CauseKind = CauseKind.INTERNAL  # of a stop


class Knowledge(NamedTuple):
    """What this operation has found out about a path."""

    operation: int
    seen: Mapping[str, Observation]  # by record id
    searched: Collection[str] = ()  # the records whose token was not found
    converge: bool = False
    going_back: bool = False  # it is a rollback or a restore
    already_so: Mapping[str, frozenset[str]] = {}  # by record id: the answers to `Action.COMPARE`
    taken_up: Collection[str] = ()  # the records whose create an earlier operation began, and this one has finished
    healing: bool = False  # nothing is put back or made again merely because an update runs
    impossible: Mapping[str, Mapping[str, str]] = {}  # by record id: why, for each name that was seen to be so


def decide(records: Sequence[Record], wanted: Wanted, known: Knowledge) -> Step:
    for record in records:
        if not record.physical_id and record.id not in known.searched:
            return Step(Action.FIND, record, "its create gave no id")
    current = next((r for r in records if r.state is State.CURRENT), None)
    if wanted.import_id and (importing := _judge_import(records, current, wanted.import_id, known)):
        return importing
    step = _judge(current, wanted, known) if current else Step(Action.CREATE, because="it does not exist yet")
    if step.action in (Action.KEEP, Action.REFRESH, Action.COMPARE):
        return step
    for earlier in reversed(records):
        if earlier is not current and (revival := _revive(earlier, wanted, known, step)):
            return revival
    return step


def _judge(record: Record, wanted: Wanted, known: Knowledge) -> Step:
    if record.external or wanted.external_id:
        return _judge_external(record, wanted)
    if record.marked:
        return Step(Action.REPLACE, record, "it was marked unhealthy")
    if record.implementation != wanted.resource_type.type_name:
        return Step(Action.REPLACE, record, f"it was a {record.implementation}")
    ours = record.operation == known.operation
    resuming = ours and record.status is Status.IN_PROGRESS and record.action is not Verb.DELETE
    seen = known.seen.get(record.id)
    if not seen and not resuming and (record.in_doubt or (known.converge and not ours)):
        return Step(Action.REFRESH, record)
    if seen and seen.health is Health.MISSING:
        return Step(Action.REPLACE, record, "it is missing")
    if seen and seen.health is Health.BROKEN:
        return _judge_broken(record, wanted, seen)
    if not (ours or known.healing) and wanted.resource_type.always_replaced(wanted.values):
        return Step(Action.REPLACE, record, "the template asks for a new one in every update")
    already_so = known.already_so.get(record.id, frozenset())
    restoring = _to_restore(record, wanted, ours=ours)
    to_put_back = None if known.healing else seen
    difference = compare(
        record,
        wanted,
        to_put_back,
        already_so,
        going_back=known.going_back,
        restoring=restoring,
        seen_impossible=known.impossible.get(record.id),
    )
    if record.id not in known.already_so and (fixed := difference.forcing | difference.immutable):
        names = frozenset(name for name in fixed if not has_unknown(difference.values.get(name)))
        if names and wanted.resource_type.declares("already_so"):
            return Step(Action.COMPARE, record, difference=difference._replace(names=names))
    step = _judge_difference(record, difference)
    if known.healing:
        return step
    copied = step.action is Action.KEEP and wanted.resource_type.copies_metadata(wanted.values)
    if copied and (resuming or record.metadata != wanted.metadata):
        return Step(Action.UPDATE, record, "to pass on its metadata section", step.difference)
    acted = ours and not resuming and record.id not in known.taken_up
    if step.action is Action.KEEP and (why := wanted.resource_type.must_update(record.thing, acted=acted)):
        because = why if isinstance(why, str) else "every update is passed on to it"
        return Step(Action.UPDATE, record, because, step.difference)
    return step


def _to_restore(record: Record, wanted: Wanted, *, ours: bool) -> frozenset[str]:
    """Return the names that have yet to bring back the snapshot. An earlier restore of the same one does not count.

    Nothing is left to do once this operation has set them, or for what an unfinished restore made anew.
    """
    if not wanted.restoring or record.written == wanted.written:
        return frozenset()
    settled = (n not in record.attempted and record.values.get(n) == wanted.values.get(n) for n in wanted.restoring)
    return frozenset() if ours and all(settled) else wanted.restoring


def _judge_import(records: Sequence[Record], current: Record | None, import_id: str, known: Knowledge) -> Step | None:
    """An import_id is acted on once. From then on the path is like any other, whatever becomes of its thing."""
    if any(import_id in (record.physical_id, record.import_id) and not record.external for record in records):
        return None
    if current is None or current.external:
        return Step(Action.IMPORT)
    if known.going_back:
        return None
    because = f"The stack has {current.physical_id} here, and import_id names another. Use a new name, or relink it."
    return Step(Action.STOP, current, because, kind=CauseKind.RESTRICTED)


def _judge_external(record: Record, wanted: Wanted) -> Step:
    if record.physical_id == wanted.external_id and record.implementation == wanted.resource_type.type_name:
        return Step(Action.KEEP, record)
    if record.external:
        return Step(Action.REPLACE, record, "its external_id changed; the external resource is left alone")
    advice = "Give its own id to stop managing it, or remove it in one update and add the external one in the next."
    return Step(
        Action.STOP,
        record,
        f"The stack made this resource, and external_id names another. {advice}",
        None,
        CauseKind.RESTRICTED,
    )


def _judge_broken(record: Record, wanted: Wanted, seen: Observation) -> Step:
    if wanted.resource_type.holds_data:
        because = f"It is broken ({seen.problem}) and holds data. Mend it, or mark it unhealthy to have it replaced."
        return Step(Action.STOP, record, because, kind=CauseKind.BROKEN_DATA)
    return Step(Action.REPLACE, record, f"it is broken: {seen.problem}")


def _judge_difference(record: Record, difference: Difference) -> Step:
    if difference.immutable:
        because = f"{_listed(difference.immutable)} cannot be changed once the resource exists."
        return Step(Action.STOP, record, because, difference, CauseKind.IMMUTABLE)
    if difference.forcing:
        return Step(Action.REPLACE, record, f"{_listed(difference.forcing)} cannot be changed in place", difference)
    if difference.impossible:
        return Step(Action.STOP, record, " ".join(difference.impossible), difference, CauseKind.IMPOSSIBLE)
    if difference.names:
        return Step(Action.UPDATE, record, f"to set {_listed(difference.names)}", difference)
    return Step(Action.KEEP, record, difference=difference)


def _revive(record: Record, wanted: Wanted, known: Knowledge, otherwise: Step) -> Step | None:
    if not record.physical_id or record.marked or record.implementation != wanted.resource_type.type_name:
        return None
    if record.external or wanted.external_id:
        return Step(Action.REVIVE, record, "it was here before") if record.physical_id == wanted.external_id else None
    if record.state is State.PENDING and record.operation == known.operation and record.doubt is Doubt.CUT_OFF:
        return Step(Action.REVIVE, record, "its create is under way")
    difference = compare(record, wanted, going_back=known.going_back)
    if difference.forcing or difference.immutable or difference.impossible:
        return None
    out_of_reach = otherwise.record and otherwise.record.id in known.impossible
    if difference.names and (otherwise.action is Action.UPDATE or out_of_reach):
        return None
    if _to_restore(record, wanted, ours=False) and difference.names.isdisjoint(wanted.restoring):
        return None  # it came from this snapshot, and has been used since
    if (
        otherwise.record
        and otherwise.record.operation != known.operation
        and wanted.resource_type.always_replaced(wanted.values)
    ):
        return None
    if not (seen := known.seen.get(record.id)):
        return Step(Action.REFRESH, record)
    if difference.names and not (record.made or seen.complete):
        return None  # its create may hang on the very thing that has now been changed
    return Step(Action.REVIVE, record, "it still exists and is sound") if _sound(record, seen) else None


def _sound(record: Record, seen: Observation) -> bool:
    if seen.health in (Health.MISSING, Health.BROKEN):
        return False
    if seen.building and not record.made and record.status is not Status.IN_PROGRESS:
        return False  # its create was cancelled or timed out, and may never end
    return record.made or seen.complete or (record.doubt is Doubt.CUT_OFF and record.state is State.PENDING)


def _listed(names: frozenset[str]) -> str:
    return ", ".join(sorted(names))
