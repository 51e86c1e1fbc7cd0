"""The list, the tree, the graph and a resource's page say what the stack's header says."""

import json

from django.urls import reverse

from stacks.operations.repairs import Request, make_repair
from stacks.operations.stacks import actions, protection

NET = "resources: {net: {type: OS::Neutron::Net, properties: {name: %s}}}"


def test_what_a_force_revert_left_different_is_not_healthy_in_the_tree_or_the_graph(operator, stack):
    stack.create(NET % "one")
    stack.update(NET % "two")
    stack.do(make_repair, Request("force-revert", revision=1), "Going back")

    assert "Healthy" not in operator.text(reverse("stack", args=[stack.id]))
    [node] = json.loads(operator.get(reverse("graph", args=[stack.id])).context["nodes"])
    assert node["health"][-1] == "Needs an update" and "The next update would change it" in node["note"]


def test_a_stack_is_still_suspended_in_the_list_after_a_check(operator, stack, project):
    stack.create(NET % "one")
    stack.do(actions.suspend)
    stack.check()

    assert "Suspended" in operator.text(reverse("stacks", args=[project.id]))


def test_a_mark_is_not_offered_where_protection_would_refuse_the_replacement(operator, stack):
    stack.create(NET % "one")
    address = reverse("resource", args=[stack.id])
    assert "Mark unhealthy" in operator.text(address, path="net")

    stack.do(protection.protect, on=True)
    assert "Mark unhealthy" not in operator.text(address, path="net")
