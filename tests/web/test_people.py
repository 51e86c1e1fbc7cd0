import pytest
import yaml
from django.contrib.auth.models import User
from django.urls import reverse

from stacks.models import Project, Role
from stacks.operations.accounts import api_secrets, credentials, projects
from tests.web.conftest import Person, words
from tests.web.test_queries import queries


@pytest.fixture
def root(project):
    client = Person()
    client.force_login(User.objects.create_user("root", is_superuser=True))
    return client


def signed_in(username, password):
    client = Person()
    return client if client.login(username=username, password=password) else None


def test_a_superuser_makes_a_project_and_a_user_who_then_works_in_it(root):
    assert "Members 1" in words(root.post(reverse("projects"), {"name": "<shop>"}, follow=True))
    shop = Project.objects.get(name="<shop>")
    made = root.post(reverse("users"), {"username": "bob"}, follow=True)
    root.post(reverse("set-member", args=[shop.id]), {"username": "bob", "role": "operator", "add": 1})

    assert made["Cache-Control"] == "no-store"
    bob = signed_in("bob", made.context["password"])
    assert "New stack" in bob.text(reverse("home"))
    assert made.context["password"] not in root.text(reverse("users"))

    root.post(reverse("change-user"), {"username": "bob", "change": "deactivate", "confirmed": 1})
    assert bob.get(reverse("stacks", args=[shop.id]))["Location"].startswith("/sign-in")


def test_a_projects_admin_reaches_nothing_of_the_installation(admin, root, project):
    form = {"name": "mine", "username": "root", "change": "reset"}
    answers = [admin.get(reverse(name)) for name in ("users", "projects")]
    answers += [admin.post(reverse(name), form) for name in ("users", "projects", "change-user")]
    answers.append(admin.post(reverse("change-user"), {"change": "nonsense"}))

    assert {answer.status_code for answer in answers} == {403}
    assert "root" not in admin.get(reverse("project", args=[project.id])).text


@pytest.mark.parametrize(
    ("form", "objection"),
    [
        ({"username": "nobody", "role": "viewer", "add": 1}, "There is no user nobody"),
        ({"username": "admin0", "role": "king"}, "A role is one of: viewer, operator, admin."),
        ({"username": "admin0", "remove": ""}, "admin0 is the last admin of demo."),
    ],
)
def test_a_refused_change_of_members_says_why(admin, project, form, objection):
    assert objection in words(admin.post(reverse("set-member", args=[project.id]), form))
    assert project.memberships.get().role == Role.ADMIN


def test_a_role_saved_from_an_old_page_does_not_bring_back_a_removed_member(admin, project):
    User.objects.create_user("bob")
    answer = admin.post(reverse("set-member", args=[project.id]), {"username": "bob", "role": "operator"})
    assert "bob is no longer a member" in words(answer)
    assert project.memberships.count() == 1


def test_names_differ_in_more_than_case(root):
    for address, field in (("users", "username"), ("projects", "name")):
        root.post(reverse(address), {field: "élan"})
        assert "There is already a" in words(root.post(reverse(address), {field: "Élan"}))


def test_a_project_is_renamed_and_deleted_once_it_is_empty(admin, project, stack):
    stack.create("resources: {}")
    admin.post(reverse("rename-project", args=[project.id]), {"name": "trial"})
    address = reverse("delete-project", args=[project.id])

    assert "trial still has stacks" in admin.text(address)
    assert admin.post(address).status_code == 409
    stack.delete()
    assert "Deleted the project trial" in words(admin.post(address, follow=True))


def test_changing_ones_password_ends_only_the_other_sessions(project):
    User.objects.create_user("bob", password="first password")
    here, there = signed_in("bob", "first password"), signed_in("bob", "first password")
    form = {"current": "first password", "new": "second password"}

    assert "The two differ" in words(here.post(reverse("password"), form | {"again": "other"}))
    assert "is changed" in words(here.post(reverse("password"), form | {"again": "second password"}, follow=True))
    assert there.get(reverse("password")).status_code == 302
    assert signed_in("bob", "second password")


def test_a_secret_is_shown_once_and_only_its_holder_and_admins_see_it_listed(operator, admin, person, project):
    address = reverse("api-secrets", args=[project.id])
    made = operator.post(address, {"label": "laptop"}, follow=True).context["made"]
    secret = yaml.safe_load(made)["clouds"]["anneal"]["auth"]["password"]

    assert secret not in operator.get(address).text
    assert ["laptop" in one.text(address) for one in (operator, admin, person(Role.OPERATOR))] == [True, True, False]
    form = {"secret": credentials.sign_in(secret).secret_id}
    assert "Revoke laptop of" in words(operator.post(reverse("revoke-secret", args=[project.id]), form))
    assert credentials.sign_in(secret)
    operator.post(reverse("revoke-secret", args=[project.id]), form | {"confirmed": 1})
    assert credentials.sign_in(secret) is None


def test_more_people_take_no_more_queries(root, project, person):
    addresses = [reverse(name) for name in ("users", "projects", "audit")]
    addresses += [reverse(name, args=[project.id]) for name in ("project", "api-secrets")]

    def costs_with(*names):
        for name in names:
            person(Role.VIEWER), projects.create_project(User.objects.get(username="root"), name)
            api_secrets.make_clouds_yaml(User.objects.latest("id"), project, name)
        root.get(addresses[-1])
        return [queries(root, address) for address in addresses]

    assert costs_with("a") == costs_with("b", "c", "d")
