"""Stacks whose last change completed in Heat."""

import json
import re

import pytest

from resources.values import has_secret, masked
from stacks.engine.state.store import ProjectStore
from stacks.models import SoftwareConfig, SoftwareDeployment
from stacks.operations.stacks.handover import export
from tests.fixtures.heat import NETWORK, SUBNET, with_subnet

SHOP = f"""{NETWORK}{SUBNET}
  password: {{type: OS::Heat::RandomString}}
  machine:
    type: machine.yaml
    properties: {{subnet: {{get_resource: subnet}}, word: {{get_attr: [password, value]}}}}
outputs: {{password: {{value: {{get_attr: [password, value]}}}}}}
"""
FILES = {
    "machine.yaml": """
parameters: {subnet: {type: string}, word: {type: string}}
resources:
  server:
    type: OS::Nova::Server
    properties:
      image: golden
      flavor: m1.tiny
      networks: [subnet: {get_param: subnet}]
      metadata: {stack: {get_param: OS::stack_id}, word: {get_param: word}}
"""
}


@pytest.fixture
def shop(heat, cloud):
    made, network, subnet = with_subnet(heat, cloud, SHOP, files=FILES, shown={"tags": ["a"], "timeout_mins": 7})
    made.has("password", "OS::Heat::RandomString", "shop-password-x", attributes={"value": "sesame42"})
    machine, image = made.nests("machine", "machine.yaml"), cloud.add("image", name="golden")
    port = cloud.add("port", network_id=network, name="shop-machine-abc-server-x-port-0")
    metadata = {"stack": machine.id, "word": "sesame42"}
    server = cloud.add("server", imageRef=image, networks=[{"port": port}], metadata=metadata)
    applied = {"image": image, "flavor": "1", "networks": [{"subnet": subnet}], "metadata": metadata}
    machine.has("server", "OS::Nova::Server", server, applied)
    made.machine, made.image, made.server = machine, image, server
    return made


def test_it_arrives_as_it_was_and_its_delete_leaves_nothing(shop, move, stack, cloud):
    move()
    assert (stack.id, stack.row.full_status) == (shop.id, "ADOPT_COMPLETE")
    assert (stack.row.tags, stack.row.timeout_minutes, stack.outputs()) == (["a"], 7, {"password": "sesame42"})
    assert (stack["machine"].physical_id, stack["machine/server"].physical_id) == (shop.machine.id, shop.server)

    assert stack.check() == "CHECK_COMPLETE", stack.reason
    assert stack.update(SHOP, files=FILES, converge=True) == "UPDATE_COMPLETE"
    assert (cloud.writes(), stack.outputs()) == ([], {"password": "sesame42"})

    assert stack.delete() == "DELETE_COMPLETE", stack.reason
    assert cloud.everything() == {"image": [shop.image]}


def test_an_export_tells_heat_which_ports_go_with_the_server(shop, move, stack, cloud):
    move()
    data = export(stack.actor, stack.row)["resources"]["machine"]["resources"]["server"]["resource_data"]
    assert json.loads(data["internal_ports"]) == [{"id": port} for port in cloud.ids("port")]


def test_a_generated_secret_is_secret_wherever_it_went(shop, move, stack):
    plan = move()
    assert "sesame42" not in json.dumps([masked(vars(record)) for record in (*stack.records(), *plan.records)])


@pytest.mark.parametrize("events", ["kept", "purged"])
@pytest.mark.parametrize("successor", [True, False])
def test_an_image_that_has_since_been_replaced_rebuilds_nothing(shop, move, stack, cloud, events, successor):
    cloud.remove("image", shop.image)
    if successor:
        cloud.add("image", name="golden")
    if events == "purged":
        shop.machine.events.clear()
    move()
    cloud.clear_calls()
    assert stack.check() == "CHECK_COMPLETE", stack.reason
    assert stack.update(SHOP, files=FILES, converge=True) == "UPDATE_COMPLETE"
    assert cloud.writes() == []


def test_real_drift_and_loss_are_recorded_and_can_be_put_back(heat, cloud, move, stack):
    template = NETWORK.replace("Net}", "Net, properties: {name: shop-network-x}}") + SUBNET
    _, network, subnet = with_subnet(heat, cloud, template)
    cloud.change("network", network, name="by-hand")
    cloud.remove("subnet", subnet)
    assert [record.health for record in move().records] == ["drifted", "missing"]
    assert stack.retry() == "UPDATE_COMPLETE"
    assert (cloud.get("network", network)["name"], len(cloud.ids("subnet"))) == ("shop-network-x", 1)


