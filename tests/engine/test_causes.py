from stacks.operations.repairs import Request, diagnose, make_repair
from stacks.operations.stacks import protection

BOTH = "resources: {extra: {type: OS::Neutron::Net}, kept: {type: OS::Neutron::Net}}"


def test_protection_is_the_only_cause_although_the_preview_showed_no_other_delete(stack, cloud):
    stack.create(BOTH)
    stack.do(protection.protect, "kept", on=True)

    assert stack.update("resources: {}", confirmed=stack.preview("resources: {}")) == "UPDATE_FAILED"

    assert [(cause.path, cause.kind) for cause in stack.causes] == [("kept", "Protected")]
    assert stack.preview(BOTH).changes == []
    assert len(cloud.ids("network")) == 2


def test_a_retry_makes_again_what_a_refused_step_named_and_somebody_had_deleted(stack, cloud):
    stack.create(BOTH)
    cloud.remove("network", stack["kept"].physical_id)
    port = "port: {type: OS::Neutron::Port, properties: {network: {get_resource: kept}}}"
    assert stack.update(BOTH.replace("{extra:", f"{{{port}, extra:")) == "UPDATE_FAILED"

    assert stack.retry() == "UPDATE_COMPLETE", stack.reason

    assert [port["network_id"] for port in cloud.find("port")] == [stack["kept"].physical_id]


def test_the_advice_after_a_force_revert_removes_what_the_failed_update_made(stack, cloud):
    stack.create(BOTH)
    more = "more: {type: OS::Neutron::Net}, gate: {type: OS::Heat::TestResource, properties: {fail: true}}"
    assert stack.update(BOTH.replace("{extra:", f"{{{more}, extra:")) == "UPDATE_FAILED"
    stack.do(make_repair, Request("force-revert", revision=1), "a test")
    assert len(cloud.ids("network")) == 3

    stack.do(make_repair, diagnose(stack.actor, stack.row).offers[0].request, "a test")

    assert len(cloud.ids("network")) == 2
