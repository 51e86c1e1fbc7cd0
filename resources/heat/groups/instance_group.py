import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from resources.contract import Expansion, Failure, Group, Member, Members, Undecided
from resources.heat.groups.attributes import GroupType
from resources.heat.groups.batches import MOST_MEMBERS, Pace
from resources.heat.groups.pool import Pool
from resources.heat.groups.zones import ANYWHERE, in_zone, spread
from resources.schema import Attribute, Flaw, Integer, ListOf, Map, Text, Where, quoted
from resources.values import UNKNOWN, Unknown, Values, derived, has_unknown

INSTANCE = "AWS::EC2::Instance"
LAUNCHED = (
    "ImageId",
    "InstanceType",
    "KeyName",
    "UserData",
    "SecurityGroups",
    "BlockDeviceMappings",
    "NovaSchedulerHints",
)
LONGEST_PAUSE = 3600
NO_BALANCER = (
    "it can name only an AWS::ElasticLoadBalancing::LoadBalancer, which Anneal lacks. "
    "Use OS::Heat::AutoScalingGroup with an OS::Octavia::PoolMember"
)


def _seconds(duration: str) -> int:
    found = re.fullmatch(r"PT(?:(\d{1,9})H)?(?:(\d{1,9})M)?(?:(\d{1,9})S)?", duration)
    if found is None:
        raise ValueError("is not a duration such as PT1M30S")
    hours, minutes, seconds = map(int, found.groups("0"))
    return hours * 3600 + minutes * 60 + seconds


def _launched(launch: Values) -> dict[str, Any]:
    return {key: launch[key] for key in LAUNCHED if key in launch}


def _passes_names(group: Group) -> bool:
    """False for a group that an earlier release made, which passes ids to its members' templates for life.

    A name in an id's place could rebuild or replace what is in them.
    """
    return bool(group.state.get("passes_names", "members" not in group.state))


@dataclass(frozen=True, kw_only=True)
class Pause(Text):
    def convert(self, value: Any, where: Where, flaws: list[Flaw]) -> Any:
        if _seconds(text := super().convert(value, where, flaws)) > LONGEST_PAUSE:
            raise ValueError("is longer than an hour")
        return text


ROLLING_UPDATE = Map(
    {
        "MinInstancesInService": Integer(doc="The fewest instances to leave untouched.", default=0, minimum=0),
        "MaxBatchSize": Integer(doc="The most instances to work on at once.", default=1, minimum=1),
        "PauseTime": Pause(doc="How long to wait between batches, such as PT30S.", default="PT0S"),
    },
    doc="Update the instances in batches.",
)
LAUNCH_CONFIGURATION = Text(doc="The launch configuration of the instances.", required=True, updatable=True)
COMMON = {
    "AvailabilityZones": ListOf(
        Text(), doc="The zones to spread the instances over. With none, or just nova, Nova chooses.", required=True
    ),
    "LaunchConfigurationName": LAUNCH_CONFIGURATION,
    "LoadBalancerNames": ListOf(unsupported=NO_BALANCER),
    "Tags": ListOf(Map({"Key": Text(required=True), "Value": Text(required=True)}), doc="Metadata for the instances."),
}


class InstanceGroup(GroupType):
    """A fixed number of instances, made from a launch configuration."""

    type_name = "OS::Heat::InstanceGroup"
    properties = {
        **COMMON,
        "Size": Integer(doc="How many instances.", required=True, minimum=0, maximum=MOST_MEMBERS, updatable=True),
    }
    attributes = {"InstanceList": Attribute("The instances' addresses, joined by commas.")}
    references_output = "references"
    update_policy = {"RollingUpdate": ROLLING_UPDATE}
    name_tags: ClassVar[tuple[str, ...]] = ()  # always set to the group's id

    def related(self, values: Values) -> Iterable[str]:
        return [values["LaunchConfigurationName"]]

    def expand(self, group: Group) -> Expansion:
        if isinstance(group.values["Size"], Unknown):
            raise Undecided
        return self.instances(group, group.values["Size"])

    def sample(self, values: Values) -> Mapping[str, Member]:
        return {}

    def stack_output(self, path: Sequence[Any]) -> tuple[str, Sequence[Any]] | None:
        return ("InstanceList", ["attributes", "PublicIp"]) if path[0] == "InstanceList" else None

    def look_up(self, state: Values, members: Members, path: Sequence[Any]) -> Any:
        if path[0] != "InstanceList":
            raise Failure(f"{self.type_name} has no attribute {quoted(path[0])}")
        addresses = [members.attribute(name, ["PublicIp"]) or "0.0.0.0" for name in members.names]
        return UNKNOWN if has_unknown(addresses) else derived(",".join(map(str, addresses)), addresses) or None

    def instances(self, group: Group, size: int) -> Expansion:
        [policy] = (group.policy.get(name) for name in self.update_policy)
        pace = None
        if policy is not None and not has_unknown(policy):
            pace = Pace(policy["MaxBatchSize"], _seconds(policy["PauseTime"]), policy["MinInstancesInService"])
        instance, zones = self._instance(group), group.values["AvailabilityZones"]
        if zones in ANYWHERE:
            batch = Pool(instance, size, pace, empty_is_unset=True).expansion(group)
        else:
            pool = Pool(in_zone(instance, zones), size, pace, empty_is_unset=True)
            batch = spread(pool.expansion(group), group, zones)
        return replace(batch, state={**batch.state, "passes_names": True}) if _passes_names(group) else batch

    def launch_configuration(self, group: Group) -> Values:
        name = group.values["LaunchConfigurationName"]
        if isinstance(name, Unknown):
            raise Undecided
        launch = group.related.get(name, {})
        if "ImageId" not in launch:
            raise Failure(f"{quoted(name)} is not a launch configuration of this stack")
        return launch

    def _instance(self, group: Group) -> Member:
        launch = self.launch_configuration(group)
        properties = _launched(launch) | {"Tags": self._tags(group)}
        written = launch.get("Written", {}) if _passes_names(group) else {}
        if subnets := group.values.get("VPCZoneIdentifier"):
            properties["SubnetId"] = UNKNOWN if isinstance(subnets, Unknown) else subnets[0]
        # A template in the instance's place gets names as they were written, and a zone only if it asks for one.
        return Member(INSTANCE, properties, launch.get("Metadata", {}), for_template=properties | _launched(written))

    def _tags(self, group: Group) -> Any:
        """Return the instances' tags. Alarms find a group's instances by one that starts with "metering."."""
        tags = group.values.get("Tags", [])
        if has_unknown(tags):
            return UNKNOWN
        metered = any(tag["Key"].startswith("metering.") for tag in tags)
        keys = self.name_tags if metered else ("metering.groupname", *self.name_tags)
        return [*tags, *({"Key": key, "Value": group.token} for key in keys)]
