"""A parent and its OS::Heat::Stack are held to each other's protection and plans."""

import pytest

from stacks.engine.task import process_stack
from stacks.models import Operation, Stack
from stacks.operations import leftovers
from stacks.operations.repairs import diagnose, make_repair
from stacks.operations.stacks import actions, changes, protection
from stacks.plan.cause import CauseKind
from stacks.plan.gate import ONLY_DELETES
from tests.engine.templates import CHILD, EMPTY, LAN, NET, SUBNET_ON, VOLUME


@pytest.fixture(autouse=True)
def every_stack_is_worked_on(monkeypatch):
    def process_all(_):
        for due in Stack.objects.exclude(due_at=None).values_list("id", flat=True):
            process_stack(due)

    monkeypatch.setattr("tests.fixtures.stack.process_stack", process_all)


def test_a_child_that_replaces_its_network_spares_the_parents_protected_subnet(stack, cloud):
    child = NET + "outputs: {net: {value: {get_resource: net}}}"
    parent = "resources:\n" + CHILD % ("", "") + SUBNET_ON % "{get_attr: [child, outputs, net]}"
    assert stack.create(parent, files={"child.yaml": child}) == "CREATE_COMPLETE", stack.reason
    subnet = stack["subnet"].physical_id
    stack.do(protection.protect, "subnet", on=True)
    renamed = child.replace("  net: {type", "  lan: {type").replace("resource: net", "resource: lan")
    stack.update(parent, files={"child.yaml": renamed})
    assert cloud.get("subnet", subnet), stack.reason


def test_a_parents_delete_spares_the_protected_subnet_of_a_child_that_it_retains(stack, cloud, actor):
    child = "parameters: {net: {type: string}}\nresources:\n" + SUBNET_ON % "{get_param: net}"
    parent = NET + CHILD % ("deletion_policy: Retain, ", "net: {get_resource: net}")
    assert stack.create(parent, files={"child.yaml": child}) == "CREATE_COMPLETE", stack.reason
    protection.protect(actor, Stack.objects.get(id=stack["child"].physical_id), on=True)
    subnets = cloud.ids("subnet")
    stack.delete()
    assert cloud.ids("subnet") == subnets, stack.reason


def test_a_delete_confirmed_under_the_first_release_reaches_into_a_child_stack(stack, cloud):
    stack.create("resources:\n" + CHILD % ("", ""), files={"child.yaml": NET})
    stack.do(changes.delete_stack, wait=False)
    Operation.objects.filter(id=stack.row.operation_id).update(allowed=[stack["child"].id, ONLY_DELETES])
    stack.finish()
    assert cloud.everything() == {}, stack.reason


def test_a_delete_that_a_protected_child_will_stop_takes_no_snapshot_or_volume(stack, cloud, actor):
    stack.create(VOLUME + CHILD % ("", ""), files={"child.yaml": NET})
    stack.do(actions.take_snapshot)
    protection.protect(actor, Stack.objects.get(id=stack["child"].physical_id), on=True)
    before = cloud.everything()
    assert stack.delete() == "DELETE_FAILED"
    assert cloud.everything() == before


def test_a_child_is_previewed_free_of_the_parents_last_confirmed_plan(stack, cloud):
    parent = "resources:\n" + CHILD % ("", "")
    stack.create(parent, files={"child.yaml": NET})
    stack.update(parent, files={"child.yaml": LAN}, confirmed=stack.preview(parent, files={"child.yaml": LAN}))
    assert stack.update(EMPTY, confirmed=stack.preview(EMPTY)) == "UPDATE_COMPLETE", stack.reason
    assert cloud.everything() == {}


def test_a_child_times_out_before_its_parent_so_that_what_is_stuck_can_be_skipped_there(stack, cloud, monkeypatch):
    stack.create("resources:\n" + CHILD % ("", ""), files={"child.yaml": VOLUME})
    child_id, volumes = stack["child"].physical_id, cloud.ids("volume")
    cloud.fault("DELETE", "/volumes/*", "stall")
    monkeypatch.setattr("stacks.engine.task.HEAD_START", 3600)
    assert stack.delete() == "DELETE_FAILED"

    child = Stack.objects.get(id=child_id)
    assert [(cause.path, cause.kind) for cause in child.failure.causes] == [("volume", CauseKind.TIMEOUT)]
    assert child.name in diagnose(stack.actor, stack.row).advice[0].text
    [skip] = [offer.request for offer in diagnose(stack.actor, child).offers if offer.request.name == "skip"]
    make_repair(stack.actor, child, skip, "it is stuck")

    assert stack.delete() == "DELETE_COMPLETE", stack.reason
    assert [leftover.physical_id for leftover in stack.actor.project.leftovers.all()] == volumes


def test_what_a_protected_child_has_retained_is_a_leftover_like_any_other(stack, cloud, actor):
    parent = "resources:\n" + CHILD % ("", "")
    stack.create(parent, files={"child.yaml": NET.replace("Net}", "Net, deletion_policy: Retain}")})
    stack.do(protection.protect, "child", on=True)
    assert stack.update(parent, files={"child.yaml": EMPTY}) == "UPDATE_COMPLETE", stack.reason

    leftovers.remove(actor.project.leftovers.get().id)

    assert cloud.everything() == {}
