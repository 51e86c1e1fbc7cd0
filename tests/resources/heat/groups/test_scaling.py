import itertools

import pytest

from resources.contract import Failure
from resources.heat.groups.capacity import CHANGE, EXACT, PERCENT
from resources.values import has_secret
from tests.resources.heat.driver import Container, flaws_of


def asg(value="one", **more):
    return {
        "resource": {"type": "OS::Heat::Value", "properties": {"value": value}},
        "min_size": 0,
        "max_size": 20,
    } | more


def group_of(size, **more):
    return Container("AutoScalingGroup").apply(**asg(desired_capacity=size, **more))


@pytest.mark.parametrize(
    ("size", "kind", "amount", "step", "after"),
    [
        (4, CHANGE, 2, 0, 6),
        (4, CHANGE, -9, 0, 0),
        (4, EXACT, 99, 0, 20),
        (4, PERCENT, 10, 0, 5),
        (4, PERCENT, -10, 0, 3),
        (10, PERCENT, 29, 0, 12),
        (10, PERCENT, -29, 0, 8),
        (10, PERCENT, -10, 3, 7),
        (0, PERCENT, 50, 2, 2),
    ],
)
def test_adjustments(size, kind, amount, step, after):
    assert group_of(size).scale(kind, amount, least_step=step) == after


def test_a_cooldown_follows_scaling_and_a_policy_may_set_its_own():
    group = group_of(1, cooldown=60)
    assert group.scale(CHANGE, 1, now=100) == 2
    with pytest.raises(Failure, match="cooldown for another 10 s"):
        group.apply(**asg(desired_capacity=1, cooldown=60)).scale(CHANGE, 1, now=150)
    assert group.scale(CHANGE, 1, now=160, cooldown=5) == 3
    assert group.scale(CHANGE, 1, now=165) == 4


def test_a_request_that_changes_nothing_starts_no_cooldown():
    group = group_of(20, cooldown=60)
    with pytest.raises(Failure, match="stays 20"):
        group.scale(CHANGE, 1)
    assert group.scale(CHANGE, -1) == 19


def test_capacity_survives_updates_until_the_template_asks_for_another():
    group = group_of(2)
    group.scale(CHANGE, 3)
    names = group.names
    assert group.apply(**asg("two", desired_capacity=2)).names == names
    assert group.apply(**asg("two", desired_capacity=2, max_size=4)).names == names[1:]
    assert group.apply(**asg("two", desired_capacity=0)).names == []


def test_failed_members_go_first_and_then_the_oldest():
    group = group_of(4)
    _, second, third, fourth = group.names
    group.failed.add(third)
    group.scale(CHANGE, -2)
    assert group.names == [second, fourth]


def test_a_new_definition_rolls_one_at_a_time_by_default():
    group = group_of(3)
    assert group.apply(**asg("two")).changed == [[name] for name in group.names]


def test_the_members_added_for_a_roll_stay_and_the_oldest_go():
    group = group_of(5)
    old = group.names
    group.apply(**asg("two", rolling_updates={"max_batch_size": 4, "min_in_service": 4}))
    assert [name for name in group.members if name in old] == old[3:]
    assert len(group.members) == 5


def test_going_back_from_a_failed_roll_keeps_the_members_that_work():
    pace = {"rolling_updates": {"min_in_service": 2}}
    group = group_of(2, **pace)
    old = group.names
    group.apply(stop_after=1, **asg("two", **pace))
    assert list(group.apply(**asg("one", **pace)).members) == old
    assert group.changed == []


def test_every_roll_keeps_its_promises_even_after_a_failure():
    for before, after, batch, in_service, stop in itertools.product(range(5), range(5), (1, 2, 4), range(6), (0, 1, 2)):
        wanted = asg(
            "two", desired_capacity=after, rolling_updates={"max_batch_size": batch, "min_in_service": in_service}
        )
        group = group_of(before)
        if stop:
            group.apply(stop_after=stop, **wanted)
        group.apply(**wanted)
        assert [it.properties["value"] for it in group.members.values()] == ["two"] * after
        for changed, serving in group.batches:
            assert len(serving) >= min(in_service, before, after)
            assert len(changed) <= batch or stop or not before


def test_attributes():
    group = group_of(2)
    first, second = group.names
    assert group.get("current_size") == 2
    assert group.get("refs") == [f"id-{first}", f"id-{second}"]
    assert group.get("outputs", "ip") == {first: f"{first}/ip", second: f"{second}/ip"}
    assert group.get("outputs_list", "ip") == [f"{first}/ip", f"{second}/ip"]
    assert group.get("resource.1.ip") == f"{second}/ip"
    with pytest.raises(Failure, match='Did you mean "outputs"'):
        group.get("output")


def test_sizes_must_agree():
    assert "more than max_size" in flaws_of("AutoScalingGroup", **asg(min_size=21))[0]
    assert "not between" in flaws_of("AutoScalingGroup", **asg(desired_capacity=21))[0]


