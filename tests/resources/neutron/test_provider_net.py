from stacks.models import Project

NET = "resources: {net: {type: OS::Neutron::ProviderNet, properties: {network_type: vxlan, segmentation_id: 900002}}}"


def test_a_replacement_takes_over_the_tunnel_number(stack, cloud):
    stack.actor.project.sandbox_admin = True
    Project.objects.update(sandbox_admin=True)
    assert stack.create(NET) == "CREATE_COMPLETE", stack.reason
    old = stack["net"].physical_id
    stack.mark("net")

    assert stack.retry() == "UPDATE_COMPLETE", stack.reason

    [new] = cloud.ids("network")
    assert (new != old, cloud.get("network", new, admin=True)["provider:segmentation_id"]) == (True, 900002)
