"""Networks, subnets and the pools that their addresses come from."""
