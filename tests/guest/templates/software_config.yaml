heat_template_version: 2021-04-16
parameters:
  word: {type: string}

resources:
  cloud_config:
    type: OS::Heat::CloudConfig
    properties:
      cloud_config:
        write_files: [{path: /root/written, content: "héllo\n"}]
        runcmd: [echo runcmd >/root/ran]
  multipart:
    type: OS::Heat::MultipartMime
    properties:
      parts:
        - config: {get_resource: cloud_config}
        - config: "#!/bin/sh\necho first é >>/root/parts\n"
        - subtype: x-shellscript
          config:  # 100 kB, which Nova takes only compressed
            str_replace:
              template: "#!/bin/sh\nAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA\necho second >>/root/parts\n"
              params:
                A:
                  str_replace:
                    template: BBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBB
                    params: {B: "# a line of fifty characters, to fill the script.\n"}
        - {type: multipart, config: {get_resource: written_multipart}}
  written_multipart:
    type: OS::Heat::SoftwareConfig
    properties:
      config: |
        Content-Type: multipart/mixed; boundary="next"
        MIME-Version: 1.0

        --next
        Content-Type: text/cloud-config; charset="utf-8"
        Content-Transfer-Encoding: 8bit

        bootcmd: [echo héllo € >/root/booted]
        --next
        Content-Type: text/x-shellscript

        #!/bin/sh
        echo third é € >>/root/parts
        --next
        Content-Type: text/x-shellscript; charset="utf-8"
        Content-Transfer-Encoding: quoted-printable

        #!/bin/sh
        echo fourth =C3=A9 >>/root/parts
        --next--
  server:
    type: OS::Nova::Server
    metadata:
      os-collect-config: {polling_interval: 2}
    properties:
      image: cirros
      flavor: m1.tiny
      admin_user: keeper
      metadata: {role: café}
      user_data_format: SOFTWARE_CONFIG
      user_data: {get_resource: multipart}

  script:
    type: OS::Heat::SoftwareConfig
    properties:
      group: script
      inputs:
        - {name: word}
        - {name: port, default: 8080}
        - {name: list, type: CommaDelimitedList, default: "a,b"}
        - {name: awkward, default: $HOME's "é"}
      outputs: [{name: result}]
      config: |
        #!/bin/sh
        echo "$deploy_action $word" >>"/root/runs-$deploy_signal_transport"
        printf %s "$word $port $list $awkward" >"$heat_outputs_path.result"
        echo "out $word"
        echo "err $word" >&2
        [ "$word" != bad ] || exit 3
  cfn:
    type: OS::Heat::SoftwareDeployment
    properties:
      <<: &deployment
        server: {get_resource: server}
        config: {get_resource: script}
        input_values: {word: {get_param: word}}
        actions: [CREATE, UPDATE, DELETE]
      actions: [CREATE, UPDATE, DELETE, SUSPEND, RESUME]
  # The others run after the first, so that a failure there does not reach them.
  temp_url:
    type: OS::Heat::SoftwareDeployment
    depends_on: [cfn, unanswered]
    properties: {<<: *deployment, name: b, signal_transport: TEMP_URL_SIGNAL}
  heat:
    type: OS::Heat::SoftwareDeployment
    depends_on: cfn
    properties: {<<: *deployment, signal_transport: HEAT_SIGNAL}
  unanswered:  # nothing waits for it, but by their names it is applied before temp_url
    type: OS::Heat::SoftwareDeployment
    depends_on: cfn
    properties: {<<: *deployment, name: a, signal_transport: NO_SIGNAL, actions: [CREATE, UPDATE]}

  component:
    type: OS::Heat::SoftwareComponent
    properties:
      inputs: [{name: word}]
      configs:
        - {actions: [CREATE], tool: script, config: "#!/bin/sh\necho CREATE $word >>/root/runs-component"}
        - {actions: [UPDATE], tool: script, config: "#!/bin/sh\necho UPDATE $word >>/root/runs-component"}
        - {actions: [DELETE], tool: script, config: "#!/bin/sh\necho DELETE $word >>/root/runs-component"}
  component_deployment:
    type: OS::Heat::SoftwareDeployment
    depends_on: cfn
    properties: {<<: *deployment, config: {get_resource: component}}
  data:
    type: OS::Heat::StructuredConfig
    properties:
      group: json-file
      config: {/root/data: {word: {get_input: word}}}
  data_deployments:
    type: OS::Heat::StructuredDeploymentGroup
    depends_on: cfn
    properties:
      servers: {only: {get_resource: server}}
      config: {get_resource: data}
      input_values: {word: {get_param: word}}

outputs:
  results:
    value: [{get_attr: [cfn, result]}, {get_attr: [temp_url, result]}, {get_attr: [heat, result]}]
  streams:
    value: [{get_attr: [cfn, deploy_stdout]}, {get_attr: [cfn, deploy_stderr]}, {get_attr: [cfn, deploy_status_code]}]
