import re

import pytest

from resources.contract import Failure
from resources.values import UNKNOWN, has_secret, secret
from tests.resources.heat.driver import declaration_of, flaws_of


@pytest.mark.parametrize(
    ("kind", "given", "value"),
    [(None, {"a": [1]}, {"a": [1]}), ("string", 5, "5"), ("number", "2.5", 2.5), ("boolean", "False", False)],
)
def test_a_value_is_converted_to_its_type_and_known_in_a_preview(world, kind, given, value):
    made = world.create("Value", value=given, type=kind)
    assert made["value"] == value
    assert made.kind.predict(made.thing.values, None, frozenset()) == {"value": value}


def test_a_value_of_the_wrong_type_is_refused():
    assert flaws_of("Value", value="many", type="number") == ['value "many" is not a number']
    assert flaws_of("Value", value=UNKNOWN, type="number") == []


def test_a_value_changes_in_place_and_stays_secret(world):
    made = world.create("Value", value="1")
    made.update(value=secret("1234"), type="number")
    assert made["value"] == 1234
    assert has_secret(made["value"])


def test_a_random_string_is_a_secret_reference_that_is_not_its_id(world):
    made = world.create("RandomString")
    assert re.fullmatch("[A-Za-z0-9]{32}", made["value"])
    assert made.reference == made["value"] != world.create("RandomString")["value"]
    assert has_secret(made.reference)
    assert made["value"] not in made.id


def test_a_random_string_has_its_minimums_anywhere_in_it(world):
    rules = {"character_classes": [{"class": "digits", "min": 3}], "character_sequences": [{"sequence": "!"}]}
    texts = [world.create("RandomString", length=4, **rules)["value"] for _ in range(200)]
    assert all(re.fullmatch(r"\d{3}", text.replace("!", "", 1)) for text in texts)
    assert {text.index("!") for text in texts} == {0, 1, 2, 3}


def test_the_deprecated_sequence_names_a_class(world):
    assert re.fullmatch("[0-7]{64}", world.create("RandomString", sequence="octdigits", length=64)["value"])


def test_a_random_string_that_cannot_exist_is_refused():
    assert "too short for the 3" in flaws_of("RandomString", length=2, character_classes=[{"min": 3}])[0]
    assert "no characters" in flaws_of("RandomString", character_classes=[])[0]


def test_a_test_resource_fails_only_after_its_wait(world):
    made = world.create("TestResource", fail=True, wait_secs=100, action_wait_secs={"create": 5})
    assert made.answer.seconds == pytest.approx(5)
    assert not made.again(after=4)
    with pytest.raises(Failure, match="Test Resource failed it"):
        made.again(after=2)
    assert not made.observe().complete


def test_a_test_resource_can_wait_for_ever(world):
    assert not world.create("TestResource", wait_secs=-1).again(after=10**9)


def test_a_test_resource_updates_slowly_only_for_a_new_value(world):
    slow = {"action_wait_secs": {"update": 5, "delete": 5}}
    made = world.create("TestResource", value="one")
    assert made.update(value="one", **slow)
    assert not made.update(value="two", **slow)
    assert made["output"] == "one"
    assert made.again(after=6)
    assert made["output"] == "two"
    assert not made.act("delete")


@pytest.mark.parametrize(
    ("properties", "forcing"),
    [
        ({"value": "two"}, []),
        ({"update_replace": True}, []),
        ({"value": "two", "update_replace": True}, ["value"]),
        ({"update_replace_value": "x"}, ["update_replace_value"]),
    ],
)
def test_what_replaces_a_test_resource(world, properties, forcing):
    made = world.create("TestResource")
    assert made.kind.forces_replacement(made.thing, made.change(**properties)) == forcing


def test_a_delay_keeps_one_deadline_and_waits_only_in_its_actions(world):
    made = world.create("Delay", min_wait=10, max_jitter=5, jitter_multiplier=2, actions=["CREATE", "RESUME"])
    seconds = made.answer.seconds
    assert 9.9 <= seconds <= 20
    assert not made.again(after=3)
    assert made.answer.seconds == pytest.approx(seconds - 3)
    assert made.again(after=seconds)
    assert [made.act(action) for action in ("suspend", "resume", "delete")] == [True, False, True]


def test_none_has_an_id_and_null_for_every_attribute(world):
    made = world.create("None")
    assert made.id
    assert made["anything"] is None
    assert declaration_of("None").any_property
