"""`deployment_swift_data`, as a guest that polls Swift sees it."""

import uuid

import pytest
import requests

from resources.contract import NotFound
from resources.values import masked
from stacks.engine.runtime.clouds import cloud_of
from stacks.hot import Invalid
from stacks.operations.stacks import software
from tests.resources.on_any_cloud import stacks  # noqa: F401 (a fixture)

SWIFT = "object-store"
TEMPLATE = """
parameters:
  container: {type: string}
  object: {type: string, default: web/config}
  word: {type: string, default: one}
  note: {type: string, default: first}
resources:
  net: {type: OS::Neutron::Net}
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: 10.8.0.0/24}}
  server:
    type: %s
    metadata: {note: {get_param: note}}
    properties:
      software_config_transport: POLL_TEMP_URL
      deployment_swift_data: {container: {get_param: container}, object: {get_param: object}}
      %s
  config: {type: OS::Heat::SoftwareConfig, properties: {config: {get_param: word}}}
  deployments:
    type: OS::Heat::ResourceGroup
    properties:
      count: 2
      resource_def:
        type: OS::Heat::SoftwareDeployment
        properties: {server: {get_resource: server}, config: {get_resource: config}, signal_transport: NO_SIGNAL}
"""
BOOT = "image: cirros; flavor: m1.tiny; user_data_format: SOFTWARE_CONFIG; networks: [subnet: {get_resource: subnet}]"
NOVA = TEMPLATE % ("OS::Nova::Server", BOOT.replace("; ", "\n      "))
DEPLOYED = TEMPLATE % ("OS::Heat::DeployedServer", "")


def url_of(stack):
    return stack["server"].attributes["os_collect_config"]["request"]["metadata_url"]


def polled(url):
    with requests.Session() as guest:
        guest.trust_env = False
        answer = guest.get(url)
    return [answer.json()["note"], *(each["config"] for each in answer.json()["deployments"])] if answer.ok else None


@pytest.fixture
def named():
    return {"container": f"deployments {uuid.uuid4().hex[:8]}"}


def test_the_object_follows_its_server_through_its_life(stacks, named, ungated_calls):  # noqa: F811
    stack, template = stacks(), NOVA
    assert stack.create(template, parameters=named) == "CREATE_COMPLETE", stack.reason
    url, cloud, container = url_of(stack), cloud_of(stack.row), f"/{named['container']}"
    assert url.startswith(cloud.endpoint(SWIFT)) and "temp_url_sig" not in str(masked(stack["server"].attributes))
    assert polled(url) == ["first", "one", "one"]

    named |= {"word": "two", "note": "second"}
    assert stack.update(template, parameters=named) == "UPDATE_COMPLETE"
    assert (polled(url), stack.check()) == (["second", "two", "two"], "CHECK_COMPLETE")
    assert not stack["server"].drift

    cloud.call(SWIFT, "PUT", f"{container}/web/config", {})
    ungated_calls.pop()
    stack.check()
    assert list(stack["server"].drift) == ["deployment_swift_data"]
    assert stack.update(template, parameters=named) == "UPDATE_COMPLETE"
    assert polled(url) == ["second", "two", "two"]

    cloud.call("compute", "DELETE", f"/servers/{stack['server'].physical_id}")
    ungated_calls.pop()
    while not stack["server"].problem:
        stack.check()
    assert stack.update(template, parameters=named) == "UPDATE_COMPLETE", stack.reason
    assert polled(url) == ["second", "two", "two"]

    moved = named | {"object": "other"}
    [step] = stack.preview(template, parameters=moved).changes
    assert [effect.impact for effect in step.effects] == ["interrupts"]
    assert stack.update(template, parameters=moved) == "UPDATE_COMPLETE"
    assert (polled(url), polled(url_of(stack))) == (None, ["second", "two", "two"])

    assert stack.delete() == "DELETE_COMPLETE"
    with pytest.raises(NotFound):
        cloud.head(SWIFT, container)


def test_somebody_elses_object_and_container_are_kept(stack, named, ungated_calls):
    stack.create("resources: {}")
    cloud, container = cloud_of(stack.row), f"/{named['container']}"
    cloud.call(SWIFT, "PUT", container)
    cloud.call(SWIFT, "PUT", f"{container}/web/config", {"precious": True})

    assert stack.update(DEPLOYED, parameters=named) == "UPDATE_FAILED"
    assert "not overwritten" in stack.reason
    assert stack.update(DEPLOYED, parameters=named | {"object": "free"}) == "UPDATE_COMPLETE", stack.reason
    assert stack.delete() == "DELETE_COMPLETE"

    assert [row["name"] for row in cloud.call(SWIFT, "GET", container)] == ["web/config"]
    assert cloud.call(SWIFT, "GET", f"{container}/web/config") == {"precious": True}
    del ungated_calls[:2]  # the two above


def test_a_deployment_made_through_the_api_reaches_the_object_of_a_replacement(stack, named, ungated_calls):
    stack.create(DEPLOYED, parameters=named)
    stack.mark("server")
    assert stack.update(DEPLOYED, parameters=named) == "UPDATE_COMPLETE"
    config = software.create_config(stack.actor, {"name": "z", "config": "by hand"})

    made = software.create_deployment(stack.actor, {"server_id": stack["server"].physical_id, "config_id": config.id})
    assert polled(url_of(stack))[-1] == "by hand"
    software.delete_deployment(stack.actor, made.id)
    assert "by hand" not in polled(url_of(stack))

    assert [call.endswith("web%2Fconfig") for call in ungated_calls] == [True, True]
    ungated_calls.clear()


@pytest.mark.parametrize(
    ("template", "given", "said"),
    [
        (DEPLOYED.replace("POLL_TEMP_URL", "POLL_SERVER_CFN"), {}, "needs software_config_transport"),
        (NOVA.replace("SOFTWARE_CONFIG", "RAW"), {}, "needs user_data_format"),
        (DEPLOYED, {"container": "a/b"}, "slash"),
        (DEPLOYED, {"object": ".."}, "cannot be"),
    ],
    ids=["transport", "format", "slash", "dots"],
)
def test_what_could_not_work_is_refused(stack, named, template, given, said):
    with pytest.raises(Invalid, match=said):
        stack.create(template, parameters=named | given)


@pytest.mark.parametrize("template", [NOVA, DEPLOYED], ids=["Nova", "deployed"])
def test_a_container_is_replaced_under_the_object_that_a_server_polls(stack, template):
    box = "  box: {type: OS::Swift::Container, properties: {name: {get_param: container}}}\n"
    template = template.replace("{container: {get_param: container}", "{container: {get_resource: box}") + box
    stack.create(template, parameters={"container": "box"})
    url, before = url_of(stack), stack["box"].id
    stack.mark("box")
    preview = stack.preview(template, parameters={"container": "box"})

    assert stack.update(template, parameters={"container": "box"}, confirmed=preview) == "UPDATE_COMPLETE", stack.reason

    assert (polled(url), stack["box"].id != before) == (["first", "one", "one"], True)
