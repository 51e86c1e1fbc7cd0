from django.urls import reverse

from tests.operations.keystone.test_accounts import signed_in


def test_a_role_that_keystone_took_away_no_longer_opens_the_repair_page(keystone, cloud):
    user = keystone.add_user("ann", cloud.tenant, "admin")
    ann = signed_in("ann")
    assert ann.get(reverse("audit")).status_code == 200

    keystone.assignments[user, cloud.tenant] = "member"
    assert ann.get(reverse("audit")).status_code == 403
