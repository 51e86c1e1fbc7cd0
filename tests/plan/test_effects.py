import pytest

from resources.contract import Claim, Effect, Health, Impact, ResourceType
from resources.schema import Text
from stacks.plan.dispositions import Dispositions
from stacks.plan.effects import DATA_LOST, DESTROYED, is_spared, on_dependents, owner_in_stack, plain_effects
from stacks.plan.gate import Call, Owner
from stacks.plan.record import Record, State, Status
from stacks.plan.record_set import RecordSet


class Box(ResourceType):
    type_name, kind = "Box", "box"
    properties = {"inside": Text(), "holds": Text()}
    goes_with = ("inside",)

    def claims(self, values):
        return [Claim("box", values["holds"], "holds", releasable=True)] if "holds" in values else []


class Disk(Box):
    type_name, kind, holds_data = "Disk", "disk", True


def thing(path, type_name="Box", **values):
    record = Record(path, path, type_name, type_name, State.CURRENT, f"{path}-id", made=True, status=Status.COMPLETE)
    return record.but(values=values)


def stack_of(*records):
    return RecordSet(records, {"Box": Box(), "Disk": Disk()})


BOX, DISK = thing("box"), thing("disk", "Disk")
PLAIN = {
    "a delete destroys": (Call.DELETE, BOX, [DESTROYED]),
    "and loses what a disk holds": (Call.DELETE_FIRST, DISK, [DESTROYED, DATA_LOST]),
    "unless it is saved first": (Call.DELETE, DISK.but(deletion_policy="Snapshot"), [DESTROYED]),
    "a replacement does the same": (Call.REPLACE, DISK, [DESTROYED, DATA_LOST]),
    "unless the original is retained": (Call.REPLACE, DISK.but(deletion_policy="Retain"), []),
    "retaining does not help what must go first": (Call.DELETE_FIRST, BOX.but(deletion_policy="Retain"), [DESTROYED]),
    "what is gone loses nothing": (Call.DELETE, DISK.but(health=Health.MISSING), []),
    "nor does what is external": (Call.DELETE, DISK.but(external=True), []),
    "an update is for the type to judge": (Call.UPDATE, DISK, []),
}


@pytest.mark.parametrize(("call", "record", "effects"), PLAIN.values(), ids=PLAIN)
def test_what_any_such_call_does(call, record, effects):
    assert plain_effects(stack_of(record), call, record) == effects


@pytest.mark.parametrize(
    ("values", "lost"),
    [({"inside": "box-id"}, ["part-id"]), ({"holds": "box-id"}, []), ({"inside": "box-id", "holds": "box-id"}, [])],
)
def test_a_delete_takes_along_what_is_inside_and_cannot_let_go(values, lost):
    assert [effect.target for effect in on_dependents(stack_of(BOX, thing("part", **values)), BOX, ())] == lost


ON_PART = Effect(Impact.DESTROYS, "part goes with it", "part-id")
PART, STAYING, OUTGOING = thing("part"), {"": {"part"}}, {"": set()}
TARGETS = {  # the part, the dispositions and the protected paths; whether it is spared, and its owner
    "one that is wanted": (PART, Dispositions(STAYING), [], False, Owner("part")),
    "one that goes in a step of its own": (PART, Dispositions(OUTGOING), [], True, Owner("part")),
    "a protected one": (PART, Dispositions(OUTGOING), ["part"], False, Owner("part", protected=True)),
    "a retained one": (PART.but(deletion_policy="Retain"), Dispositions(OUTGOING), [], False, Owner("part", kept=True)),
    "one that is to be retained": (PART, Dispositions(STAYING, retained={"part"}), [], False, Owner("part", kept=True)),
    "one with data": (thing("part", "Disk"), Dispositions(STAYING), [], False, Owner("part", kept=True)),
    "a stranger": (thing("other"), Dispositions(STAYING), [], False, None),
}


@pytest.mark.parametrize(("part", "dispositions", "protected", "spared", "owner"), TARGETS.values(), ids=TARGETS)
def test_the_target_of_a_side_effect(part, dispositions, protected, spared, owner):
    records = stack_of(BOX, part)
    assert is_spared(records, dispositions, protected, Call.DELETE, BOX, ON_PART) == spared
    assert owner_in_stack(records, dispositions, protected, BOX, ON_PART) == owner
