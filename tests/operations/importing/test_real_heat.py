"""Against a real Heat that permits abandon and adopt. docs/moving-from-heat.md has the command."""

import json
import os
import time
import uuid
from contextlib import suppress

import pytest

from resources.cloud import OpenStack
from resources.contract import NotFound
from stacks.models import Project, Role
from stacks.operations.access import Actor
from stacks.operations.importing import ImportRequest, import_stack
from stacks.operations.repairs import diagnose
from stacks.operations.stacks import handover
from tests.fixtures.stack import DrivenStack, hot

CLOUD, HEAT = os.environ.get("ANNEAL_TEST_CLOUD"), os.environ.get("ANNEAL_TEST_HEAT")
pytestmark = pytest.mark.skipif(not (CLOUD and HEAT), reason="needs ANNEAL_TEST_CLOUD and ANNEAL_TEST_HEAT")
PATIENCE = 600

NETWORK = "resources:\n  network: {type: OS::Neutron::Net}\n"
SUBNET = "  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: network}, cidr: 10.77.0.0/24}}\n"
SHOP = f"""{NETWORK}{SUBNET}
  password: {{type: OS::Heat::RandomString}}
  machine:
    type: machine.yaml
    properties:
      network: {{get_resource: network}}
      subnet: {{get_resource: subnet}}
      password: {{get_attr: [password, value]}}
outputs:
  password: {{value: {{get_attr: [password, value]}}}}
  address: {{value: {{get_attr: [machine, address]}}}}
"""
MACHINE = """
parameters: {network: {type: string}, subnet: {type: string}, password: {type: string, hidden: true}}
resources:
  server:
    type: OS::Nova::Server
    properties:
      image: cirros
      flavor: m1.tiny
      networks: [network: {get_param: network}, subnet: {get_param: subnet}]
      metadata: {stack: {get_param: OS::stack_id}}
      user_data: {str_replace: {template: "#!/bin/sh\\necho WORD", params: {WORD: {get_param: password}}}}
outputs: {address: {value: {get_attr: [server, first_address]}}}
"""
FILES = {"machine.yaml": hot(MACHINE)}


