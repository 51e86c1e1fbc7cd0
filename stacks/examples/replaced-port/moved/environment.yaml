parameters:
  side: green
