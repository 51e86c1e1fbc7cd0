"""Checksums, stored plans, and the rule that asks for a second person."""

import json
import re
from pathlib import Path

import pytest

import stacks.operations
from stacks.models import AuditEntry, Leftover, Role, Stack, StoredPlan
from stacks.operations.access import actor_for
from stacks.operations.approvals import plans
from stacks.operations.leftovers import remove
from stacks.operations.retention import prune
from tests.api.client import VALUE, hot, member
from tests.api.test_own import Held

NET = {"type": "OS::Neutron::Net", "properties": {"name": {"get_param": "name"}}}
PARAMETERS = {"name": {"type": "string", "default": "first"}, "key": {"type": "string", "hidden": True, "default": ""}}
WITH_NET, EMPTY = hot({"net": NET}, parameters=PARAMETERS), hot(parameters=PARAMETERS)


def named(name, **more):
    return {"template": WITH_NET, "parameters": {"name": name, **more}}


@pytest.fixture
def ann(api):
    return Held(member(api.project, Role.ADMIN, "ann"), api.project, api.settle)


@pytest.fixture
def bob(api):
    return Held(member(api.project, name="bob"), api.project, api.settle)


@pytest.fixture
def url(ann):
    return ann.create(WITH_NET, tags="blue")


@pytest.fixture
def names(cloud):
    """Gives the names of the tenant's networks, as the cloud has them."""
    return lambda: [cloud.get("network", net)["name"] for net in cloud.ids("network")]


def store(api, **change):
    return f"/plans/{api.ok('POST', '/plans', {'stack_name': 'web', **change}, 201)['stored_plan']['id']}"


def through_approval(ann, bob, **change):
    plan = store(ann, **change)
    assert ann.refused("POST", f"{plan}/apply")[1] == "NeedsApproval"
    bob.ok("POST", f"{plan}/approve")
    return ann.ok("POST", f"{plan}/apply", status=202)["stored_plan"]


@pytest.mark.parametrize("method", ["PUT", "PATCH"])
def test_a_checksum_fits_only_the_same_values_on_the_same_revision(ann, url, names, method):
    def checksum(body):
        return {"checksum": ann.ok(method, f"{url}/preview", body)["plan"]["checksum"]}

    planned, outdated = checksum(named("second")), checksum(named("third"))
    assert ann.refused(method, url, named("other") | planned)[0] == 409
    assert ann.refused(method, url, named("second", key="another") | planned)[0] == 409
    assert names() == ["first"]

    ann.ok(method, url, named("second") | planned | {"reason": "Renaming"}, 202)
    assert ann.refused(method, url, named("third") | outdated)[0] == 409
    assert (names(), ann.get(f"{url}/operations")["operations"][0]["reason"]) == (["second"], "Renaming")


def test_a_plan_from_the_plan_only_credential_is_approved_by_another_and_applied_once(ann, bob, url, names):
    ann.ok("PUT", "/approval", {"approval": "all"})
    ci = Held(ann.user, ann.project, plan_only=True)
    plan, rival, rejected = (store(ci, **named(name), reason="PR 7") for name in ("second", "rival", "rejected"))

    assert "proposed yourself" in ann.refused("POST", f"{plan}/approve")[2]
    assert ci.refused("POST", f"{plan}/approve")[0] == ann.refused("POST", f"{plan}/apply")[0] == 403
    for each in (plan, rival, rejected):
        bob.ok("POST", f"{each}/approve")
    bob.ok("POST", f"{rejected}/reject")
    assert ci.refused("POST", f"{plan}/apply")[0] == 403
    assert (ann.refused("POST", f"{rejected}/apply")[0], names()) == (409, ["first"])

    ann.ok("POST", f"{url}/actions", {"check": None})
    operation = ann.ok("POST", f"{plan}/apply", status=202)["stored_plan"]["operation"]
    assert operation["reason"].endswith("by ann, approved by bob: PR 7")
    assert "has been applied" in ann.refused("POST", f"{plan}/apply")[2]
    assert "has moved on" in ann.refused("POST", f"{rival}/apply")[2]
    assert (names(), ann.get(url)["stack"]["tags"]) == (["second"], ["blue"])
    assert [row["status"] for row in ci.get("/plans")["stored_plans"]] == ["rejected", "stale", "applied"]
    logged = AuditEntry.objects.filter(subject__startswith=f"{plan.rpartition('/')[2]}:").order_by("id")
    assert [(e.action, e.actor) for e in logged] == [
        ("propose plan", "ann"),
        ("approve plan", "bob"),
        ("apply plan", "ann"),
    ]


