"""What goes along with a step is shown, and what must stay does not go along."""

import json

import pytest

from stacks.models import Mention
from stacks.models.mention import digest
from stacks.operations.stacks import previews, protection
from stacks.plan.decide import Action
from tests.engine.templates import (
    BOOT_VOLUME,
    BOOTED,
    EMPTY,
    LAN,
    NET,
    ON_A_ROUTER,
    PORT,
)
from tests.fixtures.stack import shown_as_going


def test_a_subnet_made_by_hand_is_shown_to_go_with_its_network(stack, cloud):
    stack.create(NET)
    subnet = cloud.add("subnet", network_id=stack["net"].physical_id, cidr="10.9.0.0/24")
    preview = stack.preview(EMPTY)
    stack.update(EMPTY, confirmed=preview)
    assert cloud.get("subnet", subnet) or subnet in shown_as_going(preview)


def test_a_retained_port_does_not_go_with_its_router_interface_unconfirmed(stack, cloud):
    lan = LAN.replace("Net}", "Net, deletion_policy: Retain}").replace("Subnet,", "Subnet, deletion_policy: Retain,")
    port = PORT.removeprefix(LAN).replace("Port,", "Port, deletion_policy: Retain,")
    assert stack.create(lan + port + ON_A_ROUTER % "{get_resource: port}") == "CREATE_COMPLETE", stack.reason
    port_id = stack["port"].physical_id
    stack.delete()
    assert cloud.get("port", port_id), stack.reason


def test_an_external_port_does_not_go_with_its_router_interface_unconfirmed(stack, cloud):
    port = cloud.add_stray_port(cloud.add_network("10.9.0.0/24"))
    external = f"resources:\n  port: {{type: OS::Neutron::Port, external_id: {port}}}\n"
    assert stack.create(external + ON_A_ROUTER % "{get_resource: port}") == "CREATE_COMPLETE", stack.reason
    stack.update(external)
    assert cloud.get("port", port), stack.reason


def test_a_protected_server_that_was_once_seen_missing_and_is_back_is_not_deleted(stack, cloud):
    stack.create(LAN + BOOTED.replace("block_device_mapping_v2: [%s]", "image: cirros"))
    server = stack["server"].physical_id
    stack.do(protection.protect, "server", on=True)
    cloud.fault("GET", f"/servers/{server}", status=404)  # as between a soft delete and Nova's "restore"
    stack.check()
    cloud.clear_faults()
    assert stack["server"].health == "missing"
    stack.update(LAN)
    assert cloud.get("server", server), stack.reason


def test_a_loss_whose_id_came_from_a_hidden_parameter_can_be_confirmed(stack, cloud):
    volume = cloud.add("volume", imageRef=cloud.cirros)
    head = f"parameters: {{disk: {{type: string, hidden: true, default: {volume}}}}}\n"
    server = BOOTED % "{volume_id: {get_param: disk}, delete_on_termination: true}"
    assert stack.create(head + "resources:\n" + server) == "CREATE_COMPLETE", stack.reason
    stack.update(head + EMPTY, confirmed=stack.preview(head + EMPTY))
    assert cloud.ids("server") == [], stack.reason


def test_a_boot_volume_that_passes_to_the_successor_is_not_shown_as_lost(stack, cloud):
    template = BOOT_VOLUME + BOOTED % "{volume_id: {get_resource: boot}, delete_on_termination: true}"
    stack.create(template)
    volume, changed = stack["boot"].physical_id, template.replace("first", "second")
    preview = stack.preview(changed)
    assert stack.update(changed, confirmed=preview) == "UPDATE_COMPLETE"
    assert cloud.get("volume", volume) and volume not in shown_as_going(preview)


@pytest.mark.parametrize("sliced", [False, True], ids=["in one slice", "over many"])
def test_a_wanted_volume_that_went_with_its_server_is_made_again(stack, cloud, in_slices, sliced):
    stack.create(BOOT_VOLUME + BOOTED % "{volume_id: {get_resource: boot}}")
    volume, server = stack["boot"].physical_id, cloud.path("server", stack["server"].physical_id)
    by_hand = {"volumeAttachment": {"volumeId": volume, "delete_on_termination": True}}
    cloud.call("PUT", f"{server}/os-volume_attachments/{volume}", by_hand, version="compute 2.85")
    preview = stack.preview(BOOT_VOLUME)
    if sliced:
        in_slices()
    stack.update(BOOT_VOLUME, confirmed=preview)
    assert cloud.ids("volume") == [stack["boot"].physical_id], stack.reason
    assert [step.action for step in preview.changes if step.path == "boot"] == [Action.REPLACE]


def test_a_rebuild_in_a_group_whose_size_is_known_after_apply_is_not_shown_as_harmless(stack, cloud):
    template = """
resources:
  size: {type: OS::Neutron::Net, properties: {name: "1"}}
  group:
    type: OS::Heat::ResourceGroup
    properties: {count: {get_attr: [size, name]}, resource_def: {type: member.yaml}}
"""
    server = BOOTED.replace("block_device_mapping_v2: [%s]", "image: cirros").replace(
        "Server", "Server\n    deletion_policy: Retain"
    )
    assert stack.create(template, files={"member.yaml": "resources:\n" + server}) == "CREATE_COMPLETE", stack.reason
    image = cloud.add("image", name="other")
    larger, files = template.replace('"1"', '"2"'), {"member.yaml": "resources:\n" + server.replace("cirros", image)}
    old, preview = stack["group/0/server"].physical_id, stack.preview(larger, files=files)
    stack.update(larger, files=files, confirmed=preview)
    assert cloud.get("server", old)["image"]["id"] != image or old in shown_as_going(preview), stack.reason


def test_a_hidden_zone_name_is_not_shown_in_lower_case(stack):
    template = """
parameters: {name: {type: string, hidden: true, default: Merger.Example.}}
resources:
  zone: {type: OS::Designate::Zone, properties: {name: {get_param: name}, email: a@example.org}}
"""
    assert stack.create(template) == "CREATE_COMPLETE", stack.reason
    stack.mark("zone")
    shown = json.dumps(previews.plan_data(stack.preview(template.replace("  zone:", "  dns:"))), default=str)
    assert "merger.example" not in shown.lower()


def test_a_hidden_key_name_is_not_in_the_index_of_mentions(stack, cloud):
    cloud.add("keypair", name="guessable")
    server = BOOTED.replace("block_device_mapping_v2: [%s]", "image: cirros\n      key_name: {get_param: key}")
    head = "parameters: {key: {type: string, hidden: true, default: guessable}}\nresources:\n"
    assert stack.create(head + server) == "CREATE_COMPLETE", stack.reason
    assert not Mention.objects.filter(key=digest("guessable")).exists()
