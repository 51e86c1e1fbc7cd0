"""Every changing call passes the gate, whatever starts it, and the gate knows of other stacks."""

import ast
from pathlib import Path

import pytest

import stacks
from resources.contract import Impact
from resources.neutron.networks.net import Net
from stacks.engine.runtime.errors import LeaseLost
from stacks.engine.runtime.lease import take_lease
from stacks.engine.state.store import ProjectStore
from stacks.models import Leftover, Mention, Stack
from stacks.operations import leftovers
from stacks.operations.errors import Conflict
from stacks.operations.stacks import actions, protection
from stacks.plan.decide import Action
from tests.engine.templates import LAN, NET, VOLUME
from tests.fixtures.stack import DrivenStack

SUBNET_ON = "resources:\n  subnet: {type: OS::Neutron::Subnet, properties: {network: %s, cidr: 10.9.0.0/24}}\n"
RETAINED = VOLUME.replace("properties", "deletion_policy: Retain, properties")


@pytest.fixture
def other(actor):
    return DrivenStack(actor, "other")


def test_a_changing_call_that_goes_round_the_gate_is_caught(stack, monkeypatch, ungated_calls):
    def meddling(self, ctx, thing):
        ctx.cloud.call("network", "PUT", f"/networks/{thing.physical_id}", {"network": {"name": "x"}})
        return observe(self, ctx, thing)

    observe = Net.observe
    stack.create(NET)
    assert ungated_calls == []
    monkeypatch.setattr(Net, "observe", meddling)
    stack.check()
    assert ungated_calls.pop().startswith("PUT ")


def test_only_the_gate_makes_permits():
    root = Path(stacks.__file__).parent
    makers = {
        path.relative_to(root).as_posix()
        for path in root.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("Permit")
    }
    assert makers == {"plan/gate.py"}


def test_a_network_is_not_deleted_with_another_stacks_subnet_on_it(stack, other, cloud):
    stack.create(NET + VOLUME.removeprefix("resources:\n"))
    other.create(SUBNET_ON % stack["net"].physical_id)
    stack.do(actions.take_snapshot)
    before = cloud.everything()

    [stop] = [step for step in stack.preview("resources: {}").steps if step.action is Action.STOP]
    assert "subnet of stack other" in stop.because
    assert (stack.delete(), stack.causes[0].kind) == ("DELETE_FAILED", "OtherStack")
    assert cloud.everything() == before

    other.delete()
    assert (stack.delete(), cloud.everything(), Mention.objects.count()) == ("DELETE_COMPLETE", {}, 0)


def test_what_another_stack_has_already_lost_holds_nothing_up(stack, other, cloud):
    stack.create(NET)
    other.create(SUBNET_ON % stack["net"].physical_id)
    cloud.remove("subnet", other["subnet"].physical_id)
    assert (stack.delete(), cloud.everything()) == ("DELETE_COMPLETE", {})


def test_a_preview_names_another_stack_that_uses_what_it_deletes(stack, other):
    stack.create(VOLUME)
    other.create(f"resources:\n  disk: {{type: OS::Cinder::Volume, external_id: {stack['volume'].physical_id}}}")
    [step] = stack.preview("resources: {}").steps
    assert [e.detail for e in step.effects if e.impact is Impact.REACHES] == ["disk of stack other uses it"]


def test_a_retained_subnet_goes_with_its_network_only_once_that_is_shown(stack, cloud):
    stack.create(LAN.replace("Subnet,", "Subnet, deletion_policy: Retain,"))
    subnet = stack["subnet"].physical_id
    assert (stack.update("resources: {}"), cloud.ids("subnet")) == ("UPDATE_FAILED", [subnet])

    preview = stack.preview("resources: {}")
    assert any(effect.target == subnet for step in preview.steps for effect in step.effects)
    assert (stack.update("resources: {}", confirmed=preview), cloud.everything()) == ("UPDATE_COMPLETE", {})


def test_a_protected_subnet_does_not_go_with_its_network(stack, cloud):
    stack.create(NET)
    subnet = SUBNET_ON % stack["net"].physical_id
    stack.update(NET + subnet.removeprefix("resources:\n"))
    stack.do(protection.protect, "subnet", on=True)
    assert (stack.update(subnet), stack.causes[0].kind) == ("UPDATE_FAILED", "Protected")
    assert cloud.ids("subnet") == [stack["subnet"].physical_id]


@pytest.mark.parametrize(
    "use",
    [
        "{type: OS::Cinder::Volume, external_id: %s}",
        "{type: OS::Nova::Server, properties: {flavor: 1, image: cirros, networks: [allocate_network: none],"
        " block_device_mapping_v2: [{volume_id: %s, boot_index: -1}]}}",
    ],
    ids=["external_id", "property"],
)
def test_a_leftover_that_a_stack_uses_is_not_deleted(stack, other, actor, cloud, use):
    stack.create(RETAINED)
    volume = stack["volume"].physical_id
    stack.delete()
    assert other.create(f"resources:\n  user: {use % volume}") == "CREATE_COMPLETE", other.reason
    leftover = Leftover.objects.get()

    with pytest.raises(Conflict, match="user of stack other"):
        leftovers.delete_leftover(actor, leftover, "tidying")
    leftovers.remove(leftover.id)  # as if it had been queued before the other stack was made
    assert cloud.ids("volume") == [volume]

    other.delete()
    leftovers.remove(leftover.id)
    assert (cloud.everything(), Leftover.objects.count()) == ({}, 0)


def test_a_worker_that_has_lost_its_lease_writes_nothing_to_the_store(stack, project):
    stack.create(NET, wait=False)
    store = ProjectStore(project.id, leased=take_lease(stack.id))
    store.post("box", {"n": 1})
    Stack.objects.update(lease_until=0)
    take_lease(stack.id)
    for write in (lambda: store.post("box", {"n": 2}), lambda: store.empty("box"), lambda: store.delete_config("c")):
        with pytest.raises(LeaseLost):
            write()
    assert store.messages("box") == [{"n": 1}]


WITH_A_SPARE = """
resources:
  nets:
    type: OS::Heat::ResourceGroup
    update_policy: {rolling_update: {max_batch_size: 1, min_in_service: 2}}
    properties: {count: 2, resource_def: {type: OS::Neutron::Net, properties: {name: %s}}}
"""


def test_a_preview_shows_that_protection_keeps_the_spare_member_of_a_rolling_update(stack, cloud):
    stack.create(WITH_A_SPARE % "old")
    stack.do(protection.protect, on=True)

    [stop] = [step for step in stack.preview(WITH_A_SPARE % "new").steps if step.action is Action.STOP]

    assert (stack.update(WITH_A_SPARE % "new"), len(cloud.ids("network"))) == ("UPDATE_FAILED", 3)
    assert (stop.path, stop.because) == ("nets/2", stack.causes[0].text)
    stack.do(protection.protect, on=False)
    assert (stack.retry(), len(cloud.ids("network"))) == ("UPDATE_COMPLETE", 2)
