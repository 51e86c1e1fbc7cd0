import os
import subprocess
import sys
from pathlib import Path

import pytest

from resources.registry import all_types

EXAMPLE = Path(__file__).parents[2] / "examples" / "plugin"
TYPE = "Example::Neutron::AddressGroup"
OFFICES = f"""
parameters: {{ranges: {{type: comma_delimited_list, default: "192.0.2.0/25,198.51.100.0/24"}}}}
resources:
  offices: {{type: {TYPE}, properties: {{addresses: {{get_param: ranges}}}}}}
outputs: {{ranges: {{value: {{get_attr: [offices, addresses]}}}}}}
"""


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Built with the hatchling that is at hand, so that no package index is needed."""
    assert TYPE not in all_types()
    options = ["--offline", "--no-deps", "--no-build-isolation", "--python", sys.executable, "--target", tmp_path]
    subprocess.run([os.environ.get("UV", "uv"), "pip", "install", "--quiet", *options, EXAMPLE], check=True)
    monkeypatch.syspath_prepend(tmp_path)
    all_types.cache_clear()
    yield
    all_types.cache_clear()
    sys.modules.pop("anneal_address_group", None)


def test_a_type_from_another_package_lives_its_whole_life_in_a_stack(installed, stack, cloud):
    cloud.fault("POST", "/address-groups", "lose_reply", count=1)
    assert stack.create(OFFICES) == "CREATE_COMPLETE"
    [group] = cloud.ids("address_group")

    assert stack.update(OFFICES, parameters={"ranges": "192.0.2.0/25,203.0.113.0/24"}) == "UPDATE_COMPLETE"
    assert cloud.get("address_group", group)["addresses"] == ["192.0.2.0/25", "203.0.113.0/24"]
    assert stack.outputs() == {"ranges": ["192.0.2.0/25", "203.0.113.0/24"]}

    cloud.call("PUT", f"{cloud.path('address_group', group)}/add_addresses", {"addresses": ["10.0.0.0/8"]})
    stack.check()
    assert stack["offices"].health == "drifted"

    assert stack.delete() == "DELETE_COMPLETE"
    assert cloud.everything() == {}


def test_the_guide_shows_the_example_as_it_is():
    guide = (EXAMPLE.parents[1] / "docs" / "writing-a-type.md").read_text("utf-8")
    assert (EXAMPLE / "anneal_address_group.py").read_text("utf-8") in guide
