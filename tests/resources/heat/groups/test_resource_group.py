import itertools

import pytest

from resources.contract import Failure, Undecided
from resources.values import UNKNOWN, Unknown, has_secret, secret
from tests.resources.heat.driver import Container, flaws_of


def member(value="one"):
    return {"type": "OS::Heat::Value", "properties": {"value": value}}


def group_of(count, **more):
    return Container("ResourceGroup").apply(count=count, resource_def=member(), **more)


def removing(*entries):
    return {"resource_def": member(), "removal_policies": [{"resource_list": list(entries)}]}


def rolling(batch, in_service=0):
    return {"rolling_update": {"max_batch_size": batch, "min_in_service": in_service, "pause_time": 7}}


def test_the_index_reaches_nested_text_and_keeps_its_marks():
    value = {"names": ["web-$n$", secret("key-$n$"), Unknown("$n$"), 3]}
    group = Container("ResourceGroup").apply(count=2, index_var="$n$", resource_def=member(value))
    names = group.members["1"].properties["value"]["names"]
    assert names == ["web-1", "key-1", "$n$", 3]
    assert has_secret(names[1])
    assert isinstance(names[2], Unknown)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["refs"], ["id-0", "id-1"]),
        (["refs", "1"], "id-1"),
        (["refs", 5], None),
        (["refs_map"], {"0": "id-0", "1": "id-1"}),
        (["refs_map", 1], "id-1"),
        (["attributes", "value", "k"], {"0": "0/value/k", "1": "1/value/k"}),
        (["resource.1"], "id-1"),
        (["resource.1", "value"], "1/value"),
        (["resource.1.resource.inner", "k"], "1/resource.inner/k"),
        (["value", "k"], ["0/value/k", "1/value/k"]),
    ],
)
def test_attribute_forms(path, value):
    assert group_of(2).get(*path) == value


@pytest.mark.parametrize("key", ["resource.2", "attributes"])
def test_an_attribute_that_is_not_there_is_an_error(key):
    with pytest.raises(Failure):
        group_of(2).get(key)


def test_removed_names_are_never_used_again():
    group = group_of(4).apply(count=3, **removing(1, "id-2", "nobody"))
    assert group.names == ["0", "3", "4"]
    assert group.apply(count=4, resource_def=member()).names == ["0", "3", "4", "5"]
    assert group.get("removed_rsrc_list") == ["1", "2"]


def test_the_update_mode_forgets_only_what_is_no_longer_listed():
    group = group_of(4).apply(count=2, **removing("1", "id-2"))
    assert group.apply(count=3, removal_policies_mode="update", **removing("id-2")).names == ["0", "1", "3"]


def test_names_can_be_skipped_from_the_start():
    assert Container("ResourceGroup").apply(count=2, **removing(0)).names == ["1", "2"]


def test_batch_create_pauses_between_batches():
    group = group_of(5, policy={"batch_create": {"max_batch_size": 2, "pause_time": 3}})
    assert group.changed == [["0", "1"], ["2", "3"], ["4"]]
    assert group.pauses == [3, 3]


def test_spares_stand_in_during_a_roll_and_are_then_removed():
    group = group_of(3).apply(rolling(2, in_service=3), count=3, resource_def=member("two"))
    assert group.changed == [["3", "4"], ["0", "1"], ["2"]]
    assert list(group.members) == ["0", "1", "2"]


def test_resizing_alone_is_not_paced_and_makes_no_spares():
    group = group_of(3).apply(rolling(1, in_service=6), count=6, resource_def=member())
    assert (group.changed, group.pauses) == ([["3", "4", "5"]], [])


def test_going_back_from_a_failed_roll_mends_the_failed_member_first_and_is_paced():
    group = group_of(4).apply(rolling(1), stop_after=3, count=4, resource_def=member("two"))
    assert group.apply(rolling(1), count=4, resource_def=member()).changed == [["2"], ["0"], ["1"]]


def test_every_roll_keeps_its_promises():
    for before, after, batch, in_service in itertools.product(range(6), range(6), range(1, 5), range(7)):
        group = group_of(before).apply(rolling(batch, in_service), count=after, resource_def=member("two"))
        assert [it.properties["value"] for it in group.members.values()] == ["two"] * after
        for changed, serving in group.batches:
            assert len(changed) <= batch
            assert len(serving) >= min(in_service, before, after)


def test_a_count_that_is_unknown_or_huge_is_not_expanded():
    with pytest.raises(Undecided):
        group_of(UNKNOWN)
    assert flaws_of("ResourceGroup", count=10**9, resource_def=member()) == ["count 1000000000 must be at most 10000"]


@pytest.mark.parametrize(("concurrent", "waits"), [(False, [(), ("0",), ("1",)]), (True, [(), (), ()])])
def test_a_chain_links_its_members_unless_concurrent(concurrent, waits):
    types = ["a.yaml", "b.yaml", "a.yaml"]
    chain = Container("ResourceChain").apply(resources=types, resource_properties={"x": 1}, concurrent=concurrent)
    assert [(it.type_name, it.properties) for it in chain.members.values()] == [(kind, {"x": 1}) for kind in types]
    assert [it.depends_on for it in chain.members.values()] == waits


def test_all_attributes_at_once():
    assert group_of(1).get() == {
        "refs": ["id-0"],
        "refs_map": {"0": "id-0"},
        "attributes": None,
        "removed_rsrc_list": [],
    }
