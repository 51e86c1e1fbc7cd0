"""A draft outlasts its page and its session, and is merged with what a colleague does meanwhile."""

from dataclasses import replace

import pytest
from django.contrib.sessions.models import Session
from django.urls import reverse
from playwright.sync_api import expect

from stacks.models import SavedDraft, Stack
from stacks.operations.stacks.changes import Options, update_stack
from tests.browser.test_editor import apply, network_names
from tests.browser.test_every_page import findings
from tests.fixtures.browser import PASSWORD, PATIENCE
from tests.fixtures.stack import hot, source

pytestmark = pytest.mark.usefixtures("paced")

SHOP = hot("""
parameters: {title: {type: string}, password: {type: string, hidden: true}}
resources:
  front: {type: OS::Neutron::Net, properties: {name: {get_param: title}}}
  back: {type: OS::Neutron::Net, properties: {name: back}}
  store: {type: OS::Neutron::Net, properties: {name: store}}
  kept: {type: OS::Heat::Value, properties: {value: {get_param: password}}}
""")
GIVEN = {"title": "front", "password": "hunter22"}


def shows(page, text):
    expect(page.get_by_text(text)).to_be_visible(timeout=PATIENCE)


def value(page, name):
    return page.locator(f'[name="{name}"]').input_value()


def test_a_new_stack_outlasts_back_a_sidebar_link_and_the_session(visitor, stack, cloud):
    page = visitor.page
    visitor.click("New stack")
    visitor.write(SHOP)
    page.get_by_label("Name", exact=True).fill("shop")
    page.get_by_label("title").fill("first")
    page.get_by_label("password").fill("hunter22")
    visitor.click("Preview")
    visitor.sees("Create shop")

    page.go_back()
    shows(page, "This is the draft that you left")
    assert [value(page, name) for name in ("name", "text", "parameter:title")] == ["shop", SHOP, "first"]
    assert "hunter22" not in page.content()

    page.get_by_label("Tags").fill("blue")
    visitor.click("Stacks", ".nav")
    visitor.click("New stack")
    assert value(page, "tags") == "blue"

    Session.objects.all().delete()
    page.get_by_label("title").fill("second")
    visitor.click("Preview")
    shows(page, "Your session has ended")
    assert findings(visitor) == []
    with page.expect_popup() as popup:
        visitor.click("Sign in again")
    popup.value.get_by_label("Username").fill("ada")
    popup.value.get_by_label("Password").fill(PASSWORD)
    with popup.value.expect_navigation():
        popup.value.get_by_role("button", name="Sign in").click()
    popup.value.close()
    shows(page, "Draft saved")
    # A save that crosses the sign-in has the old token, and is tried again.
    visitor.errors[:] = [error for error in visitor.errors if "403" not in error]

    Session.objects.all().delete()
    visitor.click("Preview")
    visitor.sign_in("ada", PASSWORD)
    visitor.click("New stack")
    visitor.click("Preview")
    visitor.click("Create the stack")
    stack.id = Stack.objects.get(name="shop", tags=["blue"]).id
    assert stack.finish() == "CREATE_COMPLETE"
    assert (network_names(cloud), stack["kept"].values["value"]) == (["back", "second", "store"], "hunter22")
    assert not SavedDraft.objects.exists()


def test_two_windows_do_not_save_over_each_other_and_a_draft_can_be_discarded(visitor, stack):
    stack.create(SHOP, parameters=GIVEN)
    page = visitor.page
    visitor.go(reverse("update", args=[stack.id]))
    with page.expect_popup() as popup:
        page.evaluate("open(location.href)")
    other = popup.value
    other.wait_for_load_state()
    other.get_by_label("title").fill("there")
    shows(other, "Draft saved")

    page.get_by_label("title").fill("here")
    shows(page, "You have another draft")
    other.reload()
    assert value(other, "parameter:title") == "there"
    visitor.click("Keep this one instead")
    page.reload()
    assert value(page, "parameter:title") == "here"

    page.get_by_text("Discard the draft").press("Enter")
    visitor.click("Discard it for good")
    assert (value(page, "parameter:title"), SavedDraft.objects.count()) == ("front", 0)


def test_a_colleagues_update_is_shown_and_merged(visitor, stack, cloud):
    def bob_updates(template, tags):
        given = source(template, parameters=GIVEN | {"password": "bobs-secret"})
        update_stack(replace(stack.actor, name="bob"), stack.row, given, Options(tags=tags))
        stack.finish()

    stack.create(SHOP, parameters=GIVEN)
    page = visitor.page
    visitor.go(reverse("update", args=[stack.id]))
    theirs = SHOP.replace("name: back", "name: bobs-back").replace("name: store", "name: bobs-store")
    bob_updates(theirs, [])
    visitor.write(SHOP.replace("name: store", "name: adas-store"))
    page.get_by_label("title").fill("adas-front")
    shows(page, "bob took web from revision 1 to 2 after your draft began")

    visitor.click("Preview")
    visitor.sees("+       name: bobs-back", "#their-change")
    visitor.sees("1 conflict", "#conflicts")
    expect(page.locator(".side-text")).to_have_text(["name: adas-store", "name: bobs-store"])
    assert "bobs-secret" not in page.content() and findings(visitor) == []
    page.get_by_label("Keep mine").press("Space")
    page.get_by_label("Keep mine").press("Enter")
    visitor.sees("The merge is done")

    visitor.click("Preview")
    bob_updates(theirs, ["bobs"])
    visitor.click("Update the stack")
    visitor.sees("bob took web from revision 2 to 3", "#news")
    visitor.click("Merge into my draft")
    apply(visitor, stack)

    assert network_names(cloud) == ["adas-front", "adas-store", "bobs-back"]
    assert (stack["kept"].values["value"], stack.row.tags) == ("bobs-secret", ["bobs"])
