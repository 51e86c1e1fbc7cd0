from tests.resources.contract.case import Case, Ref, Unique, fields, put

N = "OS::Neutron::"
NET = {"net": (N + "Net", {})}
LAN = {**NET, "subnet": (N + "Subnet", {"network": Ref("net"), "cidr": "10.20.0.0/24"})}
OTHER_NET = {"other_net": (N + "Net", {})}
ROUTER = {"router": (N + "Router", {})}
INTERFACE = {"interface": (N + "RouterInterface", {"router": Ref("router"), "subnet": Ref("subnet")})}
ROUTED = {**LAN, "router": (N + "Router", {"external_gateway_info": {"network": "public"}}), **INTERFACE}
GROUP = {"group": (N + "SecurityGroup", {})}
POLICY = {"policy": (N + "QoSPolicy", {}), "other_policy": (N + "QoSPolicy", {})}
SSH = {"protocol": "tcp", "port_range_min": 22, "port_range_max": 22}
PROJECT, OTHER_PROJECT = "1" * 32, "2" * 32


def port(name, address):
    return {name: (N + "Port", {"network": Ref("net"), "fixed_ips": [{"ip_address": address}]})}


def floating(name):
    return {name: (N + "FloatingIP", {"floating_network": "public"})}


def route(number):
    return {"destination": f"10.30.{number}.0/24", "nexthop": "10.20.0.9"}


def vlan(name, number):
    return {"port": Ref(name), "segmentation_type": "vlan", "segmentation_id": number}


def look(singular, *names, path=None):
    return fields("network", path or f"/{singular.replace('_', '-')}s/{{id}}", singular, *names)


def edit(singular, path=None, **body):
    return put("network", path or f"/{singular.replace('_', '-')}s/{{id}}", {singular: body})


def port_seen(cloud, thing):
    row = cloud.call("network", "GET", f"/ports/{thing.physical_id}")["port"]
    groups = [cloud.lookup("security_group", group)[0].name for group in row["security_groups"]]
    pairs = [pair["ip_address"] for pair in row["allowed_address_pairs"]]
    return [[ip["ip_address"] for ip in row["fixed_ips"]], groups, pairs, row["port_security_enabled"]]


def gateway_seen(name):
    def seen(cloud, thing):
        row = cloud.call("network", "GET", f"/routers/{thing.values.get(name, thing.physical_id)}")["router"]
        return (gateway := row["external_gateway_info"] or {}) and cloud.lookup("network", gateway["network_id"])[
            0
        ].name

    return seen


def interfaces_seen(cloud, thing):
    ports = cloud.rows("network", "/ports", "ports", {"device_id": thing.values["router"]})
    return [ip["ip_address"] for row in ports for ip in row["fixed_ips"]]


def routes_seen(cloud, thing):
    router = thing.values.get("router") or thing.values["router_id"]
    return sorted(
        cloud.call("network", "GET", f"/routers/{router}")["router"]["routes"], key=lambda r: r["destination"]
    )


def rules_seen(cloud, thing):
    rules = cloud.rows(
        "network", "/security-group-rules", "security_group_rules", {"security_group_id": thing.physical_id}
    )
    return sorted(
        f"{rule['direction']} {rule['ethertype']} {rule['protocol']} {rule['port_range_min']}"
        + (" from itself" if rule["remote_group_id"] == thing.physical_id else "")
        for rule in rules
    )


def open_telnet(cloud, thing):
    rule = {"security_group_id": thing.physical_id, "direction": "ingress", **SSH, "port_range_max": 23}
    cloud.call("network", "POST", "/security-group-rules", {"security_group_rule": rule})


def remove_sub_ports(cloud, thing):
    sub_ports = [{"port_id": sub["port"]} for sub in thing.values["sub_ports"]]
    cloud.call("network", "PUT", f"/trunks/{thing.physical_id}/remove_subports", {"sub_ports": sub_ports})


def vlans_seen(cloud, thing):
    row = cloud.call("network", "GET", f"/trunks/{thing.physical_id}")["trunk"]
    return sorted([sub["segmentation_id"], sub["port_id"]] for sub in row["sub_ports"])


def qos_rule(name, singular, field, first, second, needs="network:qos"):
    path = f"/qos/policies/{{policy}}/{singular}s/{{id}}"
    return Case(
        N + name,
        {"policy": Ref("policy"), field: first},
        given=POLICY,
        update={field: second},
        replace={"policy": Ref("other_policy")},
        drift=edit(singular, path, **{field: second}),
        drifted=(field,),
        look=look(singular, field, path=path),
        created=[first],
        updated=[second],
        admin=True,
        needs=(needs,),
    )


