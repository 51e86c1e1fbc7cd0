import pytest
import yaml
from django.contrib.auth.models import User

from stacks.models import AuditEntry, Membership, Project, Role, Stack
from stacks.operations.access import Actor, actor_for
from stacks.operations.accounts import api_secrets, credentials, projects, users
from stacks.operations.errors import Absent, BadRequest, Conflict, Forbidden, NameTaken
from tests.web.leftovers import leave


@pytest.fixture
def root(project):
    return User.objects.create_user("root", password="first password", is_superuser=True)


@pytest.fixture
def member(project):
    def add(name, role):
        user = User.objects.create_user(name, password="first password")
        Membership.objects.create(project=project, user=user, role=role)
        return user

    return add


def log():
    return list(AuditEntry.objects.order_by("id").values_list("action", "subject", "before", "after"))


def roles(project):
    return dict(project.memberships.values_list("user__username", "role"))


def secret_for(user, project):
    return yaml.safe_load(api_secrets.make_clouds_yaml(user, project, "laptop"))["clouds"]["anneal"]["auth"]["password"]


def test_a_member_is_added_promoted_and_removed_and_each_is_audited(actor, root):
    users.create_user(root, "bob")
    for role in (Role.VIEWER, Role.VIEWER, Role.OPERATOR):
        projects.set_member(actor, "bob", role)
    assert roles(actor.project) == {"bob": Role.OPERATOR}
    secret = secret_for(User.objects.get(username="bob"), actor.project)
    projects.set_member(actor, "bob", None)

    assert (roles(actor.project), credentials.sign_in(secret)) == ({}, None)
    assert [entry for entry in log() if "secret" not in entry[0]] == [
        ("create user", "bob", None, {"superuser": False}),
        ("add member", "bob", None, {"role": "viewer"}),
        ("change role", "bob", {"role": "viewer"}, {"role": "operator"}),
        ("remove member", "bob", {"role": "operator"}, None),
    ]
    assert secret not in str(log())


def test_the_last_admin_of_a_project_stays(actor, root, member):
    member("ada", Role.ADMIN), member("bob", Role.ADMIN)
    users.set_active(root, "bob", active=False)

    for lock_out in (
        lambda: projects.set_member(actor, "ada", None),
        lambda: projects.set_member(actor, "ada", Role.OPERATOR),
        lambda: users.set_active(root, "ada", active=False),
    ):
        with pytest.raises(Conflict, match="ada is the last admin of demo"):
            lock_out()
    assert actor_for(User.objects.get(username="ada"), actor.project).role is Role.ADMIN

    users.set_active(root, "bob", active=True)
    projects.set_member(actor, "ada", None)
    assert roles(actor.project) == {"bob": Role.ADMIN}


def test_the_last_superuser_stays_even_if_two_turn_on_each_other(root):
    users.create_user(root, "other", superuser=True)
    other = User.objects.get(username="other")
    with pytest.raises(Conflict, match="your own account"):
        users.set_active(root, "root", active=False)

    users.set_superuser(root, "other", superuser=False)
    with pytest.raises(Forbidden):
        users.set_superuser(other, "root", superuser=False)  # its request had already begun

    assert [user.username for user in User.objects.filter(is_superuser=True, is_active=True)] == ["root"]


def test_nobody_does_what_is_beyond_their_role(project, root, member):
    admin, operator = member("ada", Role.ADMIN), Actor("bob", project, Role.OPERATOR)
    for attempt in (
        lambda: projects.create_project(admin, "mine"),
        lambda: users.create_user(admin, "friend"),
        lambda: users.reset_password(admin, "root"),
        lambda: users.set_active(admin, "root", active=False),
        lambda: users.set_superuser(admin, "root", superuser=False),
        lambda: projects.set_member(operator, "root", Role.VIEWER),
        lambda: projects.rename_project(operator, "mine"),
        lambda: projects.delete_project(operator),
    ):
        with pytest.raises(Forbidden):
            attempt()
    assert log() == []


@pytest.mark.parametrize("name", ["", "a/b", "x" * 151, "two\nlines", " padded"])
def test_a_bad_name_is_refused(root, name):
    with pytest.raises(BadRequest):
        projects.create_project(root, name)
    with pytest.raises(BadRequest):
        users.create_user(root, name)


def test_a_name_is_given_once(actor, root):
    assert roles(projects.create_project(root, "shop")) == {"root": Role.ADMIN}
    with pytest.raises(NameTaken):
        projects.rename_project(actor, "shop")
    with pytest.raises(NameTaken):
        users.create_user(root, "root")
    assert sorted(Project.objects.values_list("name", flat=True)) == ["demo", "shop"]


def test_only_an_empty_project_is_deleted(actor, stack, member):
    member("bob", Role.VIEWER)
    projects.set_member(actor, "bob", Role.OPERATOR)
    stack.create("resources: {net: {type: OS::Neutron::Net}}")
    with pytest.raises(Conflict, match="still has stacks"):
        projects.delete_project(actor)
    leftover = leave(actor.project, stack["net"])
    stack.delete()
    with pytest.raises(Conflict, match="still has leftovers"):
        projects.delete_project(actor)

    leftover.delete()
    projects.delete_project(actor)
    assert not Project.objects.exists() and not Stack.objects.exists()
    assert [entry[:2] for entry in log()] == [("change role", "demo: bob"), ("delete project", "demo")]


def test_deactivating_stops_api_secrets_and_a_reset_does_not_undo_it(project, root, member):
    secret = secret_for(member("bob", Role.OPERATOR), project)
    assert credentials.sign_in(secret).actor.role is Role.OPERATOR

    users.set_active(root, "bob", active=False)
    password = users.reset_password(root, "bob")

    assert credentials.sign_in(secret) is None
    assert User.objects.get(username="bob").check_password(password)
    assert password not in str(log())


def test_an_account_without_a_password_is_not_given_one(root):
    User.objects.create_user("script")
    with pytest.raises(Conflict):
        users.reset_password(root, "script")


@pytest.mark.parametrize(("current", "new"), [("wrong", "long and rare"), ("first password", "short")])
def test_a_password_changes_only_for_who_knows_it_and_to_a_long_one(root, current, new):
    with pytest.raises(BadRequest):
        users.change_password(root, current, new)
    assert User.objects.get(username="root").check_password("first password")


def test_only_its_holder_or_an_admin_revokes_a_secret(actor, member):
    secret = secret_for(bob := member("bob", Role.VIEWER), actor.project)
    with pytest.raises(Absent):
        api_secrets.revoke_secret(Actor("eve", actor.project, Role.OPERATOR), bob.api_secrets.get().id)
    assert credentials.sign_in(secret)

    api_secrets.revoke_secret(actor, bob.api_secrets.get().id)
    assert credentials.sign_in(secret) is None
    assert log()[-1][:2] == ("revoke API secret", "bob")
