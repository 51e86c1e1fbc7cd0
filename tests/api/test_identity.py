import io
import time

import pytest
import yaml
from django.core.management import CommandError, call_command

from stacks.api import tokens
from stacks.api.identity import sandbox_caller
from stacks.models import ApiSecret, AuditEntry, Membership, Project, Role
from stacks.operations.access import actor_for
from stacks.operations.accounts.credentials import make_secret, revoke_secret, secrets_of
from stacks.operations.errors import Absent
from stacks.operations.maintenance.bootstrap import bootstrap
from tests.api.client import Api, member, sign_in


def test_a_secret_signs_in_and_only_its_hash_is_kept(project):
    user = member(project)
    row, password = make_secret(user, project)

    answer = sign_in(user.username, password, {"project": {"name": project.name}})

    assert answer.status_code == 201
    catalog = {service["type"]: service["endpoints"][0]["url"] for service in answer.json()["token"]["catalog"]}
    assert catalog["orchestration"] == f"http://testserver/v1/{project.id}"
    assert catalog["identity"] == "http://testserver/identity/v3"
    assert {"network", "compute", "image"} <= catalog.keys()
    assert password not in str(ApiSecret.objects.values().get(id=row.id))


def test_a_project_on_a_real_cloud_has_no_way_into_the_sandbox(db):
    project = Project.objects.create(name="real", cloud={"region_name": "north"}, cloud_tenant="t")
    user = member(project)
    answer = sign_in(user.username, make_secret(user, project)[1])

    places = [(s["type"], s["endpoints"][0]["region"]) for s in answer.json()["token"]["catalog"]]
    assert places == [("orchestration", "north"), ("identity", "north")]
    assert sandbox_caller(answer["X-Subject-Token"]) is None


def test_only_the_right_user_secret_and_project_sign_in(project):
    user, other = member(project), Project.objects.create(name="other")
    Membership.objects.create(user=user, project=other, role=Role.ADMIN)
    user.set_password("dashboard")
    user.save()
    password = make_secret(user, project)[1]

    assert sign_in(user.username, "dashboard").status_code == 401
    assert sign_in("somebody", password).status_code == 401
    assert sign_in(user.username, password, {"project": {"id": other.id}}).status_code == 401
    assert sign_in(user.username, password, {"system": {"all": True}}).status_code == 401


@pytest.mark.parametrize("body", ["", "[]", "{", '{"auth": 1}', '{"auth": {"identity": {"password": []}}}'])
def test_a_malformed_sign_in_is_a_bad_request(client, body):
    assert client.post("/identity/v3/auth/tokens", body, content_type="application/json").status_code == 400


def test_rescoping_does_not_prolong_a_token(api, client, monkeypatch):
    expires = tokens.check(api.token).expires
    monkeypatch.setattr(time, "time", lambda: expires - 5)
    body = {"auth": {"identity": {"methods": ["token"], "token": {"id": api.token}}}}

    answer = client.post("/identity/v3/auth/tokens", body, content_type="application/json")

    assert tokens.check(answer["X-Subject-Token"]).expires == expires


@pytest.mark.parametrize("end", ["expiry", "revocation", "leaving", "rejoining", "deactivation"])
def test_a_token_dies(api, end, monkeypatch):
    assert api.send("GET", "/stacks").status_code == 200
    if end == "expiry":
        later = time.time() + tokens.LIFETIME + 1
        monkeypatch.setattr(time, "time", lambda: later)
    elif end == "revocation":
        revoke_secret(actor_for(api.user, api.project), api.secret.id)
    elif end == "deactivation":
        api.user.is_active = False
        api.user.save()
    else:
        api.user.memberships.all().delete()
        if end == "rejoining":
            Membership.objects.create(user=api.user, project=api.project, role=Role.OPERATOR)

    assert api.send("GET", "/stacks").status_code == 401
    assert sandbox_caller(api.token) is None


def test_checking_a_token_is_one_query_and_sees_a_new_role(api, django_assert_num_queries):
    with django_assert_num_queries(1):
        caller = sandbox_caller(api.token)
    assert (caller.tenant, caller.admin) == (api.project.id, False)
    api.user.memberships.update(role=Role.VIEWER)
    assert sandbox_caller(api.token) is None


@pytest.mark.parametrize("token", ["", "a.b.c", "é", "x" * 5000])
def test_a_made_up_token_is_nobody(token):
    assert tokens.check(token) is None


def test_a_member_revokes_only_their_own_secrets(api, project):
    colleague, admin = Api(member(project, name="colleague"), project), member(project, Role.ADMIN)
    with pytest.raises(Absent):
        revoke_secret(actor_for(colleague.user, project), api.secret.id)
    assert list(secrets_of(actor_for(colleague.user, project))) == [colleague.secret]
    assert set(secrets_of(actor_for(admin, project))) == {api.secret, colleague.secret}


def command(*arguments):
    printed = io.StringIO()
    call_command("clouds_yaml", *arguments, stdout=printed)
    return printed.getvalue()


def test_clouds_yaml_prints_two_working_clouds_that_can_be_revoked(db):
    bootstrap("password")
    clouds = yaml.safe_load(command())["clouds"]
    auths = {name: cloud["auth"] for name, cloud in clouds.items()}
    held = {name: sign_in(auth["username"], auth["password"])["X-Subject-Token"] for name, auth in auths.items()}

    assert {name: sandbox_caller(token).admin for name, token in held.items()} == {
        "anneal": False,
        "anneal-admin": True,
    }
    assert not ApiSecret.objects.get(user__username="operator").user.has_usable_password()

    command("--revoke", next(line for line in command("--list").splitlines() if "operator" in line).split()[0])
    assert [name for name, token in held.items() if tokens.check(token)] == ["anneal-admin"]
    audited = AuditEntry.objects.filter(actor__endswith="(command line)").values_list("action", flat=True)
    assert sorted(audited) == ["make API secret", "make API secret", "revoke API secret"]


def test_clouds_yaml_makes_nobody_a_member_of_another_project(db):
    bootstrap("password")
    with pytest.raises(CommandError, match="operator is not a member of project admin"):
        command("--project", "admin")
    assert list(yaml.safe_load(command("--user", "admin", "--cloud", "mine"))["clouds"]) == ["mine"]
