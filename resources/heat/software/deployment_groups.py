from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from resources.contract import Expansion, Group, Member, Members, Undecided
from resources.heat.groups.attributes import GroupType
from resources.heat.groups.batches import BATCH, Pace, Roll
from resources.heat.software.deployment import DEPLOYING, SoftwareDeployment
from resources.heat.software.results import STANDARD_OUTPUTS
from resources.heat.software.structured import SUBSTITUTING, StructuredDeployment
from resources.schema import Attribute, Map
from resources.values import UNKNOWN, Values, derived, dig, has_unknown

SINGULAR = {f"{name}s": name for name in STANDARD_OUTPUTS}


class SoftwareDeploymentGroup(GroupType):
    """Deploys one config to several servers. Each of the config's outputs is an attribute, by server name."""

    type_name = "OS::Heat::SoftwareDeploymentGroup"
    aliases = ("OS::Heat::SoftwareDeployments",)
    member_type: ClassVar[str] = SoftwareDeployment.type_name
    any_attribute = True
    properties = {
        "servers": Map(doc="The servers' ids, each under a name of your choice.", required=True, updatable=True),
        **DEPLOYING,
    }
    attributes = {
        "deploy_stdouts": Attribute("What the config wrote to standard output, by server name.", heat_type="map"),
        "deploy_stderrs": Attribute("What it wrote to standard error, by server name.", heat_type="map"),
        "deploy_status_codes": Attribute("Its exit status, by server name.", heat_type="map"),
    }
    update_policy = {
        "rolling_update": Map(BATCH, doc="Update the deployments in batches."),
        "batch_create": Map(BATCH, doc="Create the deployments in batches."),
    }

    def expand(self, group: Group) -> Expansion:
        given = group.values["servers"]
        if not isinstance(given, dict) or has_unknown(list(given)):
            raise Undecided
        servers = {derived(str(name), name): server for name, server in given.items()}
        pace = Pace.of(group.policy.get("batch_create" if group.old is None else "rolling_update"))
        changed = group.values != group.old
        roll = Roll(list(servers), lambda name: self._member(group.values, servers[name]), pace, changed=changed)
        return roll.expansion(group, group.values, {})

    def sample(self, values: Values) -> Mapping[str, Member]:
        return {"0": self._member(values, UNKNOWN)}

    def stack_output(self, path: Sequence[Any]) -> tuple[str, Sequence[Any]] | None:
        return super().stack_output(["attributes", SINGULAR.get(path[0], path[0])])

    def look_up(self, state: Values, members: Members, path: Sequence[Any]) -> Any:
        output = SINGULAR.get(path[0], path[0])
        return dig({name: members.attribute(name, [output]) for name in members.names}, path[1:])

    def _member(self, values: Values, server: Any) -> Member:
        return Member(self.member_type, {"server": server, **{k: v for k, v in values.items() if k != "servers"}})


class StructuredDeploymentGroup(SoftwareDeploymentGroup):
    """Deploys one StructuredConfig to several servers."""

    type_name = "OS::Heat::StructuredDeploymentGroup"
    aliases = ("OS::Heat::StructuredDeployments",)
    member_type = StructuredDeployment.type_name
    properties = {**SoftwareDeploymentGroup.properties, **SUBSTITUTING}
