"""A large group plans several batches at a time. That must change what a roll costs, and nothing else."""

import json
from unittest import mock

import pytest

from resources.heat.groups import batches
from resources.heat.groups.batches import Roll
from resources.values import SecretIndex
from stacks.plan.dispositions import Dispositions
from tests.benchmarks.rolling import KINDS, MEMBER, VERSION
from tests.fixtures.stack import DrivenStack
from tests.resources.heat.driver import Container

SIZE = 70
LAUNCHES = {word: {"ImageId": word, "InstanceType": "small"} for word in ("one", "two")}


def apply(group, word, batch, in_service, size=SIZE, **more):
    member = {"type": "OS::Heat::Value", "properties": {"value": word}}
    pace = {"max_batch_size": batch, "min_in_service": in_service}
    if group.kind.type_name.endswith("ResourceGroup"):
        return group.apply({"rolling_update": pace}, count=size, resource_def=member, **more)
    if group.kind.type_name.endswith("AutoScalingGroup"):
        return group.apply(resource=member, min_size=size, max_size=size, rolling_updates=pace, **more)
    policy = {"RollingUpdate": {"MaxBatchSize": batch, "MinInstancesInService": in_service}}
    return group.apply(policy, Size=size, LaunchConfigurationName=word, AvailabilityZones=["a", "b"], **more)


@pytest.mark.parametrize("kind", ["ResourceGroup", "AutoScalingGroup", "InstanceGroup"])
@pytest.mark.parametrize(("batch", "in_service", "size"), [(1, 0, 60), (2, SIZE, SIZE), (3, 76, 78)])
def test_planning_ahead_gives_the_same_batches(monkeypatch, kind, batch, in_service, size):
    def rolled():
        group = apply(Container(kind, LAUNCHES), "one", SIZE, 0)
        group.failed = set(group.names[5:9])
        apply(group, "two", batch, in_service, size)
        return group.expansions, (group.batches, group.members, group.group.state)

    expansions, ahead = rolled()
    monkeypatch.setattr(batches, "PLANNED_SHARE", 1e-9)
    assert (expansions <= 17, ahead) == (True, rolled()[1])


@pytest.mark.parametrize("word", ["one", "two"])
def test_a_roll_that_stopped_among_planned_batches_keeps_its_pace_forward_and_back(word):
    group = apply(Container("AutoScalingGroup"), "one", 1, 0)
    apply(group, "two", 1, 0, stop_after=8)
    apply(group, word, 1, 0)

    assert [len(names) for names in group.changed] == [1] * (8 if word == "one" else SIZE - 7)
    assert {member.properties["value"] for member in group.members.values()} == {word}


@pytest.mark.parametrize("kind", ["AutoScalingGroup", "InstanceGroup"])
@pytest.mark.parametrize("failures", [0, 1])
def test_going_back_drops_the_new_members_and_none_that_was_only_planned(kind, failures):
    group = apply(Container(kind, LAUNCHES), "one", SIZE, 0)
    before = dict(group.members)
    apply(group, "two", 3, SIZE, stop_after=1)
    group.failed = set(sorted(group.failed)[:failures])
    apply(group, "one", 3, SIZE)

    assert group.members == before


def template(kind, size, word):
    return json.dumps({**VERSION, "resources": KINDS[kind](size, word)})


@pytest.mark.parametrize("kind", ["replaced", "nested", "scaling"])
def test_the_work_of_a_roll_is_in_proportion_to_its_members(actor, kind):
    def looks(size):
        stack, files = DrivenStack(actor, f"of{size}"), {"member.yaml": json.dumps(MEMBER)}
        stack.create(template(kind, size, "a"), files=files)
        counts, expansion, to_delete = [0, 0], Roll.expansion, Dispositions.to_delete

        def expanding(roll, group, *more):
            counts[0] += len(group.existing)
            return expansion(roll, group, *more)

        def judging(*arguments):
            counts[1] += 1
            return to_delete(*arguments)

        with mock.patch.object(Roll, "expansion", expanding), mock.patch.object(Dispositions, "to_delete", judging):
            assert stack.update(template(kind, size, "b"), files=files) == "UPDATE_COMPLETE"
        return counts

    assert all(large <= 3.6 * small for small, large in zip(looks(32), looks(96), strict=True))


def test_a_replaced_member_goes_before_the_next_batch_begins(stack):
    stack.create(template("replaced", 40, "a"))
    before = len(stack.events())
    stack.update(template("replaced", 40, "b"))

    ends = [event for event in stack.events()[before:] if "/" in event[0] and event[1].endswith("COMPLETE")]
    assert ends == [(f"group/{n}", f"{verb}_COMPLETE") for n in range(40) for verb in ("CREATE", "DELETE")]


def test_a_failure_among_planned_batches_stops_the_roll_there(stack, cloud):
    def ports(network):
        member = {"type": "OS::Neutron::Port", "properties": {"network": network}}
        group = {"type": "OS::Heat::ResourceGroup", "properties": {"count": 40, "resource_def": member}}
        policy = {"update_policy": {"batch_create": {"max_batch_size": 1}}}
        return json.dumps({**VERSION, "resources": {"group": group | policy}})

    for n in (0, 1, 2, 3, 5):
        cloud.add_network(f"10.{n}.0.0/24", name=f"lan{n}")

    assert stack.create(ports("lan%index%")) == "CREATE_FAILED"
    assert sorted(stack.ids()) == ["group", *(f"group/{n}" for n in range(4))]


def test_a_reason_is_not_compared_with_the_secrets_of_every_other_member():
    secrets = [f"secret-{n:04}" for n in range(1000)]
    (index := SecretIndex()).add(secrets)

    assert sorted(index.candidates("secret-0007 is not secret-0999")) == ["secret-0007", "secret-0999"]
    assert set(index.candidates(" ".join(secrets))) == set(secrets)
