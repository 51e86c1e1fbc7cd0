from tests.resources.contract.case import Case, Ref, put

TAGS, OTHER_TAGS = [{"Key": "role", "Value": "web shop"}], [{"Key": "role", "Value": "db"}, {"Key": "a", "Value": ""}]
VPC = {"vpc": ("AWS::EC2::VPC", {"CidrBlock": "10.60.0.0/16"})}
TABLE = {"table": ("AWS::EC2::RouteTable", {"VpcId": Ref("vpc")})}
SUBNET = {"vpc_subnet": ("AWS::EC2::Subnet", {"VpcId": Ref("vpc"), "CidrBlock": "10.60.1.0/24"})}
GATEWAY = {"internet": ("AWS::EC2::InternetGateway", {"Tags": TAGS})}
ATTACHED = {"VpcId": Ref("vpc"), "InternetGatewayId": Ref("internet")}


def get(cloud, kind, physical_id):
    return cloud.call("network", "GET", f"/{kind}s/{physical_id}")[kind]


def tagged(kind):
    """The update and the drift of a thing's tags."""
    drift = put("network", f"/{kind}s/{{id}}/tags", {"tags": ["by hand"]})
    return {"update": {"Tags": OTHER_TAGS}, "drift": drift, "drifted": ("Tags",), "touches": ("tags",)}


def routers_of(cloud, subnet):
    ports = cloud.rows("network", "/ports", "ports", {"fixed_ips": f"subnet_id={subnet}"})
    return [get(cloud, "router", port["device_id"]) for port in ports if "router" in port["device_owner"]]


def look_at_vpc(cloud, thing):
    network = get(cloud, "network", thing.physical_id)
    return [sorted(network["tags"]), len(cloud.rows("network", "/routers", "routers", {"name": network["name"]}))]


def look_at_subnet(cloud, thing):
    subnet = get(cloud, "subnet", thing.physical_id)
    name = get(cloud, "network", subnet["network_id"])["name"]
    return [subnet["cidr"], sorted(subnet["tags"]), [r["name"] == name for r in routers_of(cloud, subnet["id"])]]


def look_at_table(cloud, thing):
    router = get(cloud, "router", thing.physical_id)
    return [sorted(router["tags"]), bool(router["external_gateway_info"])]


def tables(cloud, thing):
    return [row for row in cloud.rows("network", "/routers", "routers") if thing.values["VpcId"] in row["description"]]


def disconnect(cloud, thing):
    for table in tables(cloud, thing):
        cloud.call("network", "PUT", f"/routers/{table['id']}", {"router": {"external_gateway_info": {}}})


def placed(cloud, thing):
    [port] = cloud.rows("network", "/ports", "ports", {"device_id": thing.physical_id})
    group = cloud.call("compute", "GET", f"/os-server-groups/{thing.values['PlacementGroupName']}")["server_group"]
    return [
        port["fixed_ips"][0]["ip_address"],
        len(port["allowed_address_pairs"]),
        thing.physical_id in group["members"],
    ]


CASES = [
    Case(
        "AWS::EC2::VPC",
        {"CidrBlock": "10.60.0.0/16", "Tags": TAGS},
        **tagged("network"),
        look=look_at_vpc,
        created=[["role=web shop"], 1],
        updated=[["a=", "role=db"], 1],
    ),
    Case(
        "AWS::EC2::Subnet",
        {"VpcId": Ref("vpc"), "CidrBlock": "10.60.2.0/24", "AvailabilityZone": "nova", "Tags": TAGS},
        given=VPC,
        replace={"CidrBlock": "10.60.2.0/25"},
        **tagged("subnet"),
        look=look_at_subnet,
        created=["10.60.2.0/24", ["role=web shop"], [True]],
        updated=["10.60.2.0/24", ["a=", "role=db"], [True]],
    ),
    Case(
        "AWS::EC2::RouteTable",
        {"VpcId": Ref("vpc"), "Tags": TAGS},
        given={**VPC, **GATEWAY, "attachment": ("AWS::EC2::VPCGatewayAttachment", ATTACHED), "other_vpc": VPC["vpc"]},
        replace={"VpcId": Ref("other_vpc")},
        **tagged("router"),
        look=look_at_table,
        created=[["role=web shop"], True],
        updated=[["a=", "role=db"], True],
    ),
    Case(
        "AWS::EC2::SubnetRouteTableAssociation",
        {"RouteTableId": Ref("table"), "SubnetId": Ref("vpc_subnet")},
        given={**VPC, **SUBNET, **TABLE, "other_table": TABLE["table"]},
        replace={"RouteTableId": Ref("other_table")},
        look=lambda cloud, thing: [router["id"] for router in routers_of(cloud, thing.values["SubnetId"])],
        created=[Ref("table")],
    ),
    Case(
        "AWS::EC2::VPCGatewayAttachment",
        ATTACHED,
        given={**VPC, **TABLE, **GATEWAY, "other_vpc": VPC["vpc"]},
        replace={"VpcId": Ref("other_vpc")},
        drift=disconnect,
        drifted=("InternetGatewayId",),
        look=lambda cloud, thing: [bool(table["external_gateway_info"]) for table in tables(cloud, thing)],
        created=[True],
    ),
    Case(
        "AWS::EC2::NetworkInterface",
        {"SubnetId": Ref("vpc_subnet"), "SourceDestCheck": False, "Tags": TAGS},
        label="forwarding",
        given=VPC | SUBNET,
        update={"SourceDestCheck": True, "Tags": None},
        drift=put("network", "/ports/{id}", {"port": {"allowed_address_pairs": []}}),
        drifted=("SourceDestCheck",),
        touches=("allowed_address_pairs", "tags"),
        look=lambda cloud, thing: [
            len(get(cloud, "port", thing.physical_id)[n]) for n in ("allowed_address_pairs", "tags")
        ],
        created=[1, 1],
        updated=[0, 0],
    ),
    Case(
        "AWS::EC2::Instance",
        {"ImageId": "cirros", "InstanceType": "m1.tiny", "SubnetId": Ref("vpc_subnet")}
        | {"PrivateIpAddress": "10.60.1.9", "SourceDestCheck": False, "PlacementGroupName": Ref("together")},
        label="forwarding",
        given={**VPC, **SUBNET, "together": ("OS::Nova::ServerGroup", {"policies": ["soft-affinity"]})},
        update={"SourceDestCheck": True},
        touches=("allowed_address_pairs", "description"),  # an adopted server puts its token on its port
        findable=False,
        look=placed,
        created=["10.60.1.9", 1, True],
        updated=["10.60.1.9", 0, True],
    ),
]
