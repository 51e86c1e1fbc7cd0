"""The one rule for what is in a step's way. `resolve` finds the conflicts, and `_judge` answers each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from resources.contract import Blocker, Claim, Health
from resources.values import Unknown, leaves
from stacks.plan.diff import Wanted, compare
from stacks.plan.dispositions import Disposition, Dispositions
from stacks.plan.record import Record, State, Status, Verb
from stacks.plan.record_set import RecordSet
from stacks.plan.relations import (
    as_held,
    claims_of,
    holders_of,
    owner_or_holder,
    releasable_claims,
    users_of,
    with_range,
)

_STRANDED = "It cannot be deleted while {} is on it, and {}. Remove or change that too."
IN_TWO_UPDATES = "Have it given up in one update, and take it in the next."


class Purpose(Enum):
    TAKE = auto()  # to have something that only one can have: a claim, or whatever the cloud refused a step for
    CHANGE = auto()  # to update a thing in a way that others rely on it not to
    DELETE = auto()  # to delete a thing in clean-up
    DELETE_FIRST = auto()  # to delete a thing ahead of clean-up, with whatever cannot outlive it


class Answer(Enum):
    WAIT = auto()  # until the holder's disposition has changed; then ask again
    MOVE = auto()  # the holder is the very thing that is wanted, under another path
    RELEASE = auto()
    DELETE_FIRST = auto()
    REFUSE = auto()


@dataclass(frozen=True)
class Need:
    purpose: Purpose
    path: str
    record: Record | None = None  # what the step acts on; none if it is yet to be made
    claims: Sequence[Claim] = ()
    wanted: Wanted | None = None  # given if a holder that is just this may move here
    operation: int | None = None  # its number; given with `wanted`
    going: frozenset[str] = frozenset()  # the physical ids of all that is to be deleted first so far
    in_cycle: frozenset[str] = frozenset()  # the ids of the holders that wait for this step themselves
    asked: frozenset[str] = frozenset()  # the ids of the holders whose release did not help


@dataclass(frozen=True)
class Conflict:
    holder: Record | None  # none if the stack has no record that could give way
    claim: Claim | None = None  # the holder's
    blocker: Blocker | None = None  # if it was seen in the cloud, and not foretold by a claim

    @property
    def releasable(self) -> bool:
        return bool(self.claim and self.claim.releasable)


@dataclass(frozen=True)
class Resolution:
    answer: Answer
    conflict: Conflict
    target: Record | None  # what to wait for, move, release or delete


def resolve(
    need: Need, records: RecordSet, dispositions: Dispositions, blockers: Sequence[Blocker] = ()
) -> list[Resolution]:
    """Return what to do about each thing in the way of a need. An empty list means that the way is clear."""
    seen = (conflict for blocker in blockers for conflict in _behind(need, records, dispositions, blocker))
    conflicts = [*_foretold(need, records), *seen]
    return [found for conflict in conflicts if (found := _judge(need, conflict, records, dispositions))]


def _judge(need: Need, conflict: Conflict, records: RecordSet, dispositions: Dispositions) -> Resolution | None:
    """The first row that matches wins. None leaves it to the cloud, which may well allow both."""
    holder, claim = conflict.holder, conflict.claim

    def answer(what: Answer) -> Resolution:
        return Resolution(what, conflict, holder)

    can_let_go = holder and holder.path != need.path and conflict.releasable
    if conflict.blocker and conflict.blocker.overrun and not can_let_go:
        return None
    if holder is None:
        return answer(Answer.REFUSE)
    disposition = dispositions.of(holder)
    outgoing = disposition is Disposition.OUTGOING
    refusal = answer(Answer.REFUSE) if conflict.blocker or (claim and not claim.enforced) else None
    if need.purpose is Purpose.DELETE and not outgoing:
        movable = need.record and _can_move_off(holder, need.record, records, dispositions)
        return Resolution(Answer.DELETE_FIRST, conflict, need.record) if movable else refusal
    if need.purpose is Purpose.TAKE or (need.purpose is Purpose.CHANGE and not conflict.releasable):
        if need.record and holder.id == need.record.id:
            return None
        if disposition is Disposition.STAYING:
            return refusal
        if not outgoing and holder.id not in need.in_cycle:
            return answer(Answer.WAIT)
        if claim and not outgoing and any(needed.momentary and needed.collides(claim) for needed in need.claims):
            return refusal  # the cloud may not let it take hold again afterwards
        if _has_left(need, holder, records, dispositions) and _is_wanted_here(need, conflict, holder):
            return answer(Answer.MOVE)
    if not (holder.physical_id or conflict.blocker):
        return None
    if need.purpose is not Purpose.DELETE and conflict.releasable and _will_release(need, holder, outgoing):
        return answer(Answer.RELEASE)
    spare = holder.state is not State.CURRENT and disposition is not Disposition.CHANGING
    if need.purpose is Purpose.DELETE_FIRST or ((outgoing or spare) and not holder.external):
        return answer(Answer.DELETE_FIRST)
    return refusal


def _will_release(need: Need, holder: Record, outgoing: bool) -> bool:
    """False for a holder that has been asked in vain, or is being deleted.

    Where many must give way at once there is no second try, so one whose create was given up is not asked at all.
    """
    running = holder.status is Status.IN_PROGRESS
    abandoned = need.purpose is Purpose.DELETE_FIRST and not holder.made and (outgoing or not running)
    return not (holder.id in need.asked or abandoned or (running and holder.action is Verb.DELETE))


def is_unsound(record: Record) -> bool:
    """True if the thing is unfinished, marked or broken. One that will not release a claim is then deleted first."""
    return not record.made or bool(record.marked) or record.health is Health.BROKEN


def _has_left(need: Need, holder: Record, records: RecordSet, dispositions: Dispositions) -> bool:
    """True if the holder has no place at its own path any longer.

    One that this operation replaces does not count. Whether its successor is there yet is a race that no preview knows.
    """
    if holder.path == need.path or dispositions.unwanted(holder.path):
        return holder.path != need.path
    successor = records.current(holder.path)
    just_replaced = successor and (successor.operation, successor.action) == (need.operation, Verb.CREATE)
    return holder.state is State.RETIRED and not just_replaced


def _is_wanted_here(need: Need, conflict: Conflict, holder: Record) -> bool:
    """True if the holder could become what is wanted without being replaced."""
    wanted = need.wanted
    if not (wanted and holder.made and holder.implementation == wanted.resource_type.type_name):
        return False
    difference = compare(holder.but(attempted={}, released=()), wanted)
    alike = not (difference.forcing or difference.immutable or difference.impossible)
    return alike and not holder.marked and not (conflict.releasable and difference.names - {"name"})


def _can_move_off(occupant: Record, going: Record, records: RecordSet, dispositions: Dispositions) -> bool:
    """True if the occupant, made again, would land on a range that takes over from the one that goes."""
    named = list(leaves(list(occupant.values.values())))
    if occupant.external or going.physical_id in named:
        return False
    return any(not any(map(claim.covers, named)) for claim, _ in successors(going, records, dispositions))


def successors(going: Record, records: RecordSet, dispositions: Dispositions) -> list[tuple[Claim, Record]]:
    """Return each range of an outgoing record that a staying one takes over, with that record."""
    return [
        (claim, other)
        for claim in claims_of(records.type_of(going), going)
        if claim.cidr and not claim.releasable
        for other, held in holders_of(records, claim.kind, claim.key)
        if held.can_stand_in_for(claim) and other.state is State.CURRENT and not dispositions.to_delete(other)
    ]


def may_strand(going: Record, records: RecordSet, dispositions: Dispositions) -> bool:
    """True for a range that goes while other things stay. The cloud may have put those on it without being told to."""
    return bool(dispositions.built) and any(claim.cidr for claim in claims_of(records.type_of(going), going))


def stranded(going: Record, records: RecordSet, dispositions: Dispositions, blockers: Sequence[Blocker]) -> str:
    """Return why a previewed delete would be refused: a thing of the stack is in its way, and is left as it is."""
    taken_over = successors(going, records, dispositions)
    why = "it cannot move" if taken_over else "no other range takes over"
    if not taken_over and (newcomer := _newcomer_on(going, records)):
        return _STRANDED.format(newcomer.path, why)
    for holder in filter(None, (records.owner(blocker.id) or records.get(blocker.token) for blocker in blockers)):
        rewired = holder.id in records.predicted and holder.id not in records.predicted_in_place
        if dispositions.of(holder) is Disposition.STAYING and not (rewired or holder.released):
            return _STRANDED.format(holder.path, why)
    return ""


def _newcomer_on(going: Record, records: RecordSet) -> Record | None:
    """Return a thing that a preview has made, and to which the cloud would give an address from the range that goes.

    IPv6 is left out, as the cloud deletes some such ranges from under what is on them.
    """
    for claim in claims_of(records.type_of(going), going) if going.is_live else ():
        for user in users_of(records, claim.key) if "." in claim.cidr else ():
            of_user = records.type_of(user)
            if isinstance(user.physical_id, Unknown) and of_user and claim.key in of_user.draws_on(user.values):
                return user
    return None


def deadlock(need: Need, records: RecordSet) -> str:
    """Return why the cloud will refuse a step that has stopped waiting in a cycle, as when two things swap names."""
    for conflict in _foretold(need, records) if need.in_cycle else ():
        holder, claim = conflict.holder, conflict.claim
        if holder and claim and holder.id in need.in_cycle and holder.is_live and not (claim.releasable or claim.cidr):
            return f"It needs the {claim}, and {holder.path} can give that up only after this step. {IN_TWO_UPDATES}"
    return ""


def _foretold(need: Need, records: RecordSet) -> Iterator[Conflict]:
    """Yield the conflicts that the records show: rivals for a claim, and claims on a thing that is to go."""
    own = need.record.id if need.record else ""
    for claim in need.claims:
        wanted = with_range(records, claim)
        rivals = ((who, as_held(records, who, held)) for who, held in holders_of(records, claim.kind, claim.key))
        yield from (Conflict(holder, held) for holder, held in rivals if holder.id != own and held.collides(wanted))
    if need.record and need.purpose is Purpose.DELETE_FIRST:
        going = need.record.physical_id
        yield from (Conflict(*held) for held in releasable_claims(records, users_of(records, going), {going}))


def _behind(need: Need, records: RecordSet, dispositions: Dispositions, blocker: Blocker) -> list[Conflict]:
    """Return the records that could remove a blocker, by the gentlest means that there is."""
    owner, parent = records.owner(blocker.id), records.owner(blocker.held_by)
    if need.purpose is Purpose.DELETE and owner:
        return [Conflict(owner, None, blocker)]
    near = [*filter(None, [owner_or_holder(records, blocker)]), *users_of(records, blocker.id)]
    if not _stands_on(records, owner, need.record) and (claims := releasable_claims(records, near, need.going)):
        return [Conflict(holder, claim, blocker) for holder, claim in claims]
    beside = users_of(records, need.record.physical_id) if need.record else []
    for other in (*near, *users_of(records, blocker.held_by), *beside):
        # A server can only detach a port that the stack owns, which leaves the port in the way.
        able = other.physical_id and not other.external and not (owner and other is parent)
        if able and (of_other := records.type_of(other)) and (claim := of_other.hold_on(other.thing, blocker)):
            return [Conflict(other, claim, blocker)]
    outgoing_parent = parent if parent and dispositions.of(parent) is Disposition.OUTGOING else None
    return [
        Conflict(owner or _maker(records, blocker) or _link(need, records, blocker) or outgoing_parent, None, blocker)
    ]


def _stands_on(records: RecordSet, holder: Record | None, going: Record | None) -> bool:
    """True if the holder has a claim on the thing that it cannot release, as a trunk has on its parent port."""
    if not (holder and going):
        return False
    claims = claims_of(records.type_of(holder), holder)
    return any(claim.key == going.physical_id and not claim.releasable for claim in claims)


def _maker(records: RecordSet, blocker: Blocker) -> Record | None:
    """Return the record whose failed create made nothing but this part, such as a server's port."""
    maker = records.get(blocker.token)
    return maker if maker and not maker.physical_id else None


def _link(need: Need, records: RecordSet, blocker: Blocker) -> Record | None:
    """Return the record that joins the step's thing to the blocker's, such as the interface behind a router's port."""
    joining = {user.id for user in users_of(records, need.record.physical_id)} if need.record else set()
    links = (user for other in (blocker.held_by, blocker.id) for user in users_of(records, other))
    return next((link for link in links if link.id in joining and link.physical_id), None)
