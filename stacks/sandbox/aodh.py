"""Aodh: alarms are checked and kept. Nothing is measured, so none goes off."""

import json
from typing import Any
from urllib.parse import urlsplit

from stacks.sandbox.core.calls import Call, Refusal, new_id, timestamp
from stacks.sandbox.core.checks import (
    Check,
    Fields,
    anything,
    boolean,
    checked,
    integer,
    listed,
    mapping,
    one_of,
    optional,
    record,
    text,
)
from stacks.sandbox.core.service import Service
from stacks.sandbox.core.store import Doc

LONG = text(65535)
OPERATOR = one_of("lt", "le", "eq", "ne", "ge", "gt")
METHODS = ("mean", "sum", "last", "max", "min", "std", "median", "first", "count", *(f"{n}pct" for n in range(1, 100)))
SCHEMES = ("http", "https", "zaqar", "trust+http", "trust+https", "trust+zaqar", "trust+heat")
ACTIONS = ("alarm_actions", "ok_actions", "insufficient_data_actions")


def word_error(refusal: Refusal) -> Any:
    return {"error_message": {"faultcode": "Client", "faultstring": refusal.message, "debuginfo": None}}


api = Service("alarming", "v2", ("alarming",), "/alarming", "aodh", word_error)
api.documents[""] = lambda root: {"versions": {"values": [api.describe("v2", root)]}}


def _filled(fields: Fields, defaults: Doc) -> Check:
    """Whatever has no default is mandatory."""
    check = record(fields, fields.keys() - defaults.keys(), strict=False)
    return lambda value: defaults | check(value)


def _threshold(**fields: Check) -> Check:
    shared: Fields = {
        "threshold": lambda value: float(str(value)),
        "aggregation_method": one_of(*METHODS, *(f"rate:{method}" for method in METHODS)),
        "comparison_operator": OPERATOR,
        "evaluation_periods": integer(1, 100),
        "granularity": integer(1, 365 * 86400),
    }
    return _filled(shared | fields, {"comparison_operator": "eq", "evaluation_periods": 1, "granularity": 60})


def _search(value: Any) -> Any:
    json.loads(LONG(value))
    return value


def _composite(value: Any, depth: int = 0) -> Doc:
    rule: Doc = mapping()(value)
    if len(rule) == 1 and depth < 20:
        [(word, rules)] = rule.items()
        return {one_of("and", "or")(word): listed(lambda inner: _composite(inner, depth + 1))(rules)}
    kind = one_of(*THRESHOLDS)(rule.get("type"))
    return {"type": kind, **THRESHOLDS[kind](rule)}


def _action(value: Any) -> str:
    if (url := urlsplit(LONG(value))).scheme in ("log", "test"):
        raise Refusal(401, f"You are not authorized to create action: {value}", "ProjectNotAuthorized")
    if url.scheme not in SCHEMES:
        raise ValueError("Unsupported action")
    return str(url.geturl())


THRESHOLDS = {
    "gnocchi_resources_threshold": _threshold(metric=LONG, resource_id=LONG, resource_type=LONG),
    "gnocchi_aggregation_by_metrics_threshold": _threshold(metrics=listed(LONG)),
    "gnocchi_aggregation_by_resources_threshold": _threshold(metric=LONG, query=_search, resource_type=LONG),
}
VALUE_TYPE = one_of("string", "integer", "float", "boolean", "")
CONDITION = _filled({"field": LONG, "op": OPERATOR, "value": LONG, "type": VALUE_TYPE}, {"op": "eq", "type": ""})
RULES = {
    **THRESHOLDS,
    "event": _filled({"event_type": LONG, "query": listed(CONDITION)}, {"event_type": "*", "query": []}),
    "composite": _composite,
    "loadbalancer_member_health": _filled(dict.fromkeys(("pool_id", "stack_id", "autoscaling_group_id"), LONG), {}),
    "prometheus": _filled(
        {"query": LONG, "threshold": lambda value: float(str(value)), "comparison_operator": OPERATOR},
        {"comparison_operator": "eq"},
    ),
}
TIME_CONSTRAINT = _filled(
    {"name": LONG, "start": LONG, "duration": integer(), "timezone": text(), "description": LONG},
    {"timezone": "", "description": "Time constraint"},
)
FIELDS: Fields = {
    "name": LONG,
    "type": one_of(*RULES),
    "description": LONG,
    "enabled": boolean,
    "repeat_actions": boolean,
    "severity": one_of("low", "moderate", "critical"),
    "state": one_of("ok", "alarm", "insufficient data"),
    "evaluate_timestamp": optional(text()),
    "time_constraints": listed(TIME_CONSTRAINT),
    **dict.fromkeys(ACTIONS, lambda value: list(dict.fromkeys(listed(_action)(value)))),
}
DEFAULTS: Doc = {"description": "", "enabled": True, "repeat_actions": False, "severity": "low"}
DEFAULTS |= {"state": "insufficient data", "time_constraints": [], **{name: [] for name in ACTIONS}}


