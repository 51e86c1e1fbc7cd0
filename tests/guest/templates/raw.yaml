heat_template_version: 2021-04-16
resources:
  handle: {type: OS::Heat::WaitConditionHandle}
  wait:
    type: OS::Heat::WaitCondition
    properties: {handle: {get_resource: handle}, count: 2, timeout: 1800}
  machine:
    type: OS::Heat::DeployedServer
    metadata:
      os-collect-config: {polling_interval: 2}
  server:
    type: OS::Nova::Server
    properties:
      image: cirros
      flavor: m1.tiny
      user_data_format: RAW
      user_data:
        str_replace:
          template: |
            #!/bin/sh
            echo héllo >/root/ran
            NOTIFY
            NOTIFY --data-binary '{"status": "SUCCESS", "id": "named", "data": "héllo"}'
            mkdir -p /var/lib/heat-cfntools
            echo '{"os-collect-config": AGENT}' >/var/lib/heat-cfntools/cfn-init-data
          params:
            NOTIFY: {get_attr: [handle, curl_cli]}
            AGENT: {get_attr: [machine, os_collect_config]}
  config:
    type: OS::Heat::SoftwareConfig
    properties:
      group: script
      config: |
        #!/bin/sh
        cat /root/ran
  deployment:
    type: OS::Heat::SoftwareDeployment
    properties: {server: {get_resource: machine}, config: {get_resource: config}}
outputs:
  signals: {value: {get_attr: [wait, data]}}
  stdout: {value: {get_attr: [deployment, deploy_stdout]}}
