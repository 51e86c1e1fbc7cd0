heat_template_version: 2021-04-16
description: A server whose port is on one of two networks.

parameters:
  side:
    type: string
    default: blue
    constraints:
      - allowed_values: [blue, green]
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

conditions:
  on_blue: {equals: [{get_param: side}, blue]}

resources:
  blue:
    type: OS::Neutron::Net
  blue_subnet:
    type: OS::Neutron::Subnet
    properties:
      network: {get_resource: blue}
      cidr: 10.41.0.0/24
  green:
    type: OS::Neutron::Net
  green_subnet:
    type: OS::Neutron::Subnet
    properties:
      network: {get_resource: green}
      cidr: 10.42.0.0/24
  port:
    type: OS::Neutron::Port
    properties:
      network: {if: [on_blue, {get_resource: blue}, {get_resource: green}]}
  server:
    type: OS::Nova::Server
    properties:
      image: {get_param: image}
      flavor: {get_param: flavor}
      networks:
        - port: {get_resource: port}

outputs:
  address:
    value: {get_attr: [server, first_address]}
