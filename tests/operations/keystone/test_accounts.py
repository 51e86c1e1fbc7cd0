import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.urls import reverse

from stacks.models import ApiSecret, Membership, Project, Role, Stack
from stacks.operations.accounts import users
from stacks.operations.errors import BadRequest
from tests.operations.keystone.conftest import nets, settle
from tests.web.conftest import Person, words


def signed_in(name, password=None, domain="Default"):
    person = Person()
    fields = {"username": name, "password": password or f"{name}-password", "domain": domain}
    person.answer = person.post(reverse("sign-in"), fields, follow=True)
    return person


def roles():
    return set(Membership.objects.values_list("user__username", "project__name", "role"))


@pytest.fixture
def superuser(keystone):
    return User.objects.create_superuser("admin", password="local-password")


def test_projects_and_roles_follow_keystone(keystone, cloud):
    user = keystone.add_user("ann", cloud.tenant, "admin")
    ann, stacks = signed_in("ann"), reverse("stacks", args=[cloud.tenant])
    assert ann.answer.request["PATH_INFO"] == stacks
    assert roles() == {("ann (Default)", "shop (Default)", Role.ADMIN)}

    keystone.projects["lab"] = "lab"
    keystone.assignments |= {(user, cloud.tenant): "reader", (user, "lab"): "member"}
    assert "lab (Default)" in ann.text(stacks)
    assert ann.get(reverse("create", args=[cloud.tenant])).status_code == 403

    del keystone.assignments[user, cloud.tenant]
    assert ann.get(stacks).status_code == 404
    assert roles() == {("ann (Default)", "lab (Default)", Role.OPERATOR)}

    del keystone.users[user]
    assert ann.get(reverse("stacks", args=["lab"]))["Location"].startswith("/sign-in")


def test_a_click_runs_on_the_credential_of_who_clicked(visitor, keystone, cloud):
    ann = visitor("ann")
    ann.create(nets(1))
    del keystone.users[ann.user]
    keystone.add_user("bob", cloud.tenant)
    bob = signed_in("bob")
    bob.confirm(bob.get(reverse("delete", args=[Stack.objects.get().id])), reason="unused")
    settle()
    assert cloud.everything() == {}


def test_a_keystone_user_is_not_the_local_user_of_that_name(keystone, cloud, superuser):
    local = Project.objects.create(name="local")
    keystone.add_user("admin", cloud.tenant, "admin")
    admin = signed_in("admin")
    assert admin.get(reverse("users")).status_code == 403
    assert admin.get(reverse("stacks", args=[local.id])).status_code == 404
    assert "password is wrong" in words(signed_in("admin", "local-password").answer)

    keystone.calls.clear()
    assert "password is wrong" in words(signed_in("admin", domain="").answer)
    assert signed_in("admin", "local-password", domain="").get(reverse("users")).status_code == 200
    assert keystone.calls == []


def test_a_new_user_with_an_old_name_is_another_person(keystone):
    first = keystone.add_user("ann")
    signed_in("ann")
    del keystone.users[first]
    second = keystone.add_user("ann")
    signed_in("ann")
    assert set(User.objects.values_list("keystone__id", flat=True)) == {first, second}


def test_signing_in_through_keystone_does_not_reset_the_count_of_guesses_at_a_local_name(keystone, superuser):
    keystone.add_user("admin")
    for _ in range(5):
        signed_in("admin", "guess", domain="")
    signed_in("admin")
    assert "Too many attempts" in words(signed_in("admin", "local-password", domain="").answer)


def test_a_local_superuser_only_looks_on(visitor, cloud, superuser):
    visitor("root", "admin").create(nets(1))
    admin, stack = signed_in("admin", "local-password", domain=""), Stack.objects.get()
    assert "net0" in admin.text(reverse("stack", args=[stack.id]))
    assert admin.post(reverse("delete", args=[stack.id])).status_code == 403
    assert admin.post(reverse("api-secrets", args=[cloud.tenant])).status_code == 409


def test_no_way_in_is_made_that_keystone_could_not_close(keystone, cloud, superuser):
    keystone.add_user("root", cloud.tenant, "admin")
    root, where = signed_in("root"), [cloud.tenant]
    root.post(reverse("set-member", args=where), {"username": "admin", "role": "admin"})
    assert root.post(reverse("api-secrets", args=where)).status_code == 409
    assert root.get(reverse("cloud", args=where)).status_code == 409
    assert (len(roles()), ApiSecret.objects.count()) == (1, 0)
    with pytest.raises(BadRequest):
        users.set_superuser(superuser, "root (Default)", superuser=True)
    with pytest.raises(BadRequest):
        users.restore_access("somebody", "root (Default)")
    impostor = signed_in("root (Default)", users.give_password(User.objects.get(username="root (Default)")), domain="")
    assert impostor.get(reverse("stacks", args=where)).status_code == 404


def test_a_session_ends_with_its_token_and_does_not_show_it(keystone):
    keystone.add_user("ann")
    signed_in("ann")
    session, [(token, held)] = Session.objects.get(), keystone.tokens.items()
    assert session.expire_date.timestamp() == pytest.approx(held.expires, abs=1)
    assert token not in str(session.get_decoded())


def test_a_keystone_that_is_down_is_said_so_and_signs_nobody_out(keystone, cloud):
    keystone.add_user("ann", cloud.tenant)
    ann = signed_in("ann")
    keystone.down = True
    assert ann.get("/").status_code == 503
    assert "Keystone did not answer" in words(signed_in("ann").answer)
    keystone.down = False
    assert "shop (Default)" in ann.text("/")
