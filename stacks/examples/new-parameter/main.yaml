heat_template_version: 2021-04-16
description: Two services made from one nested template.

resources:
  cache:
    type: service.yaml
  database:
    type: service.yaml
    depends_on: cache

outputs:
  sizes:
    value: [{get_attr: [cache, size]}, {get_attr: [database, size]}]
