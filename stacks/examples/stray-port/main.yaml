heat_template_version: 2021-04-16
description: A network and a port on it, each behind a type that the environment maps.

resources:
  network:
    type: Site::Network
    properties:
      name: {get_param: OS::stack_name}
  endpoint:
    type: Site::Endpoint
    depends_on: network
    properties:
      name: {get_param: OS::stack_name}
