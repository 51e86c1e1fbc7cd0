heat_template_version: 2021-04-16

parameters:
  name: {type: string}

resources:
  net:
    type: OS::Neutron::Net
    properties:
      name: {get_param: name}
  subnet:
    type: OS::Neutron::Subnet
    properties:
      network: {get_resource: net}
      cidr: 10.20.0.0/24
