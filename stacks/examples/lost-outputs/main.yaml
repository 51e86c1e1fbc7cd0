heat_template_version: 2021-04-16
description: Two servers, the second named after the address of the first.

resources:
  net:
    type: OS::Neutron::Net
  subnet:
    type: OS::Neutron::Subnet
    properties:
      network: {get_resource: net}
      cidr: 10.50.0.0/24
  first:
    type: machine.yaml
    properties:
      name: first
      subnet: {get_resource: subnet}
  second:
    type: machine.yaml
    properties:
      name: {get_attr: [first, address]}
      subnet: {get_resource: subnet}

outputs:
  first_address:
    value: {get_attr: [first, address]}
