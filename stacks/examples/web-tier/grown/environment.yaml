parameters:
  count: 3
