from typing import Any

from resources.contract import Context, Thing
from resources.neutron import api
from resources.neutron.networks.network import Network
from resources.neutron.properties import COMMON_ATTRIBUTES, QOS_POLICY, VALUE_SPECS
from resources.schema import Attribute, Boolean, ListOf, Text
from resources.values import Values


class Net(Network):
    """A layer 2 network."""

    type_name = "OS::Neutron::Net"
    properties = {
        **Network.properties,
        "shared": Boolean(doc="Whether every project may use it.", updatable=True, default=False),
        "qos_policy": QOS_POLICY,
        "dhcp_agent_ids": ListOf(Text(), doc="The DHCP agents that serve it. For admins.", updatable=True),
        "value_specs": VALUE_SPECS,
    }
    attributes = {
        **Network.attributes,
        **COMMON_ATTRIBUTES,
        "admin_state_up": Attribute("Whether it is switched on."),
        "port_security_enabled": Attribute("Whether its new ports filter traffic.", heat_type="boolean"),
        "mtu": Attribute("The largest packet that it carries, in bytes.", heat_type="integer"),
        "qos_policy_id": Attribute("The id of its QoS policy."),
        "l2_adjacency": Attribute("Whether all its ports share one segment.", heat_type="boolean", volatile=True),
    }
    renamed = {"qos_policy": "qos_policy_id"}
    interrupting = {**Network.interrupting, "dhcp_agent_ids": "DHCP pauses while it moves to other agents"}
    separate = frozenset({"tags", "dhcp_agent_ids"})

    def satisfies(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        if name == "dhcp_agent_ids" and name in values:
            return set(api.hosts(ctx, "network", row["id"], "dhcp")) == set(values[name])
        return super().satisfies(ctx, row, name, values)

    def set_apart(self, ctx: Context, thing: Thing, name: str, value: Any) -> None:
        if name == "dhcp_agent_ids":
            api.host_on(ctx, "network", thing.physical_id, "dhcp", value or [])
        else:
            super().set_apart(ctx, thing, name, value)
