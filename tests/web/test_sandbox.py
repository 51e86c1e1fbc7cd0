import pytest
from django.urls import reverse

from stacks.web.sandbox import FAULTS
from tests.web.conftest import words

ONE_OF_EACH = """
resources:
  net: {type: OS::Neutron::Net}
  volume: {type: OS::Cinder::Volume, properties: {size: 1}}
  server: {type: OS::Nova::Server, properties: {image: cirros, flavor: m1.tiny, networks: [allocate_network: none]}}
"""


@pytest.fixture
def send(operator, project):
    return lambda route, **fields: words(operator.post(reverse(route, args=[project.id]), fields, follow=True))


def test_tampering_reaches_the_cloud_and_owners_are_named(send, stack, cloud):
    stack.create(ONE_OF_EACH)
    ids = stack.ids()
    send("tamper", deed="break", kind="volume", id=ids["volume"])
    send("tamper", deed="rename", kind="network", id=ids["net"])
    send("tamper", deed="delete", kind="server", id=ids["server"])
    said = send("tamper", deed="stray-port", id=ids["net"])

    assert cloud.get("volume", ids["volume"])["status"] == "error"
    assert cloud.get("network", ids["net"])["name"] == "renamed-by-hand"
    assert cloud.ids("server") == []
    assert f"JUNK {cloud.ids('port')[0][:8]} No stack" in said and "web/volume" in said
    assert "The sandbox refused" in send("tamper", deed="delete", kind="network", id=ids["net"])


def test_an_id_cannot_lead_elsewhere(send):
    assert "That is not an id" in send("tamper", deed="delete", kind="port", id="../networks/x")


def test_a_quota_is_set_and_lifted(send, stack):
    assert "instances 0 of 0 used" in send("set-quota", name="instances", limit="0")
    assert stack.create(ONE_OF_EACH) == "CREATE_FAILED"
    assert "Nothing is limited" in send("set-quota", name="instances")
    assert stack.retry() == "UPDATE_COMPLETE"


def test_every_fault_is_injected_and_cleared(send, cloud):
    for key, (title, _) in FAULTS.items():
        assert f"{title} Struck 0 times" in send("add-fault", fault=key)
    for rule in cloud.faults():
        send("clear-fault", id=rule["id"])
    assert cloud.faults() == []


def test_a_real_cloud_is_never_tampered_with(operator, project, cloud):
    network = cloud.add_network()
    project.cloud, project.cloud_tenant = cloud.config, cloud.tenant
    project.save()

    answer = operator.post(reverse("tamper", args=[project.id]), {"deed": "delete", "kind": "network", "id": network})
    assert (answer.status_code, cloud.ids("network")) == (404, [network])
