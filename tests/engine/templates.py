"""Templates that several engine tests start from. Resources may be appended to each."""

LAN = """
resources:
  net: {type: OS::Neutron::Net}
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: 10.0.0.0/24}}
"""
PORT = LAN + "  port: {type: OS::Neutron::Port, properties: {network: {get_resource: net}}}\n"
SERVER = (
    PORT
    + """  server:
    type: OS::Nova::Server
    properties: {flavor: m1.tiny, image: cirros, networks: [port: {get_resource: port}]}
"""
)
VOLUME = "resources:\n  volume: {type: OS::Cinder::Volume, properties: {size: 1}}\n"
FAILING = "  gate: {type: OS::Heat::TestResource, depends_on: [%s], properties: {fail: true}}\n"
DEPLOYED = """  config: {type: OS::Heat::SoftwareConfig, properties: {config: "true"}}
  deployment:
    type: OS::Heat::SoftwareDeployment
    properties: {config: {get_resource: config}, server: {get_resource: server}, actions: [%s]}
"""
SCALING = """  group:
    type: OS::Heat::AutoScalingGroup
    properties: {min_size: 1, max_size: 5, desired_capacity: 2, cooldown: 600, resource: {type: OS::Neutron::Net}}
  grow:
    type: OS::Heat::ScalingPolicy
    properties:
      {auto_scaling_group_id: {get_resource: group}, adjustment_type: change_in_capacity, scaling_adjustment: 1}
"""
