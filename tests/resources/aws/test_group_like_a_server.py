"""An AutoScalingGroup's InstanceId."""

import pytest

from stacks.engine.runtime.clouds import cloud_of
from stacks.hot import Invalid
from stacks.plan.decide import Action
from tests.resources.on_any_cloud import stacks  # noqa: F401 (a fixture)

MODEL = """
parameters: {flavor: {type: string, default: m1.small}}
resources:
  net: {type: OS::Neutron::Net}
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: 10.7.0.0/24}}
  key: {type: OS::Nova::KeyPair, properties: {name: {get_param: OS::stack_name}}}
  rules: {type: OS::Neutron::SecurityGroup}
  model:
    type: OS::Nova::Server
    properties:
      {image: cirros, flavor: {get_param: flavor}, flavor_update_policy: REPLACE, key_name: {get_resource: key},
       security_groups: [get_resource: rules], networks: [subnet: {get_resource: subnet}]}
"""
GROUP = """
  group:
    type: AWS::AutoScaling::AutoScalingGroup
    properties: {InstanceId: %s, VPCZoneIdentifier: [%s], AvailabilityZones: [nova], MinSize: %d, MaxSize: 2}
"""


def seen(stack, prefix):
    ids = (id for path, id in stack.ids().items() if path.startswith(prefix))
    servers = (cloud_of(stack.row).call("compute", "GET", f"/servers/{id}")["server"] for id in ids)
    return [(s["image"]["id"], s["flavor"]["id"], s["key_name"], s["security_groups"]) for s in servers]


def test_its_instances_are_like_the_server_even_after_that_has_gone(stacks):  # noqa: F811
    theirs, ours = stacks(), stacks()
    assert theirs.create(MODEL) == "CREATE_COMPLETE"
    model, named = seen(theirs, "model"), (theirs["model"].physical_id, theirs["subnet"].physical_id)

    assert ours.create("resources:" + GROUP % (*named, 1)) == "CREATE_COMPLETE", ours.reason
    assert seen(ours, "group/") == model
    first = ours.ids()

    assert theirs.update(MODEL.partition("  model:")[0]) == "UPDATE_COMPLETE"
    assert ours.update("resources:" + GROUP % (*named, 2)) == "UPDATE_COMPLETE", ours.reason
    assert seen(ours, "group/") == model * 2
    assert first.items() <= ours.ids().items()


def test_another_server_replaces_the_instances_as_the_preview_says(stack):
    template = MODEL + GROUP % ("{get_resource: model}", "get_resource: subnet", 1)
    stack.create(template)
    preview = stack.preview(template, parameters={"flavor": "m1.medium"})
    assert any(step.path.startswith("group/") and step.destroys for step in preview.steps)
    assert Action.STOP not in [step.action for step in preview.steps]

    assert stack.update(template, parameters={"flavor": "m1.medium"}, confirmed=preview) == "UPDATE_COMPLETE"
    assert seen(stack, "group/") == seen(stack, "model")


@pytest.mark.parametrize(
    ("given", "said"),
    [("null", "required where there is no InstanceId"), ("web, LaunchConfigurationName: l", "cannot be given with")],
)
def test_it_takes_a_server_or_a_launch_configuration(stack, given, said):
    with pytest.raises(Invalid, match=said):
        stack.create("resources:" + GROUP % (given, "subnet", 1))
