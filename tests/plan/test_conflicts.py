import pytest

from resources.contract import Blocker, Claim, ResourceType
from resources.schema import Text
from stacks.plan.conflicts import Answer, Need, Purpose, resolve
from stacks.plan.diff import Wanted
from stacks.plan.dispositions import Dispositions
from stacks.plan.record import Record, State, Status
from stacks.plan.record_set import RecordSet
from stacks.plan.waits import Waits

NAME, PLUG = Claim("name", "n", "name"), Claim("plug", "p", "plug", releasable=True)
BADGE, OWN_PART = Claim("badge", "b", "badge", enforced=False), Claim("part", "part", "plug", releasable=True)


class Box(ResourceType):
    type_name, kind = "Box", "box"
    properties = {name: Text() for name in ("name", "plug", "badge", "size", "cidr", "on")}

    def claims(self, values):
        ranges = [Claim("range", "net", "cidr", cidr=values["cidr"])] if "cidr" in values else []
        return [claim for claim in (NAME, PLUG, BADGE) if claim.property in values] + ranges

    def hold_on(self, thing, blocker):
        return OWN_PART if blocker.kind == "part" else None


def box(path="holder", **values):
    values = values or {"name": "n", "plug": "p", "badge": "b"}
    record = Record(path, path, "Box", "Box", State.CURRENT, f"{path}-id", made=True, status=Status.COMPLETE)
    return record.but(written=values, values=values)


def dispositions(of_holder, *others):
    wanted = {"holder", "me", *others} - ({"holder"} if of_holder == "outgoing" else set())
    decided = {"holder": "holder"} if of_holder in ("changing", "staying") else {}
    return Dispositions({"": wanted}, decided, {"holder"} if of_holder == "staying" else set())


def answers(need, of_holder, *records, blockers=()):
    found = resolve(need, RecordSet(records or [box()], {"Box": Box()}), dispositions(of_holder, "next"), blockers)
    return [(resolution.answer, resolution.target and resolution.target.path) for resolution in found]


def take(claim, **more):
    return Need(Purpose.TAKE, "me", claims=[claim], **more)


SAME, BIGGER = (Wanted(Box(), values, values) for values in (box().values, {**box().values, "size": "2"}))
CYCLE = {"in_cycle": frozenset(["holder"])}
CLAIMS = {
    "an undecided holder": (take(NAME), "undecided", box(), Answer.WAIT),
    "a holder that is changing": (take(PLUG), "changing", box(), Answer.WAIT),
    "a holder that stays is left to the cloud": (take(NAME), "staying", box(), None),
    "unless the cloud would hand it over": (take(BADGE), "staying", box(), Answer.REFUSE),
    "an outgoing holder lets go": (take(PLUG), "outgoing", box(), Answer.RELEASE),
    "or goes first": (take(NAME), "outgoing", box(), Answer.DELETE_FIRST),
    "the same thing moves": (take(NAME, wanted=SAME), "outgoing", box(), Answer.MOVE),
    "not if it would be replaced": (take(NAME, wanted=BIGGER), "outgoing", box(), Answer.DELETE_FIRST),
    "nor if it is marked": (take(NAME, wanted=SAME), "outgoing", box().but(marked="x"), Answer.DELETE_FIRST),
    "an unfinished one too": (take(PLUG), "outgoing", box().but(made=False), Answer.RELEASE),
    "but none is asked twice": (take(PLUG, asked={"holder"}), "outgoing", box(), Answer.DELETE_FIRST),
    "a holder that was never made": (take(NAME), "outgoing", box().but(physical_id=""), None),
    "a swap": (take(PLUG, **CYCLE), "changing", box(), Answer.RELEASE),
    "a cycle deletes nothing that stays": (take(NAME, **CYCLE), "undecided", box(), None),
    "only what is spare": (take(NAME, **CYCLE), "undecided", box().but(state=State.RETIRED), Answer.DELETE_FIRST),
}


@pytest.mark.parametrize(("need", "of_holder", "holder", "answer"), CLAIMS.values(), ids=CLAIMS)
def test_a_claim_that_another_holds(need, of_holder, holder, answer):
    assert answers(need, of_holder, holder) == ([(answer, "holder")] if answer else [])


