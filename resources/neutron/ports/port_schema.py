"""What a template may say about a port, and ask of it."""

from resources.neutron.properties import (
    ADMIN_STATE_UP,
    COMMON_ATTRIBUTES,
    FIXED_IP,
    NAME,
    QOS_POLICY,
    STATUS,
    TAGS,
    VALUE_SPECS,
    AddressOrRange,
    DnsName,
    FixedIps,
)
from resources.schema import Attribute, Boolean, ListOf, Mac, Map, Reference, Schema, Text

_VNIC_TYPES = ("normal", "direct", "macvtap", "direct-physical", "baremetal", "virtio-forwarder", "smart-nic")
_PAIR = Map(
    {
        "ip_address": AddressOrRange(doc="An address or a range.", required=True),
        "mac_address": Mac(doc="By default the port's own."),
    }
)

PROPERTIES: Schema = {
    "network": Reference("network", doc="The network that it is on.", required=True, formerly="network_id"),
    "name": NAME,
    "fixed_ips": FixedIps(FIXED_IP, doc="Its addresses. By default Neutron picks.", updatable=True, ordered=False),
    "no_fixed_ips": Boolean(doc="Whether it has no address at all.", updatable=True, default=False),
    "mac_address": Mac(doc="Its MAC address. By default Neutron picks."),
    "security_groups": ListOf(
        Reference("security_group"),
        doc="The groups that filter its traffic. By default the project's default group.",
        updatable=True,
        ordered=False,
    ),
    "port_security_enabled": Boolean(doc="Whether traffic is filtered. By default as on its network.", updatable=True),
    "allowed_address_pairs": ListOf(_PAIR, doc="Other addresses that it may send from.", updatable=True, ordered=False),
    "admin_state_up": ADMIN_STATE_UP,
    "device_id": Text(doc="The id of the device that uses it.", updatable=True, default=""),
    "device_owner": Text(doc="The kind of device that uses it.", updatable=True, default=""),
    "dns_name": DnsName(doc="Its name in DNS.", updatable=True),
    "qos_policy": QOS_POLICY,
    "binding:vnic_type": Text(doc="How it is plugged in.", updatable=True, default="normal", allowed=_VNIC_TYPES),
    "propagate_uplink_status": Boolean(doc="Whether an SR-IOV port follows its uplink's state.", updatable=True),
    "replacement_policy": Text(
        doc="REPLACE_ALWAYS makes a new port in every update.",
        updatable=True,
        default="AUTO",
        allowed=("REPLACE_ALWAYS", "AUTO"),
    ),
    "tags": TAGS,
    "value_specs": VALUE_SPECS,
}

ATTRIBUTES = {
    **COMMON_ATTRIBUTES,
    "status": STATUS,
    "admin_state_up": Attribute("Whether it is switched on."),
    "device_id": Attribute("The id of the device that uses it.", volatile=True),
    "device_owner": Attribute("The kind of device that uses it.", volatile=True),
    "fixed_ips": Attribute("Its addresses, each with ip_address and subnet_id.", heat_type="list"),
    "mac_address": Attribute("Its MAC address."),
    "network_id": Attribute("The id of its network."),
    "security_groups": Attribute("The ids of its security groups.", heat_type="list"),
    "allowed_address_pairs": Attribute("Other addresses that it may send from.", heat_type="list"),
    "port_security_enabled": Attribute("Whether its traffic is filtered.", heat_type="boolean"),
    "qos_policy_id": Attribute("The id of its QoS policy."),
    "propagate_uplink_status": Attribute("Whether it follows its uplink's state.", heat_type="boolean"),
    "dns_assignment": Attribute("Its names in DNS.", heat_type="map", volatile=True),
    "subnets": Attribute("The subnet of each of its addresses, in full.", heat_type="list", volatile=True),
    "network": Attribute("Its network, in full.", heat_type="map", volatile=True),
}
