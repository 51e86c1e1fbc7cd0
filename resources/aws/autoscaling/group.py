from collections.abc import Iterable
from dataclasses import replace

from resources.aws.autoscaling.launch_configuration import taken_from_server
from resources.contract import Cloud, Expansion, Group
from resources.heat.groups import scaling_group
from resources.heat.groups.capacity import Capacity
from resources.heat.groups.instance_group import COMMON, LAUNCH_CONFIGURATION, ROLLING_UPDATE, InstanceGroup
from resources.schema import Flaw, Integer, ListOf, Reference, Text
from resources.values import UNKNOWN, Unknown, Values

CAPACITY = Capacity("MinSize", "MaxSize", "DesiredCapacity", "Cooldown")
NO_HEALTH_CHECKS = "instances are not watched; mark a broken one unhealthy"
MODEL = "model"  # in the state: the InstanceId, and what was taken from that server


class AutoScalingGroup(InstanceGroup):
    """Instances made from a launch configuration, whose number scaling policies change."""

    type_name = "AWS::AutoScaling::AutoScalingGroup"
    properties = {
        **COMMON,
        "LaunchConfigurationName": replace(LAUNCH_CONFIGURATION, required=False),
        "MinSize": scaling_group.LEAST,
        "MaxSize": scaling_group.MOST,
        "DesiredCapacity": scaling_group.DESIRED,
        "Cooldown": scaling_group.COOLDOWN,
        "VPCZoneIdentifier": ListOf(Text(), doc="The subnet of the instances, as a list of one.", max_length=1),
        "InstanceId": Reference(
            "server",
            doc="In place of a launch configuration: a server whose image, flavor, key pair and security groups the "
            "instances get. It is read once, and is not a member.",
            updatable=True,
        ),
        "HealthCheckGracePeriod": Integer(unsupported=NO_HEALTH_CHECKS),
        "HealthCheckType": Text(unsupported=NO_HEALTH_CHECKS),
    }
    update_policy = {"AutoScalingRollingUpdate": ROLLING_UPDATE}
    name_tags = ("metering.AutoScalingGroupName",)

    def check(self, written: Values) -> Iterable[Flaw]:
        yield from CAPACITY.check(written)
        given = [written[name] for name in ("InstanceId", "LaunchConfigurationName") if written.get(name)]
        if not given:
            yield Flaw(("LaunchConfigurationName",), "is required where there is no InstanceId")
        elif len(given) > 1 and not any(isinstance(value, Unknown) for value in given):
            yield Flaw(("InstanceId",), "cannot be given with a LaunchConfigurationName")

    def related(self, values: Values) -> Iterable[str]:
        return super().related(values) if values.get("LaunchConfigurationName") else ()

    def lacks(self, values: Values, state: Values) -> bool:
        server = values.get("InstanceId")
        return bool(server) and not isinstance(server, Unknown) and state.get(MODEL, {}).get("InstanceId") != server

    def learn(self, cloud: Cloud, values: Values) -> Values:
        return {MODEL: {"InstanceId": values["InstanceId"], **taken_from_server(cloud, values)}}

    def launch_configuration(self, group: Group) -> Values:
        if not (server := group.values.get("InstanceId")):
            return super().launch_configuration(group)
        model: Values = group.state.get(MODEL, {})
        return model if model.get("InstanceId") == server else {"ImageId": UNKNOWN, "InstanceType": UNKNOWN}

    def expand(self, group: Group) -> Expansion:
        state = CAPACITY.state(group)
        batch = self.instances(group, state["capacity"])
        model = {MODEL: group.state[MODEL]} if MODEL in group.state else {}
        return replace(batch, state={**state, **batch.state, **model})

    def adjust(self, group: Group, request: Values) -> Values:
        return CAPACITY.adjusted(group, request)
