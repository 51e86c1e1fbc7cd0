"""The Neutron properties that the cases in neutron.py leave out."""

from tests.resources.contract import outside
from tests.resources.contract.case import Case, Ref, Unique, showing
from tests.resources.contract.cases.neutron import GROUP, LAN, NET, POLICY, PROJECT, ROUTED, N, edit, port

THEIRS = {"outside": {"project": outside.other_project}, "admin": True}
OWNER = {"tenant_id": Ref("project")}
OWNED = {"project_id": Ref("project")}
ZONED = {"availability_zone_hints": ["nova"]}
MAC = "fa:16:3e:00:00:07"
DHCP_OPTION = {"opt_name": "mtu", "opt_value": "1400"}


def shows(singular, created, updated=None, path=None):
    return showing("network", path or f"/{singular.replace('_', '-')}s/{{id}}", singular, created, updated)


def as_written(type_name, singular, create, update=None, *, base=None, path=None, **rest):
    """A case whose properties, but for those in `base`, Neutron shows under the same names."""
    return Case(N + type_name, (base or {}) | create, update=update, **shows(singular, create, update, path), **rest)


def hosted(type_name, singular, agents, agent_type):
    def look(cloud, thing):
        return [
            row["id"] for row in cloud.rows("network", f"/{singular}s/{thing.physical_id}/{agents}-agents", "agents")
        ]

    return Case(
        N + type_name,
        {f"{agents}_agent_ids": [Ref("agent")]},
        label="hosted",
        outside={"agent": outside.agent(agent_type)},
        update={f"{agents}_agent_ids": []},
        touches=("availability_zones",),
        look=look,
        created=[Ref("agent")],
        updated=[],
        admin=True,
        needs=(f"network:{agents}_agent_scheduler",),
    )


def qos_rule(type_name, singular, create, update, needs="network:qos"):
    return as_written(
        type_name,
        singular,
        create,
        update,
        base={"policy": Ref("policy"), "tenant_id": Ref("project")},
        path=f"/qos/policies/{{policy}}/{singular}s/{{id}}",
        label="options",
        given=POLICY,
        outside={"project": outside.own_project},
        admin=True,
        needs=(needs,),
    )


