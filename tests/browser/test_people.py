import socket

import pytest
import yaml
from django.contrib.auth.models import User
from django.urls import reverse

from stacks.models import ApiSecret, Role, SignInAttempt
from stacks.operations.accounts import credentials
from stacks.web.sign_in import MOST_FOR_A_NAME
from tests.browser.test_every_page import AXE

pytestmark = pytest.mark.usefixtures("paced")


def test_an_admin_adds_a_member_and_downloads_a_clouds_yaml(visitor, project):
    User.objects.create_user("bob")
    page = visitor.page
    visitor.click("Project", ".nav")
    page.get_by_label("Username").fill("bob")
    visitor.click("Add member")
    page.get_by_role("combobox", name="Role of bob").select_option("Operator")
    visitor.click("Save the role of bob")
    visitor.sees("bob now has the operator role")

    visitor.click("API secrets")
    page.get_by_label("Label").fill("laptop")
    visitor.click("Make a clouds.yaml")
    with page.expect_download() as download:
        visitor.click("Download")

    auth = yaml.safe_load(download.value.path().read_text())["clouds"]["anneal"]["auth"]
    assert download.value.suggested_filename == "clouds.yaml"
    assert credentials.sign_in(auth["password"]).actor.project == project

    page.reload()
    assert (ApiSecret.objects.count(), page.locator("#made").count()) == (1, 0)


def act_on(visitor, username, action):
    visitor.go(reverse("users"))
    visitor.page.locator("summary", has_text=f"Actions for {username}").click()
    visitor.click(action, "details[open]")


def test_deactivating_asks_first_and_ends_a_session_for_good(visit):
    root, vera = visit("root", superuser=True), visit("vera", Role.OPERATOR)
    act_on(root, "vera", "Deactivate")
    assert User.objects.get(username="vera").is_active
    root.page.evaluate(AXE)
    assert root.page.evaluate("axe.run().then((found) => found.violations)") == []
    root.click("Deactivate", "#confirm")
    act_on(root, "vera", "Activate")

    vera.go("/")
    assert "/sign-in" in vera.page.url

    root.page.get_by_label("Username").fill("Vera")
    root.click("Create user")
    root.sees("There is already a user vera.")


def test_a_reset_asks_first_happens_once_and_lifts_the_throttle(visit):
    root, vera = visit("root", superuser=True), visit("vera", Role.OPERATOR, signed_in=False)
    SignInAttempt.objects.bulk_create(
        SignInAttempt(address="127.0.0.1", username="vera") for _ in range(MOST_FOR_A_NAME)
    )
    vera.sign_in("vera", "a guess")
    vera.sees("Too many attempts", "body")

    before = User.objects.get(username="vera").password
    act_on(root, "vera", "Reset the password")
    assert User.objects.get(username="vera").password == before
    root.click("Reset", "#confirm")
    password = root.page.locator("#password").inner_text()
    root.page.reload()

    vera.sign_in("vera", password)
    vera.sees("New stack")


def test_adding_a_member_again_changes_no_role_and_removing_one_asks_first(visit, project):
    ada, _ = visit(), visit("bob", signed_in=False)
    ada.click("Project", ".nav")
    for name in ("bob", "ada"):
        ada.page.get_by_label("Username").fill(name)
        ada.click("Add member")
        ada.sees(f"{name} is already a member, with the admin role.")

    ada.click("Remove bob")
    assert [member.role for member in project.memberships.all()] == [Role.ADMIN] * 2
    ada.click("Remove", "#confirm")
    ada.sees("the only one", "#members")
    assert project.memberships.get().user.username == "ada"


def test_the_connection_form_is_for_those_who_may_use_it_and_says_plainly_what_failed(visit, project):
    ada, root = visit(), visit("root", superuser=True)
    for address in ("project", "cloud"):
        ada.go(reverse(address, args=[project.id]))
        ada.sees("Only a superuser connects the project to a cloud.")
        assert ada.page.get_by_text("Connect a cloud").count() == 0

    root.go(reverse("cloud", args=[project.id]) + "?way=credential")
    root.page.get_by_label("Credential id").fill("id")
    root.page.get_by_label("Secret", exact=True).fill("a secret")
    with socket.socket() as unlistened:
        unlistened.bind(("127.0.0.1", 0))
        root.page.get_by_label("Auth URL").fill(f"http://127.0.0.1:{unlistened.getsockname()[1]}/v3")
        root.click("Test")
    root.sees("Could not sign in to the cloud: the connection was refused.")
    root.errors.remove("Failed to load resource: the server responded with a status of 400 (Bad Request)")
