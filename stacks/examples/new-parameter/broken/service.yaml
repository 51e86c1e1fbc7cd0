heat_template_version: 2021-04-16

parameters:
  size: {type: string}

resources:
  key:
    type: OS::Heat::RandomString
  sizing:
    type: OS::Heat::Value
    properties:
      value: {get_param: size}

outputs:
  size:
    value: {get_attr: [sizing, value]}
