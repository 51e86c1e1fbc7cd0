import pytest

from resources.contract import Effect, Impact
from stacks.plan.cause import CauseKind
from stacks.plan.gate import ONLY_DELETES, Call, Owner, Permit, Request, Rules, check
from stacks.plan.record import Record, State

DISK = Record("record", "db/disk", "Disk", "Disk", State.CURRENT, "disk-id", made=True, created=1)
DESTROYED, WIPED = Effect(Impact.DESTROYS, "it is deleted"), Effect(Impact.LOSES_DATA, "it is wiped")
REBOOT = Effect(Impact.INTERRUPTS, "it reboots")
ALONG, TAKEN = (
    Effect(Impact.LOSES_DATA, "a volume goes too", "other-id"),
    Effect(Impact.REACHES, "is taken", "other-id"),
)
DETACHED = Effect(Impact.INTERRUPTS, "a volume is detached", "other-id")
THEIRS, KEPT, GUARDED = Owner("x", other_stack=True), Owner("x", kept=True), Owner("x", protected=True)
PROTECTED = {"protected": ["db"]}


def confirmed(*allows):
    return {"confirmed": allows, "began": 5}


def ask(call, *effects, record=DISK, owner=None, **facts):
    return Request(call, record, effects, dict.fromkeys(effects, owner) if owner else {}, **facts)


TABLE = {
    "what the text plainly asks": (ask(Call.DELETE, DESTROYED, WIPED), {}, None),
    "an unowned part": (ask(Call.DELETE, ALONG), {}, None),
    # Restrictions
    "a restricted update": (ask(Call.UPDATE, restricted=["update"]), {}, CauseKind.RESTRICTED),
    "a restricted replacement": (ask(Call.REPLACE, restricted=["replace"]), {}, CauseKind.RESTRICTED),
    "deleting it first is replacing it": (ask(Call.DELETE_FIRST, restricted=["replace"]), {}, CauseKind.RESTRICTED),
    "a release is an update": (ask(Call.RELEASE, restricted=["update"]), {}, CauseKind.RESTRICTED),
    "another action is restricted": (ask(Call.UPDATE, restricted=["replace"]), {}, None),
    "an external thing in the way": (ask(Call.DELETE_FIRST, record=DISK.but(external=True)), {}, CauseKind.RESTRICTED),
    # Ownership
    "a cascade into another stack": (ask(Call.DELETE, ALONG, owner=THEIRS), {}, CauseKind.OTHER_STACK),
    "taking from another stack": (ask(Call.CREATE, TAKEN, owner=THEIRS), {}, CauseKind.OTHER_STACK),
    "which no preview allows": (
        ask(Call.DELETE, ALONG, owner=THEIRS),
        confirmed("loses data other-id"),
        CauseKind.OTHER_STACK,
    ),
    "interrupting another stack": (ask(Call.UPDATE, DETACHED, owner=THEIRS), {}, None),
    # Protection
    "a protected delete": (ask(Call.DELETE, DESTROYED), PROTECTED, CauseKind.PROTECTED),
    "a protected wipe": (ask(Call.UPDATE, WIPED), PROTECTED, CauseKind.PROTECTED),
    "a protected reboot": (ask(Call.UPDATE, REBOOT), PROTECTED, None),
    "a protected replacement that would retain": (ask(Call.REPLACE), PROTECTED, CauseKind.PROTECTED),
    "a protected thing losing its place": (ask(Call.DISPLACE), PROTECTED, CauseKind.PROTECTED),
    "a protected failed create": (ask(Call.REPLACE, record=DISK.but(made=False)), PROTECTED, None),
    "a replaced thing": (ask(Call.DELETE, DESTROYED, replaced=True), PROTECTED, None),
    "a replaced thing with data": (ask(Call.DELETE, DESTROYED, WIPED, replaced=True), PROTECTED, CauseKind.PROTECTED),
    "a protected target": (ask(Call.DELETE, ALONG, owner=GUARDED), {"protected": ["x"]}, CauseKind.PROTECTED),
    "a path that only begins alike": (ask(Call.DELETE, DESTROYED), {"protected": ["d"]}, None),
    "protection beats a preview": (
        ask(Call.UPDATE, WIPED),
        PROTECTED | confirmed("loses data disk-id"),
        CauseKind.PROTECTED,
    ),
    # The confirmed plan
    "a delete that was shown": (
        ask(Call.DELETE, DESTROYED, WIPED),
        confirmed("destroys disk-id", "loses data disk-id"),
        None,
    ),
    "a delete that was not": (ask(Call.DELETE, DESTROYED), confirmed(), CauseKind.UNCONFIRMED),
    "a wipe that was shown": (ask(Call.UPDATE, WIPED), confirmed("loses data disk-id"), None),
    "a wipe that was not": (ask(Call.UPDATE, WIPED), confirmed("destroys disk-id"), CauseKind.UNCONFIRMED),
    "a loss that has come since": (
        ask(Call.DELETE, DESTROYED, ALONG),
        confirmed("destroys disk-id"),
        CauseKind.UNCONFIRMED,
    ),
    "a reboot that was not shown": (ask(Call.UPDATE, REBOOT), confirmed(), None),
    "what the operation made": (ask(Call.DELETE, DESTROYED, record=DISK.but(created=6)), confirmed(), None),
    "a wipe under format 1": (ask(Call.UPDATE, WIPED), confirmed(ONLY_DELETES), None),
    "a delete shown under format 1": (ask(Call.DELETE, DESTROYED), confirmed(ONLY_DELETES, "record"), None),
    "a delete under format 1": (ask(Call.DELETE, DESTROYED), confirmed(ONLY_DELETES), CauseKind.UNCONFIRMED),
    # Retention
    "data deleted first": (ask(Call.DELETE_FIRST, WIPED, kept=True), {}, CauseKind.UNCONFIRMED),
    "a disk lost first": (ask(Call.DELETE_FIRST, ALONG), {}, CauseKind.UNCONFIRMED),
    "the disk of what is marked": (ask(Call.DELETE_FIRST, WIPED, record=DISK.but(marked="dead")), {}, None),
    "one that a failed create made": (ask(Call.DELETE_FIRST, ALONG, record=DISK.but(made=False)), {}, None),
    "the same, being shown": (ask(Call.DELETE_FIRST, WIPED, kept=True), {"being_shown": True}, None),
    "the same, confirmed": (ask(Call.DELETE_FIRST, WIPED, kept=True), confirmed("loses data disk-id"), None),
    "a kept thing going along": (ask(Call.DELETE, ALONG, owner=KEPT), {}, CauseKind.UNCONFIRMED),
    "the same, as shown": (ask(Call.DELETE, ALONG, owner=KEPT), confirmed("loses data other-id"), None),
}


@pytest.mark.parametrize(("asked", "rules", "refusal"), TABLE.values(), ids=TABLE)
def test_the_table(asked, rules, refusal):
    answer = check(asked, Rules(**rules))
    assert (None if answer == Permit(asked) else answer.kind) is refusal