def test_a_plan_is_refused_once_it_would_do_something_else(ann, url, cloud, names):
    plan = store(ann, **named("second"))
    cloud.remove("network", *cloud.ids("network"))
    ann.ok("POST", f"{url}/actions", {"check": None})

    assert "something else" in ann.refused("POST", f"{plan}/apply")[2]
    assert (names(), ann.get(plan)["stored_plan"]["status"]) == ([], "proposed")


def test_a_rejection_during_the_apply_stops_it(ann, url, names, monkeypatch):
    plan, carry_out = store(ann, **named("second")), plans.carry_out

    def rejected_meanwhile(*arguments):
        StoredPlan.objects.update(state="rejected", reviewer="bob")
        carry_out(*arguments)

    monkeypatch.setattr(plans, "carry_out", rejected_meanwhile)
    assert "rejected by bob" in ann.refused("POST", f"{plan}/apply")[2]
    ann.settle()
    assert names() == ["first"]


@pytest.mark.parametrize("rule", ["destroy", "all"])
def test_no_route_gets_round_the_rule(ann, url, cloud, rule):
    ann.ok("PUT", url, {"template": EMPTY}, 202)
    snapshot = ann.ok("POST", f"{url}/snapshots", {})["id"]
    ann.ok("PUT", url, {"template": hot({"net": NET | {"deletion_policy": "Retain"}}, parameters=PARAMETERS)}, 202)
    ann.ok("PUT", f"{url}/approval", {"approval": rule})
    before = cloud.ids("network"), Stack.objects.get().operations.count()
    repairs = [
        {"name": "delete"},
        {"name": "roll-back", "revision": 2},
        {"name": "retry", "revision": 2},
        {"name": "force-revert", "revision": 2},
        {"name": "restore", "snapshot": snapshot},
        {"name": "mark-unhealthy", "paths": ["net"]},
        {"name": "skip", "paths": ["net"]},
    ]
    handed_over = hot({"net": {"type": NET["type"], "external_id": cloud.ids("network")[0]}})
    requests = [
        ("PUT", url, {"template": handed_over}),
        ("PUT", url, {"template": EMPTY}),
        ("PATCH", url, {"template": EMPTY}),
        ("POST", "/apply", {"stack_name": "web", "template": EMPTY}),
        ("DELETE", url, None),
        ("DELETE", f"{url}/abandon", None),
        ("POST", f"{url}/snapshots/{snapshot}/restore", None),
        ("DELETE", f"{url}/snapshots/{snapshot}", None),
        ("PATCH", f"{url}/resources/net", {"mark_unhealthy": True}),
        ("PUT", f"{url}/approval", {"approval": "none"}),
        *(("POST", f"{url}/repairs", repair | {"reason": "x"}) for repair in repairs),
    ]
    if rule == "all":
        requests += [("PATCH", url, {"parameters": {"name": "x"}}), ("POST", f"{url}/actions", {"suspend": None})]

    assert [request for request in requests if ann.refused(*request)[:2] != (403, "NeedsApproval")] == []
    assert (cloud.ids("network"), Stack.objects.get().operations.count()) == before
    ann.ok("POST", f"{url}/repairs", {"name": "force-recover", "reason": "x"}, 202)


def test_only_the_module_that_asks_the_rule_starts_operations_or_edits_records():
    root = Path(stacks.operations.__file__).parents[1]
    files = (path for layer in ("operations", "api", "web", "management") for path in (root / layer).rglob("*.py"))
    calling = {path.name for path in files if re.search(r"\b(start_operation|amend)\(", path.read_text("utf-8"))}

    assert calling == {"starting.py", "protection.py"}


def test_where_only_destroying_needs_approval_the_rest_runs_and_may_destroy_nothing(ann, url, names):
    ann.ok("PUT", "/approval", {"approval": "destroy"})
    ann.create(hot({"one": VALUE}), "other")
    ann.ok("PUT", url, named("second"), 202)

    assert (names(), Stack.objects.get(name="web").operation.allowed) == (["second"], [])


