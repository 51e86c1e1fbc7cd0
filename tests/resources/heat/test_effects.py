"""What Heat's own types say that a step would cost, and which edits they find to change nothing."""

from dataclasses import asdict, replace

import pytest

from resources.contract import Impact
from resources.heat.groups.batches import digest_of
from resources.values import UNKNOWN
from tests.resources.heat.driver import Container

DIGITS, LOWER = {"class": "digits"}, {"class": "lowercase"}
START, STOP = ({"actions": [action], "tool": "script", "config": action} for action in ("CREATE", "DELETE"))


@pytest.mark.parametrize(
    ("type_name", "name", "before", "same", "different"),
    [
        ("RandomString", "character_classes", [DIGITS, LOWER], [LOWER, DIGITS], [DIGITS, LOWER | {"min": 2}]),
        ("RandomString", "character_sequences", [{"sequence": "ab"}], [{"sequence": "ba"}], [{"sequence": "abc"}]),
        ("SoftwareConfig", "outputs", [{"name": "a"}], [{"name": "a", "description": ""}], [{"name": "b"}]),
        ("SoftwareComponent", "configs", [START, STOP], [STOP, START], [START, STOP | {"config": "rm"}]),
        ("MultipartMime", "parts", [{"config": "a"}], [{"config": "a", "subtype": "plain"}], [{"config": "b"}]),
        ("WaitConditionHandle", "signal_transport", "TOKEN_SIGNAL", "CFN_SIGNAL", "NO_SIGNAL"),
    ],
)
def test_the_same_thing_written_another_way_is_already_so(world, type_name, name, before, same, different):
    thing = world.create(type_name, **{name: before})
    assert thing.already_so(**{name: same}) == {name}
    assert thing.already_so(**{name: different}) == set()


def test_a_config_tells_true_from_one(world):
    config = world.create("StructuredConfig", config={"retries": 1})
    assert config.already_so(config={"retries": True}, options={"a": 1}) == set()


def test_a_multipart_stays_when_a_part_gets_a_new_id_for_the_same_text(world):
    first, second, other = (world.create("SoftwareConfig", config=text).id for text in ("boot", "boot", "halt"))
    joined = world.create("MultipartMime", parts=[{"config": first}])
    assert [joined.already_so(parts=[{"config": part}]) for part in (second, other, UNKNOWN)] == [
        {"parts"},
        set(),
        set(),
    ]


def test_a_structured_deployment_stays_while_its_server_would_be_given_the_same(world):
    config = world.create("StructuredConfig", config={"port": {"get_input": "port"}}, inputs=[{"name": "port"}])
    given = {"server": "web", "config": config.id, "input_values": {"port": "80"}}
    deployment = world.create("StructuredDeployment", **given)
    assert deployment.already_so(input_values_validate="STRICT", **given) == {"input_values_validate"}
    assert deployment.already_so(input_key="get_value", **given) == set()


def test_a_wait_condition_stays_for_another_timeout_but_not_for_another_handle(world):
    handle = world.create("WaitConditionHandle")
    handle.signal()
    condition = world.create("WaitCondition", handle=handle.id, timeout=5)
    assert condition.already_so(handle="another", timeout=60) == {"timeout"}


def test_a_random_string_loses_its_value(world):
    assert world.create("RandomString").delete_impacts() == [Impact.LOSES_DATA]


def test_a_handle_loses_data_only_once_a_signal_has_brought_some(world):
    handle = world.create("WaitConditionHandle")
    handle.signal({"status": "SUCCESS"})
    assert handle.delete_impacts() == []
    handle.signal({"data": "the cluster's token"})
    assert handle.delete_impacts() == [Impact.LOSES_DATA]


def test_a_handle_for_one_update_loses_nothing(world):
    handle = world.create("UpdateWaitConditionHandle")
    handle.signal({"Status": "SUCCESS", "Reason": "", "Data": "done", "UniqueId": "1"})
    assert handle.delete_impacts() == []


@pytest.mark.parametrize(
    ("actions", "on_update", "on_delete"),
    [(["CREATE"], [], []), (["CREATE", "UPDATE"], [Impact.INTERRUPTS], []), (["DELETE"], [], [Impact.INTERRUPTS])],
)
@pytest.mark.parametrize("component", [False, True])
def test_a_deployment_interrupts_only_where_its_server_runs_something(world, component, actions, on_update, on_delete):
    if component:
        given = {"config": world.create("SoftwareComponent", configs=[{"tool": "script", "actions": actions}]).id}
    else:
        given = {"config": world.create("SoftwareConfig", config="install").id, "actions": actions}
    deployment = world.create("SoftwareDeployment", server="web", signal_transport="NO_SIGNAL", **given)
    assert deployment.update_impacts(server="web", input_values={"a": 1}, **given) == on_update
    assert deployment.delete_impacts() == on_delete


def test_a_deployment_of_a_config_that_is_still_to_be_made_may_interrupt(world):
    deployment = world.create("SoftwareDeployment", server="web", config=world.create("SoftwareConfig").id)
    assert deployment.update_impacts(server="web", config=UNKNOWN) == [Impact.INTERRUPTS]


def test_a_deployed_server_that_is_deleted_cuts_its_agent_off(world):
    assert world.create("DeployedServer").delete_impacts() == [Impact.INTERRUPTS]


def scaling(**resource):
    member = {"type": "OS::Heat::Value", "properties": {"value": "one"}} | resource
    return {"resource": member, "min_size": 2, "max_size": 2, "rolling_updates": {"min_in_service": 2}}


def test_a_new_deletion_policy_costs_a_scaling_group_no_member():
    group = Container("AutoScalingGroup").apply(**scaling())
    names = group.names
    assert group.apply(**scaling(deletion_policy="Retain")).names == names
    assert {member.deletion_policy for member in group.members.values()} == {"Retain"}


def test_members_that_the_first_release_stored_are_not_rolled():
    group = Container("AutoScalingGroup").apply(**scaling(deletion_policy="Retain"))
    names = group.names
    as_written = {key: part for key, part in asdict(group.members[names[0]]).items() if part}
    members = [[name, digest_of(group.group, as_written)] for name in names]
    group.group = replace(group.group, state={**group.group.state, "members": members})
    assert group.apply(**scaling(deletion_policy="Retain")).names == names


def test_an_empty_value_written_out_costs_an_instance_group_no_member():
    launch = {"ImageId": "cirros", "InstanceType": "m1.tiny"}
    group = Container("InstanceGroup", {"plain": launch, "spelt out": launch | {"UserData": "", "SecurityGroups": []}})
    given = {"policy": {"RollingUpdate": {"MinInstancesInService": 2}}, "Size": 2, "AvailabilityZones": []}
    names = group.apply(LaunchConfigurationName="plain", **given).names
    assert group.apply(LaunchConfigurationName="spelt out", **given).names == names
