parameters:
  gate_fails: false
