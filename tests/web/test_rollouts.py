import html
import re

from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from stacks.models import Approval, Membership, Operation, Project, Role, Rollout, Stack
from stacks.operations.access import Actor
from stacks.operations.approvals.requiring import set_approval
from tests.api.client import Api
from tests.fixtures.stack import hot
from tests.fixtures.stack_fleet import ROUTER, settle
from tests.web.conftest import words

PACE = {"canary": 0, "batch_size": 10, "stop_after": 1, "reason": "Testing"}


def start(person, page):
    """Starts the rollout of a page, once it has its previews."""
    settle()
    page = person.get(address := page.request["PATH_INFO"])
    person.confirm(page, f"{address}control", **PACE)
    settle()
    return words(page), person.text(address)


def test_the_list_chooses_by_tag_on_all_its_pages_or_by_ticks(fleet, operator, project, monkeypatch):
    monkeypatch.setattr("stacks.web.listing.PAGE_SIZE", 1)
    Stack.objects.filter(id=fleet.grow(3)[2].id).update(tags=[])
    listed = operator.get(reverse("stacks", args=[project.id]), {"tag": "web"})
    button = html.unescape(re.search(r'formaction="([^"]*)"', listed.text)[1])
    assert "Roll out to 1 stack " in words(operator.post(button, {"stack": fleet[2].id}, follow=True))

    form = operator.post(button, follow=True)
    assert "Now old in 2" in words(form) and "first-secret" not in form.text
    assert "Give one change" in words(operator.confirm(form))
    assert "Line 1 of the other parameters" in words(operator.confirm(form, others="label"))
    template = SimpleUploadedFile("web.yaml", hot(ROUTER.replace('"-"', '"-v2-"')).encode())
    preview, end = start(operator, operator.confirm(form, template=template, **{"parameter:label": "<new>"}))

    assert "Update: 2 stacks" in preview and "web-0-v2-<new>" in preview
    assert "Finished" in end and fleet.labels() == ["<new>", "<new>", "old"]
    assert "2 of 2" in operator.text(reverse("rollouts", args=[project.id]))


def test_a_search_chooses_and_a_second_person_approves_the_whole(fleet, operator, admin, project):
    fleet.grow(2).grow(1, parameters={"label": "other"})
    set_approval(fleet.actor, fleet[1].row, Approval.ALL)
    found = operator.get(reverse("find"), {"q": "old"})
    form = operator.get(html.unescape(re.search(r'href="([^"]*rollouts/new[^"]*)"', found.text)[1]))
    address = operator.confirm(form, **{"parameter:label": "new"}).request["PATH_INFO"]
    settle()

    own, others = operator.get(address), admin.get(address)
    assert "A rule asks for it in 1 stack." in words(own) and "decision" not in own.text
    assert operator.confirm(others, f"{address}control").status_code == 403
    assert "has to approve" in words(operator.confirm(others, f"{address}control", control="start", **PACE))
    assert "does not fit" in words(admin.confirm(others, f"{address}control", checksum="stale"))
    start(operator, admin.confirm(others, f"{address}control"))

    assert fleet.labels() == ["new", "new", "other"]
    assert re.fullmatch(r"Rollout \d+ by operator\d, approved by admin\d: Testing", fleet[1].row.operation.reason)


def test_an_outage_in_two_projects_is_one_repair(fleet, cloud, cloud_for, admin, operator, project):
    other_cloud = cloud_for()
    other = Project.objects.create(id=other_cloud.tenant, name="other")
    user = User.objects.get(id=admin.session["_auth_user_id"])
    Membership.objects.create(user=user, project=other, role=Role.ADMIN)
    for tenant in (cloud, other_cloud):
        tenant.fault("POST", "/routers", status=409, message="No agent is alive.")
    fleet.grow(2).grow(1, actor=Actor("tester", other, Role.ADMIN))
    fleet.grow(1, "resources: {one: {type: OS::Heat::TestResource, properties: {fail: true}}}")
    for tenant in (cloud, other_cloud):
        tenant.clear_faults()

    page = admin.get(reverse("troubled"))
    assert re.search(r"3 stacks [^|]*No agent is alive. Repair all 3 ", words(page))
    form = admin.get(html.unescape(re.search(r'href="([^"]*rollouts/new[^"]*)"', page.text)[1]))
    made = admin.confirm(form, repair="recommended")
    preview, _ = start(admin, made)

    assert "Go forward: 3 stacks" in preview
    assert (len(cloud.ids("router")), len(other_cloud.ids("router"))) == (2, 1)
    assert [stack.name for stack in admin.get(reverse("troubled")).context["page"]] == ["web-3"]

    # Whoever is not in both projects neither sees it nor makes one like it, and neither does a project's token.
    assert operator.get(made.request["PATH_INFO"]).status_code == 404
    assert "No rollouts yet" in operator.text(reverse("rollouts", args=[project.id]))
    assert Api(user, project).get("/rollouts")["rollouts"] == []
    Membership.objects.filter(user=user, project=other).update(role=Role.VIEWER)
    before = Operation.objects.count(), Rollout.objects.count()
    assert admin.confirm(form, repair="force-recover").status_code == 403
    assert (Operation.objects.count(), Rollout.objects.count()) == before
