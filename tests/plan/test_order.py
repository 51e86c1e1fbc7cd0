import random

import pytest

from stacks.plan.order import Order, bearing_on
from stacks.plan.record import Record


def record(path, *needs, container=False, needed=None):
    return Record(path, path, "x", "x", needs=needs, needed=needed, container=container)


def sequence(records, **options):
    order, taken = Order(records, **options), []
    while (free := order.take()) or order.break_cycle():
        for item in free:
            taken.append(item.path)
            order.done(item.id)
    return taken


TREE = [
    record("lan", container=True),
    record("lan/net"),
    record("lan/subnet", "lan/net"),
    record("app", "lan", container=True),
    record("app/port"),
]


def test_a_containers_edge_covers_everything_in_both_containers():
    assert sequence(TREE) == ["app/port", "app", "lan/subnet", "lan/net", "lan"]


def test_forward_takes_dependencies_first():
    assert sequence(TREE, forward=True) == ["lan/net", "lan/subnet", "lan", "app/port", "app"]


def test_when_old_and_new_edges_disagree_the_old_ones_win():
    assert sequence([record("a", "b", needed=()), record("b", needed=("a",))]) == ["b", "a"]


def test_nothing_behind_an_unfinished_delete_is_handed_out():
    order = Order(TREE)
    assert [item.path for item in order.take()] == ["app/port"]
    assert order.take() == []


@pytest.mark.parametrize("seed", range(30))
def test_any_tangle_of_edges_ends_with_members_before_their_containers(seed):
    chance = random.Random(seed)
    paths = ["a", "b", "a/a", "a/b", "b/a", "a/a/a", "c"]
    records = [record(p, *chance.sample(paths, 2), container=p in ("a", "b", "a/a")) for p in paths]
    taken = sequence(records)
    assert sorted(taken) == sorted(paths)
    assert all(taken.index(path) < taken.index(path[:-2]) for path in paths if "/" in path)


def test_only_what_can_hold_a_chosen_record_back_bears_on_it():
    idle = [record("spare", container=True), record("spare/value"), record("app/value")]
    assert bearing_on(TREE + idle, {"app/port", "lan/net"}) == TREE
