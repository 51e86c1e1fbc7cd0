"""Alarms on the measurements that Gnocchi keeps."""

import json
from dataclasses import dataclass
from typing import Any

from resources.aodh.base import COMMON, OPERATORS, Alarm
from resources.schema import Flaw, Integer, ListOf, Number, Text, Where
from resources.values import Values

THRESHOLD = {
    "threshold": Number(doc="What the measurement is compared with.", required=True, updatable=True),
    "comparison_operator": Text(doc="How it is compared; by default eq.", allowed=OPERATORS, updatable=True),
    "aggregation_method": Text(doc="How the measurements of a period become one.", default="mean", updatable=True),
    "granularity": Integer(doc="The seconds in a period; by default 60.", minimum=1, updatable=True),
    "evaluation_periods": Integer(doc="How many periods must agree; by default 1.", minimum=1, updatable=True),
    **COMMON,
}
METRIC = {
    "metric": Text(doc="The name of the metric.", required=True, updatable=True),
    "resource_type": Text(doc="The Gnocchi resource type, such as instance.", required=True, updatable=True),
}


@dataclass(frozen=True, kw_only=True)
class JsonText(Text):
    def convert(self, value: Any, where: Where, flaws: list[Flaw]) -> Any:
        text = super().convert(value, where, flaws)
        try:
            json.loads(text)
        except (ValueError, RecursionError):
            raise ValueError("is not JSON") from None
        return text


class GnocchiResourcesAlarm(Alarm):
    """Goes off when a metric of one resource crosses a threshold."""

    type_name = "OS::Aodh::GnocchiResourcesAlarm"
    aliases = ("OS::Ceilometer::GnocchiResourcesAlarm",)
    alarm_type = "gnocchi_resources_threshold"
    properties = {"resource_id": Text(doc="The resource's id.", required=True, updatable=True), **METRIC, **THRESHOLD}


class GnocchiAggregationByMetricsAlarm(Alarm):
    """Goes off when several metrics, taken together, cross a threshold."""

    type_name = "OS::Aodh::GnocchiAggregationByMetricsAlarm"
    aliases = ("OS::Ceilometer::GnocchiAggregationByMetricsAlarm",)
    alarm_type = "gnocchi_aggregation_by_metrics_threshold"
    properties = {"metrics": ListOf(Text(), doc="The metrics' ids.", required=True, updatable=True), **THRESHOLD}


class GnocchiAggregationByResourcesAlarm(Alarm):
    """Goes off when a metric of all the resources that match a query crosses a threshold."""

    type_name = "OS::Aodh::GnocchiAggregationByResourcesAlarm"
    aliases = ("OS::Ceilometer::GnocchiAggregationByResourcesAlarm",)
    alarm_type = "gnocchi_aggregation_by_resources_threshold"
    properties = {"query": JsonText(doc="A Gnocchi search.", required=True, updatable=True), **METRIC, **THRESHOLD}

    def rule_seen(self, rule: Values, recorded: Values) -> Values:
        """Aodh narrows a member's query to the project's own resources: {"and": [its filter, the query]}."""
        query, written = json.loads(rule["query"]), json.loads(recorded.get("query", "null"))
        while query != written and isinstance(query, dict) and _is_narrowed(query.get("and")):
            query = query["and"][1]
        return {**rule, "query": recorded["query"]} if "query" in recorded and query == written else rule


def _is_narrowed(terms: Any) -> bool:
    return isinstance(terms, list) and len(terms) == 2 and "created_by_project_id" in json.dumps(terms[0])
