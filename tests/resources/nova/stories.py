"""Pieces of templates with servers and volumes, and questions about what became of them."""

import re

OFFLINE = "image: cirros, flavor: m1.tiny, networks: [allocate_network: none]"
LAN = (
    "net: {type: OS::Neutron::Net}",
    "subnet: {type: OS::Neutron::Subnet, properties: {network: @net, cidr: 10.46.0.0/24}}",
)
ATTACHED = (
    f"server: {{type: OS::Nova::Server, properties: {{{OFFLINE}}}}}",
    "disk: {type: OS::Cinder::Volume, properties: {size: 1}}",
    "plug: {type: OS::Cinder::VolumeAttachment, properties: {instance_uuid: @server, volume_id: @disk}}",
)
ON_ROOT = (
    "root: {type: OS::Cinder::Volume, properties: {size: 1, image: cirros}}",
    ATTACHED[0].replace("image: cirros", "block_device_mapping_v2: [{volume_id: @root, delete_on_termination: true}]"),
)


def template(*resources):
    """A template of one-line resources, in which @name stands for {get_resource: name}."""
    return re.sub(r"@(\w+)", r"{get_resource: \1}", "\n  ".join(("resources:", *resources)))


def holders(cloud, volume):
    return [row["server_id"] for row in cloud.get("volume", volume)["attachments"]]


def impacts(preview):
    return {step.path: {effect.impact for effect in step.effects} for step in preview.steps if step.effects}
