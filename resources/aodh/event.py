from resources.aodh.base import COMMON, OPERATORS, Alarm
from resources.schema import ListOf, Map, Text

CONDITION = {
    "field": Text(doc="What to test, such as traits.state.", required=True),
    "op": Text(doc="How it is compared; by default eq.", allowed=OPERATORS),
    "value": Text(doc="What it is compared with.", required=True),
    "type": Text(doc="The value's type.", default="string", allowed=("integer", "float", "string", "boolean")),
}


class EventAlarm(Alarm):
    """Goes off when the cloud reports a matching event."""

    type_name = "OS::Aodh::EventAlarm"
    alarm_type = "event"
    properties = {
        "event_type": Text(doc="A pattern such as compute.instance.*.", default="*", min_length=1, updatable=True),
        "query": ListOf(Map(CONDITION), doc="Conditions that the event must meet.", updatable=True),
        **COMMON,
    }