ITSELF, STRANGER = Blocker("box", "holder-id"), Blocker("box", "stranger")
PART, HELD = Blocker("part", "part-id", held_by="holder-id"), Blocker("lid", "lid-id", held_by="holder-id")
BLOCKERS = [
    *((purpose, STRANGER, "outgoing", Answer.REFUSE) for purpose in Purpose),
    *((purpose, ITSELF, "outgoing", Answer.DELETE_FIRST) for purpose in Purpose),
    *((purpose, HELD, "outgoing", Answer.DELETE_FIRST) for purpose in Purpose),
    *((purpose, HELD, "staying", Answer.REFUSE) for purpose in Purpose),
    (Purpose.TAKE, ITSELF, "undecided", Answer.WAIT),
    (Purpose.TAKE, ITSELF, "staying", Answer.REFUSE),
    (Purpose.TAKE, PART, "outgoing", Answer.RELEASE),
    (Purpose.TAKE, PART, "staying", Answer.REFUSE),
    (Purpose.CHANGE, PART, "staying", Answer.RELEASE),
    (Purpose.CHANGE, ITSELF, "undecided", Answer.WAIT),
    (Purpose.CHANGE, ITSELF, "staying", Answer.REFUSE),
    (Purpose.DELETE, ITSELF, "staying", Answer.REFUSE),
    (Purpose.DELETE_FIRST, PART, "staying", Answer.RELEASE),
    (Purpose.DELETE_FIRST, ITSELF, "staying", Answer.DELETE_FIRST),
]


@pytest.mark.parametrize(("purpose", "blocker", "of_holder", "answer"), BLOCKERS)
def test_a_blocker_that_was_seen(purpose, blocker, of_holder, answer):
    me = box("me", size="1")
    [(found, _)] = answers(Need(purpose, "me", me), of_holder, me, box(), blockers=[blocker])
    assert found is answer


@pytest.mark.parametrize(
    ("occupant", "successor", "expected"),
    [
        ({"size": "1"}, "10.1.0.0/24", (Answer.DELETE_FIRST, "old")),
        ({"size": "1"}, "fd00::/64", (Answer.REFUSE, "holder")),
        ({"on": "old-id"}, "10.1.0.0/24", (Answer.REFUSE, "holder")),
        ({"on": "10.0.0.7"}, "10.1.0.0/24", (Answer.REFUSE, "holder")),
    ],
)
def test_what_stays_moves_off_a_range_only_if_it_can_land_on_another(occupant, successor, expected):
    old = box("old", cidr="10.0.0.0/24")
    records = old, box("next", cidr=successor), box(**occupant)
    assert answers(Need(Purpose.DELETE, "old", old), "staying", *records, blockers=[ITSELF]) == [expected]


@pytest.mark.parametrize(
    ("needs", "waits", "marked"),
    [
        ({"": {"a": [], "b": []}}, [("a", "b", True)], []),
        ({"": {"a": [], "b": []}}, [("a", "b", True), ("b", "a", True)], ["b"]),
        ({"": {"a": [], "b": []}}, [("a", "b", True), ("b", "a", False)], ["a"]),
        ({"": {"a": [], "b": ["a"]}}, [("a", "b", False)], ["a"]),
        ({"": {"a": [], "b": [], "c": []}}, [("a", "b", True), ("b", "c", True), ("c", "a", True)], ["c"]),
        ({"": {"a": [], "b": [], "c": []}}, [("a", "c", True), ("b", "c", True)], []),
        ({"": {"a": [], "g": ["a"]}}, [("a", "g/x", True)], ["a"]),
        ({"": {"b": ["g"], "g": []}, "g": {"x": []}}, [("g/x", "b", True)], ["g/x"]),
    ],
)
def test_one_wait_in_each_cycle_is_ended_and_no_other(needs, waits, marked):
    graph = Waits(Dispositions())
    graph.needs = needs
    added = {path: graph.add(path, box(holder), breakable=breakable) for path, holder, breakable in waits}
    assert [path for path, wait in added.items() if graph.is_over(wait)] == marked
