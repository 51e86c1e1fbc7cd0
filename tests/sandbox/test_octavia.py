LBAAS = "/load-balancer/v2/lbaas"


def add(cloud, kind, **fields):
    return cloud.call("POST", f"{LBAAS}/{kind}s", {kind: fields})[kind]["id"]


def test_pools_are_listed_by_their_listener(cloud):
    [subnet] = cloud.get("network", cloud.add_network("10.0.0.0/24"))["subnets"]
    balancer = add(cloud, "loadbalancer", vip_subnet_id=subnet)
    listener = add(cloud, "listener", loadbalancer_id=balancer, protocol="HTTP", protocol_port=80)
    pool = add(cloud, "pool", listener_id=listener, protocol="HTTP", lb_algorithm="SOURCE_IP")
    add(cloud, "pool", loadbalancer_id=balancer, protocol="HTTP", lb_algorithm="SOURCE_IP")

    assert [row["id"] for row in cloud.call("GET", f"{LBAAS}/pools?listener_id={listener}")["pools"]] == [pool]
