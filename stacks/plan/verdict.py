"""The one function that says what state a stack is in. Pages, metrics, notices and Anneal's own API all show it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from resources.contract import Health
from resources.values import masked
from stacks.plan.cause import Cause, CauseKind
from stacks.plan.decide import Action
from stacks.plan.paths import ancestors, join
from stacks.plan.record import Record, State, Status, Verb

SEEN = (CauseKind.DRIFTED, CauseKind.BROKEN, CauseKind.MISSING, CauseKind.MARKED, CauseKind.NEVER_MADE)  # by a check
STOPPED = "STOPPED"  # a status beside Heat's three: somebody stopped the operation


class Condition(StrEnum):
    """How a stack is, the gravest first."""

    STALLED = "stalled"  # its operation has no worker; this depends on the clock, so it is never stored
    FAILED = "failed"  # an operation did not complete, and nothing has made up for that
    MARKED = "marked"
    MISSING = "missing"
    BROKEN = "broken"
    UNSEEN = "unseen"  # the last check could not look at something
    UNSETTLED = "unsettled"  # a repair left it different from its revision
    DRIFTED = "drifted"
    # These need nobody's attention.
    CHANGING = "changing"
    UNKNOWN = "unknown"  # nothing is known to be wrong, and something is not known to be sound
    EMPTY = "empty"  # it was rolled back to nothing
    HEALTHY = "healthy"
    DELETED = "deleted"


_RANK = {condition: rank for rank, condition in enumerate(Condition)}
TROUBLED = tuple(condition for condition in Condition if _RANK[condition] < _RANK[Condition.CHANGING])


class Mismatch(NamedTuple):
    """A property that is not as it should be. Secrets are masked."""

    name: str
    wanted: Any
    actual: Any


class Remainder(NamedTuple):
    """The step that a repair has left for the next update at one path."""

    action: str
    because: str
    mismatches: Sequence[Sequence[Any]] = ()


@dataclass(frozen=True)
class Setback:
    """An operation that failed or was stopped."""

    operation: int
    action: str
    summary: str
    causes: Sequence[Cause] = ()
    stopped: bool = False


@dataclass(frozen=True)
class Facts:
    """All that a verdict depends on."""

    action: str  # with `status`, as Heat's API gives it
    status: str
    records: Sequence[Record] = ()
    wanted: Sequence[str] = ()  # the revision's top-level names
    reached: bool = True  # some revision has been reached
    changing: bool = False  # an operation is moving it toward a revision, or deleting it
    deleted: bool = False
    change: Setback | None = None  # what left it between revisions
    pause: Setback | None = None  # the suspend or resume that left it partly suspended
    last: Setback | None = None  # the last operation, if it failed
    remainders: Mapping[str, Remainder] = field(default_factory=dict)  # by path


@dataclass(frozen=True)
class Ailment:
    """Something that is wrong at one path."""

    path: str
    condition: Condition
    text: str
    mismatches: tuple[Mismatch, ...] = ()
    step: str = ""  # where it is unsettled, the `Action` of an update to the stack's own revision


@dataclass(frozen=True)
class Verdict:
    action: str  # with `status`, what to say was last done. Unlike in Heat's API, a check hides no failure
    status: str
    condition: Condition
    trouble: str = ""  # why it needs attention, in a sentence; empty if it does not
    setback: Setback | None = None  # the operation that is still a problem
    ailments: tuple[Ailment, ...] = ()  # the gravest first
    cut_off: tuple[str, ...] = ()  # the paths whose steps were under way when the setback was stopped

    @property
    def sound(self) -> bool:
        return self.condition not in TROUBLED

    @property
    def paths(self) -> set[str]:
        """The resources that need attention. A container is left out if something in it is listed."""
        causes = self.setback.causes if self.setback else ()
        paths = {cause.path for cause in causes if cause.path} | {ailment.path for ailment in self.ailments}
        paths.update(self.cut_off)
        return paths - {above for path in paths for above in ancestors(path)}


def judge(facts: Facts) -> Verdict:
    """Return a stack's verdict. The first rule that applies decides its condition."""
    if facts.deleted or facts.changing:
        return Verdict(facts.action, facts.status, Condition.DELETED if facts.deleted else Condition.CHANGING)
    found = [*_unhealthy(facts.records), *(() if facts.change else _unsettled(facts))]
    ailments = tuple(sorted(found, key=lambda ailment: _RANK[ailment.condition]))
    other = facts.last if facts.last and facts.last.action != Verb.CHECK else None
    if setback := facts.change or facts.pause or other:
        status = STOPPED if setback.stopped else Status.FAILED
        cut_off = tuple(r.path for r in facts.records if r.status is Status.FAILED) if setback.stopped else ()
        return Verdict(setback.action, status, Condition.FAILED, setback.summary, setback, ailments, cut_off)
    unseen = _unseen(facts)
    status = Status.FAILED if unseen else _status_without_setback(facts)
    if unseen and not (ailments and _RANK[ailments[0].condition] < _RANK[Condition.UNSEEN]):
        return Verdict(facts.action, status, Condition.UNSEEN, unseen.summary, unseen, ailments)
    if ailments:
        trouble = _first_of([f"{ailment.path}: {ailment.text}" for ailment in ailments])
        return Verdict(facts.action, status, ailments[0].condition, trouble, unseen, ailments)
    return Verdict(facts.action, status, _sound_condition(facts))


