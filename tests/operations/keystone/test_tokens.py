import time

import pytest
from django.contrib.auth.models import User
from django.test import Client

from stacks.models import Project, Stack
from tests.operations.keystone.conftest import Visitor, nets


def test_a_project_is_made_on_first_use_beside_a_local_one_of_its_name(visitor, cloud):
    local = Project.objects.create(name="shop")
    ann = visitor("ann")
    stack = ann.get(ann.create(nets(1)))["stack"]
    assert (stack["stack_status"], stack["parameters"]["OS::project_id"]) == ("CREATE_COMPLETE", cloud.tenant)
    assert len(cloud.ids("network")) == 1
    assert (Project.objects.get(id=cloud.tenant).name, local.stacks.count()) == ("shop (Default)", 0)


def test_a_name_follows_keystone_and_may_pass_to_another_tenant(visitor, keystone, cloud):
    ann = visitor("ann")
    ann.get("/stacks")
    keystone.projects |= {cloud.tenant: "old-shop", "successor": "shop"}
    visitor("bob", project="successor").get("/stacks")
    ann.get("/stacks")
    names = dict(Project.objects.values_list("id", "name"))
    assert names == {cloud.tenant: "old-shop (Default)", "successor": "shop (Default) successor"}


def test_a_token_does_not_open_a_local_project_with_its_id(visitor, cloud):
    Project.objects.create(id=cloud.tenant, name="local")
    assert visitor("ann").refused("GET", "/stacks")[0] == 403


def test_roles_are_mapped_and_an_admin_is_no_superuser(visitor):
    member, reader, admin = visitor("ann"), visitor("bob", "reader"), visitor("cy", "admin")
    url = member.create()
    assert reader.status(url) == "CREATE_COMPLETE"
    assert reader.refused("DELETE", url)[0] == 403
    assert visitor("di", "creator").refused("GET", "/stacks")[0] == 403
    assert admin.refused("GET", "/stacks?global_tenant=true")[0] == 403
    assert admin.refused("GET", "/services")[0] == 403
    assert not User.objects.exists()


@pytest.mark.parametrize("role", ["member", "admin"])
def test_a_member_of_another_project_sees_and_changes_nothing(visitor, keystone, cloud, role):
    keystone.projects["other"] = "other"
    ann, stranger = visitor("ann"), visitor("eve", role, "other")
    url = ann.create(nets(1))
    before = cloud.everything()
    assert stranger.get("/stacks")["stacks"] == []
    for method, body in (("GET", None), ("PUT", {"template": nets(0)}), ("DELETE", None)):
        assert stranger.refused(method, url, body)[0] == 403
        assert stranger.refused(method, url.replace(cloud.tenant, "other"), body)[0] == 404
    assert (cloud.everything(), Stack.objects.get().operations.count()) == (before, 1)


def test_tokens_that_are_not_believed(keystone, cloud):
    user = keystone.add_user("ann", cloud.tenant)
    expired = keystone.token(user, cloud.tenant, expires=time.time() - 1)
    for token in ("", "unknown", "two words", "é", "x" * 20_000, expired):
        answer = Visitor(token, cloud.tenant).send("GET", "/stacks")
        assert (answer.status_code, answer["WWW-Authenticate"]) == (401, f'Keystone uri="{keystone.url}"')
    assert Visitor(keystone.token(user), cloud.tenant).refused("GET", "/stacks")[0] == 403


def test_a_token_is_validated_once_in_a_while_but_never_believed_past_its_end(visitor, keystone, settings, monkeypatch):
    settings.ANNEAL_KEYSTONE_CACHE_SECONDS = 7200
    ann = visitor("ann")
    for _ in range(3):
        ann.get("/stacks")
    assert keystone.calls == ["GET /auth/tokens"]
    later = time.time() + 3601
    monkeypatch.setattr(time, "time", lambda: later)
    assert ann.refused("GET", "/stacks")[0] == 401


def test_a_keystone_that_is_down_is_not_a_bad_token(visitor, keystone):
    ann = visitor("ann")
    keystone.down = True
    assert ann.refused("GET", "/stacks")[0] == 503


def test_a_keystone_token_is_not_traded_for_a_local_one(visitor):
    body = {"auth": {"identity": {"methods": ["token"], "token": {"id": visitor("ann").token}}}}
    assert Client().post("/identity/v3/auth/tokens", body, content_type="application/json").status_code == 401