def test_an_unapproved_update_cannot_destroy_by_failing_and_rolling_back(ann, cloud, names):
    url, router = ann.create(EMPTY), {"type": "OS::Neutron::Router", "depends_on": "net"}
    template = hot({"net": NET, "router": router}, parameters=PARAMETERS)
    cloud.set_quota(router=0)
    ann.ok("PUT", url, {"template": template}, 202)
    ann.ok("PUT", "/approval", {"approval": "destroy"})

    ann.ok("PUT", url, {"template": template, "disable_rollback": False}, 202)
    assert (ann.status(url), names()) == ("UPDATE_FAILED", ["first"])


def test_whatever_the_rule_refuses_can_be_proposed_and_approved(ann, bob, cloud, names):
    ann.ok("PUT", "/approval", {"approval": "all"})
    assert ann.refused("POST", "/stacks", {"stack_name": "web", "template": WITH_NET})[1] == "NeedsApproval"
    url = f"/stacks/web/{through_approval(ann, bob, **named('first'))['stack_id']}"
    through_approval(ann, bob, **named("second"))
    through_approval(ann, bob, repair={"name": "roll-back", "revision": 1})
    assert names() == ["first"]

    through_approval(ann, bob, delete_snapshot=ann.ok("POST", f"{url}/snapshots", {})["id"])
    assert through_approval(ann, bob, action="suspend")["operation"]["reason"].endswith("approved by bob")
    assert (ann.status(url), ann.get(f"{url}/snapshots")["snapshots"]) == ("SUSPEND_COMPLETE", [])
    ann.ok("POST", f"{url}/actions", {"resume": None})

    skipped = through_approval(ann, bob, repair={"name": "skip", "paths": ["net"], "go_on": True})
    leftover = Leftover.objects.get().id
    assert (skipped["operation"]["kind"], names()) == ("update", ["first", "first"])
    assert ann.refused("POST", f"/leftovers/{leftover}/delete", {"reason": "x"})[1] == "NeedsApproval"
    through_approval(ann, bob, delete_leftover=leftover)
    remove(leftover)
    through_approval(ann, bob, repair={"name": "delete"})
    assert names() == []

    through_approval(ann, bob, template=EMPTY)
    through_approval(ann, bob, action="abandon")
    through_approval(ann, bob, stack_name=None, approval="none")
    assert ann.get("/approval") == {"approval": "none", "effective": "none"}


def test_a_change_can_be_stopped_without_approval_but_not_rolled_back(ann, url, names):
    ann.ok(
        "PUT",
        url,
        named("second") | {"environment": {"resource_registry": {"resources": {"net": {"hooks": "post-update"}}}}},
        202,
    )
    ann.ok("PUT", "/approval", {"approval": "all"})

    assert "Cancel without a rollback" in ann.refused("POST", f"{url}/actions", {"cancel_update": None})[2]
    ann.ok("POST", f"{url}/actions", {"cancel_without_rollback": None})
    assert (ann.status(url), names()) == ("UPDATE_FAILED", ["second"])


def test_a_plan_outlasts_a_new_signing_key_and_is_pruned_when_old(ann, url, names, settings):
    plan = plans.plan_of(actor := actor_for(ann.user, ann.project), int(store(ann, **named("second")).split("/")[-1]))
    settings.SECRET_KEY = "another"
    plans.apply_plan(actor, plan)
    ann.settle()
    settings.ANNEAL_KEEP_DRAFTS_DAYS = 0
    prune()

    assert (names(), StoredPlan.objects.count()) == (["second"], 0)


def test_a_child_stack_follows_its_parents_rule_and_approval(ann, bob, names):
    def parent(name):
        child = {"template": json.dumps(WITH_NET), "parameters": {"name": name}}
        return hot({"child": {"type": "OS::Heat::Stack", "properties": child}})

    def settled():
        while Stack.objects.filter(status="IN_PROGRESS").exists():
            ann.settle()
        return names()

    url = ann.create(parent("first"))
    assert settled() == ["first"]
    child = Stack.objects.exclude(name="web").get()
    ann.ok("PUT", f"{url}/approval", {"approval": "all"})

    assert ann.refused("DELETE", f"/stacks/{child.name}/{child.id}")[1] == "NeedsApproval"
    assert ann.refused("PUT", f"/stacks/{child.name}/{child.id}/approval", {"approval": "all"})[0] == 409
    through_approval(ann, bob, template=parent("second"))
    assert settled() == ["second"]