POLICY = {"auto_scaling_group_id": "g", "adjustment_type": CHANGE, "scaling_adjustment": 2}


@pytest.mark.parametrize(
    ("message", "scales"),
    [(None, True), ({}, True), ({"current": "ALARM"}, True), ({"current": "ok"}, False), ({"state": "ok"}, False)],
)
def test_a_policy_scales_only_in_the_alarm_state(world, message, scales):
    assert bool(world.create("ScalingPolicy", **POLICY).signal(message).adjustment) == scales


def test_a_least_step_needs_a_percentage():
    assert "only to a change by a percentage" in flaws_of("ScalingPolicy", min_adjustment_step=1, **POLICY)[0]


LAUNCHES = {
    "small": {"ImageId": "i", "InstanceType": "1", "Metadata": {"a": 1}},
    "big": {"ImageId": "i", "InstanceType": "2"},
}


def test_an_aws_policy_scales_an_aws_group(world):
    sizes = {"MinSize": 1, "MaxSize": 5, "AvailabilityZones": []}
    group = Container("AWS::AutoScaling::AutoScalingGroup", LAUNCHES)
    group.apply(LaunchConfigurationName="small", VPCZoneIdentifier=["subnet"], **sizes)
    exactly = {"AutoScalingGroupName": "group-id", "AdjustmentType": "ExactCapacity", "ScalingAdjustment": 3}
    policy = world.create("AWS::AutoScaling::ScalingPolicy", **exactly)

    assert group.scale(**policy.signal().adjustment.request) == 3

    instance = group.members[group.names[0]]
    tags = [{"Key": f"metering.{key}", "Value": "group-id"} for key in ("groupname", "AutoScalingGroupName")]
    assert instance.properties == {"ImageId": "i", "InstanceType": "1", "SubnetId": "subnet", "Tags": tags}
    assert instance.metadata == {"a": 1}
    assert group.get("InstanceList") == ",".join(f"{name}/PublicIp" for name in group.names)
    assert policy.reference == policy["AlarmUrl"]
    assert has_secret(policy.reference)


def test_an_instance_group_rolls_to_a_new_launch_configuration():
    policy, size = {"RollingUpdate": {"MaxBatchSize": 2, "PauseTime": "PT1M5S"}}, {"Size": 3, "AvailabilityZones": []}
    group = Container("InstanceGroup", LAUNCHES).apply(policy, LaunchConfigurationName="small", **size)
    group.apply(policy, LaunchConfigurationName="big", **size)
    assert ([len(names) for names in group.changed], group.pauses) == ([2, 1], [65])
    with pytest.raises(Failure, match='"other" is not a launch configuration'):
        group.apply(LaunchConfigurationName="other", **size)


def test_a_launch_configuration_takes_what_is_not_given_from_a_server(world):
    world.servers["web"] |= {"image": {"id": "i"}, "flavor": {"id": "1"}, "security_groups": [{"name": "ssh"}] * 2}
    launch = world.create("AWS::AutoScaling::LaunchConfiguration", InstanceId="web")
    assert launch.thing.data == {"ImageId": "i", "InstanceType": "1", "SecurityGroups": ["ssh"]}
    assert len(flaws_of("AWS::AutoScaling::LaunchConfiguration")) == 2


def test_scaling_and_idle_updates_take_one_batch_whatever_the_size():
    group = group_of(10, rolling_updates={})
    group.scale(CHANGE, 1)
    assert group.expansions == 1
    assert group.converge().expansions == 1


def test_instances_are_spread_over_the_zones_and_stay_where_they_are():
    group = Container("InstanceGroup", LAUNCHES)

    def zones(listed, size):
        group.apply(LaunchConfigurationName="small", AvailabilityZones=listed, Size=size)
        return {name: member.properties.get("AvailabilityZone") for name, member in group.members.items()}

    first = zones(["a", "b"], 4)
    assert sorted(first.values()) == ["a", "a", "b", "b"]
    grown = zones(["c", "a", "b"], 6)
    assert first.items() <= grown.items()
    assert sorted(grown.values()) == ["a", "a", "b", "b", "c", "c"]
    assert sorted(zones(["a", "b"], 6).values()) == ["a"] * 3 + ["b"] * 3
    assert set(zones(["nova"], 6).values()) == {None}


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("TestResource", {"client_name": "nova"}),
        ("TestResource", {"entity_name": "x"}),
        ("TestResource", {"client_name": "trove", "entity_name": "instances"}),
        ("TestResource", {"entity_name": "volumes", "client_name": "nova"}),
    ],
)
def test_a_property_that_would_have_no_effect_is_refused(name, given):
    [flaw] = flaws_of(name, **given)
    assert flaw.startswith(f"{next(iter(given))} ")
