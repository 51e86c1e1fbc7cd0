heat_template_version: 2021-04-16
description: Takes the same parameter, and makes nothing.

parameters:
  name: {type: string}
