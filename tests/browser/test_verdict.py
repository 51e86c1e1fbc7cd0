"""The header, the diagnosis, the list and the Repair page tell of one state, and what they recommend helps."""

import pytest
from django.urls import reverse
from django_q.models import OrmQ
from playwright.sync_api import expect

from stacks.models import Leftover
from stacks.operations import leftovers
from stacks.operations.repairs import Request, make_repair
from stacks.operations.stacks import actions
from tests.browser.test_every_page import AXE, FINDINGS
from tests.engine.templates import ATTACHED, FAILING, LAN, NET, SERVER
from tests.fixtures.stack import DrivenStack

pytestmark = pytest.mark.usefixtures("paced")

NAMED = "resources:\n  net: {type: OS::Neutron::Net, properties: {name: %s}}\n"
GROUP = "resources: {all: {type: OS::Heat::ResourceGroup, properties: {count: 2, resource_def: {type: %s}}}}"


def look(visitor, stack, *badges, attention):
    """Asserts the badges and counts on the list and on the stack's page, and stays on that."""
    page = visitor.page
    visitor.go("/")
    expect(page.locator(f"#stack-{stack.id} .status")).to_have_text(list(badges))
    visitor.sees(f"Need attention {min(attention, 1)}")
    visitor.go(reverse("stack", args=[stack.id]))
    expect(page.locator("#stack-state .status")).to_have_text(list(badges))
    visitor.sees(f"Need attention {attention}", "#resources")
    expect(page.locator("#diagnosis")).to_have_count(min(attention, 1))


def take(visitor, stack, offer, button, within="#recommended"):
    visitor.click(offer, within)
    visitor.confirm(button)
    return stack.finish()


def repair(stack, name, *paths, **fields):
    return stack.do(make_repair, Request(name, paths, **fields), "because")


def test_a_failed_update_outlasts_a_check_and_a_force_revert_says_what_it_left(visitor, stack, cloud):
    stack.create(NAMED % "old")
    net = stack["net"].physical_id
    assert stack.update(NAMED % "new" + FAILING % "net") == "UPDATE_FAILED"
    assert stack.check().startswith("CHECK_")
    look(visitor, stack, "Update failed", "Needs repair", attention=1)
    visitor.sees("The update failed at gate", "#headline")

    repair(stack, "force-revert", revision=1)
    look(visitor, stack, "Rolled back", "Needs an update", attention=2)
    stack.check()
    visitor.go(reverse("troubled"))
    visitor.sees("Needs an update", f"#stack-{stack.id}")
    visitor.click("web")
    expect(visitor.page.locator("#diagnosis .drift tbody tr > *")).to_have_text(["name", "old", "new"])

    assert take(visitor, stack, "Update to revision 1", "Update") == "UPDATE_COMPLETE"
    look(visitor, stack, "Updated", "Healthy", attention=0)
    assert cloud.get("network", net)["name"] == "old"


def test_a_check_after_a_skip_or_a_move_gives_the_reason_until_it_is_mended(visitor, stack, cloud):
    stack.create(NET)
    net = stack["net"].physical_id
    repair(stack, "skip", "net")
    assert stack.check() == "CHECK_FAILED"
    look(visitor, stack, "Checked", "Needs an update", attention=1)
    visitor.sees("The template has it, and the stack has no record of it", "#diagnosis")
    repair(stack, "relink", "net", physical_id=net)
    look(visitor, stack, "Checked", "Healthy", attention=0)

    repair(stack, "move", "net", to="lan")
    stack.check()
    look(visitor, stack, "Checked", "Needs an update", attention=1)
    visitor.sees("It was moved from net", "#diagnosis")
    take(visitor, stack, "Undo", "Undo", "#diagnosis")
    look(visitor, stack, "Checked", "Healthy", attention=0)
    assert cloud.ids("network") == [net] == [stack["net"].physical_id]


