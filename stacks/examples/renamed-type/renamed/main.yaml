heat_template_version: 2021-04-16
description: A script that is deployed to a group of servers.

parameters:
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
  net:
    type: OS::Neutron::Net
  subnet:
    type: OS::Neutron::Subnet
    properties:
      network: {get_resource: net}
      cidr: 10.30.0.0/24
  server:
    type: OS::Nova::Server
    properties:
      image: {get_param: image}
      flavor: {get_param: flavor}
      networks:
        - subnet: {get_resource: subnet}
      user_data_format: SOFTWARE_CONFIG
      software_config_transport: POLL_SERVER_HEAT
  script:
    type: OS::Heat::SoftwareConfig
    properties:
      group: script
      config: |
        #!/bin/sh
        echo "This should run only once."
  rollout:
    type: OS::Heat::SoftwareDeploymentGroup
    properties:
      config: {get_resource: script}
      servers: {app: {get_resource: server}}
      signal_transport: NO_SIGNAL