class RealHeat:
    """One stack, driven as Heat's own user would."""

    def __init__(self, config):
        self.name = f"moving-{uuid.uuid4().hex[:8]}"
        address = f"{HEAT.rstrip('/')}/v1/{OpenStack(config).tenant}"
        self.cloud = OpenStack({**config, "orchestration_endpoint_override": address}, timeout=120)

    def call(self, method, path="", body=None):
        return self.cloud.call("orchestration", method, self.path + path, body)

    def create(self, **body):
        made = self.cloud.call("orchestration", "POST", "/stacks", {"stack_name": self.name, **body})
        self.path = f"/stacks/{self.name}/{made['stack']['id']}"
        return self.wait()

    def update(self, template):
        self.call("PUT", body={"template": hot(template)})
        return self.wait("UPDATE")

    def abandon(self):
        self.call("DELETE", "/abandon")
        return self.wait("DELETE")

    def wait(self, action=""):
        for _ in range(PATIENCE // 3):
            time.sleep(3)
            status = self.call("GET")["stack"]["stack_status"]
            if status.startswith(action) and not status.endswith("IN_PROGRESS"):
                return status
        raise AssertionError(f"Heat's stack is still {status}")

    def ids(self):
        rows = self.call("GET", "/resources?nested_depth=2")["resources"]
        return {
            "/".join(filter(None, [r.get("parent_resource"), r["resource_name"]])): r["physical_resource_id"]
            for r in rows
        }

    def outputs(self):
        return {output["output_key"]: output["output_value"] for output in self.call("GET")["stack"]["outputs"]}

    def show(self, service, kind, id):
        with suppress(NotFound):
            return self.cloud.call(service, "GET", f"/{kind}s/{id}")[kind]

    def ports(self, network):
        return self.cloud.rows("network", "/ports", "ports", {"network_id": network})


@pytest.fixture
def config():
    from openstack.config import OpenStackConfig

    return json.loads(json.dumps(OpenStackConfig().get_one(CLOUD).config))


@pytest.fixture
def heat(config):
    return RealHeat(config)


@pytest.fixture
def moved(transactional_db, settings, config, heat):
    """Imports Heat's stack."""
    project = Project.objects.create(name="real", cloud=config, cloud_tenant=heat.cloud.tenant)
    stack = DrivenStack(Actor("tester", project, Role.ADMIN), heat.name)
    stack.finish = lambda: stack.work(longest_wait=60)

    def move():
        stack.id = import_stack(stack.actor, ImportRequest(heat.name, HEAT))[0].id
        return stack

    return move


def test_a_sound_stack_moves_in_unchanged_and_its_delete_leaves_nothing(heat, moved):
    assert heat.create(template=hot(SHOP), files=FILES) == "CREATE_COMPLETE"
    ids, outputs = heat.ids(), heat.outputs()
    server, ports = heat.show("compute", "server", ids["machine/server"]), heat.ports(ids["network"])

    stack = moved()
    assert (stack.finish(), stack.ids(), stack.outputs()) == ("ADOPT_COMPLETE", ids, outputs)
    assert heat.abandon() == "DELETE_COMPLETE"

    assert stack.check() == "CHECK_COMPLETE", stack.reason
    before = len(stack.events())
    assert stack.update(SHOP, files=FILES, converge=True) == "UPDATE_COMPLETE"
    assert [event for event in stack.events()[before:] if event[0]] == []
    assert (stack.ids(), stack.outputs()) == (ids, outputs)
    assert (heat.show("compute", "server", server["id"]), heat.ports(ids["network"])) == (server, ports)

    assert stack.delete() == "DELETE_COMPLETE", stack.reason
    assert heat.show("compute", "server", server["id"]) is None
    assert heat.show("network", "network", ids["network"]) is None


def test_a_stack_that_a_stray_port_broke_is_repaired_with_the_same_subnet(heat, moved):
    assert heat.create(template=hot(NETWORK + SUBNET)) == "CREATE_COMPLETE"
    ids = heat.ids()
    port = heat.cloud.call("network", "POST", "/ports", {"port": {"name": "JUNK", "network_id": ids["network"]}})[
        "port"
    ]
    assert heat.update(NETWORK) == "UPDATE_FAILED"

    stack = moved()
    assert stack.finish() == "UPDATE_FAILED"
    (cause,) = diagnose(stack.actor, stack.row).causes
    assert (cause.path, [obstacle.id for obstacle in cause.obstacles]) == ("subnet", [port["id"]])
    assert heat.abandon() == "DELETE_COMPLETE"

    assert stack.update(NETWORK + SUBNET) == "UPDATE_COMPLETE", stack.reason
    assert stack.ids() == ids
    assert heat.show("network", "network", ids["network"])["subnets"] == [ids["subnet"]]

    heat.cloud.call("network", "DELETE", f"/ports/{port['id']}")
    assert stack.delete() == "DELETE_COMPLETE"
    assert heat.show("network", "network", ids["network"]) is None


def test_heat_adopts_a_stack_back(heat, moved):
    assert heat.create(template=hot(SHOP), files=FILES) == "CREATE_COMPLETE"
    ids, outputs, stack = heat.ids(), heat.outputs(), moved()
    assert heat.abandon() == "DELETE_COMPLETE"

    exported = handover.abandon(stack.actor, stack.row)
    heat.name += "-back"  # an abandoned stack keeps its name for a moment
    assert heat.create(adopt_stack_data=json.dumps(exported), files=FILES) == "ADOPT_COMPLETE"
    assert (heat.ids() | {"machine": ""}, heat.outputs()) == (ids | {"machine": ""}, outputs)

    heat.call("DELETE")
    assert heat.wait("DELETE") == "DELETE_COMPLETE"
    assert heat.show("network", "network", ids["network"]) is None
