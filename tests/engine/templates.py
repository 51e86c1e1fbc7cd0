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
