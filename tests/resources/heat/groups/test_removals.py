"""Which member a group gives up, and which members validation looks at."""

from dataclasses import replace

import pytest

from resources.contract import Failure
from resources.values import secret
from stacks.hot import Invalid
from tests.resources.heat.driver import Container
from tests.resources.heat.groups.test_resource_group import group_of, member, removing, rolling


def with_ids(count, **ids):
    group = group_of(count)
    group.ids = {name.removeprefix("_"): held for name, held in ids.items()}
    return group


def as_released(group, **removed):
    """The first release, and an import, store nothing but the removed names."""
    state = {"removed": {name.removeprefix("_"): by for name, by in removed.items()}}
    group.group = replace(group.group, state=state)
    return group


def test_any_id_of_a_member_names_it():
    assert with_ids(3, _0=["port", "server"]).apply(count=2, **removing("server", "port")).names == ["1", "2"]


@pytest.mark.parametrize("entries", [["web-0"], ["7"], ["00"], ["public"], ["0", "web-1"]])
def test_an_entry_that_picks_no_single_member_costs_no_other(entries):
    group = with_ids(3, _0=["public"], _1=["public"])
    with pytest.raises(Failure, match="member 2 would be removed in its place"):
        group.apply(count=3 - len(entries), **removing(*entries))
    assert group.apply(count=3, resource_def=member()).names == ["0", "1", "2"]


def test_the_refusal_keeps_a_hidden_entry_hidden():
    with pytest.raises(Failure) as refusal:
        group_of(2).apply(count=1, **removing(secret("hidden-name")))
    assert "hidden-name" not in str(refusal.value)


def test_a_mistake_that_cost_nothing_at_first_costs_nothing_later():
    group = group_of(2).apply(count=2, **removing("web-0"))
    with pytest.raises(Failure, match="matches no member"):
        group.apply(count=1, **removing("web-0"))
    assert group.apply(count=1, resource_def=member()).names == ["0"]


def test_a_mistake_does_not_hold_back_members_that_came_after_it():
    group = group_of(2).apply(count=2, **removing("web-0")).apply(count=4, resource_def=member())
    assert group.apply(count=2, **removing("web-0")).names == ["0", "1"]


def test_a_mistake_does_not_stop_a_roll_from_removing_its_spares():
    group = group_of(3).apply(rolling(1, 3), count=3, **removing("web-0") | {"resource_def": member("two")})
    assert (group.changed[0], group.names) == (["3"], ["0", "1", "2"])


def test_a_shared_id_does_not_come_to_name_the_last_member_that_has_it():
    group = with_ids(2, _0=["public"], _1=["public"]).apply(count=1, **removing("0", "public"))
    assert group.apply(count=1, **removing("0", "public")).names == ["1"]


def test_an_index_that_is_not_in_use_yet_is_skipped_rather_than_made_and_then_removed():
    assert group_of(2).apply(count=3, **removing(2)).changed == [["3"]]


@pytest.mark.parametrize("mode", ["append", "update"])
def test_finished_removals_may_be_sent_again_and_again(mode):
    group, listed = with_ids(6, _1=["port", "server"]), removing("0", "server", "port", "")
    group.apply(count=4, removal_policies_mode=mode, **listed)
    assert group.apply(count=3, removal_policies_mode=mode, **listed).names == ["2", "3", "4"]
    assert group.apply(count=2, removal_policies_mode=mode, **removing(0, "port")).names == ["2", "3"]


@pytest.mark.parametrize("by", ["id-0", "0"])
def test_finished_removals_of_a_group_that_remembers_only_names(by):
    group = as_released(group_of(4).apply(count=3, **removing("id-0")), _0=by)
    assert group.apply(count=2, **removing("id-0")).names == ["1", "2"]
    assert group.apply(count=1, **removing("id-0")).names == ["1"]


def test_an_address_that_passed_to_another_member_does_not_remove_it():
    group = with_ids(3, _0=["10.0.0.5"]).apply(count=3, **removing("10.0.0.5"))
    group.ids["1"] = ["10.0.0.5"]
    assert group.apply(count=3, **removing("10.0.0.5")).names == ["1", "2", "3"]
    with pytest.raises(Failure, match="has already removed member 0"):
        group.apply(count=2, **removing("10.0.0.5"))


def test_an_old_id_does_not_remove_the_new_member_with_that_name():
    forgetting = {"removal_policies_mode": "update"}
    group = with_ids(3, _0=["old"]).apply(count=2, **forgetting, **removing("old"))
    group.ids = {}
    group.apply(count=3, **forgetting, resource_def=member())
    for _ in range(2):
        assert group.apply(count=3, **forgetting, **removing("old")).names == ["0", "1", "2"]


def test_a_scale_down_after_a_failed_roll_keeps_a_sound_member():
    def scaling(word, size):
        return {"min_size": 1, "max_size": 3, "desired_capacity": size, "resource": member(word)}

    group = Container("AutoScalingGroup").apply(**scaling("one", 3)).apply(stop_after=1, **scaling("two", 3))
    sound = group.members.keys() - group.failed
    assert set(group.apply(**scaling("two", 2)).names) == sound


