"""Turning healing on by command and on its pages, a project's defaults for checks and notices, and the metrics."""

import json

from django.urls import reverse
from django_q.models import Schedule
from prometheus_client import generate_latest

from stacks.models import Delivery, Role, Stack, StoredPlan, heal_policy
from stacks.operations import notices
from stacks.operations.watching import scheduled_checks, set_defaults, set_watch
from stacks.site.metrics import Metrics
from tests.api.client import Api, member
from tests.api.test_own import Held
from tests.engine.templates import VOLUME
from tests.fixtures.notices import send_due
from tests.fixtures.stack import DrivenStack
from tests.management.conftest import run  # noqa: F401
from tests.web.conftest import person  # noqa: F401


def test_the_commands_set_a_project_and_a_stack(stack, run, monkeypatch):  # noqa: F811
    monkeypatch.delenv("OS_CLOUD", raising=False)
    stack.create(VOLUME)
    code, said = run("heal", "--on")
    assert (code, Schedule.objects.get().minutes) == (0, 5)
    assert "There is no webhook or email address" in said
    assert "Minutes between checks: 5" in run("watch", "--email", "ops@example.com")[1]

    own = json.loads(run("heal", "web", "--disks", "none", "--json")[1])
    assert (own["healing"]["enabled"], own["healing"]["inherited"], own["warnings"]) == (True, False, [])
    assert "by a policy of their own: 1." in run("heal", "--off")[1]
    run("heal", "--on")
    assert "which follows its project" in run("heal", "web", "--inherit")[1]
    assert run("heal", "--most-at-once", "0")[0] == 1
    assert "No checks are scheduled" in (run("watch", "--every", "0"), run("heal", "web"))[1][1]


def test_only_an_admin_sets_the_project_or_reads_its_webhook(project):
    api = Api(member(project), project)
    assert api.get("/healing")["healing"]["enabled"] is False
    asked = [("PUT", "/healing", {"enabled": True}), ("PUT", "/watch", {}), ("GET", "/watch", None)]
    assert {api.refused(*request)[0] for request in asked} == {403}


def test_a_page_that_was_left_open_saves_only_what_was_edited(stack, person):  # noqa: F811
    stack.create(VOLUME)
    operator, form = person(Role.OPERATOR), {"disks": "groups", "most_at_once": 3, "most_per_hour": 5}
    page, address = operator.get(reverse("healing", args=[stack.id])), reverse("set-healing", args=[stack.id])
    form |= {f"initial-{name}": value for name, value in form.items()}
    operator.confirm(page, address, **form | {"disks": "none"})
    operator.confirm(page, address, **form | {"enabled": "on"})
    policy = heal_policy(stack.actor.project.id, stack.id)
    assert (policy.enabled, policy.disks) == (True, "none")


def test_a_projects_defaults_serve_the_stacks_that_set_none(actor, stack, cloud, receiver, mailoutbox):
    defaults = set_defaults(actor, check_minutes=5, webhook_url=receiver.url, emails=["all@example.com"])
    own = DrivenStack(actor, "own")
    for each in (stack, own):
        each.create(VOLUME)
        cloud.remove("volume", each["volume"].physical_id)
    set_watch(actor, own.row, check_minutes=60, emails=["own@example.com"])

    scheduled_checks(actor.project.id)
    assert [row.name for row in Stack.objects.all() if row.busy] == ["web"]
    stack.finish(), own.check(), send_due()

    assert sorted((mail.subject, *mail.to) for mail in mailoutbox) == [
        ("[Anneal] own: drift", "own@example.com"),
        ("[Anneal] web: drift", "all@example.com"),
    ]
    [(headers, body), _] = receiver.posts
    signed = notices.signature(defaults.webhook_secret, headers["X-Anneal-Timestamp"], body)
    assert headers["X-Anneal-Signature"] == signed
    metrics = generate_latest(Metrics()).decode()
    assert 'anneal_project_stacks{condition="missing",project="demo"} 2.0' in metrics
    assert 'anneal_project_resources{health="missing",project="demo"} 2.0' in metrics


def test_under_an_approval_rule_it_heals_only_by_a_policy_that_a_second_person_approved(stack, cloud, heal, run):  # noqa: F811
    project = stack.actor.project
    ann, bob = (Held(member(project, Role.ADMIN, name), project) for name in ("ann", "bob"))
    stack.create("resources: {edge: {type: OS::Neutron::Router}}")
    ann.ok("PUT", "/approval", {"approval": "destroy"})
    cloud.remove("router", stack["edge"].physical_id)
    heal(stack)
    shown = ann.get("/healing")
    assert (cloud.ids("router"), shown["log"][0]["standing"]) == ([], True)
    assert "until a second person has approved" in shown["warnings"][0]
    assert Delivery.objects.filter(event="not healed", summary__contains="nobody has approved").exists()

    assert "Stored as plan" in run("heal", "--propose", "For the nights", "--project", "demo")[1]
    outdated = f"/plans/{StoredPlan.objects.get().id}"
    bob.ok("POST", f"{outdated}/approve")
    ann.ok("PUT", "/healing", {"disks": "all"})
    assert ann.refused("POST", f"{outdated}/apply")[0] == 409

    plan = f"/plans/{ann.ok('POST', '/plans', {'healing': 'allow'}, 201)['stored_plan']['id']}"
    assert {ann.refused("POST", f"{plan}/{verb}")[0] for verb in ("approve", "apply")} == {403}
    bob.ok("POST", f"{plan}/approve"), ann.ok("POST", f"{plan}/apply", status=202)
    heal(stack)
    assert cloud.ids("router") == [stack["edge"].physical_id]
    assert stack.row.operation.reason == "edge is missing. bob approved the healing policy."
    assert ann.ok("PUT", "/healing", {"stopped": True})["healing"]["approver"] == ""
