from tests.resources.contract import outside
from tests.resources.contract.case import Case, Ref, Unique, fields, put, showing
from tests.resources.contract.cases import cinder
from tests.resources.contract.cases.nova import NETWORK, ROUTED, SERVER, served, server

SSH = {"IpProtocol": "tcp", "FromPort": "22", "ToPort": "22", "CidrIp": "10.0.0.0/8"}
PING = {"IpProtocol": "icmp", "FromPort": "-1", "ToPort": "-1", "CidrIp": "0.0.0.0/0"}


def nic(address):
    return ("AWS::EC2::NetworkInterface", {"SubnetId": Ref("subnet"), "PrivateIpAddress": address})


def rules(cloud, thing):
    group = cloud.call("network", "GET", f"/security-groups/{thing.physical_id}")["security_group"]
    listed = group["security_group_rules"]
    return sorted(f"{rule['direction']} {rule['protocol']} {rule['port_range_min']}" for rule in listed)


def peers(cloud, thing):
    listed = cloud.rows(
        "network", "/security-group-rules", "security_group_rules", {"security_group_id": thing.physical_id}
    )
    return {f"{r['direction']} {r['port_range_min']}-{r['port_range_max']}": r["remote_group_id"] for r in listed}


PEERS = [
    {"IpProtocol": "tcp", "FromPort": 80, "ToPort": 81, "SourceSecurityGroupId": Ref("group")},
    {"IpProtocol": "tcp", "FromPort": 90, "ToPort": 91, "SourceSecurityGroupName": Unique("peer")},
]
OWNED = [PEERS[0] | {"SourceSecurityGroupOwnerId": Ref("project")}]
CASES = [
    Case(
        "AWS::EC2::Instance",
        {
            "ImageId": "cirros",
            "InstanceType": 1,
            "NetworkInterfaces": [{"NetworkInterfaceId": Ref("one"), "DeviceIndex": "0"}],
            "Tags": [{"Key": "role", "Value": "web"}],
        },
        given={**NETWORK, "one": nic("10.40.0.10"), "other": nic("10.40.0.11")},
        update={"NetworkInterfaces": [Ref("other")], "Tags": []},
        replace={"UserData": "#!/bin/true"},
        drift=put("compute", "/servers/{id}/metadata", {"metadata": {}}),
        drifted=("Tags",),
        touches=("ports", "addresses", "metadata"),
        look=server,
        created=["ACTIVE", "1", {"role": "web"}, [], ["10.40.0.10"]],
        updated=["ACTIVE", "1", {}, [], ["10.40.0.11"]],
    ),
    Case(
        "AWS::EC2::NetworkInterface",
        {"SubnetId": Ref("subnet"), "PrivateIpAddress": "10.40.0.9", "GroupSet": [Ref("group")], "Description": "eth0"},
        given={**NETWORK, "group": ("AWS::EC2::SecurityGroup", {"GroupDescription": "web"})},
        update={"GroupSet": []},
        replace={"Description": "eth1"},
        drift=put("network", "/ports/{id}", {"port": {"security_groups": []}}),
        drifted=("GroupSet",),
        touches=("security_groups",),
        look=fields("network", "/ports/{id}", "port", "security_groups"),
        created=[[Ref("group")]],
        updated=[[]],
    ),
    Case(
        "AWS::EC2::SecurityGroup",
        {"GroupDescription": "web", "SecurityGroupIngress": [SSH, PING]},
        update={"SecurityGroupIngress": [PING], "SecurityGroupEgress": [{"IpProtocol": -1, "CidrIp": "10.0.0.0/8"}]},
        replace={"GroupDescription": "other"},
        touches=("security_group_rules",),
        look=rules,
        created=["egress None None", "egress None None", "ingress icmp None", "ingress tcp 22"],
        updated=["egress None None", "ingress icmp None"],
    ),
    Case(
        "AWS::EC2::Volume",
        {"AvailabilityZone": "nova", "Size": "1", "Tags": [{"Key": "use", "Value": "logs"}]},
        look=fields("block-storage", "/volumes/{id}", "volume", "status", "size"),
        created=["available", 1],
    ),
    Case(
        "AWS::EC2::VolumeAttachment",
        {"InstanceId": Ref("server"), "VolumeId": Ref("volume"), "Device": "/dev/vdb"},
        given={"server": cinder.SERVER, "volume": cinder.VOLUME},
        look=cinder.holders("VolumeId"),
        created=[Ref("server")],
        vanishes=False,
    ),
    Case(
        "AWS::EC2::EIP",
        {"InstanceId": Ref("server"), "Domain": "vpc"},
        given={**ROUTED, "server": SERVER},
        update={"InstanceId": None},
        drift=put("network", "/floatingips/{id}", {"floatingip": {"port_id": None}}),
        drifted=("InstanceId",),
        touches=("port_id", "fixed_ip_address", "port_details", "router_id"),
        look=served(""),
        created=[Ref("server")],
        updated=[None],
    ),
    Case(
        "AWS::EC2::EIPAssociation",
        {"EIP": Ref("address"), "InstanceId": Ref("server")},
        given={**ROUTED, "nic": nic("10.40.0.19"), "server": SERVER, "address": ("AWS::EC2::EIP", {})},
        update={"NetworkInterfaceId": Ref("nic")},
        touches=("port_id", "fixed_ip_address", "port_details"),
        look=served("EIP"),
        created=[Ref("server")],
        updated=[""],
        vanishes=False,
    ),
    Case(
        "AWS::EC2::EIPAssociation",
        {"AllocationId": Ref("address", "AllocationId"), "InstanceId": Ref("server")},
        label="by-id",
        given={**ROUTED, "server": SERVER, "address": ("AWS::EC2::EIP", {"Domain": "vpc"})},
        look=served("AllocationId"),
        created=[Ref("server")],
        vanishes=False,
    ),
    Case(
        "AWS::EC2::SecurityGroup",
        {"GroupDescription": "web", "VpcId": Ref("net"), "SecurityGroupIngress": PEERS, "SecurityGroupEgress": PEERS},
        label="peers",
        given={"net": NETWORK["net"], "group": ("OS::Neutron::SecurityGroup", {"name": Unique("peer")})},
        look=peers,
        created={f"{way} {ports}": Ref("group") for way in ("ingress", "egress") for ports in ("80-81", "90-91")},
    ),
    Case(
        "AWS::EC2::SecurityGroup",
        {"GroupDescription": "web", "SecurityGroupIngress": OWNED, "SecurityGroupEgress": OWNED},
        label="owned-peers",
        given={"group": ("OS::Neutron::SecurityGroup", {})},
        outside={"project": outside.own_project},
        look=peers,
        created={f"{way} 80-81": Ref("group") for way in ("ingress", "egress")},
    ),
    Case(
        "AWS::EC2::Volume",
        {"AvailabilityZone": "nova", "SnapshotId": Ref("backup")},
        label="from-a-backup",
        given={"volume": cinder.VOLUME},
        outside={"backup": outside.copy_of_volume("backup")},
        **showing("block-storage", "/volumes/{id}", "volume", {"status": "available", "size": 1}),
        needs=("backups",),
    ),
]
