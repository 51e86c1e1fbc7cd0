import pytest

from resources.contract import Impact
from stacks.models import Project, Stack
from tests.fixtures.stack import DrivenStack

TEAM = """
resources:
  team: {type: OS::Keystone::Project}
  ann: {type: OS::Keystone::User}
  limits: {type: OS::Cinder::Quota, properties: {project: {get_resource: team}, volumes: 5}}
  grant:
    type: OS::Keystone::UserRoleAssignment
    properties: {user: {get_resource: ann}, roles: [%s]}
"""


def team(*roles):
    return TEAM % ", ".join(f"{{role: {role}, project: {{get_resource: team}}}}" for role in roles)


@pytest.fixture(autouse=True)
def cloud_admin(project):
    project.sandbox_admin = True
    project.save()


@pytest.fixture
def keystone(cloud):
    return lambda method, path, body=None: cloud.call(method, f"/identity/v3{path}", body, admin=True)


def roles_of(keystone, user):
    grants = keystone("GET", f"/role_assignments?user.id={user}")["role_assignments"]
    return sorted(keystone("GET", f"/roles/{grant['role']['id']}")["role"]["name"] for grant in grants)


def test_a_role_from_an_update_that_failed_is_revoked_and_one_given_by_hand_stays(stack, cloud, keystone):
    stack.create(team("reader"))
    ids = stack.ids()
    [admin] = keystone("GET", "/roles?name=admin")["roles"]
    keystone("PUT", f"/projects/{ids['team']}/users/{ids['ann']}/roles/{admin['id']}")
    spare = keystone("POST", "/roles", {"role": {"name": cloud.tenant}})["role"]["id"]
    cloud.fault("PUT", "/projects/*/roles/*", status=403, after=1, count=1)
    assert stack.update(team("reader", "member", spare)) == "UPDATE_FAILED"
    assert roles_of(keystone, ids["ann"]) == ["admin", "member", "reader"]

    assert stack.roll_back() == "ROLLBACK_COMPLETE"

    assert roles_of(keystone, ids["ann"]) == ["admin", "reader"]


@pytest.mark.parametrize(
    "resource",
    [
        "{type: OS::Keystone::UserRoleAssignment,"
        " properties: {user: %(ann)s, roles: [{role: member, project: %(team)s}]}}",
        "{type: OS::Cinder::Quota, properties: {project: %(team)s, volumes: 9}}",
    ],
    ids=["grant", "quota"],
)
def test_another_stack_cannot_take_a_grant_or_a_quota(stack, cloud, keystone, resource):
    stack.create(team("member"))
    ids, other = stack.ids(), DrivenStack(stack.actor, "other")

    assert other.create(f"resources: {{again: {resource % ids}}}") == "CREATE_FAILED"
    assert ("another stack" in other.reason, other.delete()) == (True, "DELETE_COMPLETE")

    assert roles_of(keystone, ids["ann"]) == ["member"]
    assert cloud.call("GET", f"/volume/v3/os-quota-sets/{ids['team']}", admin=True)["quota_set"]["volumes"] == 5


def test_a_projects_delete_names_what_it_strands_and_leaves_no_limits_or_security_group(stack, cloud):
    stack.create(team("member"))
    inside = type(cloud)(cloud.served, stack["team"].physical_id)
    volume = inside.add("volume", name="ledger")
    assert inside.find("security_group")

    steps = stack.preview("resources: {}").steps
    assert (Impact.LOSES_DATA, volume) in [(e.impact, e.target) for step in steps for e in step.effects]
    assert stack.delete() == "DELETE_COMPLETE"

    store = cloud.served.app._store
    assert [store.find(kind, project_id=inside.tenant) for kind in ("quota", "security_group")] == [[], []]
    assert cloud.everything() == {}
    inside.wipe()


def test_an_enabled_domain_does_not_take_somebody_elses_user_along(stack, cloud, keystone):
    stack.create(f"resources: {{firm: {{type: OS::Keystone::Domain, properties: {{name: f{cloud.tenant}}}}}}}")
    bob = keystone("POST", "/users", {"user": {"name": "bob", "domain_id": stack["firm"].physical_id}})["user"]["id"]
    named = DrivenStack(stack.actor, "named")
    grant = f"{{user: 'bob{{f{cloud.tenant}}}', roles: [{{role: reader, domain: default}}]}}"
    named.create(f"resources: {{grant: {{type: OS::Keystone::UserRoleAssignment, properties: {grant}}}}}")

    assert (stack.delete(), "user bob" in stack.reason) == ("DELETE_FAILED", True)

    assert roles_of(keystone, bob) == ["reader"]


def test_a_new_password_is_sent_and_never_shown(stack, cloud):
    template = "resources: {ann: {type: OS::Keystone::User, properties: {password: %s}}}"
    stack.create(template % "first-Secret")
    cloud.fault("PATCH", "/users/*", status=400, containing="second-Secret", message="second-Secret is too weak")

    assert stack.update(template % "second-Secret") == "UPDATE_FAILED"

    assert ("is too weak" in stack.reason, "Secret" in stack.reason) == (True, False)


def test_a_preview_says_that_a_project_cannot_be_disabled_above_an_enabled_one(stack):
    template = """
    resources:
      team: {type: OS::Keystone::Project, properties: {enabled: %s}}
      branch: {type: OS::Keystone::Project, properties: {parent: {get_resource: team}}}
    """
    stack.create(template % "true")

    assert ("team", "stop") in [(step.path, step.action) for step in stack.preview(template % "false").steps]


