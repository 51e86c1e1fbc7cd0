"""Aodh takes an alarm only whole, so an update must send back what the template says nothing about."""

from tests.resources.contract.cases.aodh import HOOK, NIGHTLY

RULE = "gnocchi_aggregation_by_metrics_threshold_rule"


def test_an_update_keeps_what_was_set_by_hand_and_clears_what_the_template_drops(benches):
    bench = benches(needs=("alarming",))
    written = {"metrics": ["m1"], "threshold": 1}
    dropped = {"alarm_actions": [HOOK], "evaluation_periods": 4}
    alarm = bench.create("OS::Aodh::GnocchiAggregationByMetricsAlarm", written | dropped)
    path = f"/alarms/{alarm.id}"
    row = bench.cloud.call("alarming", "GET", path)
    by_hand = {"description": "ask Ann", "ok_actions": [HOOK], "time_constraints": [NIGHTLY]}
    bench.cloud.call("alarming", "PUT", path, row | by_hand | {RULE: row[RULE] | {"granularity": 300}})

    bench.update(alarm, written | {"threshold": 2})

    row = bench.cloud.call("alarming", "GET", path)
    assert (row["description"], row["ok_actions"], len(row["time_constraints"])) == ("ask Ann", [HOOK], 1)
    assert [row[RULE][name] for name in ("granularity", "threshold", "evaluation_periods")] == [300, 2, 1]
    assert row["alarm_actions"] == []
