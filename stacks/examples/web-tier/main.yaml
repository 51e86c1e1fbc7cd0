heat_template_version: 2021-04-16
description: Web servers on a private network, with a volume for uploads.

parameter_groups:
  - label: Servers
    parameters: [count, image, flavor]
  - label: Network
    parameters: [public_network]

parameters:
  count:
    type: number
    label: Number of servers
    default: 2
    constraints:
      - range: {min: 1, max: 20}
  image:
    type: string
    label: Image
    default: cirros
    constraints:
      - custom_constraint: glance.image
  flavor:
    type: string
    label: Flavor
    default: m1.tiny
    constraints:
      - custom_constraint: nova.flavor
  public_network:
    type: string
    label: External network
    default: public
    constraints:
      - custom_constraint: neutron.network

resources:
  net:
    type: OS::Neutron::Net
  subnet:
    type: OS::Neutron::Subnet
    properties:
      network: {get_resource: net}
      cidr: 10.10.0.0/24
  router:
    type: OS::Neutron::Router
    properties:
      external_gateway_info: {network: {get_param: public_network}}
  uplink:
    type: OS::Neutron::RouterInterface
    properties:
      router: {get_resource: router}
      subnet: {get_resource: subnet}
  firewall:
    type: OS::Neutron::SecurityGroup
    properties:
      rules:
        - {protocol: tcp, port_range_min: 443, port_range_max: 443}
  web:
    type: OS::Heat::ResourceGroup
    depends_on: uplink
    properties:
      count: {get_param: count}
      resource_def:
        type: web-server.yaml
        properties:
          name: web-%index%
          image: {get_param: image}
          flavor: {get_param: flavor}
          network: {get_resource: net}
          firewall: {get_resource: firewall}
  uploads:
    type: OS::Cinder::Volume
    properties:
      size: 1
  admin_password:
    type: OS::Heat::RandomString

outputs:
  addresses:
    description: The servers' private addresses.
    value: {get_attr: [web, address]}
  admin_password:
    description: Generated once, and kept through every update.
    value: {get_attr: [admin_password, value]}
