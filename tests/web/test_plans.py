"""Asking for approval from the dashboard's confirmation pages, and giving it."""

from django.urls import reverse

from stacks.models import ApiSecret, StoredPlan
from tests.web.conftest import words

NETWORK = "resources: {net: {type: OS::Neutron::Net}}"


def test_a_delete_is_proposed_approved_by_another_and_applied(admin, operator, stack, cloud, project):
    stack.create(NETWORK)
    admin.post(reverse("stack-approval", args=[stack.id]), {"approval": "destroy"})
    asking = admin.get(reverse("delete", args=[stack.id]))
    assert "Ask for approval" in words(asking) and "Delete the stack</button>" not in asking.text
    assert "needs a second person's approval. Store it" in words(admin.confirm(asking, reason="Old"))

    assert "waits for approval" in words(admin.confirm(asking, reason="Old", do="propose"))
    decide = reverse("decide-plan", args=[project.id, StoredPlan.objects.get().id])
    assert "proposed yourself" in words(admin.post(decide, {"do": "approve"}, follow=True))
    assert "not been approved" in words(operator.post(decide, {"do": "apply"}, follow=True))
    assert (stack.finish(), len(cloud.ids("network"))) == ("CREATE_COMPLETE", 1)

    operator.post(decide, {"do": "approve"})
    operator.post(decide, {"do": "apply"})
    assert (stack.finish(), cloud.ids("network")) == ("DELETE_COMPLETE", [])


def test_suspending_and_relaxing_become_plans(admin, stack, project):
    stack.create(NETWORK)
    rule = reverse("project-approval", args=[project.id])
    admin.post(rule, {"approval": "all"})
    admin.confirm(admin.get(reverse("suspend", args=[stack.id])), do="propose")
    admin.post(rule, {"approval": "none"})
    admin.post(reverse("api-secrets", args=[project.id]), {"label": "ci", "plan_only": "1"})

    listed = admin.text(reverse("plans", args=[project.id]))
    assert all(text in listed for text in ("Every change needs approval", "Suspend web", "Relax the approval rule"))
    assert (stack.finish(), ApiSecret.objects.get().plan_only) == ("CREATE_COMPLETE", True)
