from collections.abc import Iterable
from dataclasses import replace

from resources.contract import Expansion, Group
from resources.heat.groups import scaling_group
from resources.heat.groups.capacity import Capacity
from resources.heat.groups.instance_group import COMMON, ROLLING_UPDATE, InstanceGroup
from resources.schema import Flaw, Integer, ListOf, Text
from resources.values import Values

CAPACITY = Capacity("MinSize", "MaxSize", "DesiredCapacity", "Cooldown")
NO_HEALTH_CHECKS = "instances are not watched; mark a broken one unhealthy"


class AutoScalingGroup(InstanceGroup):
    """Instances made from a launch configuration, whose number scaling policies change."""

    type_name = "AWS::AutoScaling::AutoScalingGroup"
    properties = {
        **COMMON,
        "MinSize": scaling_group.LEAST,
        "MaxSize": scaling_group.MOST,
        "DesiredCapacity": scaling_group.DESIRED,
        "Cooldown": scaling_group.COOLDOWN,
        "VPCZoneIdentifier": ListOf(Text(), doc="The subnet of the instances, as a list of one.", max_length=1),
        "InstanceId": Text(unsupported="give the InstanceId to a launch configuration, and name that"),
        "HealthCheckGracePeriod": Integer(unsupported=NO_HEALTH_CHECKS),
        "HealthCheckType": Text(unsupported=NO_HEALTH_CHECKS),
    }
    update_policy = {"AutoScalingRollingUpdate": ROLLING_UPDATE}
    name_tags = ("metering.AutoScalingGroupName",)

    def check(self, written: Values) -> Iterable[Flaw]:
        return CAPACITY.check(written)

    def expand(self, group: Group) -> Expansion:
        state = CAPACITY.state(group)
        batch = self.instances(group, state["capacity"])
        return replace(batch, state={**state, **batch.state})

    def adjust(self, group: Group, request: Values) -> Values:
        return CAPACITY.adjusted(group, request)
