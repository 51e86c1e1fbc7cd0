"""A stack stays in use when one of its types is no longer available to its project."""

import pytest

from resources.registry import all_types
from stacks.models import Project
from stacks.operations.templates.availability import NeedsAdmin

TEMPLATE = "resources: {size: {type: OS::Nova::Flavor, properties: {ram: 64, vcpus: 1}}, %s}"
NET = "net: {type: OS::Neutron::Net}"


@pytest.mark.parametrize("lost", ["role", "service"])
def test_the_rest_of_it_can_be_changed(stack, project, cloud, monkeypatch, lost):
    project.sandbox_admin = True
    project.save()
    assert stack.create(TEMPLATE % "") == "CREATE_COMPLETE", stack.reason
    if lost == "role":
        project.sandbox_admin = False
        Project.objects.update(sandbox_admin=False)
        with pytest.raises(NeedsAdmin):
            stack.update(TEMPLATE % "fast: {type: OS::Neutron::QoSPolicy}")
    else:
        monkeypatch.setattr(all_types()["OS::Nova::Flavor"], "service", "absent")

    assert (stack.update(TEMPLATE % NET), len(cloud.ids("network"))) == ("UPDATE_COMPLETE", 1)
    assert (stack.check(), stack.roll_back(1)) == ("CHECK_COMPLETE", "ROLLBACK_COMPLETE")
