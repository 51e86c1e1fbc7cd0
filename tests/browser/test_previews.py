"""A preview says what a change costs before it is confirmed, and what is confirmed is what happens."""

import json

import pytest
import yaml
from django.urls import reverse
from playwright.sync_api import expect

from stacks.operations.stacks import actions
from stacks.operations.stacks.protection import protect
from tests.browser.test_every_page import findings
from tests.fixtures.stack import hot

pytestmark = pytest.mark.usefixtures("paced")

SERVER = """
resources:
  server: {type: OS::Nova::Server, properties: {image: cirros, flavor: m1.tiny, networks: [allocate_network: none]}}
"""
REBUILT = SERVER.replace("cirros", "other")
DISK = "  %s: {type: OS::Cinder::Volume, properties: {size: %d}}\n"


@pytest.fixture
def preview(visitor, stack):
    def preview_update(template):
        visitor.go(reverse("update", args=[stack.id]))
        visitor.write(hot(template))
        visitor.click("Preview")

    return preview_update


def image_of(stack, cloud):
    return cloud.get("server", stack["server"].physical_id)["image"]["id"]


def test_a_rebuild_is_shown_to_lose_the_disk_and_to_interrupt(visitor, stack, cloud, preview):
    other = cloud.add("image", name="other")
    stack.create(SERVER)
    preview(REBUILT)

    visitor.sees("what is stored in server", "#losses")
    visitor.sees("takes server out of service", "#interruptions")
    visitor.sees("The rebuild wipes its disk", "[data-path=server]")
    visitor.click("Update the stack")
    assert (stack.finish(), image_of(stack, cloud)) == ("UPDATE_COMPLETE", other)


def test_an_update_that_protection_stops_is_shown_to_fail_and_going_back_is_recommended(visitor, stack, cloud, preview):
    cloud.add("image", name="other")
    stack.create(SERVER)
    stack.do(protect, on=True)
    preview(REBUILT)

    visitor.sees("It would stop at server", "#stops")
    visitor.click("Update the stack anyway")
    assert (stack.finish(), image_of(stack, cloud)) == ("UPDATE_FAILED", cloud.cirros)
    expect(visitor.page.locator("#diagnosis a.primary")).to_have_text("Roll back to revision 1")


def test_a_delete_is_shown_to_reach_a_record_that_was_added_by_hand(visitor, stack, cloud):
    stack.create("resources: {zone: {type: OS::Designate::Zone, properties: {name: shown.example., email: a@b.org}}}")
    by_hand = {"name": "www.shown.example.", "type": "A", "records": ["10.0.0.1"]}
    cloud.call("POST", f"/dns/v2/zones/{stack['zone'].physical_id}/recordsets", by_hand)
    visitor.go(reverse("delete", args=[stack.id]))

    visitor.sees("Through zone", "#reaches")
    visitor.sees("www.shown.example.", "[data-path=zone]")


def test_a_rollback_warns_that_a_volume_keeps_its_size(visitor, stack, cloud):
    stack.create(SERVER + DISK % ("disk", 1))
    volumes = cloud.ids("volume")
    stack.update(SERVER + DISK % ("disk", 2))
    visitor.go(reverse("roll-back", args=[stack.id]) + "?revision=1")

    visitor.sees("disk: size stays as it is")
    visitor.confirm("Roll back")
    assert (stack.finish(), cloud.ids("volume")) == ("ROLLBACK_COMPLETE", volumes)


def test_a_restore_names_all_that_it_overwrites_unless_protection_refuses_it(visitor, stack, cloud):
    stack.create(SERVER + DISK % ("disk", 1))
    saved = stack.ids()
    stack.do(actions.take_snapshot, "friday")
    stack.update(SERVER + DISK % ("disk", 1) + DISK % ("later", 1))
    stack.do(protect, "disk", on=True)
    visitor.go(reverse("snapshots", args=[stack.id]))
    visitor.click("Restore")
    visitor.sees("The restore is refused")
    expect(visitor.page.locator("#losses, #reason")).to_have_count(0)

    stack.do(protect, "disk", on=False)
    visitor.page.reload()
    visitor.sees("what is stored in disk, later and server", "#losses")
    visitor.confirm("Restore")
    assert (stack.finish(), stack.ids(), cloud.ids("volume")) == ("RESTORE_COMPLETE", saved, [saved["disk"]])


def test_a_stack_that_is_being_deleted_is_not_offered_an_update(visitor, stack):
    stack.create(SERVER)
    stack.delete(wait=False)
    visitor.go(reverse("stack", args=[stack.id]))
    expect(visitor.page.locator("#stack-actions > a")).to_have_text(["Cancel"])


SHOP = """
parameters: {key: {type: string, hidden: true, default: key-%(word)s}}
resources:
  group:
    type: OS::Heat::ResourceGroup
    properties:
      count: 1
      resource_def:
        type: OS::Nova::Server
        properties:
          image: cirros
          flavor: %(flavor)s
          networks: [allocate_network: none]
          metadata: {team: shop, stage: %(word)s, key: {get_param: key}}
  line: {type: OS::Heat::Value, properties: {value: %(start)s %(word)s end}}
  files: {type: OS::Heat::Value, properties: {value: [{path: /run.sh, content: "set -e\\necho %(word)s"}]}}
"""


def test_a_preview_shows_by_name_only_what_changes(visitor, stack, cloud, preview):
    before = {"flavor": "m1.tiny", "word": "test", "start": "opening" + " filler" * 200}
    stack.create(json.dumps(yaml.safe_load(hot(SHOP % before)), sort_keys=True))
    preview(SHOP % before)
    visitor.sees("No resource changes", "#preview")

    preview(SHOP % (before | {"flavor": "m1.small", "word": "live"}))
    page = visitor.page
    assert sorted(page.locator(".step strong").all_inner_texts()) == ["files", "group/0", "line"]
    parts = page.locator("[data-path='group/0'] .parts > div")
    expect(parts).to_have_text(["m1.tinym1.small", "stage testlive", "A part that holds a hidden value changes."])
    expect(page.locator("[data-path=line] ins")).to_have_text("…ler filler filler filler live end")
    expect(page.locator("[data-path=files] .diff code")).to_have_text(["set -e", "- echo test", "+ echo live"])
    assert findings(visitor) == []

    visitor.click("Update the stack")
    assert stack.finish() == "UPDATE_COMPLETE"
    assert cloud.get("server", stack["group/0"].physical_id)["metadata"]["stage"] == "live"
    visitor.go(reverse("compare", args=[stack.id]))
    visitor.sees("+           flavor: m1.small", ".diff")
    changed = "".join(page.locator(".diff :is(.added, .removed)").all_inner_texts())
    assert "cirros" not in changed and "key-test" not in page.content()