def _status_without_setback(facts: Facts) -> str:
    """A check that found something has done its job. Any other FAILED is that of a cancelled check or snapshot."""
    if facts.status != Status.FAILED:
        return facts.status
    return Status.COMPLETE if facts.last else STOPPED


def _sound_condition(facts: Facts) -> Condition:
    if not facts.reached:
        return Condition.EMPTY
    unknown = any(record.health is Health.UNKNOWN and not record.container for record in facts.records)
    return Condition.UNKNOWN if unknown else Condition.HEALTHY


def _unseen(facts: Facts) -> Setback | None:
    """Return the last check with only what it could not look at, unless a repair has dealt with all of that."""
    if not (last := facts.last) or last.action != Verb.CHECK:
        return None
    failed = {record.id for record in facts.records if record.status is Status.FAILED}
    causes = [c for c in last.causes if c.kind not in SEEN and (c.record_id in failed or not c.path)]
    return Setback(last.operation, last.action, _first_of(list(map(str, causes))), causes) if causes else None


def _unhealthy(records: Sequence[Record]) -> Iterator[Ailment]:
    for record in records:
        if record.state is not State.CURRENT or not record.unhealthy:
            continue
        drift = tuple(Mismatch(n, masked(record.values.get(n)), masked(seen)) for n, seen in record.drift.items())
        if mark := record.marked:
            text = mark if mark.startswith("Marked") else f"Marked unhealthy: {mark}"
            yield Ailment(record.path, Condition.MARKED, text, drift)
        else:
            yield Ailment(record.path, Condition(record.health), record.problem or f"It is {record.health}.", drift)


def _unsettled(facts: Facts) -> Iterator[Ailment]:
    """Yield where the records differ from the revision, as they do after a skip, move, relink or force revert."""
    current = {record.path: record for record in facts.records if record.state is State.CURRENT}
    wanted = dict.fromkeys([*facts.wanted, *(join(r.path, name) for r in current.values() for name in r.outline)])
    found = {path: _remaining(path, remainder) for path, remainder in facts.remainders.items() if path in current}
    moved = {record.moves[-1][0] for record in facts.records if record.moves and record.path not in wanted}
    absent = "The template has it, and the stack has no record of it."
    found |= {path: _apart(path, Action.CREATE, absent) for path in wanted if path not in current and path not in moved}
    for record in facts.records:
        path = record.path
        if path not in wanted and record.moves:
            found[path] = _apart(
                path, Action.MOVE, f"It was moved from {record.moves[-1][0]}, and the template lacks this path."
            )
        elif path not in wanted:
            found[path] = _apart(path, Action.DELETE, "The template does not have it. The next update removes it.")
        elif record.state is not State.CURRENT:
            other = "Another one is left from an unfinished change. The next update removes that."
            found.setdefault(path, _apart(path, Action.DELETE, other))
    around = {above for path in found for above in ancestors(path)}
    yield from (ailment for path, ailment in found.items() if path not in around)


def _remaining(path: str, remainder: Remainder) -> Ailment:
    action, because, mismatches = remainder
    what = "stop here" if action == Action.STOP else "change it" if action == Action.UPDATE else f"{action} it"
    text = f"The next update would {what} ({because.removesuffix('.')})."
    return Ailment(path, Condition.UNSETTLED, text, tuple(map(Mismatch._make, mismatches)), action)


def _apart(path: str, step: Action, text: str) -> Ailment:
    return Ailment(path, Condition.UNSETTLED, text, step=step)


def _first_of(texts: Sequence[str]) -> str:
    return texts[0] + (f" (and {len(texts) - 1} more)" if len(texts) > 1 else "")
