"""What a cut-off step left in the cloud is still the stack's own, and never an outside blocker."""

import pytest

from tests.engine.templates import LAN, PORT
from tests.engine.test_claims import WIDER
from tests.engine.test_surviving import crash_at_commit

ON_THE_SUBNET = (
    LAN
    + """  server:
    type: OS::Nova::Server
    properties: {flavor: m1.tiny, image: cirros, networks: [subnet: {get_resource: subnet}]}
"""
)


def assert_widened(stack, cloud):
    [port] = cloud.find("port", network_id=stack["net"].physical_id)
    assert cloud.get("subnet", port["fixed_ips"][0]["subnet_id"])["cidr"] == WIDER[1]


def test_a_port_that_a_server_had_detached_and_not_yet_deleted(stack, cloud):
    stack.create(ON_THE_SUBNET)
    cloud.fault("DELETE", "/ports/*", status=403)
    assert stack.update(ON_THE_SUBNET.replace(*WIDER)) == "UPDATE_FAILED"
    cloud.clear_faults()
    assert stack.retry() == "UPDATE_COMPLETE"
    assert_widened(stack, cloud)


def test_the_port_of_a_server_that_never_booted(stack, cloud):
    cloud.fault("POST", "/servers", status=503)
    assert stack.create(ON_THE_SUBNET) == "CREATE_FAILED"
    cloud.clear_faults()
    assert cloud.ids("port")
    assert stack.update(ON_THE_SUBNET.replace(*WIDER)) == "UPDATE_COMPLETE"
    assert_widened(stack, cloud)


@pytest.mark.parametrize("previewed", [False, True])
def test_a_port_whose_id_a_crash_hid(stack, cloud, monkeypatch, previewed):
    stack.create(LAN)
    stack.update(PORT, wait=False)
    assert crash_at_commit(monkeypatch, stack, 3)  # after those for its start and for its intent
    assert cloud.ids("port")
    wider = PORT.replace(*WIDER)
    assert stack.update(wider, confirmed=stack.preview(wider) if previewed else None) == "UPDATE_COMPLETE"
    assert_widened(stack, cloud)
