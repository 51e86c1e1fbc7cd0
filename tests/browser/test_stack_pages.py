"""Searching, paging and confirming, on the list and on a stack's pages."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from stacks.models import Stack
from stacks.operations.stacks.protection import protect
from stacks.operations.watching import scheduled_check
from stacks.web.stack import overview
from tests.engine.templates import LAN
from tests.fixtures.stack import DrivenStack, hot

pytestmark = pytest.mark.usefixtures("paced")

GROUP = (
    "resources: {group: {type: OS::Heat::ResourceGroup, properties: {count: 5, resource_def: {type: OS::Heat::None}}}}"
)


def search(visitor, text):
    """Returns the names of the rows that are found."""
    visitor.page.get_by_role("searchbox").fill(text)
    with visitor.page.expect_navigation():
        visitor.page.keyboard.press("Enter")
    return visitor.page.locator("tbody a.name").all_inner_texts()


def test_the_list_is_searched_by_tag_and_description_and_a_bulk_check_keeps_the_search(visitor, stack):
    stack.create("description: Sells socks")
    DrivenStack(stack.actor, "other").create("resources: {}")
    Stack.objects.filter(name="other").update(tags=["team-zulu"])
    visitor.go("/")

    found = [search(visitor, text) for text in ("socks", stack.id[:8], stack.id[:3], "zulu")]
    assert found == [["web"], ["web"], [], ["other"]]
    visitor.page.get_by_label("Tick other").check()
    visitor.click("Check ticked")
    visitor.sees("Started a check of 1 stack")
    expect(visitor.page.locator("tbody a.name")).to_have_text(["other"])


def test_a_resource_is_found_by_the_part_of_its_id_that_its_row_shows(visitor, stack):
    stack.create(LAN)
    visitor.go(reverse("stack", args=[stack.id]))
    net = stack["net"].physical_id
    assert [search(visitor, text) for text in (net[:8], net, net[-12:])] == [["net"], ["net"], []]


def test_the_second_page_of_a_group_begins_with_the_group(visitor, stack, monkeypatch):
    monkeypatch.setattr(overview, "PAGE_SIZE", 4)
    stack.create(GROUP)
    visitor.go(reverse("stack", args=[stack.id]) + "?page=2")
    expect(visitor.page.locator("tbody a.name")).to_have_text(["group", "3", "4"])


def test_a_scheduled_check_does_not_void_an_open_confirmation(visitor, stack, cloud):
    stack.create(LAN)
    visitor.go(reverse("delete", args=[stack.id]))
    scheduled_check(stack.id)
    stack.finish()
    visitor.confirm("Delete the stack")

    assert (stack.finish(), cloud.ids("network")) == ("DELETE_COMPLETE", [])


def test_a_protected_stack_is_not_offered_a_delete(visitor, stack):
    stack.create(LAN)
    stack.do(protect, "net", on=True)
    visitor.go(reverse("stack", args=[stack.id]))
    visitor.page.locator("#more-actions summary").click()

    expect(visitor.page.get_by_role("link", name="Delete", exact=True)).to_have_count(0)
    visitor.click("Protected from deletion")
    visitor.sees("Stop protecting")


def test_a_preview_shows_only_the_changed_lines_of_a_script_and_no_two_equal_masks(visitor, stack):
    template = hot(
        """
    parameters: {key: {type: string, hidden: true}}
    resources:
      script: {type: OS::Heat::Value, properties: {value: "%s"}}
      secret: {type: OS::Heat::Value, properties: {value: {get_param: key}}}
    """.replace("%s", "\\n".join(f"step-{n}" for n in range(40)))
    )
    stack.create(template, parameters={"key": "first-secret"})
    visitor.go(reverse("update", args=[stack.id]))
    visitor.write(template.replace("step-20", "step-twenty"))
    visitor.page.get_by_label("key", exact=True).fill("second-secret")
    visitor.click("Preview")

    lines = ["step-18", "step-19", "- step-20", "+ step-twenty", "step-21", "step-22"]
    expect(visitor.page.locator("[data-path=script] .diff code")).to_have_text(lines)
    visitor.sees("A part that holds a hidden value changes", "[data-path=secret]")
