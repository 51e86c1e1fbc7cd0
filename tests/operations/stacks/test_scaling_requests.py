"""A scaling request runs at once, or right after the operation that it waited for. Otherwise it is dropped."""

import pytest

from stacks.operations.repairs import Request, make_repair, propose

GROUP = """
resources:
  group:
    type: OS::Heat::AutoScalingGroup
    properties:
      {min_size: 1, max_size: 5, desired_capacity: 3, resource: {type: OS::Cinder::Volume, properties: {size: 1}}}
  shrink:
    type: OS::Heat::ScalingPolicy
    properties:
      {auto_scaling_group_id: {get_resource: group}, adjustment_type: change_in_capacity, scaling_adjustment: -1}
"""
NET = "  net: {type: OS::Neutron::Net}\n"


def dropped(stack):
    return [event.reason for event in stack.row.events.filter(path="group", reason__startswith="Not scaled")]


@pytest.mark.parametrize("name", ["retry", "roll-back"])
@pytest.mark.parametrize("signalled", ["during the update", "after its failure"])
def test_a_repair_does_not_carry_out_a_request_that_it_did_not_show(stack, cloud, name, signalled):
    stack.create(GROUP)
    volumes = cloud.ids("volume")
    cloud.fault("POST", "/networks", status=403)
    stack.update(GROUP + NET, wait=signalled == "after its failure")
    stack.signal("shrink")
    assert stack.finish() == "UPDATE_FAILED"
    cloud.clear_faults()

    shown = propose(stack.actor, stack.row, Request(name))
    assert stack.do(make_repair, Request(name), "because", checksum=shown.checksum).endswith("_COMPLETE")
    assert cloud.ids("volume") == volumes
    assert dropped(stack) == ["Not scaled: the stack's last update did not complete. The request was dropped."]


def test_a_request_waits_for_an_update_that_succeeds(stack, cloud):
    stack.create(GROUP)
    stack.update(GROUP + NET, wait=False)
    stack.signal("shrink")
    assert (stack.finish(), len(cloud.ids("volume")), dropped(stack)) == ("UPDATE_COMPLETE", 2, [])


def test_a_repair_that_overtakes_an_update_drops_what_waited_for_it(stack, cloud):
    stack.create(GROUP)
    stack.update(GROUP + NET, wait=False)
    stack.signal("shrink")
    assert stack.do(make_repair, Request("roll-back"), "because") == "ROLLBACK_COMPLETE"
    assert (len(cloud.ids("volume")), len(dropped(stack))) == (3, 1)