CASES = [
    Case(
        N + "Net",
        {"name": Unique("net"), "tags": ["a"], "value_specs": {"mtu": "1400", "description": "mine"}},
        update={
            "name": None,
            "tags": None,
            "admin_state_up": False,
            "port_security_enabled": False,
            "value_specs": {"mtu": 1300},
        },
        replace={"availability_zone_hints": []},
        drift=edit("network", name="edited", mtu=1350),
        drifted=("name", "value_specs"),
        touches=("mtu", "description"),
        look=look("network", "tags", "mtu", "admin_state_up", "port_security_enabled"),
        created=[["a"], 1400, True, True],
        updated=[[], 1300, False, False],
    ),
    Case(
        N + "ProviderNet",
        {"network_type": "vxlan", "segmentation_id": 900_001, "shared": False},
        update={"name": Unique("provider"), "admin_state_up": False},
        drift=edit("network", admin_state_up=False),
        drifted=("admin_state_up",),
        look=look("network", "provider:network_type", "provider:segmentation_id", "admin_state_up"),
        created=["vxlan", 900_001, True],
        updated=["vxlan", 900_001, False],
        admin=True,
        needs=("network:provider",),
    ),
    Case(
        N + "Subnet",
        {"network_id": Ref("net"), "cidr": "10.20.0.7/24", "dns_nameservers": ["192.0.2.2", "192.0.2.1"]},
        given=NET,
        update={
            "gateway_ip": "10.20.0.5",
            "allocation_pools": [{"start": "10.20.0.10", "end": "10.20.0.20"}],
            "host_routes": [route(1)],
            "dns_nameservers": None,
        },
        replace={"cidr": "10.20.0.0/25"},
        drift=edit("subnet", dns_nameservers=["192.0.2.9"], enable_dhcp=False),
        drifted=("dns_nameservers", "enable_dhcp"),
        look=look("subnet", "gateway_ip", "allocation_pools", "host_routes", "dns_nameservers"),
        created=["10.20.0.1", [{"start": "10.20.0.2", "end": "10.20.0.254"}], [], ["192.0.2.2", "192.0.2.1"]],
        updated=["10.20.0.5", [{"start": "10.20.0.10", "end": "10.20.0.20"}], [route(1)], []],
    ),
    Case(
        N + "Subnet",
        {
            "network": Ref("net"),
            "cidr": "FD00:0:0:1::/64",
            "ip_version": 6,
            "ipv6_address_mode": "slaac",
            "gateway_ip": None,
        },
        label="ipv6-without-gateway",
        given=NET,
        look=look("subnet", "cidr", "gateway_ip", "ipv6_address_mode"),
        created=["fd00:0:0:1::/64", None, "slaac"],
    ),
    Case(
        N + "Subnet",
        {"network": Ref("net"), "subnetpool": Ref("pool"), "prefixlen": 26},
        label="from-a-pool",
        given={**NET, "pool": (N + "SubnetPool", {"prefixes": ["10.40.0.0/24"]})},
        look=look("subnet", "cidr"),
        created=["10.40.0.0/26"],
        needs=("network:subnet_allocation",),
    ),
    Case(
        N + "Port",
        {"network": Ref("net"), "fixed_ips": [{"subnet_id": Ref("subnet"), "ip_address": "10.20.0.10"}], "tags": ["a"]},
        given={**LAN, "group": (N + "SecurityGroup", {"name": Unique("web")})},
        update={
            "fixed_ips": [{"ip_address": "10.20.0.11"}],
            "security_groups": [Unique("web")],
            "allowed_address_pairs": [{"ip_address": "10.50.0.0/24"}],
        },
        replace={"mac_address": "FA-16-3E-00-00-01"},
        drift=edit("port", fixed_ips=[{"ip_address": "10.20.0.99"}], admin_state_up=False),
        drifted=("fixed_ips", "admin_state_up"),
        touches=("dns_assignment",),
        look=port_seen,
        created=[["10.20.0.10"], ["default"], [], True],
        updated=[["10.20.0.11"], [Unique("web")], ["10.50.0.0/24"], True],
    ),
    Case(
        N + "Port",
        {"network": Ref("net"), "no_fixed_ips": True, "port_security_enabled": False},
        label="bare",
        given={
            **NET,
            "subnet": (N + "Subnet", {"network": Ref("net"), "cidr": "10.20.0.0/30", "enable_dhcp": False}),
            **OTHER_NET,
        },
        update={"no_fixed_ips": None, "port_security_enabled": None},
        replace={"network": Ref("other_net")},
        touches=("fixed_ips", "security_groups", "dns_assignment"),
        look=port_seen,
        created=[[], [], [], False],
        updated=[["10.20.0.2"], ["default"], [], True],
    ),
    Case(
        N + "Port",
        {"network": Ref("net"), "qos_policy": Ref("policy")},
        label="qos",
        given={**NET, **POLICY},
        update={"qos_policy": None},
        look=look("port", "qos_policy_id"),
        created=[Ref("policy")],
        updated=[None],
        admin=True,
        needs=("network:qos",),
    ),
    Case(
        N + "Router",
        {"external_gateway_info": {"network": "public"}, "tags": ["a"]},
        update={"external_gateway_info": None, "name": Unique("router")},
        replace={"availability_zone_hints": []},
        drift=edit("router", external_gateway_info={}),
        drifted=("external_gateway_info",),
        look=gateway_seen("router"),
        created="public",
        updated={},
    ),
    Case(
        N + "RouterInterface",
        {"router": Ref("router"), "subnet": Ref("subnet")},
        given={**LAN, **ROUTER, "other_router": (N + "Router", {})},
        replace={"router": Ref("other_router")},
        look=interfaces_seen,
        created=["10.20.0.1"],
    ),
    Case(
        N + "RouterInterface",
        {"router": Ref("router"), "port": Ref("port")},
        label="by-port",
        given={**LAN, **ROUTER, **port("port", "10.20.0.7")},
        look=interfaces_seen,
        created=["10.20.0.7"],
    ),
    Case(
        N + "RouterGateway",
        {"router_id": Ref("router"), "network": "public"},
        given={**ROUTER, "other_router": (N + "Router", {})},
        replace={"router_id": Ref("other_router")},
        look=gateway_seen("router_id"),
        created="public",
    ),
    Case(
        N + "SecurityGroup",
        {
            "description": "d" * 255,
            "rules": [{**SSH, "remote_ip_prefix": "0.0.0.0/0"}, {"protocol": "ICMP", "remote_mode": "remote_group_id"}],
        },
        update={
            "description": None,
            "rules": [
                {**SSH, "description": "now described"},
                {"direction": "egress", "protocol": "udp", "port_range_min": 1, "port_range_max": 65535},
            ],
        },
        drift=open_telnet,
        drifted=("rules",),
        touches=("security_group_rules",),
        look=rules_seen,
        created=[
            "egress IPv4 None None",
            "egress IPv6 None None",
            "ingress IPv4 icmp None from itself",
            "ingress IPv4 tcp 22",
        ],
        updated=["egress IPv4 udp None", "ingress IPv4 tcp 22"],
    ),
    Case(
        N + "SecurityGroup",
        {"rules": [{"direction": "egress", "ethertype": "IPv6", "protocol": "icmpv6"}, {"direction": "egress"}]},
        label="own-egress",
        look=rules_seen,
        created=["egress IPv4 None None", "egress IPv6 ipv6-icmp None"],
    ),
    Case(
        N + "SecurityGroupRule",
        {
            "security_group": Ref("group"),
            "remote_group": Ref("group"),
            "port_range_min": 80,
            "port_range_max": 81,
            "description": "web",
        },
        given=GROUP,
        replace={"description": "the same traffic"},
        look=look("security_group_rule", "protocol", "port_range_max", "remote_group_id"),
        created=["tcp", 81, Ref("group")],
    ),
    Case(
        N + "FloatingIP",
        {"floating_network_id": "public", "port_id": Ref("port")},
        given={**ROUTED, **port("port", "10.20.0.10")},
        update={"port_id": None},
        replace={"value_specs": {"description": "another"}},
        drift=edit("floatingip", port_id=None),
        drifted=("port_id",),
        touches=("fixed_ip_address", "port_details", "router_id"),
        look=look("floatingip", "fixed_ip_address"),
        created=["10.20.0.10"],
        updated=[None],
    ),
    Case(
        N + "FloatingIPAssociation",
        {"floatingip_id": Ref("ip"), "port_id": Ref("port")},
        given={**ROUTED, **port("port", "10.20.0.10"), **floating("ip"), **floating("other_ip")},
        update={"floatingip_id": Ref("other_ip"), "fixed_ip_address": "10.20.0.10"},
        drift=edit("floatingip", "/floatingips/{floatingip_id}", port_id=None),
        drifted=("port_id",),
        look=look("floatingip", "id", "port_id", path="/floatingips/{floatingip_id}"),
        created=[Ref("ip"), Ref("port")],
        updated=[Ref("other_ip"), Ref("port")],
        vanishes=False,
    ),
    Case(
        N + "FloatingIPPortForward",
        {
            "floating_ip": Ref("ip"),
            "protocol": "tcp",
            "external_port": 22,
            "internal_port": Ref("port"),
            "internal_ip_address": "10.20.0.10",
        },
        given={**ROUTED, **port("port", "10.20.0.10"), **floating("ip"), **floating("other_ip")},
        update={"external_port": 2222, "internal_port_number": 23},
        touches=("external_port_range", "internal_port_range"),
        replace={"floating_ip": Ref("other_ip")},
        drift=edit("port_forwarding", "/floatingips/{floating_ip}/port_forwardings/{id}", protocol="udp"),
        drifted=("protocol",),
        look=look(
            "port_forwarding", "external_port", "internal_port", path="/floatingips/{floating_ip}/port_forwardings/{id}"
        ),
        created=[22, 22],
        updated=[2222, 23],
        needs=("network:floating-ip-port-forwarding",),
    ),
    Case(
        N + "ExtraRoute",
        {"router_id": Ref("router"), **route(1)},
        given={**LAN, **ROUTER, **INTERFACE},
        replace={"nexthop": "10.20.0.8"},
        look=routes_seen,
        created=[route(1)],
        needs=("network:extraroute",),
    ),
    Case(
        N + "ExtraRouteSet",
        {"router": Ref("router"), "routes": [route(1), route(2)]},
        given={**LAN, **ROUTER, **INTERFACE, "theirs": (N + "ExtraRoute", {"router_id": Ref("router"), **route(9)})},
        update={"routes": [route(3), route(2)]},
        drift=put("network", "/routers/{router}/remove_extraroutes", {"router": {"routes": [route(1)]}}),
        drifted=("routes",),
        look=routes_seen,
        created=[route(1), route(2), route(9)],
        updated=[route(2), route(3), route(9)],
        vanishes=False,
        needs=("network:extraroute-atomic",),
    ),
    Case(
        N + "Trunk",
        {"port": Ref("parent"), "sub_ports": [vlan("one", 10)], "description": "uplink"},
        given={**NET, **{name: (N + "Port", {"network": Ref("net")}) for name in ("parent", "other", "one", "two")}},
        update={"sub_ports": [vlan("one", 11), vlan("two", 12)], "admin_state_up": False},
        replace={"port": Ref("other")},
        drift=remove_sub_ports,
        drifted=("sub_ports",),
        look=vlans_seen,
        created=[[10, Ref("one")]],
        updated=[[11, Ref("one")], [12, Ref("two")]],
        needs=("network:trunk",),
    ),
    Case(
        N + "SubnetPool",
        {"prefixes": ["10.40.0.0/24", "10.40.1.0/24"], "max_prefixlen": 30, "tags": ["a"]},
        given={"scope": (N + "AddressScope", {})},
        update={"address_scope": Ref("scope"), "min_prefixlen": 24, "max_prefixlen": None},
        drift=edit("subnetpool", max_prefixlen=29),
        drifted=("max_prefixlen",),
        touches=("default_prefixlen",),
        look=look("subnetpool", "prefixes", "address_scope_id"),
        created=[["10.40.0.0/23"], None],
        updated=[["10.40.0.0/23"], Ref("scope")],
        needs=("network:subnet_allocation", "network:address-scope"),
    ),
    Case(
        N + "AddressScope",
        {"name": Unique("scope")},
        update={"name": Unique("renamed")},
        replace={"ip_version": 6},
        drift=edit("address_scope", name="edited"),
        drifted=("name",),
        look=look("address_scope", "name"),
        created=[Unique("scope")],
        updated=[Unique("renamed")],
        needs=("network:address-scope",),
    ),
    Case(
        N + "RBACPolicy",
        {"object_type": "network", "object_id": Unique("net"), "action": "access_as_shared", "target_tenant": PROJECT},
        given={"net": (N + "Net", {"name": Unique("net")}), **OTHER_NET},
        update={"target_tenant": OTHER_PROJECT},
        replace={"object_id": Ref("other_net")},
        drift=edit("rbac_policy", "/rbac-policies/{id}", target_tenant=OTHER_PROJECT),
        drifted=("target_tenant",),
        look=look("rbac_policy", "object_id", "target_tenant", path="/rbac-policies/{id}"),
        created=[Ref("net"), PROJECT],
        updated=[Ref("net"), OTHER_PROJECT],
        needs=("network:rbac-policies",),
    ),
    Case(
        N + "QoSPolicy",
        {"name": Unique("gold"), "description": "fast"},
        update={"shared": True, "description": None},
        drift=edit("policy", "/qos/policies/{id}", description="edited"),
        drifted=("description",),
        look=look("policy", "name", "shared", path="/qos/policies/{id}"),
        created=[Unique("gold"), False],
        updated=[Unique("gold"), True],
        admin=True,
        needs=("network:qos",),
    ),
    qos_rule("QoSBandwidthLimitRule", "bandwidth_limit_rule", "max_kbps", 1000, 2000),
    qos_rule("QoSDscpMarkingRule", "dscp_marking_rule", "dscp_mark", 8, 16),
    qos_rule("QoSMinimumBandwidthRule", "minimum_bandwidth_rule", "min_kbps", 100, 200),
    qos_rule("QoSMinimumPacketRateRule", "minimum_packet_rate_rule", "min_kpps", 10, 20, "network:qos-pps-minimum"),
]