NODE = """
parameters: {index: {type: string}, failing: {type: string}, sizes: {type: json}}
conditions: {failing: {equals: [{get_param: index}, {get_param: failing}]}}
resources:
  disk: {type: OS::Cinder::Volume, properties: {size: {get_param: [sizes, {get_param: index}]}}}
  setup: {type: OS::Heat::TestResource, depends_on: disk, properties: {fail: {if: [failing, true, false]}}}
outputs: {"OS::stack_id": {value: {get_resource: disk}}}
"""
CLUSTER = """
parameters:
  count: {type: number}
  gone: {type: json, default: []}
  failing: {type: string, default: none}
  sizes: {type: json, default: {"0": 1, "1": 1, "2": 1}}
  fail: {type: boolean, default: false}
resources:
  nodes:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: count}
      removal_policies: [resource_list: {get_param: gone}]
      resource_def:
        type: node.yaml
        properties: {index: "%index%", failing: {get_param: failing}, sizes: {get_param: sizes}}
  after: {type: OS::Heat::TestResource, depends_on: nodes, properties: {fail: {get_param: fail}}}
"""


def cluster(**parameters):
    return {"template": CLUSTER, "files": {"node.yaml": NODE}, "parameters": parameters}


def disks(stack):
    return [stack[f"nodes/{n}/disk"].physical_id for n in (0, 1)]


def there(cloud, volumes):
    return [cloud.get("volume", volume) is not None for volume in volumes]


def test_a_mistyped_name_stops_the_update_and_its_preview(stack, cloud):
    stack.create(**cluster(count=2))
    volumes, wrong = disks(stack), cluster(count=1, gone=["node-0"])
    assert [(step.path, step.action) for step in stack.preview(**wrong).changes] == [("nodes", "stop")]
    assert stack.update(**wrong) == "UPDATE_FAILED"
    assert stack.roll_back() == "ROLLBACK_COMPLETE"
    assert there(cloud, volumes) == [True, True]


def test_going_back_keeps_a_member_whose_removal_was_never_carried_out(stack, cloud):
    stack.create(**cluster(count=2))
    volumes = disks(stack)
    assert stack.update(**cluster(count=1, gone=[volumes[0]], fail=True)) == "UPDATE_FAILED"
    assert stack.roll_back() == "ROLLBACK_COMPLETE"
    assert there(cloud, volumes) == [True, True]


@pytest.mark.parametrize("by_id", [False, True])
def test_validation_passes_over_a_removed_member_now_and_later(stack, by_id):
    stack.create(**cluster(count=2))
    sizes = {"0": "retired", "1": 1, "2": 1}
    assert stack.update(**cluster(count=1, sizes=sizes, gone=[disks(stack)[0] if by_id else 0])) == "UPDATE_COMPLETE"
    assert stack.update(**cluster(count=2, sizes=sizes)) == "UPDATE_COMPLETE"
    with pytest.raises(Invalid, match="large"):
        stack.update(**cluster(count=2, sizes=sizes | {"2": "large"}))


def test_validation_follows_removals_inside_a_scaling_group(stack):
    def pool(**properties):
        resource = {"type": "cluster.yaml", "properties": properties}
        group = {"min_size": 1, "max_size": 1, "resource": resource}
        template = f"resources: {{pool: {{type: OS::Heat::AutoScalingGroup, properties: {group}}}}}"
        return {"template": template, "files": {"node.yaml": NODE, "cluster.yaml": CLUSTER}}

    assert stack.create(**pool(count=1, gone=[0])) == "CREATE_COMPLETE"
    assert stack.update(**pool(count=1, sizes={"0": "retired", "1": 1})) == "UPDATE_COMPLETE"


def test_a_problem_that_every_member_has_is_told_once(stack):
    words = {"count": 50, "resource_def": {"type": "OS::Heat::RandomString", "properties": {"length": "n%index%"}}}
    with pytest.raises(Invalid) as refusal:
        stack.create(f"resources: {{words: {{type: OS::Heat::ResourceGroup, properties: {words}}}}}")
    assert len(refusal.value.problems) == 1


@pytest.mark.parametrize("failing", ["0", "none"])
@pytest.mark.parametrize("named_by", ["0", "nodes/0", "nodes/0/disk", "nodes/0/setup"])
def test_a_member_goes_by_its_name_or_any_id_in_it_whether_it_failed_or_not(stack, cloud, named_by, failing):
    stack.create(**cluster(count=2, failing=failing))
    volumes, ids = disks(stack), {record.path: record.physical_id for record in stack.records()}
    fewer = cluster(count=1, gone=[ids.get(named_by) or ("0" if named_by == "0" else volumes[0])])
    assert {step.path for step in stack.preview(**fewer).steps if step.loses_data} == {"nodes/0/disk"}
    assert stack.update(**fewer) == "UPDATE_COMPLETE"
    assert there(cloud, volumes) == [False, True]


SCALING = """
parameters: {size: {type: number}}
resources:
  nodes:
    type: OS::Heat::AutoScalingGroup
    properties:
      {min_size: 0, max_size: 3, desired_capacity: {get_param: size}, resource: {type: disk.yaml}}
"""


@pytest.mark.parametrize("marked", ["", "/disk"])
@pytest.mark.parametrize("which", [0, 1])
def test_a_scaling_group_gives_up_the_member_that_was_marked(stack, cloud, which, marked):
    files = {"disk.yaml": "resources: {disk: {type: OS::Cinder::Volume, properties: {size: 1}}}"}
    stack.create(SCALING, files=files, parameters={"size": 2})
    members = [f"nodes/{name}" for name in stack["nodes"].outline]
    volumes = [stack[f"{member}/disk"].physical_id for member in members]
    stack.mark(members[which] + marked)
    assert stack.update(SCALING, files=files, parameters={"size": 1}) == "UPDATE_COMPLETE"
    assert there(cloud, volumes) == [which != 0, which != 1]
