"""What the records alone say of a call's effects: what it removes, what goes with that, and what is spared."""

from collections.abc import Collection, Iterator, Sequence

from resources.contract import SPARING, Claim, Effect, Health, Impact
from resources.values import Unknown
from stacks.plan.dispositions import Disposition, Dispositions
from stacks.plan.gate import LOSSES, Call, Owner
from stacks.plan.paths import within_any
from stacks.plan.record import Record
from stacks.plan.record_set import RecordSet
from stacks.plan.relations import attached_to, goes_with, is_link, releasable_claims, users_of

DESTROYED = Effect(Impact.DESTROYS, "it is deleted")
DATA_LOST = Effect(Impact.LOSES_DATA, "the data in it is lost")


def removes(records: RecordSet, call: Call, record: Record) -> bool:
    """True if the call ends in the delete of a thing that the stack owns and that may exist."""
    if call is Call.REPLACE and records.is_retained(record):
        return False
    exists = record.physical_id and not isinstance(record.physical_id, Unknown) and record.health is not Health.MISSING
    owned = exists and not (record.container or record.external)
    return bool(owned) and call in (Call.REPLACE, Call.DELETE, Call.DELETE_FIRST)


def plain_effects(records: RecordSet, call: Call, record: Record) -> list[Effect]:
    """Return the effects that any such call has, whatever the type declares."""
    if isinstance(record.physical_id, Unknown) and call in (Call.DELETE, Call.DELETE_FIRST):
        return [DESTROYED]  # a preview has made it, such as a rolling update's spare, and protection holds for it too
    if not (record.is_live and removes(records, call, record)):
        return []
    resource_type = records.type_of(record)
    holds_data = resource_type and resource_type.holds_data and not resource_type.lists_losses
    return [DESTROYED, DATA_LOST] if holds_data and record.deletion_policy != "Snapshot" else [DESTROYED]


def on_dependents(records: RecordSet, record: Record, named: Collection[str]) -> Iterator[Effect]:
    """Yield the loss of each of the stack's things that a delete takes along, but for those with an id in `named`."""
    for user in users_of(records, record.physical_id):
        # A link's id is that of something that stays, and what can let go of the thing does so first.
        lost = user.is_live and not (is_link(records, user) or releasable_claims(records, [user], {record.physical_id}))
        if lost and user.physical_id not in named and goes_with(records, user, record.physical_id):
            yield Effect(Impact.DESTROYS, f"{user.path} goes with it", user.physical_id, records.kind_of(user))


def is_target(records: RecordSet, record: Record, effect: Effect) -> bool:
    return record.physical_id == effect.target and effect.target_kind in ("", records.kind_of(record))


def own_target(records: RecordSet, record: Record, effect: Effect) -> Record | None:
    """Return the stack's other record on which an effect of a step on `record` falls, if there is one."""
    candidates = (other for other in records.with_id(effect.target) if other.id != record.id)
    return next((other for other in candidates if is_target(records, other, effect)), None)


def owner_in_stack(
    records: RecordSet, dispositions: Dispositions, protected: Sequence[str], record: Record, effect: Effect
) -> Owner | None:
    """Return what the gate needs to know of an effect's target; None if it is not one of the stack's records."""
    if not (own := own_target(records, record, effect)):
        return None
    holds_data = own.is_live and (resource_type := records.type_of(own)) and resource_type.holds_data
    kept = own.external or own.guarded or bool(holds_data) or dispositions.retains(records, own)
    outgoing = dispositions.of(own) is Disposition.OUTGOING
    replaced = outgoing and effect.impact is Impact.DESTROYS and not dispositions.unwanted(own.path)
    guarded = within_any(own.path, protected) and not replaced
    return Owner(own.path, protected=guarded, kept=kept and effect.impact in LOSSES)


def sparing(records: RecordSet, dispositions: Dispositions, record: Record, effect: Effect) -> Claim | None:
    """Return the claim to release before a delete, if that saves a target which the stack wants, retains or borrows."""
    if not (own := effect.spared_by and own_target(records, record, effect)):
        return None
    stays = dispositions.of(own) is not Disposition.OUTGOING or own.external or dispositions.retains(records, own)
    return Claim(SPARING, effect.target, effect.spared_by, releasable=True) if stays else None


def is_spared(
    records: RecordSet, dispositions: Dispositions, protected: Sequence[str], call: Call, record: Record, effect: Effect
) -> bool:
    """True if the target will be out of harm's way by the time of the call, or has a step of its own that says so."""
    attached = attached_to(records, effect.target)
    others = [holder for holder in attached if holder.id != record.id]
    own = own_target(records, record, effect)
    if call in (Call.CREATE, Call.UPDATE):  # what the stack itself owns or holds is for the conflict rule
        return effect.impact is Impact.REACHES and bool(others or (own and not own.external))
    if call is Call.REPLACE and attached:
        return True  # the successor may take it; if it does not, the gate is asked again before the delete
    if (record.id, effect.target) in records.predicted_released or sparing(records, dispositions, record, effect):
        return True
    detached = (dispositions.of(h) is Disposition.OUTGOING and not records.is_retained(h) for h in others)
    if call is Call.DELETE and others and len(others) == len(attached) and all(detached):
        return True  # its attachments are deleted first
    if effect.impact is Impact.REACHES and own:
        return not own.external
    if not own or own.external or own.guarded or dispositions.retains(records, own) or within_any(own.path, protected):
        return False
    return call is Call.REPLACE or dispositions.of(own) is Disposition.OUTGOING