def _save(call: Call, id: str, evaluated: str | None = None) -> Doc:
    """A PUT, like a POST, gives the whole alarm: what it leaves out goes back to its default."""
    given = checked("alarm", call.body, record(dict.fromkeys(FIELDS, anything), ["name", "type"], strict=False))
    alarm: Doc = DEFAULTS | {"evaluate_timestamp": evaluated}
    alarm |= {name: checked(name, value, FIELDS[name]) for name, value in given.items()}
    key = f"{alarm['type']}_rule"
    rule = alarm[key] = checked(key, call.body.get(key), RULES[alarm["type"]])
    if len({each["name"] for each in alarm["time_constraints"]}) < len(alarm["time_constraints"]):
        raise Refusal(400, "Time constraint names must be unique for a given alarm.")
    if alarm["type"] == "gnocchi_aggregation_by_resources_threshold" and not call.caller.admin:
        rule["query"] = json.dumps({"and": [{"=": {"created_by_project_id": call.tenant}}, json.loads(rule["query"])]})
    alarm["description"] = alarm["description"] or f"{alarm['type']} alarm rule"
    return _view(
        call.store.put("alarm", alarm | {"id": id, "project_id": call.tenant, "timestamp": timestamp(suffix="")})
    )


def _view(alarm: Doc) -> Doc:
    return {"alarm_id" if name == "id" else name: value for name, value in alarm.items()}


@api.route("POST", "/alarms", 201)
def create_alarm(call: Call) -> Doc:
    return _save(call, new_id(), timestamp(suffix=""))


@api.route("GET", "/alarms")
def list_alarms(call: Call) -> list[Doc]:
    filters = dict(zip(call.query.get("q.field", ()), call.query.get("q.value", ()), strict=False))
    if filters.keys() - {"name", "type", "state", "severity"} or {*call.query.get("q.op", ())} - {"eq"}:
        raise Refusal(400, "Alarms can be filtered by name, type, state and severity, with eq.")
    return [_view(alarm) for alarm in call.store.find("alarm", project_id=call.tenant, **filters)]


@api.route("GET", "/alarms/{id}")
def show_alarm(call: Call, id: str) -> Doc:
    alarm = call.store.get("alarm", id)
    if alarm is None or alarm["project_id"] != call.tenant:
        raise Refusal(404, f"Alarm {id} not found in project {call.tenant}")
    return _view(alarm)


@api.route("PUT", "/alarms/{id}")
def update_alarm(call: Call, id: str) -> Doc:
    return _save(call, show_alarm(call, id)["alarm_id"])


@api.route("DELETE", "/alarms/{id}", 204)
def delete_alarm(call: Call, id: str) -> None:
    call.store.delete("alarm", show_alarm(call, id)["alarm_id"])


@api.route("PUT", "/alarms/{id}/state")
def set_state(call: Call, id: str) -> Any:
    alarm = call.store.need("alarm", show_alarm(call, id)["alarm_id"])
    return call.store.put("alarm", alarm | {"state": checked("state", call.body, FIELDS["state"])})["state"]
