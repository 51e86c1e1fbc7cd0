heat_template_version: 2021-04-16

parameters:
  name: {type: string}

resources:
  port:
    type: OS::Neutron::Port
    properties:
      network: {get_param: name}