def test_a_create_that_is_stuck_or_has_failed_is_not_healthy(visitor, stack, cloud):
    cloud.fault("POST", "/servers", "stall")
    stack.create(SERVER, wait=False)
    while stack.row.busy and not cloud.ids("server"):
        stack.work(longest_wait=0)
    look(visitor, stack, "Creating", "Not known yet", attention=0)

    stack.do(actions.force_recover)
    assert cloud.get("server", *cloud.ids("server"))["status"] == "BUILD"
    look(visitor, stack, "Create stopped", "Needs repair", attention=1)
    expect(visitor.page.locator("[data-path=server]")).not_to_contain_text("Healthy")

    (failed := DrivenStack(stack.actor, "failed")).create(NET + FAILING % "net")
    visitor.go(reverse("snapshots", args=[failed.id]))
    expect(visitor.page.locator("#stack-state .status")).to_have_text(["Create failed", "Needs repair"])
    expect(visitor.page.get_by_role("button", name="Take a snapshot")).to_be_disabled()


def test_a_missing_external_resource_is_not_put_back(visitor, stack, cloud):
    external = "resources: {net: {type: OS::Neutron::Net, external_id: %s}}"
    stack.create(external % (gone := cloud.add("network")))
    cloud.remove("network", gone)
    stack.check()
    look(visitor, stack, "Checked", "Missing", attention=1)
    expect(visitor.page.locator("#diagnosis")).not_to_contain_text("Put things back")
    visitor.sees("Give it another external_id", "#advice")
    visitor.page.evaluate(AXE)
    assert visitor.page.evaluate(FINDINGS, {}) == []

    visitor.click("Edit the template", "#advice")
    assert visitor.page.url.endswith(reverse("update", args=[stack.id]))
    assert stack.update(external % (other := cloud.add("network"))) == "UPDATE_COMPLETE"
    look(visitor, stack, "Updated", "Healthy", attention=0)
    assert cloud.ids("network") == [other]


def test_relinking_leads_on_for_a_broken_attached_volume_and_a_lost_server(visitor, stack, cloud):
    stack.create(SERVER + ATTACHED + "outputs: {server: {value: {get_resource: server}}}")
    before = stack.ids()
    cloud.tamper("volume", before["data"], status="error")
    stack.check()
    look(visitor, stack, "Checked", "Broken", attention=1)
    expect(visitor.page.locator("#recommended")).to_have_count(0)

    repair(stack, "relink", "data", physical_id=(restored := cloud.add("volume")))
    look(visitor, stack, "Checked", "Needs an update", attention=1)
    assert take(visitor, stack, "Update to revision 1", "Update") == "UPDATE_FAILED"
    visitor.go(reverse("stack", args=[stack.id]))
    assert take(visitor, stack, "Skip and retain", "Skip and retain") == "UPDATE_COMPLETE"
    assert [row["server_id"] for row in cloud.get("volume", restored)["attachments"]] == [before["server"]]
    assert cloud.get("volume", before["data"])

    cloud.remove("server", before["server"])
    repair(stack, "relink", "server", physical_id=(by_hand := cloud.add("server")))
    visitor.go(reverse("outputs", args=[stack.id]))
    visitor.sees(by_hand, "#stack-tab")


def test_a_member_that_is_marked_unhealthy_and_then_healthy_is_sound(visitor, stack):
    stack.create(GROUP % "OS::Neutron::Net")
    stack.mark("all/1")
    stack.check()
    look(visitor, stack, "Checked", "Marked unhealthy", attention=1)
    take(visitor, stack, "Mark healthy", "Mark healthy", "#diagnosis")
    look(visitor, stack, "Checked", "Healthy", attention=0)
    expect(visitor.page.locator("#resources")).not_to_contain_text("failed")


def test_the_audit_says_how_a_leftovers_delete_ended(visitor, stack, cloud):
    stack.create(LAN)
    junk = cloud.add_stray_port(stack["net"].physical_id)
    repair(stack, "skip", "subnet")
    leftover = Leftover.objects.get()

    def delete_it():
        leftovers.delete_leftover(stack.actor, leftover, "tidying")
        leftovers.remove(*OrmQ.objects.latest("id").task["args"])
        visitor.go(reverse("audit"))
        return visitor.page.locator("#audit tbody tr").first

    row = delete_it()
    expect(row.locator(".status")).to_have_text("Failed")
    expect(row).to_contain_text("The delete failed")
    assert cloud.ids("subnet") == [leftover.physical_id]
    cloud.remove("port", junk)
    expect(delete_it().locator(".status")).to_have_text("Succeeded")
    assert cloud.ids("subnet") == []
