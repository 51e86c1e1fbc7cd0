import html
import re
import time

import pytest
from django.urls import reverse

from stacks.models import AuditEntry, Operation, Project, Role, Stack
from stacks.operations import audit, leftovers
from stacks.operations.access import Actor
from stacks.operations.accounts import projects
from tests.fixtures.stack import DrivenStack
from tests.web.conftest import words
from tests.web.leftovers import leave

ROUTER = "resources: {router: {type: OS::Neutron::Router, properties: {name: edge}}}"
FAILING = "resources: {one: {type: OS::Heat::TestResource, properties: {fail: true}}}"
TABS = ("troubled", "leftovers", "workers", "audit")


def waiting(actor, name, **lease):
    stack = DrivenStack(actor, name)
    stack.create(ROUTER, wait=False)
    Stack.objects.filter(id=stack.id).update(**lease)


@pytest.fixture
def leftover(stack, cloud):
    stack.create(ROUTER)
    return leave(stack.actor.project, stack["router"].but(physical_id=cloud.add("router")))


def address_of(leftover):
    return reverse("leftover", args=[leftover.project_id, leftover.id])


def test_stacks_are_told_apart_as_stalled_broken_and_drifted(actor, cloud, admin):
    DrivenStack(actor, "sound").create(ROUTER)
    DrivenStack(actor, "failed").create(FAILING)
    (renamed := DrivenStack(actor, "renamed")).create(ROUTER)
    cloud.change("router", renamed["router"].physical_id, name="by-hand")
    renamed.check()
    waiting(actor, "forgotten", due_at=time.time() - 100)
    waiting(actor, "begun", due_at=time.time() + 100)

    def shown(**query):
        return [stack.name for stack in admin.get(reverse("troubled"), query).context["page"]]

    assert shown() == ["forgotten", "failed", "renamed"]
    assert [shown(show=key) for key in ("stalled", "broken", "drifted")] == [["forgotten"], ["failed"], ["renamed"]]
    assert shown(q="resource failed") == ["failed"]
    assert "Broken 1 Drifted 1 Stalled 1 Leftovers 0 Running 2" in admin.text(reverse("troubled"))


def test_it_covers_only_the_projects_that_one_administers(actor, stack, leftover, person, operator):
    stack.update(FAILING)
    waiting(actor, "web-too", due_at=time.time())
    audit.audit("root", None, "create user", "web-master")
    other = Project.objects.create(name="other")
    stranger = person(Role.ADMIN, other)
    projects.set_member(actor, other.memberships.get().user.username, Role.OPERATOR)

    assert {operator.get(reverse(tab)).status_code for tab in TABS} == {403}
    for tab in TABS:
        assert re.findall(r"\bweb\b|old/router|Add member", stranger.text(reverse(tab))) == [], tab


def test_workers_and_queue(actor, admin):
    waiting(actor, "forgotten", due_at=time.time() - 100)
    assert "no worker is working" in admin.text(reverse("workers"))

    waiting(actor, "held", due_at=time.time() - 50, lease_until=time.time() + 100)
    waiting(actor, "paused", due_at=time.time() + 100)
    page = admin.get(reverse("workers"))
    phases = [(stack.name, phase.word) for stack, phase in page.context["rows"]]
    assert phases == [("forgotten", "Stalled"), ("held", "With a worker"), ("paused", "Waiting")]
    assert "no worker is working" not in page.text


def test_a_leftover_is_looked_at_and_deleted_with_a_reason(admin, leftover, cloud):
    assert "It still exists" in admin.text(address_of(leftover))
    assert "needs a reason" in words(admin.post(address_of(leftover), {"fate": "delete"}))
    assert "Choose whether" in words(admin.post(address_of(leftover), {"reason": "Unused"}))

    assert "Being deleted" in words(
        admin.post(address_of(leftover), {"fate": "delete", "reason": "Unused"}, follow=True)
    )
    leftovers.remove(leftover.id)
    assert leftover.physical_id not in cloud.ids("router")
    assert "Delete leftover · old/router" in admin.text(reverse("audit"), q="unused", show="repairs")


def test_a_leftover_that_a_stack_owns_again_can_only_be_forgotten(admin, stack, cloud):
    stack.create(ROUTER)
    leftover = leave(stack.actor.project, stack["router"])

    assert admin.post(address_of(leftover), {"fate": "delete", "reason": "Unused"}).context["objection"]
    assert "No leftovers" in words(admin.post(address_of(leftover), {"fate": "forget", "reason": "Ours"}, follow=True))
    assert cloud.ids("router") == [leftover.physical_id]


def test_the_log_shows_before_and_after(admin, stack):
    stack.create(ROUTER)
    stack.mark("router")
    projects.rename_project(Actor("ada", stack.actor.project, Role.ADMIN), "shop")

    assert "name demo shop" in admin.text(reverse("audit"), show="people")
    assert "router: marked Marked unhealthy" in admin.text(
        reverse("audit"), operation=Operation.objects.latest("id").id
    )


def test_paging_the_log_gives_every_row_once_and_in_order(admin, stack, monkeypatch):
    monkeypatch.setattr("stacks.web.repair.audit.PAGE_SIZE", 3)
    stack.create(ROUTER)
    made = [Operation.objects.get()]
    for entry in (1, 1, 0, 1, 0, 0, 0, 0, 1):
        model, fields = (AuditEntry, {"project": stack.actor.project}) if entry else (Operation, {"stack": stack.row})
        made.append(model.objects.create(**fields, **({} if entry else {"kind": "check"})))

    seen, query = [], [""]
    while query:
        page = admin.get(reverse("audit") + html.unescape(query[0]))
        seen += [row for row, *_ in page.context["rows"]]
        query = re.findall(r'rel="next" href="([^"]+)"', page.text)
    assert seen == made[::-1]
