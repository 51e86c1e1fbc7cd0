import re

import pytest
import yaml

from resources import reference, schema
from resources.reference import Effect
from resources.registry import all_types
from resources.values import UNKNOWN

KINDS = {kind.type_name: kind for kind in all_types().values()}


def entries(type_name):
    return {entry.name: entry for entry in reference.entries(KINDS[type_name])}


def test_an_inner_property_changes_as_the_outermost_does():
    subnet = entries("OS::Neutron::Subnet")

    assert subnet["cidr"].effect is Effect.REPLACES
    assert (subnet["allocation_pools"].type, subnet["allocation_pools.start"].effect) == (
        "list of maps",
        Effect.IN_PLACE,
    )
    assert subnet["network"].rules == ["Name or id: network."]


def test_a_container_is_never_said_to_be_replaced():
    assert {entry.effect for entry in entries("OS::Heat::ResourceGroup").values()} == {Effect.IN_PLACE}


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_a_snippet_has_what_is_required_and_offers_all_that_is_supported(kind):
    def properties(text):
        [resource] = yaml.safe_load(text)["resources"].values()
        return resource.get("properties") or {}

    text, flaws = reference.snippet(kind), []
    schema.clean(kind.properties, dict.fromkeys(properties(text), UNKNOWN), flaws)

    assert flaws == []
    assert list(yaml.safe_load(text).get("parameters", {})) == list(properties(text))
    offered = properties(re.sub(r"(?m)^( +)# ", r"\1", text))
    assert set(offered) == {name for name, declared in kind.properties.items() if not declared.unsupported}
