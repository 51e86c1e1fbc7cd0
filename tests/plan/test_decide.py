import pytest

from resources.contract import Health, Observation, ResourceType
from resources.schema import Property, Text
from stacks.plan.decide import Action, Knowledge, decide
from stacks.plan.diff import Wanted
from stacks.plan.record import Doubt, Record, State, Status

HEALTHY, MISSING, BROKEN = Observation(Health.HEALTHY), Observation(Health.MISSING), Observation(Health.BROKEN)


class Box(ResourceType):
    type_name = "Box"
    properties = {"size": Text(), "label": Property(updatable=True), "colour": Text(default="red")}


class Safe(Box):
    holds_data = True


def record(id="now", state=State.CURRENT, size="1", label="a", **fields):
    written = {"size": size, "label": label}
    base = Record(id, "box", "Box", "Box", state, id, made=True, status=Status.COMPLETE)
    return base.but(**{"written": written, "values": {**written, "colour": "red"}, **fields})


def step(*records, seen=None, kind=Box, size="1", label="a", colour="red", converge=False):
    written = {"size": size, "label": label}
    wanted = Wanted(kind(), written, {**written, "colour": colour})
    return decide(records, wanted, Knowledge(9, seen or {}, converge=converge))


@pytest.mark.parametrize(
    ("records", "wanted", "action"),
    [
        ([], {}, Action.CREATE),
        ([record()], {}, Action.KEEP),
        ([record()], {"label": "b"}, Action.UPDATE),
        ([record(label=1)], {"label": True}, Action.UPDATE),
        ([record()], {"size": "2"}, Action.REPLACE),
        ([record()], {"colour": "a default of a later release"}, Action.KEEP),
        ([record(implementation="Crate")], {}, Action.REPLACE),
        ([record(marked="noisy")], {}, Action.REPLACE),
        ([record(state=State.PENDING, physical_id="")], {}, Action.FIND),
        ([record()], {"converge": True}, Action.REFRESH),
        ([record(doubt=Doubt.FAILED)], {}, Action.REFRESH),
        ([record(doubt=Doubt.FAILED, status=Status.FAILED)], {"seen": {"now": HEALTHY}}, Action.KEEP),
        ([record(doubt=Doubt.FAILED)], {"seen": {"now": MISSING}}, Action.REPLACE),
        ([record(doubt=Doubt.FAILED)], {"seen": {"now": BROKEN}}, Action.REPLACE),
        ([record(doubt=Doubt.FAILED)], {"seen": {"now": BROKEN}, "kind": Safe}, Action.STOP),
        ([record(state=State.RETIRED)], {"seen": {"now": HEALTHY}}, Action.REVIVE),
        ([record(state=State.RETIRED)], {"seen": {"now": MISSING}}, Action.CREATE),
        ([record(state=State.PENDING, made=False, doubt=Doubt.FAILED)], {"seen": {"now": HEALTHY}}, Action.CREATE),
        ([record("old", State.RETIRED, label="z"), record(size="2")], {"seen": {"old": HEALTHY}}, Action.REVIVE),
        ([record("old", State.RETIRED, label="z"), record(label="y")], {"seen": {"old": HEALTHY}}, Action.UPDATE),
    ],
)
def test_the_table(records, wanted, action):
    assert step(*records, **wanted).action is action


def test_an_attempt_that_looking_cannot_judge_counts_as_a_change_in_both_directions():
    tried = record(doubt=Doubt.FAILED, attempted={"label": "b"})
    assert [step(tried, seen={"now": HEALTHY}, label=label).action for label in "ab"] == [Action.UPDATE] * 2


def test_an_attempt_that_is_seen_to_have_done_nothing_needs_no_undoing():
    tried = record(doubt=Doubt.FAILED, attempted={"label": "b"})
    assert step(tried, seen={"now": Observation(Health.HEALTHY, values={"label": "a"})}).action is Action.KEEP


def test_drift_is_put_back_in_place_and_never_forces_a_replacement():
    seen = Observation(Health.HEALTHY, values={"label": "x", "size": "7", "unwritten": "filled in"})
    decided = step(record(health=Health.DRIFTED), seen={"now": seen})
    assert (decided.action, decided.difference.names) == (Action.UPDATE, {"label"})
