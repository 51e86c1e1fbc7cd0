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
EMPTY = "resources: {}"
NET = "resources:\n  net: {type: OS::Neutron::Net}\n"
BOOTED = """  server:
    type: OS::Nova::Server
    properties:
      flavor: m1.tiny
      user_data: first
      networks: [allocate_network: none]
      block_device_mapping_v2: [%s]
"""
BOOT_VOLUME = "resources:\n  boot: {type: OS::Cinder::Volume, properties: {size: 1, image: cirros}}\n"
ATTACHED = """  data: {type: OS::Cinder::Volume, properties: {size: 1}}
  attachment:
    type: OS::Cinder::VolumeAttachment
    properties: {instance_uuid: {get_resource: server}, volume_id: {get_resource: data}}
"""
ON_A_ROUTER = """  router: {type: OS::Neutron::Router}
  interface: {type: OS::Neutron::RouterInterface, properties: {router: {get_resource: router}, port: %s}}
"""
CHILD = "  child: {type: OS::Heat::Stack, %sproperties: {template: {get_file: child.yaml}, parameters: {%s}}}\n"
SUBNET_ON = "  subnet: {type: OS::Neutron::Subnet, properties: {network: %s, cidr: 10.9.0.0/24}}\n"
BALANCED = """  balancer: {type: OS::Octavia::LoadBalancer, properties: {vip_subnet: {get_resource: subnet}}}
  listener:
    type: OS::Octavia::Listener
    properties: {loadbalancer: {get_resource: balancer}, protocol: HTTP, protocol_port: 80}
  pool:
    type: OS::Octavia::Pool
    properties: {listener: {get_resource: listener}, protocol: HTTP, lb_algorithm: ROUND_ROBIN}
  member:
    type: OS::Octavia::PoolMember
    properties: {pool: {get_resource: pool}, address: 10.0.0.77, protocol_port: 81, subnet: {get_resource: subnet}}
"""
WAIT = """  handle: {type: OS::Heat::WaitConditionHandle}
  wait: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: handle}, timeout: 600}}
"""
