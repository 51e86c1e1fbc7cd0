heat_template_version: 2021-04-16

resources:
  key:
    type: OS::Heat::RandomString

outputs:
  size:
    value: unsized