@pytest.mark.parametrize("kind", ["Project", "User", "Group"])
def test_another_domain_replaces_nothing(stack, keystone, kind):
    template = (
        f"resources: {{firm: {{type: OS::Keystone::Domain}}, it: {{type: OS::Keystone::{kind}, properties: %s}}}}"
    )
    stack.create(template % "{}")
    before = stack["it"].physical_id

    assert stack.update(template % "{domain: {get_resource: firm}}") == "UPDATE_FAILED"

    assert keystone("GET", f"/{kind.lower()}s/{before}")[kind.lower()]["domain_id"] == "default"


@pytest.mark.parametrize("with_its_domain", [False, True])
def test_a_project_is_not_deleted_while_a_stack_lives_in_it(stack, keystone, with_its_domain):
    if with_its_domain:
        stack.create("resources: {firm: {type: OS::Keystone::Domain}}")
        body = {"project": {"name": "team", "domain_id": stack["firm"].physical_id}}
        tenant = keystone("POST", "/projects", body)["project"]["id"]
        stack.update("resources: {firm: {type: OS::Keystone::Domain, properties: {enabled: false}}}")
    else:
        stack.create(team("member"))
        tenant = stack["team"].physical_id
    theirs = Stack.objects.create(project=Project.objects.create(name="team", cloud_tenant=tenant), name="shop")

    assert (stack.delete(), "a stack lives in the project" in stack.reason) == ("DELETE_FAILED", True)
    assert (keystone("GET", f"/projects/{tenant}")["project"]["id"], "shop" in stack.reason) == (tenant, False)

    theirs.delete()
    assert stack.delete() == "DELETE_COMPLETE", stack.reason


def test_an_operation_does_not_take_away_the_rights_on_which_it_runs(stack, cloud, keystone):
    me, [role] = f"admin:{cloud.tenant}", keystone("GET", "/roles?name=admin")["roles"]
    one = "resources: {it: {type: OS::Keystone::%s, import_id: '%s', properties: {%s}}}"
    disabling = {"User": me, "Project": cloud.tenant, "Domain": "default"}
    stack.create("resources: {}")
    for template in (
        *(one % (kind, thing, "enabled: false") for kind, thing in disabling.items()),
        one % ("Role", role["id"], "name: boss"),
    ):
        assert any("Anneal itself works with" in step.because for step in stack.preview(template).steps), template

    for kind, thing in (("User", me), ("Role", role["id"])):
        other = DrivenStack(stack.actor, kind)
        assert other.create(one % (kind, thing, "")) == "CREATE_COMPLETE", other.reason
        assert other.update("resources: {}", confirmed=other.preview("resources: {}")) == "UPDATE_FAILED"
        assert "Anneal itself works with" in other.reason

    grant = f"{{user: '{me}', roles: [{{role: admin, project: '{cloud.tenant}'}}]}}"
    stack.update(f"resources: {{grant: {{type: OS::Keystone::UserRoleAssignment, properties: {grant}}}}}")
    assert (stack.delete(), roles_of(keystone, me)) == ("DELETE_FAILED", ["admin"])


def giving(own, assigned):
    """Returns the team, with roles for ann in her own `roles` and in an assignment, if there are any for that."""
    grants = ", ".join(f"{{role: {role}, project: {{get_resource: team}}}}" for role in own)
    template = team(*assigned).replace("::User}", f"::User, properties: {{roles: [{grants}]}}}}")
    return template if assigned else template.partition("  grant:")[0]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (([], ["reader"]), (["reader"], [])),
        ((["reader"], []), ([], ["reader"])),
        ((["member"], ["reader"]), (["reader"], ["member"])),
    ],
    ids=["to the user", "to an assignment", "swapped"],
)
def test_a_role_that_moves_between_a_user_and_an_assignment_stays_given(stack, keystone, before, after):
    stack.create(giving(*before))

    assert stack.update(giving(*after)) == "UPDATE_COMPLETE", stack.reason

    assert roles_of(keystone, stack["ann"].physical_id) == sorted([*after[0], *after[1]])
    assert stack.check() == "CHECK_COMPLETE", stack.reason


def test_an_assignment_does_not_give_what_its_user_gives_itself(stack, keystone):
    stack.create(giving(["reader"], ["member"]))

    assert stack.update(giving(["reader"], ["member", "reader"])) == "UPDATE_FAILED"
    assert "which ann keeps" in stack.reason
    assert stack.roll_back() == "ROLLBACK_COMPLETE"

    assert roles_of(keystone, stack["ann"].physical_id) == ["member", "reader"]


def test_a_preview_says_that_two_names_cannot_be_swapped_in_one_update(stack, cloud, keystone):
    role = "  %s: {type: OS::Keystone::Role, properties: {name: %s}}\n"
    first, second = f"a{cloud.tenant}", f"b{cloud.tenant}"
    stack.create("resources:\n" + role % ("one", first) + role % ("other", second))
    swapped = "resources:\n" + role % ("one", second) + role % ("other", first)

    [stop] = [step for step in stack.preview(swapped).steps if step.action == "stop"]

    assert "take it in the next" in stop.because
    assert stack.update(swapped) == "UPDATE_FAILED"
    assert keystone("GET", f"/roles/{stack['one'].physical_id}")["role"]["name"] == first
