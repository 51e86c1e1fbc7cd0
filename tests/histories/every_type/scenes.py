"""Where histories begin: every contract case, and cases for the types and set-ups that the contract leaves out."""

from tests.resources.contract.case import Case, Ref
from tests.resources.contract.cases.cinder import VOLUME
from tests.resources.contract.cases.nova import ROUTED
from tests.resources.contract.cases.octavia import BALANCER, SPARE
from tests.resources.contract.test_contract import CASES
from tests.resources.nova.scenery import OFFLINE, SERVER, SMALL

H = "OS::Heat::"
DISKLESS = {"flavor": "m1.tiny", "networks": OFFLINE["networks"]}
BOOTABLE = ("OS::Cinder::Volume", {"size": 1, "image": "cirros"})
POLLING = (SERVER, {**OFFLINE, "user_data_format": "SOFTWARE_CONFIG"})
DISK = {"type": VOLUME[0], "properties": VOLUME[1]}
MEMBER = {"pool": Ref("spare"), "address": "10.20.0.7%index%", "protocol_port": 80}
BACK_END = {
    "back": ("OS::Neutron::Net", {}),
    "back_subnet": ("OS::Neutron::Subnet", {"network": Ref("back"), "cidr": "10.21.0.0/24"}),
}
LAUNCH = {"launch": ("AWS::AutoScaling::LaunchConfiguration", {"ImageId": "cirros", "InstanceType": "m1.tiny"})}
INSTANCES = {"AvailabilityZones": ["nova"], "LaunchConfigurationName": Ref("launch")}
AUTO_SCALING = ("AWS::AutoScaling::AutoScalingGroup", {**INSTANCES, "MinSize": 1, "MaxSize": 3})
SCALING = (H + "AutoScalingGroup", {"resource": DISK, "min_size": 1, "max_size": 3})


def _booting_from(volume, **flags):
    return {"block_device_mapping_v2": [{"volume_id": Ref(volume), **flags}]}


def _deployment(name, config, settings, **where):
    return Case(
        H + name,
        {"config": Ref("config"), "signal_transport": "NO_SIGNAL", **where},
        given={"server": POLLING, "config": (H + config, settings)},
        update={"actions": ["CREATE", "DELETE"]},
    )


