from typing import Any

from resources.aodh.base import COMMON, Alarm
from resources.schema import ListOf, Map, Text
from resources.values import Values

RULE = {
    "operator": Text(doc="Whether all must hold, or any.", required=True, allowed=("and", "or")),
    "rules": ListOf(
        Map(), doc='Threshold rules, each with its "type", or maps of "and" or "or".', required=True, min_length=2
    ),
}


class CompositeAlarm(Alarm):
    """Goes off when all, or any, of several threshold rules hold."""

    type_name = "OS::Aodh::CompositeAlarm"
    alarm_type = "composite"
    properties = {"composite_rule": Map(RULE, doc="The rules.", required=True, updatable=True), **COMMON}

    def rule(self, values: Values) -> Any:
        return {values["composite_rule"]["operator"]: values["composite_rule"]["rules"]}

    def rule_seen(self, rule: Values, recorded: Values) -> Values:
        [(operator, rules)] = rule.items()
        return {"composite_rule": {"operator": operator, "rules": rules}}
