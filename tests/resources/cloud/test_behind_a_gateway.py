"""Whole stacks, while a gateway answers in the cloud's place."""

import pytest

EVERY_SERVICE = """
resources:
  net: {type: OS::Neutron::Net}
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: 10.60.0.0/24}}
  key: {type: OS::Nova::KeyPair, properties: {name: behind}}
  server:
    type: OS::Nova::Server
    properties: {image: cirros, flavor: m1.tiny, networks: [subnet: {get_resource: subnet}]}
  disk: {type: OS::Cinder::Volume, properties: {size: 1}}
  lb: {type: OS::Octavia::LoadBalancer, properties: {vip_subnet: {get_resource: subnet}}}
  zone: {type: OS::Designate::Zone, properties: {name: behind.example., email: a@example.org}}
  box: {type: OS::Swift::Container}
  alarm: {type: OS::Aodh::EventAlarm}
"""
ANSWERS = {
    "404 in JSON": {},
    "empty 404": {"body": ""},
    "maintenance page": {"status": 200, "body": "<html>Back soon</html>"},
    "foreign JSON": {"status": 200, "body": '{"page": {"up": false}}'},
    "empty 204": {"status": 204},
}
each_answer = pytest.mark.parametrize("answer", ANSWERS.values(), ids=ANSWERS)


@pytest.fixture
def built(stack, cloud):
    assert stack.create(EVERY_SERVICE) == "CREATE_COMPLETE"
    return stack.ids(), cloud.everything()


@each_answer
@pytest.mark.parametrize("method", ["*", "DELETE"])
def test_a_delete_forgets_nothing_that_is_still_there(stack, cloud, built, answer, method):
    cloud.fault(method, "*", "gateway", **answer)
    assert stack.delete() == "DELETE_FAILED"
    assert ({record.path: record.physical_id for record in stack.records()}, cloud.everything()) == built
    assert "gateway" in stack.reason

    cloud.clear_faults()
    assert (stack.delete(), cloud.everything()) == ("DELETE_COMPLETE", {})


@each_answer
def test_neither_a_check_nor_a_converging_update_takes_anything_for_missing(stack, cloud, built, answer):
    for method in ("GET", "HEAD"):
        cloud.fault(method, "*", "gateway", **answer)
    stack.check()
    assert {record.health for record in stack.records()} == {"unknown"}
    assert stack.update(EVERY_SERVICE, converge=True) == "UPDATE_FAILED"

    cloud.clear_faults()
    assert stack.update(EVERY_SERVICE, converge=True) == "UPDATE_COMPLETE"
    assert (stack.ids(), cloud.everything()) == built


@pytest.mark.parametrize(
    "answer",
    [{"effect": "gateway"}, {"status": 404, "message": "The resource could not be found."}],
    ids=["gateway", "no such route"],
)
@pytest.mark.parametrize(
    ("kind", "written"),
    [
        ("router", "{type: OS::Neutron::Router}"),
        ("zone", "{type: OS::Designate::Zone, properties: {name: lost.example., email: a@example.org}}"),
        ("alarm", "{type: OS::Aodh::EventAlarm}"),
    ],
)
def test_after_a_lost_reply_nothing_is_made_twice_or_leaked(stack, cloud, kind, written, answer):
    cloud.fault("POST", f"/{kind}s", "lose_reply", count=1)
    cloud.fault("GET", f"/{kind}s", **answer)
    assert stack.create(f"resources: {{it: {written}}}") == "CREATE_FAILED"
    assert (stack.delete(), len(cloud.ids(kind))) == ("DELETE_FAILED", 1)

    cloud.clear_faults()
    assert (stack.delete(), cloud.everything()) == ("DELETE_COMPLETE", {})


def test_a_stack_lives_its_life_behind_a_proxy_that_removes_request_ids(stack, cloud, monkeypatch):
    monkeypatch.setattr("resources.cloud.origin.Answer.request_id", "")
    assert stack.create(EVERY_SERVICE) == "CREATE_COMPLETE"
    changed = EVERY_SERVICE.replace("tiny", "small").replace("size: 1", "size: 2")
    changed = changed.replace("Container}", "Container, properties: {X-Container-Read: '.r:*'}}")
    assert stack.update(changed, converge=True) == "UPDATE_COMPLETE"
    assert (stack.delete(), cloud.everything()) == ("DELETE_COMPLETE", {})
