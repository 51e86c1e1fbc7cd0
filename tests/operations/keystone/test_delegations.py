import json

import pytest
from django.db import connection
from django.test import Client

from stacks.models import AuditEntry, Leftover, Stack
from stacks.operations import leftovers
from stacks.operations.watching import scheduled_check
from tests.api.client import hot
from tests.operations.keystone.conftest import FLAVOR, NET, Visitor, nets, settle

SCALING = {
    "group": {"type": "OS::Heat::AutoScalingGroup", "properties": {"min_size": 1, "max_size": 5, "resource": NET}},
    "grow": {
        "type": "OS::Heat::ScalingPolicy",
        "properties": {
            "auto_scaling_group_id": {"get_resource": "group"},
            "adjustment_type": "change_in_capacity",
            "scaling_adjustment": 1,
        },
    },
}


@pytest.fixture(params=["trust", "application_credential"])
def kind(request, keystone, settings):
    if request.param != "trust":
        settings.ANNEAL_KEYSTONE_TRUSTEE = ""
    return request.param


def flavors(cloud):
    return sum(row["ram"] == 64 for row in cloud.find("flavor"))


def scale(url):
    assert Client().post(url[url.index("/guest") :], content_type="application/json").status_code < 300
    settle()


def test_work_goes_on_after_the_token_has_gone(visitor, keystone, cloud, kind):
    ann = visitor("ann")
    assert ann.send("POST", "/stacks", {"stack_name": "web", "template": nets(2)}).status_code == 201
    del keystone.tokens[ann.token]
    settle()
    assert len(cloud.ids("network")) == 2
    assert [(grant.method, grant.roles) for grant in keystone.grants.values()] == [(kind, ["member", "reader"])]


def test_one_credential_serves_a_member_and_reading_makes_none(visitor, keystone, kind):
    ann = visitor("ann")
    ann.get("/stacks")
    assert keystone.grants == {}
    ann.create(name="one")
    ann.create(name="two")
    [made] = keystone.grants
    assert AuditEntry.objects.get().after == {f"{kind}_id": made, "roles": ["member", "reader"]}
    with connection.cursor() as cursor:
        cursor.execute("SELECT auth FROM stacks_delegation")
        assert made.encode() not in bytes(cursor.fetchone()[0])


def test_when_the_owner_has_left_the_next_member_to_act_supplies_a_credential(visitor, keystone, cloud, kind):
    ann, bob = visitor("ann"), visitor("bob")
    url = ann.create(hot(SCALING, outputs={"grow": {"value": {"get_attr": ["grow", "alarm_url"]}}}))
    grow = ann.outputs(url)["grow"]
    scale(grow)
    assert len(cloud.ids("network")) == 2

    del keystone.users[ann.user]
    scale(grow)
    reason = bob.get(url)["stack"]["stack_status_reason"]
    assert "that ann (Default) supplied no longer works. The next member" in reason

    bob.ok("POST", f"{url}/actions", {"check": None})
    scale(grow)
    assert bob.status(url) == "UPDATE_COMPLETE"
    assert len(cloud.ids("network")) > 2
    bob.ok("DELETE", url, status=204)
    assert cloud.everything() == {}


def test_a_deleted_credential_is_replaced_for_all_the_stacks_that_ran_on_it(visitor, keystone, kind):
    ann = visitor("ann")
    first, second = ann.create(nets(1), "one"), ann.create(nets(1), "two")
    keystone.grants.clear()
    ann.ok("PUT", first, {"template": nets(2)}, 202)
    scheduled_check(second.rpartition("/")[2])
    settle()
    assert (ann.status(first), ann.status(second)) == ("UPDATE_COMPLETE", "CHECK_COMPLETE")
    assert Stack.objects.get(name="two").condition == "healthy"


@pytest.mark.parametrize("inside", [False, True], ids=["directly", "through another stack"])
def test_a_member_does_not_act_on_the_credential_that_an_admin_left(visitor, cloud, kind, inside, settings):
    settings.ANNEAL_OPEN_TYPES = ["*"]  # so that the cloud is the one to refuse

    def template(*names):
        plain = hot(dict.fromkeys(names, FLAVOR))
        return (
            hot({"inner": {"type": "OS::Heat::Stack", "properties": {"template": json.dumps(plain)}}})
            if inside
            else plain
        )

    admin, member = visitor("root", "admin"), visitor("ann")
    url = admin.create(template("first"))
    assert (admin.status(url), flavors(cloud)) == ("CREATE_COMPLETE", 1)

    member.ok("PUT", url, {"template": template("first", "second")}, 202)
    assert (member.status(url), flavors(cloud)) == ("UPDATE_FAILED", 1)

    admin.ok("DELETE", url, status=204)
    assert flavors(cloud) == 0


