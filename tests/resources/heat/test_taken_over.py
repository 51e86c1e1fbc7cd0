"""What is adopted, relinked or external comes with an id and little else."""

from dataclasses import replace

import pytest

from resources.contract import Health, ResourceType, Thing
from resources.registry import all_types
from resources.schema import resolve
from tests.resources.heat.driver import Container, Resource

OURS = ("resources.heat", "resources.aws.autoscaling", "resources.aws.cloudformation")
KINDS = [
    kind
    for name, kind in all_types().items()
    if isinstance(kind, ResourceType) and kind.__module__.startswith(OURS) and name != "OS::Heat::Stack"
]


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.type_name)
def test_only_what_lives_in_the_store_can_be_missing(world, kind):
    ctx = Resource(world, all_types()["OS::Heat::None"], {}).ctx
    thing = Thing("given-id", resolve(kind.properties, {}, lambda kind, text: text))

    seen = kind.observe(ctx, thing)

    assert seen.health == (Health.MISSING if "config" in kind.attributes else Health.HEALTHY)
    thing = replace(thing, attributes=seen.attributes)
    assert kind.reference(thing) or kind.type_name == "OS::Heat::RandomString"
    assert all(kind.attribute(thing, name) for name in kind.attributes if "url" in name.lower() or name == "endpoint")


def test_a_scaling_group_without_state_keeps_all_its_members():
    definition = {"resource": {"type": "OS::Heat::None"}, "rolling_updates": {"min_in_service": 9}}
    properties = {"min_size": 1, "max_size": 9, "desired_capacity": 2, **definition}
    group = Container("AutoScalingGroup").apply(**properties)
    group.scale("exact_capacity", 4)
    names, group.group = group.names, replace(group.group, state={})
    assert group.apply(**properties).names == names
