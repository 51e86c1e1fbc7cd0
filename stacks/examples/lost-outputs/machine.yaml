heat_template_version: 2021-04-16

parameters:
  name: {type: string}
  subnet: {type: string}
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

resources:
  server:
    type: OS::Nova::Server
    properties:
      name: {get_param: name}
      image: {get_param: image}
      flavor: {get_param: flavor}
      networks:
        - subnet: {get_param: subnet}

outputs:
  address:
    value: {get_attr: [server, first_address]}
