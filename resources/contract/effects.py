"""What a step does that a person should know beforehand. Previews, protection and confirmations all read these."""

from dataclasses import dataclass
from enum import StrEnum

SPARING = "right to delete"  # the kind of the claim that `Effect.spared_by` stands for


class Impact(StrEnum):
    INTERRUPTS = "interrupts"  # it stops working for a while: a reboot, a resize, a detach
    DESTROYS = "destroys"  # the thing goes
    LOSES_DATA = "loses data"  # a volume is deleted, or a disk is rebuilt or restored over
    REACHES = "reaches"  # something that the stack does not own is changed, or goes along


@dataclass(frozen=True)
class Effect:
    """One consequence of a step, for the thing itself or, with a `target`, for another thing.

    Effect(Impact.LOSES_DATA, "the rebuild wipes its disk")
    Effect(Impact.LOSES_DATA, "its boot volume is deleted with it", target=volume_id, target_kind="volume")
    """

    impact: Impact
    detail: str  # a clause for the preview; secrets in it are scrubbed
    target: str = ""  # the physical id of the other thing
    target_kind: str = ""  # what a `Reference` calls the other thing
    takes_over: bool = False  # the target becomes part of this thing, so whatever had it before must not delete it
    spared_by: str = ""  # a property: the target of a delete is spared if a `SPARING` claim of that is released first