GROUPS = """
resources:
  words: {type: OS::Heat::ResourceGroup, properties: {count: 2, resource_def: {type: OS::Heat::RandomString}}}
  pool:
    type: OS::Heat::AutoScalingGroup
    properties: {min_size: 1, max_size: 5, desired_capacity: 1, resource: {type: OS::Neutron::Net}}
  grow:
    type: OS::Heat::ScalingPolicy
    properties:
      {auto_scaling_group_id: {get_resource: pool}, adjustment_type: change_in_capacity, scaling_adjustment: 1}
outputs: {words: {value: {get_attr: [words, value]}}}
"""


def test_groups_keep_their_members_removals_and_capacity(heat, cloud, move, stack):
    made = heat.stack("shop", GROUPS)
    words = made.nests("words", "OS::Heat::ResourceGroup", attributes={"removed_rsrc_list": ["0"]})
    for name in "12":
        words.has(name, "OS::Heat::RandomString", f"word-{name}", attributes={"value": f"word{name}"})
    pool = made.nests("pool", "OS::Heat::AutoScalingGroup")
    networks = [pool.has(name, "OS::Neutron::Net", cloud.add("network")) for name in ("zz", "aa", "mm")]
    made.has("grow", "OS::Heat::ScalingPolicy", "a-keystone-user")

    assert [gap.path for gap in move().gaps] == ["grow"]
    assert stack.update(GROUPS) == "UPDATE_COMPLETE"
    assert (cloud.writes(), stack.outputs()) == ([], {"words": ["word1", "word2"]})
    assert list(stack["pool"].outline) == ["zz", "aa", "mm"]
    stack.signal("grow")
    stack.finish()
    assert len(cloud.ids("network")) == 4 and set(networks) < set(cloud.ids("network"))


SOFTWARE = """
resources:
  server: {type: OS::Heat::DeployedServer}
  config: {type: OS::Heat::SoftwareConfig, properties: {config: echo, outputs: [name: said]}}
  run:
    type: OS::Heat::SoftwareDeployment
    properties: {config: {get_resource: config}, server: {get_resource: server}}
  handle: {type: OS::Heat::WaitConditionHandle}
  wait: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: handle}, timeout: 60}}
outputs: {said: {value: {get_attr: [run, said]}}, data: {value: {get_attr: [wait, data]}}}
"""


def test_configs_deployments_and_signals_come_along_and_nothing_runs_again(heat, move, stack, project):
    made, body = heat.stack("shop", SOFTWARE), {"name": "config", "config": "echo", "outputs": [{"name": "said"}]}
    made.has("server", "OS::Heat::DeployedServer", "metal")
    made.has("config", "OS::Heat::SoftwareConfig", heat.keeps("software_config", **body))
    result = {"server_id": "metal", "action": "CREATE", "status": "COMPLETE", "output_values": {"said": "hello"}}
    deployment = heat.keeps("software_deployment", config_id=heat.keeps("software_config", **body), **result)
    made.has("run", "OS::Heat::SoftwareDeployment", deployment)
    made.has("handle", "OS::Heat::WaitConditionHandle", "a-keystone-user")
    made.has("wait", "OS::Heat::WaitCondition", attributes={"data": '{"1": "up"}'})

    gaps = {gap.path: gap.text for gap in move().gaps}
    assert re.search("polls Heat", gaps["server"]) and re.search("signal to Heat", gaps["handle"])
    assert [found.id for found in ProjectStore(project.id).deployments("metal")] == [deployment]
    assert stack.check() == "CHECK_COMPLETE", stack.reason
    assert stack.update(SOFTWARE) == "UPDATE_COMPLETE"
    assert stack.outputs() == {"said": "hello", "data": '{"1": "up"}'}

    stack.mark("wait")
    stack.retry(wait=False)
    assert stack.work(longest_wait=0.5) == "UPDATE_IN_PROGRESS"
    stack.signal("handle")
    assert stack.finish() == "UPDATE_COMPLETE"
    assert stack.delete() == "DELETE_COMPLETE"
    assert not SoftwareConfig.objects.exists() and not SoftwareDeployment.objects.exists()


def test_a_key_pair_keeps_its_private_key(heat, cloud, move, stack):
    made = heat.stack(
        "shop", "resources: {key: {type: OS::Nova::KeyPair, properties: {name: k, save_private_key: true}}}"
    )
    made.has("key", "OS::Nova::KeyPair", cloud.add("keypair", name="k"), attributes={"private_key": "PRIVATE"})
    assert move().gaps == ()
    stack.check()
    assert has_secret(stack["key"].attributes["private_key"]) and stack["key"].attributes["private_key"] == "PRIVATE"


def test_an_external_resource_is_never_deleted(heat, cloud, move, stack):
    network = cloud.add("network")
    made = heat.stack("shop", f"resources: {{network: {{type: OS::Neutron::Net, external_id: {network}}}}}")
    made.has("network", "OS::Neutron::Net", network, status="CHECK_COMPLETE")
    move()
    assert (stack.delete(), cloud.ids("network")) == ("DELETE_COMPLETE", [network])
