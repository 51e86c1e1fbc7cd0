from django.urls import reverse

from stacks.models import StoredPlan
from tests.operations.keystone.conftest import Visitor, nets
from tests.operations.keystone.test_accounts import signed_in


def test_a_planner_only_plans_and_stays_the_same_person_under_another_name_and_role(visitor, keystone, cloud):
    bob, user = visitor("bob", "admin"), keystone.add_user("ann", cloud.tenant, "reader planner")
    ci, change = Visitor(keystone.token(user, cloud.tenant), cloud.tenant), {"stack_name": "web", "template": nets(1)}
    bob.ok("PUT", "/approval", {"approval": "all"})
    number = ci.ok("POST", "/plans", change, 201)["stored_plan"]["id"]
    assert (
        ci.refused("POST", "/apply", change)[0] == visitor("cy", "reader").refused("POST", "/plans", change)[0] == 403
    )

    keystone.users[user], keystone.assignments[user, cloud.tenant] = ("anna", "Default", "anna-password"), "member"
    renamed = Visitor(keystone.token(user, cloud.tenant), cloud.tenant)
    assert "proposed yourself" in renamed.refused("POST", f"/plans/{number}/approve")[2]
    answer = signed_in("anna").post(reverse("decide-plan", args=[cloud.tenant, number]), {"do": "approve"}, follow=True)
    assert "proposed yourself" in answer.text and StoredPlan.objects.get().state == "proposed"

    bob.ok("POST", f"/plans/{number}/approve")
    renamed.ok("POST", f"/plans/{number}/apply", status=202)
    assert len(cloud.ids("network")) == 1
