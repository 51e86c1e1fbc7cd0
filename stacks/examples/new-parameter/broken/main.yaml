heat_template_version: 2021-04-16
description: Two services made from one nested template.

parameters:
  gate_fails: {type: boolean, default: true}

resources:
  cache:
    type: service.yaml
    properties: {size: small}
  gate:
    type: OS::Heat::TestResource
    depends_on: cache
    properties:
      fail: {get_param: gate_fails}
  database:
    type: service.yaml
    depends_on: gate
    properties: {size: large}

outputs:
  sizes:
    value: [{get_attr: [cache, size]}, {get_attr: [database, size]}]
