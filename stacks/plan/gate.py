"""The gate: the one check that every changing call passes before it reaches the cloud."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from types import MappingProxyType
from typing import NamedTuple

from resources.contract import Claim, Effect, Health, Impact
from resources.values import leaves
from stacks.plan.cause import CauseKind
from stacks.plan.healing import HealScope
from stacks.plan.paths import within_any
from stacks.plan.record import Record, State

LOSSES = (Impact.DESTROYS, Impact.LOSES_DATA)
ONLY_DELETES = "only deletes"  # marks a plan that format 1 stored: it has the ids of the records that go, and no keys


class Call(StrEnum):
    CREATE = "create"
    IMPORT = "import"  # it changes nothing, and makes the thing the stack's own
    UPDATE = "update"
    RELEASE = "release"
    REPLACE = "replace"  # asked before the successor is made, so that none is made in vain
    DISPLACE = "displace"  # it loses its place or a claim now, and is deleted or retained in clean-up
    DELETE = "delete"
    DELETE_FIRST = "delete first"  # before a successor exists, so that no rollback brings it back
    PAUSE = "pause"  # suspend or resume
    SNAPSHOT = "snapshot"  # take one, or delete one


_REMOVALS = (Call.REPLACE, Call.DISPLACE, Call.DELETE, Call.DELETE_FIRST)


class Rules(NamedTuple):
    """What holds for a whole operation."""

    protected: Sequence[str] = ()  # paths; "" is the whole stack
    confirmed: Collection[str] | None = None  # `Preview.allows`, if a person confirmed a preview
    began: float = 0.0  # what was made since then cannot have been in that preview
    being_shown: bool = False  # this is the preview, so whatever needs confirming may go on
    healing: HealScope | None = None  # in a heal, all that it may touch

    def protects(self, path: str) -> bool:
        return within_any(path, self.protected)


@dataclass(frozen=True)
class Owner:
    """Whose the target of an effect is."""

    name: str  # as a sentence names it: "member of stack back"
    other_stack: bool = False
    protected: bool = False
    kept: bool = False  # it is to be retained, or holds data and is still wanted


class Request(NamedTuple):
    """A changing call, with all that the gate needs to know of it."""

    call: Call
    record: Record
    effects: tuple[Effect, ...] = ()
    owners: Mapping[Effect, Owner] = MappingProxyType({})  # for the effects whose target a stack owns
    restricted: Collection[str] = ()  # the environment's restricted_actions at the record's path
    kept: bool = False  # it holds data, or is to be retained
    replaced: bool = False  # another record has taken its place or, at a release, is about to
    taken_over: tuple[str, ...] = ()  # the ids of the stack's own records whose things become part of this one
    sparing: tuple[Claim, ...] = ()  # to release before a delete, so that it does not take their things along


class Permit(NamedTuple):
    """Proof that a call has passed the gate. Only `check` makes one, and nothing is sent without one."""

    request: Request

    @property
    def record_id(self) -> str:
        return self.request.record.id


@dataclass(frozen=True)
class Refusal:
    kind: CauseKind
    message: str


def check(request: Request, rules: Rules) -> Permit | Refusal:
    """Return a permit for the call, or the first reason against it."""
    for rule in (_restrictions, _ownership, _protection, _healing, _confirmed_plan, _retention, _imported):
        if refusal := rule(request, rules):
            return refusal
    return Permit(request)


def plan_key(effect: Effect, physical_id: str) -> str:
    """Return how a confirmed plan lists an effect of a step on the thing with this id."""
    return f"{effect.impact} {effect.target or physical_id}"


def _restrictions(request: Request, _: Rules) -> Refusal | None:
    record, call = request.record, request.call
    if not (request.restricted or record.external):
        return None
    if call is Call.DELETE_FIRST and record.external:
        message = f"{record.path} is in the way, and has an external_id, so it is never deleted."
    elif call in (Call.UPDATE, Call.REPLACE) and call in request.restricted:
        message = f"{call} is restricted for this resource by the environment."
    elif call is Call.RELEASE and Call.UPDATE in request.restricted and not request.replaced:
        message = f"{record.path} is in the way, and the environment restricts updating it."
    elif call is Call.DELETE_FIRST and Call.REPLACE in request.restricted and record.state is State.CURRENT:
        message = f"{record.path} is in the way, and the environment restricts replacing it." if record.is_live else ""
    else:
        message = ""
    return Refusal(CauseKind.RESTRICTED, message) if message else None


def _ownership(request: Request, _: Rules) -> Refusal | None:
    for effect, owner in request.owners.items():
        if owner.other_stack and effect.impact is not Impact.INTERRUPTS:
            harm = effect.detail if owner.name in effect.detail else f"{effect.detail}, which is {owner.name}"
            message = f"Going on would harm another stack: {harm}. Change that stack first."
            return Refusal(CauseKind.OTHER_STACK, message)
    return None


def _protection(request: Request, rules: Rules) -> Refusal | None:
    """What has been replaced already may go, as long as no data goes with it."""
    if not (rules.protected or request.owners):
        return None
    protected = rules.protects(request.record.path)
    removal = Refusal(CauseKind.PROTECTED, f"{request.record.path} is protected from deletion and replacement. {_LIFT}")
    if protected and request.call in (Call.REPLACE, Call.DISPLACE) and request.record.is_live:
        return removal
    for effect in request.effects:
        owner = request.owners.get(effect)
        if owner and owner.protected and effect.impact is not Impact.INTERRUPTS:
            return Refusal(CauseKind.PROTECTED, f"{owner.name} is protected, and {effect.detail}. {_LIFT}")
        exempt = request.replaced and effect.impact is Impact.DESTROYS
        if effect.impact in LOSSES and not exempt and protected:
            if request.call is not Call.UPDATE:
                return removal
            return Refusal(CauseKind.PROTECTED, f"{request.record.path} is protected, and {effect.detail}. {_LIFT}")
    return None


def _healing(request: Request, rules: Rules) -> Refusal | None:
    """Nobody sees a heal beforehand, so it does only what its scope allows."""
    if rules.healing is None or not (harm := _beyond_healing(request, rules, rules.healing)):
        return None
    return Refusal(CauseKind.RESTRICTED, f"Healing would {harm}.")


def _beyond_healing(request: Request, rules: Rules, scope: HealScope) -> str:
    record, path = request.record, request.record.path
    if why := "is protected" if rules.protects(path) else scope.barred.get(path):
        return f"change {path}, which {why}"
    if path not in scope.failed and path not in scope.following:
        return f"change {path}, which has not failed"
    if record.created >= rules.began and request.call is Call.DELETE:
        return ""  # the heal made it, and turned out not to need it
    written_off = path in scope.failed and record.health is Health.BROKEN
    if request.call in _REMOVALS and record.is_live and not (written_off or path in scope.parts):
        return f"replace {path}, which has not failed"
    for effect in request.effects:
        own_disk = written_off and path in scope.disks and not effect.target
        if effect.impact is Impact.LOSES_DATA and not own_disk:
            return f"lose data of {path}: {effect.detail}"
        owner = request.owners.get(effect)
        if effect.impact is Impact.REACHES or (owner and (owner.protected or owner.other_stack)):
            return f"reach beyond {path}: {effect.detail}"
    return ""


def _confirmed_plan(request: Request, rules: Rules) -> Refusal | None:
    record, plan = request.record, rules.confirmed
    if plan is None or record.created >= rules.began:
        return None
    for effect in request.effects:
        listable = _destroys_it(effect) or ONLY_DELETES not in plan
        if effect.impact in LOSSES and listable and not _shown(effect, record, plan):
            what = _loss(effect, record)
            message = f"Going on would {what}, and the confirmed preview did not show that. Preview again."
            return Refusal(CauseKind.UNCONFIRMED, message)
    return None


def _retention(request: Request, rules: Rules) -> Refusal | None:
    """A template does not plainly ask to lose data early, or as a side effect. Only a person can allow that."""
    record = request.record
    if rules.being_shown or not (request.owners or request.call is Call.DELETE_FIRST):
        return None
    for effect in request.effects:
        if effect.impact not in LOSSES or _shown(effect, record, rules.confirmed or ()):
            continue
        if (owner := request.owners.get(effect)) and owner.kept:
            return Refusal(CauseKind.UNCONFIRMED, f"{owner.name} would be lost, as {effect.detail}. {_CONFIRM}")
        if request.call is not Call.DELETE_FIRST:
            continue
        if request.kept:
            message = f"{record.path} must be deleted first, and it holds data or is to be retained. {_CONFIRM}"
            return Refusal(CauseKind.UNCONFIRMED, message)
        if effect.impact is Impact.LOSES_DATA and not _written_off(effect, record):
            return Refusal(
                CauseKind.UNCONFIRMED, f"{record.path} must be deleted first, and {effect.detail}. {_CONFIRM}"
            )
    return None


def _imported(request: Request, rules: Rules) -> Refusal | None:
    """What was made by hand cannot be made again from a template, so no template alone asks to lose it."""
    record = request.record
    for effect in request.effects if record.guarded and not rules.being_shown else ():
        if effect.impact in LOSSES and not _shown(effect, record, rules.confirmed or ()):
            harm = _loss(effect, record)
            return Refusal(CauseKind.UNCONFIRMED, f"Going on would {harm}, which was imported. {_IMPORTED}")
    return None


def _destroys_it(effect: Effect) -> bool:
    return effect.impact is Impact.DESTROYS and not effect.target


def _loss(effect: Effect, record: Record) -> str:
    """Return the words that follow "Going on would"."""
    return f"destroy {record.path}" if _destroys_it(effect) else f"harm {record.path} ({effect.detail})"


def _written_off(effect: Effect, record: Record) -> bool:
    """True for the own disk of what is marked or broken, and for whatever an unfinished create made for itself."""
    if not record.made:
        return effect.target not in leaves(dict(record.values))
    return not effect.target and (bool(record.marked) or record.health is Health.BROKEN)


def _shown(effect: Effect, record: Record, plan: Collection[str]) -> bool:
    return plan_key(effect, record.physical_id) in plan or (ONLY_DELETES in plan and record.id in plan)


_LIFT = "Lift the protection first."
_CONFIRM = "Confirm that in a preview."
_IMPORTED = (
    "To keep it in the cloud, first give it deletion_policy Retain with an update. To lose it, first take its "
    "import_id out with an update, or confirm a preview: in the dashboard, or by its checksum."
)
