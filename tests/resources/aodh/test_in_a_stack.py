import pytest

from resources.contract import CloudError, Unreachable
from resources.values import masked
from stacks.operations.stacks import actions

SCALING = """
parameters: {threshold: {type: number, default: 80}}
resources:
  group:
    type: OS::Heat::AutoScalingGroup
    properties: {min_size: 1, max_size: 3, resource: {type: OS::Heat::RandomString}}
  up:
    type: OS::Heat::ScalingPolicy
    properties:
      auto_scaling_group_id: {get_resource: group}
      adjustment_type: change_in_capacity
      scaling_adjustment: 1
  busy:
    type: OS::Ceilometer::GnocchiAggregationByResourcesAlarm
    properties:
      metric: cpu
      resource_type: instance
      threshold: {get_param: threshold}
      query: '{"=": {"server_group": "web"}}'
      alarm_actions: [get_attr: [up, alarm_url]]
"""


@pytest.fixture
def alarm(stack, cloud):
    """What Aodh has now."""
    assert stack.create(SCALING) == "CREATE_COMPLETE"
    return lambda method="GET", body=None: cloud.call(method, f"/alarming/v2/alarms/{stack['busy'].physical_id}", body)


def test_the_url_that_aodh_holds_scales_the_group_and_is_not_shown(stack, alarm, client):
    [url] = alarm()["alarm_actions"]

    assert client.post(url, {"current": "alarm"}, content_type="application/json").status_code < 300
    stack.finish()

    assert len([path for path in stack.ids() if path.startswith("group/")]) == 2
    assert url not in str(masked([stack["busy"].values, stack["busy"].attributes]))


def test_an_update_keeps_the_state_and_narrows_the_query_only_once(stack, alarm):
    before = alarm()["gnocchi_aggregation_by_resources_threshold_rule"]
    alarm("PUT", alarm() | {"state": "alarm"})
    stack.check()
    assert stack["busy"].health == "healthy"

    assert stack.update(SCALING, parameters={"threshold": 90}) == "UPDATE_COMPLETE"

    assert alarm()["state"] == "alarm"
    assert alarm()["gnocchi_aggregation_by_resources_threshold_rule"] == before | {"threshold": 90}


def test_a_suspended_stacks_alarm_is_off(stack, alarm):
    assert stack.do(actions.suspend) == "SUSPEND_COMPLETE"
    assert alarm()["enabled"] is False
    assert stack.do(actions.resume) == "RESUME_COMPLETE"
    assert alarm()["enabled"] is True


def test_an_alarm_is_still_evaluated_after_an_update_a_suspend_and_a_resume(stack, alarm):
    evaluated = alarm()["evaluate_timestamp"]

    assert stack.update(SCALING, parameters={"threshold": 90}) == "UPDATE_COMPLETE"
    assert (stack.do(actions.suspend), stack.do(actions.resume)) == ("SUSPEND_COMPLETE", "RESUME_COMPLETE")

    assert alarm()["evaluate_timestamp"] == evaluated is not None


def test_an_alarm_that_was_no_longer_evaluated_is_again_after_an_update(stack, alarm):
    alarm("PUT", alarm() | {"evaluate_timestamp": None})

    assert stack.update(SCALING, parameters={"threshold": 90}) == "UPDATE_COMPLETE"

    assert alarm()["evaluate_timestamp"]


def test_only_anneals_own_url_is_sent_without_its_trust(stack, alarm):
    [own], other = alarm()["alarm_actions"], "trust+https://hooks.example.org/up"
    trusted = f"[list_join: ['', [trust+, get_attr: [up, signal_url]]], '{other}']"

    assert stack.update(SCALING.replace("[get_attr: [up, alarm_url]]", trusted)) == "UPDATE_COMPLETE"

    assert alarm()["alarm_actions"] == [own, other]
    assert (stack.check(), stack["busy"].health) == ("CHECK_COMPLETE", "healthy")
    assert own not in str(masked([stack["busy"].values, stack["busy"].attributes]))


def test_an_action_that_aodh_forbids_is_a_refusal_and_not_an_outage(benches):
    with pytest.raises(CloudError, match="not authorized to create action") as refusal:
        benches(needs=["alarming"]).create("OS::Aodh::EventAlarm", {"ok_actions": ["log://"]})
    assert not isinstance(refusal.value, Unreachable)


def test_a_condition_on_a_date_is_refused_beforehand(bench):
    [flaw] = bench.flaws(
        "OS::Aodh::EventAlarm", {"query": [{"field": "at", "value": "2030-01-01", "type": "datetime"}]}
    )
    assert flaw.where == ("query", 0, "type")


def test_an_action_must_be_a_url(bench):
    [flaw] = bench.flaws("OS::Aodh::EventAlarm", {"ok_actions": ["log://", "scale_up"]})
    assert (flaw.where, flaw.message) == (("ok_actions", 1), "is not a URL")