MORE = [
    Case(
        SERVER,
        DISKLESS | _booting_from("root", delete_on_termination=True),
        label="boot-volume",
        given={"root": BOOTABLE, "other_root": BOOTABLE},
        update=_booting_from("other_root"),
        replace={"user_data": "#!/bin/true"},
    ),
    Case(
        SERVER,
        DISKLESS | {"block_device_mapping_v2": [{"image": "cirros", "volume_size": 1, "delete_on_termination": True}]},
        label="own-volume",
        update={"flavor": "m1.small"},
        replace={"user_data": "#!/bin/true"},
    ),
    Case(
        SERVER,
        OFFLINE | _booting_from("volume", boot_index=-1, delete_on_termination=True),
        label="data-volume",
        given={"volume": VOLUME},
        update={"block_device_mapping_v2": None},
        replace={"user_data": "#!/bin/true"},
    ),
    Case(
        SERVER,
        OFFLINE | {"user_data_update_policy": "REBUILD", "user_data": "one"},
        label="rebuilt",
        update={"user_data": "two"},
        replace={"config_drive": True},
    ),
    Case(
        SERVER,
        SMALL | {"networks": [{"port": Ref("port")}]},
        label="reachable",
        given={
            **ROUTED,
            "port": ("OS::Neutron::Port", {"network": Ref("net"), "fixed_ips": [{"subnet": Ref("subnet")}]}),
            "address": ("OS::Neutron::FloatingIP", {"floating_network": "public", "port_id": Ref("port")}),
        },
        update={"networks": [{"subnet": Ref("subnet")}]},
        replace={"user_data": "#!/bin/true"},
    ),
    Case(
        H + "ResourceGroup",
        {"count": 3, "resource_def": DISK},
        update={"count": 2, "removal_policies": [{"resource_list": ["0"]}]},
        replace={"resource_def": {"type": SERVER, "properties": OFFLINE}},
    ),
    Case(
        H + "ResourceGroup",
        {"count": 3, "resource_def": {"type": "OS::Octavia::PoolMember", "properties": MEMBER}},
        label="pool-members",
        given=BALANCER | SPARE,
        update={"count": 1},
    ),
    Case(
        "OS::Octavia::PoolMember",
        {"pool": Ref("spare"), "address": "10.21.0.7", "protocol_port": 80, "subnet": Ref("back_subnet")},
        label="elsewhere",
        given={**BALANCER, **SPARE, **BACK_END},
        update={"weight": 5},
        replace={"subnet": Ref("subnet"), "address": "10.20.0.7"},
    ),
    Case(H + "ResourceChain", {"resources": ["OS::Neutron::Net"] * 2}, update={"resources": ["OS::Neutron::Router"]}),
    Case(*SCALING, update={"desired_capacity": 2}),
    Case(H + "InstanceGroup", INSTANCES | {"Size": 1}, given=LAUNCH, update={"Size": 2}),
    Case(
        H + "ScalingPolicy",
        {"auto_scaling_group_id": Ref("group"), "adjustment_type": "change_in_capacity", "scaling_adjustment": 1},
        given={"group": SCALING},
        update={"cooldown": 60},
    ),
    Case(
        "AWS::AutoScaling::ScalingPolicy",
        {"AutoScalingGroupName": Ref("group"), "AdjustmentType": "ChangeInCapacity", "ScalingAdjustment": 1},
        given={**LAUNCH, "group": AUTO_SCALING},
        update={"Cooldown": 60},
    ),
    _deployment("SoftwareDeployment", "SoftwareConfig", {"config": "true"}, server=Ref("server")),
    _deployment("StructuredDeployment", "StructuredConfig", {"config": {"a": 1}}, server=Ref("server")),
    _deployment("StructuredDeploymentGroup", "StructuredConfig", {"config": {"a": 1}}, servers={"a": Ref("server")}),
    _deployment(
        "SoftwareDeploymentGroup",
        "SoftwareComponent",
        {"configs": [{"config": "true", "tool": "script"}]},
        servers={"a": Ref("server")},
    ),
    Case(
        SERVER,
        OFFLINE | {"user_data": Ref("parts"), "user_data_format": "RAW"},
        label="configured",
        given={
            "settings": (H + "CloudConfig", {"cloud_config": {"timezone": "UTC"}}),
            "parts": (H + "MultipartMime", {"parts": [{"config": Ref("settings")}]}),
        },
        update={"user_data_update_policy": "REBUILD"},
    ),
    Case(
        H + "WaitCondition",
        {"handle": Ref("handle"), "timeout": 600},
        given={"handle": (H + "WaitConditionHandle", {}), "fresh": (H + "UpdateWaitConditionHandle", {})},
        update={"timeout": 900},
    ),
    Case(
        "AWS::CloudFormation::WaitCondition",
        {"Handle": Ref("handle"), "Timeout": 600},
        given={"handle": ("AWS::CloudFormation::WaitConditionHandle", {})},
        update={"Timeout": 900},
    ),
    Case(
        H + "TestResource",
        {"value": Ref("value", "value")},
        given={
            "word": (H + "RandomString", {}),
            "value": (H + "Value", {"value": Ref("word", "value")}),
            "pause": (H + "Delay", {"min_wait": 1}),
            "nothing": (H + "None", {}),
            "machine": (H + "DeployedServer", {}),
        },
        update={"value": "other"},
    ),
]

SCENES = {f"{case.type_name}-{case.label}".rstrip("-").replace("::", "."): case for case in [*CASES, *MORE]}
