import pytest
from django.contrib.auth.models import User
from django.urls import reverse

from stacks.models import Approval, ApprovalRule, AuditEntry, Delegation, Project, Stack
from tests.api.client import Api, hot, member
from tests.operations.keystone.conftest import nets, settle
from tests.operations.keystone.test_accounts import signed_in

ROOT = "root (Default)"


@pytest.fixture
def own_cloud(keystone, cloud_for):
    keystone.projects[(own := cloud_for()).tenant] = "admin"
    return own


def audited(project_id):
    entries = AuditEntry.objects.filter(project_id=project_id, action__endswith="cloud admin").order_by("id")
    return [(entry.action.split()[0], entry.after["request"].split()[0]) for entry in entries]


def test_the_clouds_admin_works_on_another_projects_stack_with_that_stacks_credential(visitor, cloud, own_cloud):
    url, root = visitor("ann").create(nets(1)), visitor("root", "admin", own_cloud.tenant)
    stack = Stack.objects.get()
    assert root.send("GET", f"/stacks/{stack.id}")["Location"] == url
    assert [row["project"] for row in root.get("/stacks?global_tenant=true")["stacks"]] == [cloud.tenant]
    assert root.get("/stacks")["stacks"] == []

    root.ok("PUT", f"/stacks/web/{stack.id}", {"template": nets(2)}, 202)
    root.ok("POST", f"{url}/actions", {"suspend": None})
    assert root.get(f"{url}/export") == root.get(f"{url}/export")
    assert root.status(url) == root.status(url) == "SUSPEND_COMPLETE"
    assert (len(cloud.ids("network")), own_cloud.everything()) == (2, {})
    assert Stack.objects.get().delegation == Delegation.objects.get(owner="ann (Default)") == Delegation.objects.get()
    assert (
        root.refused("POST", url.partition("/stacks")[0] + "/stacks", {"stack_name": "x", "template": hot()})[0] == 403
    )

    root.ok("DELETE", url, status=204)
    assert cloud.everything() == {}
    assert audited(cloud.tenant) == [
        ("act", "PUT"),
        ("act", "POST"),
        ("act", "GET"),
        ("look", "GET"),
        ("act", "DELETE"),
    ]
    assert list(stack.operations.order_by("id").values_list("actor", flat=True)) == ["ann (Default)", ROOT, ROOT, ROOT]


def test_the_admins_credential_never_stands_in_for_a_lost_one(keystone, visitor, cloud, own_cloud):
    ann, root = visitor("ann"), visitor("root", "admin", own_cloud.tenant)
    url = ann.create(nets(1))
    del keystone.assignments[ann.user, cloud.tenant]

    root.ok("PUT", url, {"template": nets(2)}, 202)
    assert "no longer works" in root.get(url)["stack"]["stack_status_reason"]
    Delegation.objects.all().delete()
    assert root.refused("DELETE", url)[0] == 409
    assert (len(cloud.ids("network")), own_cloud.everything()) == (1, {})


def test_the_admin_abandons_a_stack_whose_credential_no_longer_works(keystone, visitor, cloud, own_cloud):
    ann, root = visitor("ann"), visitor("root", "admin", own_cloud.tenant)
    url = ann.create(nets(1))
    del keystone.assignments[ann.user, cloud.tenant]

    assert list(root.ok("DELETE", f"{url}/abandon")["resources"]) == ["net0"]
    assert not Stack.objects.live().exists()


def test_only_admins_of_the_admin_project_reach_others_and_no_local_project(visitor, own_cloud):
    local = Project.objects.create(name="local")
    theirs, url = Api(member(local), local, settle).create(), visitor("ann").create()
    assert visitor("root", "admin", own_cloud.tenant).refused("GET", theirs)[0] == 404
    assert visitor("clerk", "member", own_cloud.tenant).refused("GET", url)[0] == 403

    assert visitor("chief", "admin").refused("GET", f"/stacks/{theirs.rpartition('/')[2]}")[0] == 404

    home = Project.objects.create(name="home")
    superuser = Api(User.objects.create_superuser("boss"), home, settle)
    assert superuser.status(url) == "CREATE_COMPLETE" and superuser.refused("DELETE", url)[0] == 403
    superuser.ok("DELETE", theirs, status=204)
    assert audited(local.id) == [("act", "DELETE")]


def test_the_clouds_admin_does_the_same_in_the_dashboard(keystone, visitor, cloud, own_cloud):
    visitor("ann").create(nets(1))
    user = keystone.add_user("root", own_cloud.tenant, "admin")
    root, stack = signed_in("root"), Stack.objects.get()
    assert "web" in root.text(reverse("stacks", args=[cloud.tenant]))
    assert "net0" in root.text(reverse("stack", args=[stack.id]))
    assert root.get(reverse("create", args=[cloud.tenant])).status_code == 403

    root.confirm(root.get(reverse("suspend", args=[stack.id])))
    settle()
    stack.refresh_from_db()
    assert (stack.full_status, stack.operation.actor, stack.delegation.owner) == (
        "SUSPEND_COMPLETE",
        ROOT,
        "ann (Default)",
    )
    assert ("act", "POST") in audited(cloud.tenant) and "as cloud admin" in root.text(reverse("audit"))

    entries, editor = len(audited(cloud.tenant)), root.get(reverse("update", args=[stack.id]))
    for _ in range(2):
        root.confirm(editor, do="save")
        root.post(reverse("check", args=[stack.id]), {"do": "save"})
        settle()
    assert len(audited(cloud.tenant)) == entries + 4  # opening the editor, its saving, and each check

    root.confirm(root.get(reverse("delete", args=[stack.id])), reason="Unpaid")
    settle()
    assert cloud.everything() == {}

    keystone.assignments[user, own_cloud.tenant] = "member"
    assert root.get(reverse("stack", args=[stack.id])).status_code == 404


def test_each_change_by_the_clouds_admin_is_audited_although_it_has_the_same_address(visitor, cloud, own_cloud):
    url, root = visitor("ann").create(nets(1)), visitor("root", "admin", own_cloud.tenant)
    for unhealthy in (True, False):
        root.ok("PATCH", f"{url}/resources/net0", {"mark_unhealthy": unhealthy})

    assert audited(cloud.tenant) == [("act", "PATCH")] * 2


def test_protection_and_the_approval_rule_hold_for_the_clouds_admin(visitor, cloud, own_cloud):
    url, root = visitor("ann").create(nets(1)), visitor("root", "admin", own_cloud.tenant)
    Stack.objects.update(protected=["net0"])
    assert root.refused("DELETE", url)[0] == 409

    Stack.objects.update(protected=[])
    ApprovalRule.objects.create(project_id=cloud.tenant, approval=Approval.DESTROY)
    for method, path, body in [("DELETE", url, None), ("PUT", url, {"template": nets(0)})]:
        assert "approval" in root.refused(method, path, body)[2]
    assert "approval" in root.refused("DELETE", f"{url}/abandon")[2]
    assert len(cloud.ids("network")) == 1
