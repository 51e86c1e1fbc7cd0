from typing import Any

from resources.aodh.base import COMMON, Alarm
from resources.schema import Reference, Text
from resources.values import Values

_FIELDS = {"pool": "pool_id", "stack": "stack_id", "autoscaling_group_id": "autoscaling_group_id"}


class LBMemberHealthAlarm(Alarm):
    """Goes off when a member of a load balancer's pool is in error. The action trust+heat:// then replaces it."""

    type_name = "OS::Aodh::LBMemberHealthAlarm"
    alarm_type = "loadbalancer_member_health"
    properties = {
        "pool": Reference("pool", doc="The pool whose members are watched.", required=True, updatable=True),
        "stack": Text(doc="The name or id of the outermost stack, which is to be updated.", required=True),
        "autoscaling_group_id": Text(doc="The id of the group that has the members.", required=True, updatable=True),
        **COMMON,
    }

    def rule(self, values: Values) -> Any:
        return {field: values[name] for name, field in _FIELDS.items()}

    def rule_seen(self, rule: Values, recorded: Values) -> Values:
        return {name: rule[field] for name, field in _FIELDS.items()}
