"""The templates that the real processes run."""

NETWORK = """
heat_template_version: rocky
parameters:
  label: {type: string, default: first}
  seconds: {type: number, default: 0}
resources:
  pause: {type: OS::Heat::TestResource, properties: {wait_secs: {get_param: seconds}}}
  network: {type: OS::Neutron::Net, depends_on: pause, properties: {name: {get_param: label}}}
  password: {type: OS::Heat::RandomString}
"""

# Another `cidr` replaces the subnet and the port under the server.
SERVER = """
heat_template_version: rocky
parameters:
  cidr: {type: string, default: 10.0.0.0/24}
resources:
  network: {type: OS::Neutron::Net}
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: network}, cidr: {get_param: cidr}}}
  group: {type: OS::Neutron::SecurityGroup}
  port:
    type: OS::Neutron::Port
    properties:
      network: {get_resource: network}
      fixed_ips: [{subnet: {get_resource: subnet}}]
      security_groups: [{get_resource: group}]
  server:
    type: OS::Nova::Server
    properties: {image: cirros, flavor: m1.tiny, networks: [{port: {get_resource: port}}]}
  volume: {type: OS::Cinder::Volume, properties: {size: 1}}
  attachment:
    type: OS::Cinder::VolumeAttachment
    properties: {volume_id: {get_resource: volume}, instance_uuid: {get_resource: server}}
"""

WAITING = """
heat_template_version: rocky
resources:
  handle: {type: OS::Heat::WaitConditionHandle}
  condition: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: handle}, timeout: 3600}}
"""

VALUES = {
    "heat_template_version": "rocky",
    "resources": {f"value{n}": {"type": "OS::Heat::Value", "properties": {"value": n}} for n in range(5)},
}
