"""What `decide` makes of a change that is already so, or that the cloud can never make."""

import pytest

from resources.contract import Health, Observation, ResourceType
from resources.schema import Integer, Property, Text
from stacks.plan.decide import Action, Knowledge, decide
from stacks.plan.diff import Wanted
from stacks.plan.record import Doubt, Record, State, Status


class Disk(ResourceType):
    type_name = "Disk"
    properties = {"zone": Text(), "hints": Property(), "size": Integer(updatable=True)}

    def already_so(self, ctx, thing, change):
        raise AssertionError("deciding is pure")

    def impossible(self, thing, change):
        return {"size": "It cannot shrink."} if change.values["size"] < thing.values["size"] else {}


def disk(**fields):
    values = {"size": 2}
    record = Record("r", "disk", "Disk", "Disk", State.CURRENT, "id", made=True, status=Status.COMPLETE)
    return record.but(written=values, values=values, **fields)


def step(record, wanted, **known):
    values = {"size": 2, **wanted}
    return decide([record], Wanted(Disk(), values, values), Knowledge(9, **{"seen": {}, **known}))


@pytest.mark.parametrize(
    ("wanted", "known", "action"),
    [
        ({"zone": "a"}, {}, Action.COMPARE),
        ({"zone": "a"}, {"already_so": {"r": {"zone"}}}, Action.KEEP),
        ({"zone": "a", "size": 3}, {"already_so": {"r": {"zone"}}}, Action.UPDATE),
        ({"zone": "a"}, {"already_so": {"r": set()}}, Action.REPLACE),
        ({"zone": "a", "hints": {"x": 1}}, {"already_so": {"r": {"zone"}}}, Action.REPLACE),
        *(({"hints": empty}, {}, Action.KEEP) for empty in ({}, [], "")),
        *(({"hints": value}, {}, Action.COMPARE) for value in (0, False)),
        ({"size": 1}, {}, Action.STOP),
        ({"size": 1}, {"going_back": True}, Action.KEEP),
    ],
)
def test_the_table(wanted, known, action):
    assert step(disk(), wanted, **known).action is action


def test_going_back_records_the_size_that_stays_and_says_so():
    difference = step(disk(), {"size": 1}, going_back=True).difference
    assert (difference.values, difference.staying) == ({"size": 2}, ("size stays as it is. It cannot shrink.",))


def test_drift_that_cannot_be_put_back_is_left_on_show():
    found = step(disk(doubt=Doubt.ASKED), {}, seen={"r": Observation(Health.HEALTHY, values={"size": 5})})
    assert (found.action, found.difference.values, len(found.difference.staying)) == (Action.KEEP, {"size": 2}, 1)


@pytest.mark.parametrize(("building", "action"), [(False, Action.REVIVE), (True, Action.CREATE)])
def test_a_create_that_was_given_up_is_not_waited_for_again(building, action):
    record = disk().but(state=State.PENDING, made=False, doubt=Doubt.CUT_OFF, status=Status.FAILED)
    assert step(record, {}, seen={"r": Observation(Health.HEALTHY, building=building)}).action is action


def test_a_record_knows_its_path_in_each_revision():
    record = disk().moved("b", 1).moved("c", 3)
    assert [record.path_in(number) for number in (1, 2, 3, 4)] == ["disk", "b", "b", "c"]
