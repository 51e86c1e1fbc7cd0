from resources.aodh.base import COMMON, Alarm
from resources.aodh.gnocchi import THRESHOLD
from resources.schema import Text


class PrometheusAlarm(Alarm):
    """Goes off when the result of a Prometheus query crosses a threshold."""

    type_name = "OS::Aodh::PrometheusAlarm"
    alarm_type = "prometheus"
    properties = {
        "query": Text(doc="The query, in PromQL.", required=True, updatable=True),
        "threshold": THRESHOLD["threshold"],
        "comparison_operator": THRESHOLD["comparison_operator"],
        **COMMON,
    }
