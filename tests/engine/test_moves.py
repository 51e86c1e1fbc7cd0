"""A move is remembered, so going back and forth over it keeps the thing."""

import pytest

from stacks.operations.repairs import Request, make_repair
from stacks.operations.stacks import protection
from stacks.plan.decide import Action
from tests.engine.templates import FAILING, VOLUME

FILES = {"files": {"inner.yaml": VOLUME}}
NESTED = "resources:\n  %s: {type: inner.yaml}\n"
RENAMED = VOLUME.replace("  volume:", "  data:")


def move(stack, path, to):
    make_repair(stack.actor, stack.row, Request("move", (path,), to=to), "renamed")


@pytest.mark.parametrize(
    ("before", "after", "path", "to"),
    [
        (VOLUME, RENAMED, "volume", "data"),
        (VOLUME, NESTED % "inner", "volume", "inner/volume"),
        (NESTED % "inner", VOLUME, "inner/volume", "volume"),
        (NESTED % "one", NESTED % "two", "one", "two"),
    ],
    ids=["renamed", "into a nested stack", "out of one", "a whole nested stack"],
)
def test_going_back_and_forth_keeps_the_volume(stack, cloud, before, after, path, to):
    stack.create(before, **FILES)
    volumes = cloud.ids("volume")
    move(stack, path, to)
    assert stack.update(after, **FILES) == "UPDATE_COMPLETE"
    for revision in (1, 2, 1):
        assert (stack.roll_back(revision), cloud.ids("volume")) == ("ROLLBACK_COMPLETE", volumes)


def test_an_automatic_rollback_follows_the_move_and_so_does_protection(stack, cloud):
    stack.create(VOLUME)
    volumes = cloud.ids("volume")
    stack.do(protection.protect, "volume", on=True)
    move(stack, "volume", "data")
    assert stack.update(RENAMED + FAILING % "data", rollback=True) == "ROLLBACK_COMPLETE"
    assert (cloud.ids("volume"), stack.row.protected) == (volumes, ["volume"])


def test_an_update_to_the_old_text_is_previewed_as_a_move(stack, cloud):
    stack.create(VOLUME)
    volumes = cloud.ids("volume")
    move(stack, "volume", "data")
    stack.update(RENAMED)
    preview = stack.preview(VOLUME)
    assert [(step.action, step.moved_from, step.path) for step in preview.steps] == [(Action.MOVE, "data", "volume")]
    assert (stack.update(VOLUME, confirmed=preview), cloud.ids("volume")) == ("UPDATE_COMPLETE", volumes)


def test_two_volumes_that_traded_names_trade_back(stack, cloud):
    both = VOLUME + RENAMED.removeprefix("resources:\n")
    stack.create(both)
    before = stack.ids()
    for path, to in [("volume", "spare"), ("data", "volume"), ("spare", "data")]:
        move(stack, path, to)
    stack.update(both + "description: traded")
    assert (stack.roll_back(1), stack.ids()) == ("ROLLBACK_COMPLETE", before)
    assert cloud.ids("volume") == sorted(before.values())


def test_a_preview_shows_no_move_of_a_subnet_that_the_same_update_replaces(stack, cloud):
    nets = "resources:\n  one: {type: OS::Neutron::Net}\n  two: {type: OS::Neutron::Net}\n"
    subnet = "  %s: {type: OS::Neutron::Subnet, properties: {network: {get_resource: %s}, cidr: 10.42.0.0/24}}\n"
    stack.create(nets + subnet % ("first", "one"))
    old, changed = stack["first"].physical_id, nets + subnet % ("first", "two") + subnet % ("second", "one")

    preview = stack.preview(changed)
    assert stack.update(changed, confirmed=preview) == "UPDATE_COMPLETE"

    assert {(step.path, step.action) for step in preview.changes} == {("first", "replace"), ("second", "create")}
    assert cloud.get("subnet", old) is None