CASES = [
    as_written(
        "Net",
        "network",
        {**OWNER, **ZONED, "shared": False},
        {"shared": True},
        label="theirs",
        by_hand=edit("network", mtu=1300, description="by hand"),
        **THEIRS,
    ),
    hosted("Net", "network", "dhcp", "DHCP agent"),
    Case(
        N + "Net",
        {"dns_domain": "Shop.example.org.", "qos_policy": Ref("policy")},
        label="dns-and-qos",
        given=POLICY,
        update={"dns_domain": None, "qos_policy": Ref("other_policy")},
        **shows(
            "network",
            {"dns_domain": "shop.example.org.", "qos_policy_id": Ref("policy")},
            {"dns_domain": "", "qos_policy_id": Ref("other_policy")},
        ),
        admin=True,
        needs=("network:dns-integration", "network:qos"),
    ),
    Case(
        N + "ProviderNet",
        {"network_type": "vlan", "physical_network": "physnet1", "segmentation_id": 3001, "shared": False}
        | {"port_security_enabled": False, "dns_domain": "a.example.org.", "tags": ["a"], **OWNER, **ZONED},
        label="vlan",
        update={"router_external": True, "dns_domain": "b.example.org."},
        touches=("is_default",),
        **shows(
            "network",
            {"provider:physical_network": "physnet1", "router:external": False, "dns_domain": "a.example.org."}
            | {"port_security_enabled": False, "tags": ["a"], **OWNED, **ZONED},
            {"router:external": True, "dns_domain": "b.example.org."},
        ),
        **THEIRS,
        needs=("network:provider", "network:dns-integration"),
    ),
    as_written(
        "Subnet",
        "subnet",
        {"name": "six", "enable_dhcp": True, "ipv6_ra_mode": "dhcpv6-stateful", "tags": ["a"], **OWNER},
        {"name": "renamed", "tags": ["b"]},
        base={"network": Ref("net"), "cidr": "fd00:0:0:2::/64", "ip_version": 6},
        label="theirs",
        given=NET,
        by_hand=edit("subnet", host_routes=[{"destination": "fd00:1::/64", "nexthop": "fd00:0:0:2::9"}]),
        **THEIRS,
    ),
    Case(
        N + "Subnet",
        {"network": Ref("net"), "cidr": "10.20.0.0/24", "value_specs": {"service_types": ["compute:nova"]}},
        label="segment",
        given=NET,
        outside={"segment": outside.segment},
        update={"segment": Ref("segment")},
        one_way=True,
        **shows("subnet", {"service_types": ["compute:nova"], "segment_id": None}, {"segment_id": Ref("segment")}),
        admin=True,
        needs=("network:segment",),
    ),
    Case(
        N + "Port",
        {"network": Ref("net"), "name": "eth0", "fixed_ips": [{"subnet": Ref("subnet")}], "replacement_policy": "AUTO"}
        | {"allowed_address_pairs": [{"ip_address": "10.50.0.1", "mac_address": MAC}]}
        | {"device_id": "box", "device_owner": "appliance", "value_specs": {"description": "uplink"}},
        label="options",
        given=LAN,
        update={"name": "eth1", "admin_state_up": False, "device_id": None, "binding:vnic_type": "direct"},
        by_hand=edit("port", extra_dhcp_opts=[DHCP_OPTION]),
        **shows(
            "port",
            {"name": "eth0", "admin_state_up": True, "device_id": "box", "device_owner": "appliance"}
            | {"binding:vnic_type": "normal", "allowed_address_pairs/0/mac_address": MAC}
            | {"fixed_ips/0/subnet_id": Ref("subnet")},
            {"name": "eth1", "admin_state_up": False, "device_id": "", "binding:vnic_type": "direct"},
        ),
    ),
    as_written(
        "Port",
        "port",
        {"dns_name": "web", "propagate_uplink_status": False},
        {"dns_name": "shop", "propagate_uplink_status": True},
        base={"network": Ref("net")},
        label="dns",
        given=LAN,
        touches=("dns_assignment",),
        needs=("network:dns-integration", "network:uplink-status-propagation"),
    ),
    as_written(
        "Router",
        "router",
        {"admin_state_up": True, "distributed": False, "ha": False, **OWNER, **ZONED},
        {"admin_state_up": False},
        base={"value_specs": {"description": "edge"}},
        touches=("availability_zones",),
        label="theirs",
        **THEIRS,
    ),
    hosted("Router", "router", "l3", "L3 agent"),
    Case(
        N + "Router",
        {
            "external_gateway_info": {
                "network": "public",
                "enable_snat": False,
                "external_fixed_ips": [{"subnet": "public-subnet", "ip_address": "198.18.15.201"}],
            }
        },
        label="chosen-gateway",
        update={"external_gateway_info": {"network": "public", "enable_snat": True}},
        **shows(
            "router",
            {
                "external_gateway_info/enable_snat": False,
                "external_gateway_info/external_fixed_ips/0/ip_address": "198.18.15.201",
            },
            {"external_gateway_info/enable_snat": True},
        ),
        admin=True,
    ),
    Case(
        N + "SecurityGroup",
        {
            "name": Unique("web"),
            "stateful": False,
            "rules": [{"remote_mode": "remote_group_id", "remote_group_id": Ref("group")}],
        },
        label="stateless",
        given=GROUP,
        update={"name": Unique("renamed")},
        **shows("security_group", {"name": Unique("web"), "stateful": False}, {"name": Unique("renamed")}),
    ),
    as_written(
        "SecurityGroupRule",
        "security_group_rule",
        {"direction": "egress", "ethertype": "IPv6", "protocol": "udp", "remote_ip_prefix": "fd00::/8"},
        base={"security_group": Ref("group")},
        label="egress",
        given=GROUP,
    ),
    as_written(
        "FloatingIP",
        "floatingip",
        {"floating_ip_address": "198.18.15.202", "port_id": Ref("port"), "fixed_ip_address": "10.20.0.10"},
        {"port_id": Ref("other"), "fixed_ip_address": "10.20.0.11"},
        base={"floating_network": "public", "floating_subnet": "public-subnet"},
        label="chosen",
        given={**ROUTED, **port("port", "10.20.0.10"), **port("other", "10.20.0.11")},
        touches=("port_details",),
        admin=True,
    ),
    as_written(
        "FloatingIP",
        "floatingip",
        {"dns_name": "shop", "dns_domain": "example.org."},
        base={"floating_network": "public"},
        label="dns",
        needs=("network:dns-integration",),
    ),
    as_written(
        "SubnetPool",
        "subnetpool",
        {"name": Unique("pool"), "default_quota": 4, "is_default": False, "shared": True, **OWNER},
        {"name": Unique("renamed"), "default_quota": 8, "is_default": True},
        base={"prefixes": ["fd00:40::/48"], "default_prefixlen": 80},
        label="theirs",
        **THEIRS,
    ),
    as_written(
        "AddressScope",
        "address_scope",
        {"shared": False, **OWNER},
        {"shared": True},
        label="theirs",
        one_way=True,
        **THEIRS,
    ),
    as_written(
        "RBACPolicy",
        "rbac_policy",
        {"object_type": "network", "object_id": Ref("net"), "action": "access_as_shared", "target_tenant": PROJECT}
        | OWNER,
        path="/rbac-policies/{id}",
        label="theirs",
        given=NET,
        **THEIRS,
    ),
    as_written(
        "Trunk",
        "trunk",
        {"name": "uplink"},
        {"name": "renamed"},
        base={"port": Ref("port")},
        label="named",
        given={**LAN, **port("port", "10.20.0.10")},
        needs=("network:trunk",),
    ),
    as_written(
        "QoSPolicy", "policy", OWNER, path="/qos/policies/{id}", label="theirs", **THEIRS, needs=("network:qos",)
    ),
    qos_rule(
        "QoSBandwidthLimitRule",
        "bandwidth_limit_rule",
        {"max_kbps": 1000, "max_burst_kbps": 100, "direction": "ingress"},
        {"max_burst_kbps": 200},
    ),
    qos_rule("QoSDscpMarkingRule", "dscp_marking_rule", {"dscp_mark": 8}, None),
    qos_rule(
        "QoSMinimumBandwidthRule",
        "minimum_bandwidth_rule",
        {"min_kbps": 100, "direction": "ingress"},
        {"direction": "egress"},
    ),
    qos_rule(
        "QoSMinimumPacketRateRule",
        "minimum_packet_rate_rule",
        {"min_kpps": 10, "direction": "ingress"},
        {"direction": "egress"},
        "network:qos-pps-minimum",
    ),
]
