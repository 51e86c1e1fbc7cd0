"""Networks, subnets, subnet pools, and sharing them."""