def test_a_members_edit_is_not_carried_out_on_an_admins_credential_by_a_later_signal(visitor, cloud):
    admin, member = visitor("root", "admin"), visitor("ann")
    outputs = {"grow": {"value": {"get_attr": ["grow", "alarm_url"]}}}
    url = admin.create(hot(SCALING | {"flavor": FLAVOR}, outputs=outputs))
    flavor = admin.resources(url)["flavor"]["physical_resource_id"]
    member.ok("PATCH", f"{url}/resources/flavor", {"mark_unhealthy": True})
    scale(member.outputs(url)["grow"])
    assert cloud.get("flavor", flavor, admin=True)
    assert flavors(cloud) == 1


def test_a_token_with_fewer_roles_does_not_get_its_users_wider_credential(visitor, keystone, cloud, settings):
    settings.ANNEAL_OPEN_TYPES = ["*"]  # so that the cloud is the one to refuse
    ann = visitor("ann", "admin")
    url = ann.create()
    keystone.tokens[ann.token].roles = ["member", "reader"]
    ann.ok("PUT", url, {"template": hot({"flavor": FLAVOR})}, 202)
    assert (ann.status(url), flavors(cloud)) == ("UPDATE_FAILED", 0)


def test_a_request_looks_at_the_cloud_with_the_callers_own_token(visitor, keystone, cloud, cloud_for):
    private = cloud_for().add_network("10.0.0.0/24", "somebody-elses")
    admin, member = visitor("root", "admin"), visitor("ann")
    url = admin.create()
    body = {"template": hot({"port": {"type": "OS::Neutron::Port", "properties": {"network": private}}})}
    assert admin.send("PUT", f"{url}/preview", body).status_code == 200
    assert "the cloud has no network" in member.refused("PUT", f"{url}/preview", body)[2]


@pytest.mark.parametrize("why", ["delegated token", "policy"])
def test_a_token_that_cannot_be_delegated_is_used_itself(keystone, cloud, why):
    user = keystone.add_user("robot", cloud.tenant)
    if why == "policy":
        keystone.forbidden = {"trust", "application_credential"}
    method = "password" if why == "policy" else "application_credential"
    robot = Visitor(keystone.token(user, cloud.tenant, method=method), cloud.tenant)
    url = robot.create(nets(1))
    del keystone.tokens[robot.token]
    robot.token = keystone.token(user, cloud.tenant, method=method)
    robot.ok("PUT", url, {"template": nets(2)}, 202)
    assert (len(cloud.ids("network")), keystone.grants) == (2, {})


def test_a_leftover_is_deleted_on_the_credential_of_who_asks(visitor, cloud, monkeypatch):
    queued = []
    monkeypatch.setattr(leftovers, "enqueue", lambda name, *arguments, lane: queued.append(arguments))
    admin = visitor("root", "admin")
    admin.ok("DELETE", admin.create(hot({"net": NET | {"deletion_policy": "Retain"}})), status=204)
    answer = admin.send("POST", f"/leftovers/{Leftover.objects.get().id}/delete", {"reason": "unused"})
    assert answer.status_code < 300, answer.content
    leftovers.remove(*queued[0])
    assert cloud.everything() == {}


def test_a_key_pair_that_another_member_cannot_see_is_not_taken_for_missing(visitor, cloud):
    ann, bob = visitor("ann"), visitor("bob")
    key = {"type": "OS::Nova::KeyPair", "properties": {"name": "key", "save_private_key": True}}
    template = hot({"key": key}, outputs={"private": {"value": {"get_attr": ["key", "private_key"]}}})
    url = ann.create(template)
    private, anns = ann.outputs(url)["private"], Stack.objects.get().delegation_id

    bob.ok("POST", f"{url}/actions", {"check": None})
    assert Stack.objects.get().stored_records.all().records()[0].problem.startswith("It belongs to another user")
    bob.ok("PUT", url, {"template": template, "converge": True}, 202)
    assert (bob.status(url), bob.outputs(url)["private"]) == ("UPDATE_COMPLETE", private)

    bob.ok("DELETE", url, status=204)
    assert Stack.objects.get().full_status == "DELETE_COMPLETE"
    leftover = Leftover.objects.get()
    assert (leftover.physical_id, len(cloud.ids("keypair"))) == ("key", 1)

    leftovers.remove(leftover.id, Stack.objects.get().delegation_id)
    assert "It belongs to another user" in Leftover.objects.get().status
    leftovers.remove(leftover.id, anns)
    assert (Leftover.objects.count(), cloud.everything()) == (0, {})