def test_a_plan_only_credential_is_shown_no_secret(ann, viewer):
    random = {
        "random": {"type": "OS::Heat::RandomString"},
        "kept": VALUE | {"properties": {"value": {"get_param": "key"}}},
    }
    template = hot(random, parameters=PARAMETERS, outputs={"random": {"value": {"get_attr": ["random", "value"]}}})
    url = ann.create(template, parameters={"key": "stored-hunter2"})
    secrets = ("stored-hunter2", ann.outputs(url)["random"][:8])
    ci, got = Held(ann.user, ann.project, plan_only=True), {"get_attr": ["random", "value"]}
    copies = {
        "whole": got,
        "joined": {"list_join": ["", [got, "x"]]},
        "key": {"str_replace": {"template": "X", "params": {"X": got}}},
    }
    resources = random | {name: VALUE | {"properties": {"value": value}} for name, value in copies.items()}
    resources["wrong"] = {"type": "OS::Cinder::Volume", "properties": {"size": got}}
    shown = {"template": hot(resources, parameters={"key": {"type": "string", "default": "open"}})}

    plan = store(ci, **shown)
    answers = [
        ci.ok("PUT", f"{url}/preview", shown),
        ci.get(plan),
        viewer.get(plan),
        ci.get(url),
        ci.get(f"{url}/environment"),
    ]
    assert [secret for secret in secrets if secret in json.dumps(answers)] == []
    assert ci.refused("PATCH", f"{url}/preview", shown)[0] == 403  # it would bring the stored parameters
    assert ci.refused("POST", "/plans", {"stack_name": "web", "repair": {"name": "delete"}})[0] == 403

    ann.user.memberships.update(role=Role.VIEWER)
    assert ci.refused("PUT", f"{url}/preview", shown)[0] == 403


def test_the_rollback_of_an_unapproved_update_removes_only_what_that_made(ann, cloud, names):
    def server(flavor, policy):
        fixed = {"image": "cirros", "networks": [{"allocate_network": "none"}]}
        return {"type": "OS::Nova::Server", "properties": fixed | {"flavor": flavor, "flavor_update_policy": policy}}

    def fail_with(resources):
        bad = {"type": "OS::Heat::TestResource", "depends_on": list(resources), "properties": {"fail": True}}
        template = hot(resources | {"bad": bad}, parameters=PARAMETERS)
        ann.ok("PUT", url, {"template": template, "disable_rollback": False}, 202)
        ann.settle()
        return ann.status(url)

    url = ann.create(hot({"db": server("m1.tiny", "REPLACE")}))
    servers = cloud.ids("server")
    ann.ok("PUT", "/approval", {"approval": "destroy"})

    assert (fail_with({"db": server("m1.tiny", "REPLACE"), "net": NET}), names()) == ("ROLLBACK_COMPLETE", [])
    assert (fail_with({"db": server("m1.small", "RESIZE")}), cloud.ids("server")) == ("ROLLBACK_FAILED", servers)


def test_adopting_a_stack_into_a_scaling_group_is_no_way_to_delete_it(ann, url, names):
    child = {"type": "OS::Heat::Stack", "properties": {"template": json.dumps(WITH_NET)}}
    sizes = {"min_size": 0, "max_size": 1, "desired_capacity": 1, "resource": child}
    to_none = {"auto_scaling_group_id": {"get_resource": "group"}, "adjustment_type": "exact_capacity"}
    resources = {
        "group": {"type": "OS::Heat::AutoScalingGroup", "properties": sizes},
        "down": {"type": "OS::Heat::ScalingPolicy", "properties": to_none | {"scaling_adjustment": 0}},
    }
    things = {name: {"type": resource["type"], "resource_id": name} for name, resource in resources.items()}
    things["group"]["resources"] = {"one": {"type": child["type"], "resource_id": Stack.objects.get().id}}
    adoption = {
        "stack_name": "taker",
        "adopt_stack_data": json.dumps({"template": hot(resources), "resources": things}),
    }

    ann.ok("PUT", "/approval", {"approval": "destroy"})
    taker = ann.ok("POST", "/stacks", adoption, 201)["stack"]["links"][0]["href"]
    ann.ok("POST", f"{taker}/resources/down/signal", {})
    ann.settle()
    assert names() == ["first"]
    assert "second person" in ann.get(taker)["stack"]["stack_status_reason"]

    ann.ok("PUT", "/approval", {"approval": "all"})
    empty = {"stack_name": "other", "adopt_stack_data": json.dumps({"template": EMPTY, "resources": {}})}
    assert ann.refused("POST", "/stacks", empty)[1] == "NeedsApproval"
