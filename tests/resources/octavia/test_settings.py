"""Properties that no contract case can give."""

import pytest

from resources.contract import Failure

LB = "OS::Octavia::"


@pytest.fixture
def subnet(cloud):
    return cloud.get("network", cloud.add_network("10.0.0.0/24"))["subnets"][0]


def test_a_tls_listener_with_a_redirect_on_a_flavored_load_balancer(bench, cloud, subnet):
    balancer = bench.create(
        LB + "LoadBalancer", {"vip_subnet": subnet, "flavor": "single", "availability_zone": "nova"}
    )
    certificates = {
        "default_tls_container_ref": "https://keys.example.org/1",
        "sni_container_refs": ["https://keys.example.org/2"],
    }
    secure = {"loadbalancer": balancer.id, "protocol": "TERMINATED_HTTPS", "protocol_port": 443, **certificates}
    listener = bench.create(LB + "Listener", secure | {"tenant_id": cloud.tenant})
    redirect = {"listener": listener.id, "action": "REDIRECT_TO_URL", "redirect_url": "https://example.org/a"}
    policy = bench.create(LB + "L7Policy", redirect)
    bench.update(policy, redirect | {"redirect_url": "https://example.org/b"})

    assert bench.attribute(balancer, "flavor_id") == bench.cloud.lookup("loadbalancer_flavor", "single")[0].id
    assert bench.attribute(balancer, "show")["availability_zone"] == "nova"
    assert certificates.items() <= bench.attribute(listener, "show").items()
    assert bench.attribute(policy, "show")["redirect_url"] == "https://example.org/b"
    assert [bench.drift(made) for made in (balancer, listener, policy)] == [{}, {}, {}]


def test_a_project_that_octavia_would_overrule_is_refused(bench, cloud, subnet):
    balancer = bench.create(LB + "LoadBalancer", {"vip_subnet": subnet})
    listener = {"loadbalancer": balancer.id, "protocol": "TCP", "protocol_port": 22, "tenant_id": "1" * 32}

    with pytest.raises(Failure, match=f"tenant_id must be {cloud.tenant}"):
        bench.create(LB + "Listener", listener)
    assert cloud.ids("listener") == []
