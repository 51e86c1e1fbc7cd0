heat_template_version: 2021-04-16
resources:
  server:
    type: OS::Nova::Server
    properties:
      image: cirros
      flavor: m1.tiny
      # A shell would run the second command, and cloud-init both.
      user_data: |
        #cloud-config
        runcmd:
          - touch /root/run-by-cloud-init
          - |
            touch /root/run-by-a-shell
