from dataclasses import replace

from resources.registry import all_types
from tests.resources.contract.case import Case, Ref, showing
from tests.resources.contract.cases.octavia import BALANCER, SPARE

HOOK = "https://hooks.example.org/scale"
RULE = {"threshold": 80, "aggregation_method": "mean"}
CPU = {"metric": "cpu", "resource_type": "instance", **RULE}
BY_METRICS = {"type": "gnocchi_aggregation_by_metrics_threshold", "metrics": ["m1"], **RULE}
NIGHTLY = {"name": "night", "start": "0 23 * * *", "duration": 3600}


def drift(cloud, thing):
    path = f"/alarms/{thing.physical_id}"
    cloud.call("alarming", "PUT", path, cloud.call("alarming", "GET", path) | {"alarm_actions": []})


def case(name, create, update, read, created, updated):
    """`read` picks something out of the alarm's rule."""

    def look(cloud, thing):
        alarm = cloud.call("alarming", "GET", f"/alarms/{thing.physical_id}")
        return [
            read(alarm[f"{alarm['type']}_rule"]),
            alarm["severity"],
            alarm["alarm_actions"],
            len(alarm["ok_actions"]),
        ]

    common = {"severity": "critical", "description": "busy", "ok_queues": ["calm"], "time_constraints": [NIGHTLY]}
    return Case(
        f"OS::Aodh::{name}",
        create | {"alarm_actions": [HOOK]},
        update=update | common,
        drift=drift,
        drifted=("alarm_actions",),
        touches=("ok_actions",),
        look=look,
        created=[created, "low", [HOOK], 0],
        updated=[updated, "critical", [HOOK], 1],
        needs=("alarming",),
    )


def options(name, base, rule):
    """A case that gives every setting, and then changes one. `rule` is shown as it is written."""
    zoned = NIGHTLY | {"timezone": "Europe/Oslo", "description": "after hours"}
    written = {"enabled": False, "repeat_actions": False, "time_constraints": [zoned], "ok_actions": [f"{HOOK}/in"]}
    queues = {"alarm_queues": ["loud"], "insufficient_data_queues": ["quiet"], "insufficient_data_actions": [HOOK]}
    path, kind = "/alarms/{id}", all_types()[f"OS::Aodh::{name}"]
    shown = written | {f"{kind.alarm_type}_rule/{field}": value for field, value in rule.items()}
    return Case(
        kind.type_name,
        base | rule | written | queues,
        label="options",
        update={"enabled": True},
        by_hand=go_off,
        **showing("alarming", path, "", shown | {"insufficient_data_actions/0": HOOK}, {"enabled": True}),
        needs=("alarming",),
    )


def go_off(cloud, thing):
    cloud.call("alarming", "PUT", f"/alarms/{thing.physical_id}/state", "alarm")


PERIODS = {"comparison_operator": "gt", "granularity": 300, "evaluation_periods": 3}
QUERY = {"query": "avg(rate(ceilometer_cpu[5m]))", "threshold": 80}
WATCHED = {"pool": Ref("spare"), "stack": "web", "autoscaling_group_id": "g1"}


def with_pool(case):
    return replace(case, given=BALANCER | SPARE, slow=tuple(BALANCER), needs=("alarming", "load-balancer"))


CASES = [
    case("PrometheusAlarm", QUERY, {"comparison_operator": "gt"}, lambda rule: rule["comparison_operator"], "eq", "gt"),
    options("PrometheusAlarm", QUERY, {}),
    with_pool(
        case(
            "LBMemberHealthAlarm",
            WATCHED,
            {"autoscaling_group_id": "g2"},
            lambda rule: [rule["pool_id"], rule["stack_id"], rule["autoscaling_group_id"]],
            [Ref("spare"), "web", "g1"],
            [Ref("spare"), "web", "g2"],
        )
    ),
    with_pool(options("LBMemberHealthAlarm", WATCHED, {})),
    case(
        "GnocchiResourcesAlarm", CPU | {"resource_id": "r1"}, {"granularity": 300}, lambda r: r["granularity"], 60, 300
    ),
    case(
        "GnocchiAggregationByMetricsAlarm",
        RULE | {"metrics": ["m1"]},
        {"metrics": ["m1", "m2"]},
        lambda rule: rule["metrics"],
        ["m1"],
        ["m1", "m2"],
    ),
    case(
        "GnocchiAggregationByResourcesAlarm",
        CPU | {"query": '{"=":{"server_group":"blue"}}'},
        {"query": '{"=":{"server_group":"green"}}'},
        lambda rule: "green" in rule["query"],
        False,
        True,
    ),
    case(
        "EventAlarm",
        {},
        {"event_type": "compute.instance.*", "query": [{"field": "traits.state", "value": "error"}]},
        lambda rule: [rule["event_type"], [each["op"] for each in rule["query"]]],
        ["*", []],
        ["compute.instance.*", ["eq"]],
    ),
    case(
        "CompositeAlarm",
        {"composite_rule": {"operator": "or", "rules": [BY_METRICS, BY_METRICS | {"threshold": "5"}]}},
        {"composite_rule": {"operator": "and", "rules": [BY_METRICS, {"or": [BY_METRICS, BY_METRICS]}]}},
        list,
        ["or"],
        ["and"],
    ),
    options("GnocchiResourcesAlarm", CPU | {"resource_id": "r1"}, PERIODS),
    options("GnocchiAggregationByMetricsAlarm", RULE | {"metrics": ["m1"]}, PERIODS),
    options("GnocchiAggregationByResourcesAlarm", CPU | {"query": '{"=":{"server_group":"blue"}}'}, PERIODS),
    options("EventAlarm", {}, {"query": [{"field": "traits.vcpus", "op": "gt", "type": "integer", "value": "4"}]}),
    options("CompositeAlarm", {"composite_rule": {"operator": "or", "rules": [BY_METRICS, BY_METRICS]}}, {}),
]
