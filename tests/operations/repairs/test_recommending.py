"""A repair is recommended only if its own preview would change what is wrong, and offered only if it is allowed."""

import pytest

from stacks.models import Role
from stacks.operations.access import Actor
from stacks.operations.errors import BadRequest
from stacks.operations.repairs import Request, can_undo, diagnose, make_repair, propose, undoable_by
from stacks.operations.stacks.protection import protect
from stacks.operations.watching import scheduled_check
from stacks.plan.decide import Action
from tests.engine.templates import ATTACHED, LAN, NET, SERVER, VOLUME
from tests.fixtures.stack import DrivenStack

BALANCER = """  balancer:
    type: OS::Octavia::LoadBalancer
    properties: {vip_subnet: {get_resource: subnet}, vip_address: 10.0.0.%d}
"""


def repair(stack, name, *paths, **fields):
    return stack.do(make_repair, Request(name, paths, **fields), "because")


def diagnosis(stack):
    return diagnose(stack.actor, stack.row)


def gone(stack, cloud):
    cloud.remove("volume", stack["volume"].physical_id)


def renamed(stack, cloud):
    cloud.change("volume", stack["volume"].physical_id, name="other")


def grown(stack, cloud):
    cloud.act("volume", stack["volume"].physical_id, "os-extend", {"new_size": 2})


def broken(stack, cloud):
    cloud.tamper("volume", stack["volume"].physical_id, status="error")


def marked(stack, cloud):
    stack.mark("volume")


def marked_and_protected(stack, cloud):
    stack.do(protect, on=True)
    stack.mark("volume")


def skipped(stack, cloud):
    repair(stack, "skip", "volume")


@pytest.mark.parametrize("harm", [gone, renamed, grown, broken, marked, marked_and_protected, skipped])
def test_an_update_is_recommended_exactly_if_its_preview_would_mend_the_resource(stack, cloud, harm):
    stack.create(VOLUME.replace("size: 1", "size: 1, name: data"))
    harm(stack, cloud)
    stack.check()
    found, steps = diagnosis(stack), propose(stack.actor, stack.row, Request("retry")).preview.changes
    mends = any(step.action is not Action.STOP for step in steps)

    assert (found.sound, bool(found.recommended), bool(found.advice)) == (False, mends, not mends)
    if found.recommended:
        stack.do(make_repair, found.recommended.request, "because")
        assert diagnosis(stack).sound


def test_a_load_balancer_that_keeps_its_address_can_be_skipped(stack, cloud):
    stack.create(LAN + BALANCER % 50)
    stuck = stack["balancer"].physical_id
    cloud.fault("DELETE", "/lbaas/loadbalancers/*", status=403)
    assert repair(stack, "mark-unhealthy", "balancer", go_on=True) == "UPDATE_FAILED"

    [skip] = [offer.request for offer in diagnosis(stack).offers if offer.request.name == "skip"]
    stack.do(make_repair, skip, "because")
    [advice] = diagnosis(stack).advice
    assert ("vip_address" in advice.text, advice.in_template, diagnosis(stack).recommended) == (True, True, None)
    assert stack.update(LAN + BALANCER % 51) == "UPDATE_COMPLETE"
    assert stack.actor.project.leftovers.get().physical_id == stuck
    assert cloud.ids("loadbalancer") == sorted([stuck, stack["balancer"].physical_id])


def test_once_a_stuck_load_balancer_is_skipped_going_back_is_recommended(stack, cloud):
    stack.create(LAN)
    cloud.fault("POST", "/lbaas/loadbalancers", "error", count=1)
    cloud.fault("DELETE", "/lbaas/loadbalancers/*", status=403)
    assert [stack.update(LAN + BALANCER % 50), stack.retry()] == ["UPDATE_FAILED"] * 2
    stuck = cloud.ids("loadbalancer")

    [skip] = [offer.request for offer in diagnosis(stack).offers if offer.request.name == "skip"]
    stack.do(make_repair, skip, "because")
    assert stack.do(make_repair, diagnosis(stack).recommended.request, "because") == "ROLLBACK_COMPLETE"
    assert (diagnosis(stack).sound, cloud.ids("loadbalancer")) == (True, stuck)


def test_an_attachment_cannot_be_relinked_to_just_any_id(stack):
    stack.create(SERVER + ATTACHED)
    with pytest.raises(BadRequest, match="no id of its own"):
        repair(stack, "relink", "attachment", physical_id="detail")


def test_nothing_is_offered_that_protection_or_the_role_refuses(stack, cloud):
    stack.create(VOLUME)
    cloud.fault("DELETE", "/volumes/*", status=403)
    assert stack.delete() == "DELETE_FAILED"
    stack.do(protect, on=True)
    assert [propose(stack.actor, stack.row, offer.request).refusal for offer in diagnosis(stack).offers] == [""] * 3

    repair(stack, "skip", "volume")
    operator = Actor("operator", stack.actor.project, Role.OPERATOR)
    assert (undoable_by(operator, stack.row), undoable_by(stack.actor, stack.row)) == (None, can_undo(stack.row))


def test_outputs_follow_a_relink_through_a_nested_stack_and_back_with_its_undo(stack, cloud):
    inner = VOLUME + "outputs: {id: {value: {get_resource: volume}}}"
    outer = "resources: {disk: {type: disk.yaml}}\noutputs: {id: {value: {get_attr: [disk, id]}}}"
    stack.create(outer, files={"disk.yaml": inner})
    first, second = stack["disk/volume"].physical_id, cloud.add("volume")
    cloud.clear_calls()

    repair(stack, "relink", "disk/volume", physical_id=second)
    assert (stack.outputs(), stack["disk"].attributes, cloud.writes()) == ({"id": second}, {"id": second}, [])
    repair(stack, "undo", operation=can_undo(stack.row).id)
    assert stack.outputs() == {"id": first}


def test_a_repair_that_is_confirmed_during_a_scheduled_check_waits_for_it(stack, cloud):
    stack.create(NET)
    net = stack["net"].physical_id
    repair(stack, "skip", "net")
    request = Request("relink", ("net",), physical_id=net, go_on=True)
    shown = propose(stack.actor, stack.row, request)
    scheduled_check(stack.id)
    busy = stack.row
    stack.finish()

    make_repair(stack.actor, busy, request, "because", checksum=shown.checksum)
    assert (stack.finish(), cloud.ids("network")) == ("UPDATE_COMPLETE", [net])


def test_an_external_stack_can_be_used_checked_and_relinked(stack, cloud):
    (other := DrivenStack(stack.actor, "other")).create(NET + "outputs: {net: {value: {get_resource: net}}}")
    template = "resources: {it: {type: OS::Heat::Stack, external_id: %s}}\n"
    template += "outputs: {net: {value: {get_attr: [it, outputs, net]}}}"
    assert stack.create(template % other.id) == "CREATE_COMPLETE"
    assert (stack.check(), stack.outputs()) == ("CHECK_COMPLETE", other.outputs())
    assert stack.preview(template % other.id, converge=True).changes == []
    with pytest.raises(BadRequest, match="with the id detail"):
        repair(stack, "relink", "it", physical_id="detail")
    repair(stack, "relink", "it", physical_id=other.id)
    repair(stack, "undo", operation=can_undo(stack.row).id)
    assert (stack.delete(), cloud.ids("network")) == ("DELETE_COMPLETE", [other["net"].physical_id])
