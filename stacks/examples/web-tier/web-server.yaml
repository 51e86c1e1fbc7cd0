heat_template_version: 2021-04-16
description: One web server and its port.

parameters:
  name: {type: string}
  image: {type: string}
  flavor: {type: string}
  network: {type: string}
  firewall: {type: string}

resources:
  port:
    type: OS::Neutron::Port
    properties:
      network: {get_param: network}
      security_groups: [{get_param: firewall}]
  server:
    type: OS::Nova::Server
    properties:
      name: {get_param: name}
      image: {get_param: image}
      flavor: {get_param: flavor}
      networks:
        - port: {get_resource: port}

outputs:
  address:
    value: {get_attr: [port, fixed_ips, 0, ip_address]}
