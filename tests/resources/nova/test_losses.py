"""No disk, volume or address is lost unless the preview said so, and none under protection."""

import pytest

from resources.contract import Impact
from stacks.operations.repairs import Request, make_repair
from stacks.operations.stacks import actions, changes, previews
from stacks.operations.stacks.changes import Options
from stacks.operations.stacks.protection import protect
from tests.fixtures.stack import DrivenStack
from tests.resources.nova.scenery import until
from tests.resources.nova.stories import (
    ATTACHED,
    LAN,
    OFFLINE,
    ON_ROOT,
    holders,
    impacts,
    template,
)

IMAGED = f"server: {{type: OS::Nova::Server, properties: {{{OFFLINE}}}}}"
DISK = "disk: {type: OS::Cinder::Volume, properties: {%s}}"
FAILING = "bad: {type: OS::Heat::TestResource, depends_on: disk, properties: {fail: true}}"
ROUTED = (
    *LAN,
    "router: {type: OS::Neutron::Router, properties: {external_gateway_info: {network: public}}}",
    "link: {type: OS::Neutron::RouterInterface, properties: {router: @router, subnet: @subnet}}",
)
ONLINE = "server: {type: OS::Nova::Server, properties: {image: cirros, flavor: m1.tiny, networks: [{%s}]}}"


def test_a_rebuild_is_shown_as_a_loss_and_protection_stops_it(stack, cloud):
    stack.create(template(IMAGED))
    server, newer = stack["server"].physical_id, cloud.add("image", name="newer")
    rebuilt = template(IMAGED.replace("cirros", "newer"))

    assert impacts(stack.preview(rebuilt)) == {"server": {Impact.LOSES_DATA, Impact.INTERRUPTS}}
    stack.do(protect, on=True)
    assert stack.update(rebuilt) == "UPDATE_FAILED"
    assert cloud.get("server", server)["image"]["id"] == cloud.cirros

    assert stack.update(template(IMAGED.replace("m1.tiny", "m1.small"))) == "UPDATE_COMPLETE"
    stack.do(protect, on=False)
    assert stack.update(rebuilt) == "UPDATE_COMPLETE"
    assert cloud.get("server", server)["image"]["id"] == newer


def test_a_server_that_was_restored_by_hand_is_not_wiped_to_put_its_image_back(stack, cloud):
    stack.create(template(IMAGED))
    cloud.remove("server", stack["server"].physical_id)
    saved = cloud.add("image", name="last night")
    server = cloud.add("server", imageRef=saved)
    until(lambda: cloud.get("server", server)["status"] == "ACTIVE")
    stack.do(make_repair, Request("relink", paths=("server",), physical_id=server), "restored by hand")

    assert stack.update(template(IMAGED)) == stack.retry(converge=True) == "UPDATE_COMPLETE"

    assert (cloud.get("server", server)["image"]["id"], stack["server"].drift) == (saved, {"image": saved})
    assert stack.update(template(IMAGED.replace("cirros", saved))) == "UPDATE_COMPLETE"
    assert not [call for call in cloud.writes() if call.endswith("/action")]


def test_going_back_undoes_a_rebuild_that_was_cut_off(stack, cloud):
    stack.create(template(IMAGED))
    cloud.add("image", name="newer")
    cloud.fault("GET", "/ports", status=403)
    assert stack.update(template(IMAGED.replace("cirros", "newer"))) == "UPDATE_FAILED"
    cloud.clear_faults()
    assert cloud.get("server", stack["server"].physical_id)["image"]["id"] != cloud.cirros

    assert stack.roll_back() == "ROLLBACK_COMPLETE"

    assert cloud.get("server", stack["server"].physical_id)["image"]["id"] == cloud.cirros


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "availability_zone: nova"),
        ("availability_zone: ''", ""),
        ("image: cirros", "image: CIRROS"),
        ("image: cirros", ""),
    ],
)
def test_an_edit_that_describes_the_same_volume_keeps_it_there_and_back(stack, cloud, before, after):
    texts = [template(DISK % f"size: 1, {more}").replace("CIRROS", cloud.cirros) for more in (before, after)]
    stack.create(texts[0])
    disk = stack["disk"].physical_id

    for text in reversed(texts):
        assert impacts(stack.preview(text)) == {}
        assert stack.update(text) == "UPDATE_COMPLETE"
        assert cloud.ids("volume") == [disk]


def test_a_server_that_is_described_in_other_words_is_not_touched(stack, cloud):
    stack.create(template(IMAGED))
    words = f"image: {cloud.cirros}, availability_zone: nova, diskConfig: MANUAL, config_drive: false"
    cloud.clear_calls()

    assert stack.update(template(IMAGED.replace("image: cirros", words).replace("m1.tiny", "1"))) == "UPDATE_COMPLETE"

    assert cloud.writes() == []


def test_groups_that_are_written_down_also_apply_to_ports_that_come_later(stack, cloud):
    group, plain = cloud.add("security_group", name="web"), ONLINE % "subnet: @subnet"
    stack.create(template(*LAN, plain))
    server = stack["server"].physical_id
    cloud.change("port", *cloud.ports_of(server), security_groups=[group])
    written = plain.replace("networks:", "security_groups: [web], networks:")

    assert stack.update(template(*LAN, written)) == "UPDATE_COMPLETE"
    assert stack.update(template(*LAN, written.replace("[{", "[{subnet: @subnet}, {"))) == "UPDATE_COMPLETE"

    assert [port["security_groups"] for port in cloud.find("port", device_id=server)] == [[group]] * 2


@pytest.mark.parametrize("known", [True, False], ids=["as recorded", "extended by hand"])
def test_a_shrink_is_neither_previewed_nor_reported_as_done(stack, cloud, known):
    stack.create(template(DISK % f"size: {3 if known else 1}"))
    disk, smaller = stack["disk"].physical_id, template(DISK % "size: 2")
    if not known:
        cloud.act("volume", disk, "os-extend", {"new_size": 3})

    [step] = stack.preview(smaller).changes
    assert (step.action, "cannot shrink" in step.because) == ("stop", True)
    assert stack.update(smaller) == "UPDATE_FAILED"
    assert stack.roll_back() == "ROLLBACK_COMPLETE"

    assert cloud.get("volume", disk)["size"] == 3


def test_a_size_that_the_volume_once_had_is_no_shrink_to_report_as_done(stack):
    stack.create(template(DISK % "size: 1"))
    stack.update(template(DISK % "size: 2"))

    assert stack.update(template(DISK % "size: 1")) == "UPDATE_FAILED"


def test_going_back_leaves_a_volume_larger_and_that_is_no_drift(stack, cloud):
    stack.create(template(DISK % "size: 1"))
    assert stack.update(template(DISK % "size: 2", FAILING)) == "UPDATE_FAILED"

    assert stack.roll_back() == "ROLLBACK_COMPLETE"

    assert cloud.get("volume", stack["disk"].physical_id)["size"] == 2
    assert (stack.check(), stack["disk"].drift) == ("CHECK_COMPLETE", {})
    assert stack.update(template(DISK % "size: 1")) == "UPDATE_COMPLETE"


def test_going_back_while_a_volume_still_grows_is_no_drift_either(stack, cloud, monkeypatch):
    monkeypatch.setattr("stacks.engine.runtime.lease.LONGEST_HELD_WAIT", 0.05)
    stack.create(template(DISK % "size: 1"))
    cloud.fault("POST", "/volumes/*/action", "stall")
    stack.update(template(DISK % "size: 2"), wait=False)
    stack.work(longest_wait=0.05)

    stack.do(changes.cancel, rollback=True, wait=False)
    stack.work(longest_wait=0.05)
    cloud.clear_faults()

    assert stack.finish() == "ROLLBACK_COMPLETE"
    assert (stack.check(), stack["disk"].drift) == ("CHECK_COMPLETE", {})


def test_a_replacement_names_the_boot_volume_that_goes_with_the_server(stack, cloud):
    disks = "block_device_mapping_v2: [{image: cirros, volume_size: 1, delete_on_termination: true}]"
    server = IMAGED.replace("image: cirros", disks)
    stack.create(template(server))
    [root] = cloud.ids("volume")

    [step] = stack.preview(template(server.replace("flavor:", "user_data: new, flavor:"))).changes

    assert [effect.target for effect in step.effects if effect.impact is Impact.LOSES_DATA] == [root]


def test_a_boot_volume_that_passes_to_the_successor_is_not_shown_as_lost(stack):
    stack.create(template(*ON_ROOT))

    preview = stack.preview(template(*ON_ROOT).replace("flavor:", "user_data: new, flavor:"))

    assert [(step.path, step.action, step.loses_data) for step in preview.changes] == [("server", "replace", False)]


@pytest.mark.parametrize("policy", ["Delete", "Retain"])
def test_a_boot_volume_that_stays_does_not_go_with_its_server_unseen(stack, cloud, policy):
    root = ON_ROOT[0].replace("properties", f"deletion_policy: {policy}, properties")
    stack.create(template(root, ON_ROOT[1]))
    volume = stack["root"].physical_id

    stack.update(template(root)) if policy == "Delete" else stack.delete()

    assert cloud.get("volume", volume)


def test_a_server_does_not_take_another_stacks_volume_with_it(stack, actor, cloud):
    owner = DrivenStack(actor, "owner")
    owner.create(template(ON_ROOT[0]))
    volume = owner["root"].physical_id
    stack.create(template(ON_ROOT[1].replace("@root", volume)))

    stack.delete()

    assert cloud.get("volume", volume)


def test_a_restore_shows_the_disk_and_the_volume_that_it_overwrites(stack):
    stack.create(template(*ATTACHED))
    snapshot = actions.take_snapshot(stack.actor, stack.row)
    stack.finish()

    preview = previews.preview_stored(stack.row, actions.restore_operation(stack.row, snapshot.id))

    assert sorted(step.path for step in preview.changes if step.loses_data) == ["disk", "server"]


def test_a_boot_volume_is_restored_as_a_new_one_and_the_preview_says_so(stack, cloud):
    stack.create(template(*ON_ROOT))
    before, snapshot = stack.ids(), actions.take_snapshot(stack.actor, stack.row)
    stack.finish()

    preview = previews.preview_stored(stack.row, actions.restore_operation(stack.row, snapshot.id))
    assert {step.path: step.action for step in preview.changes} == {"root": "replace", "server": "replace"}
    assert stack.do(actions.restore_snapshot, snapshot.id, Options(confirmed=preview)) == "RESTORE_COMPLETE"

    assert cloud.ids("volume") == [stack["root"].physical_id] != [before["root"]]
    assert holders(cloud, stack["root"].physical_id) == cloud.ids("server")


def test_one_stack_does_not_take_over_anothers_attachment(stack, actor, cloud):
    stack.create(template(*ATTACHED))
    ids, rival = stack.ids(), DrivenStack(actor, "rival")
    same = ATTACHED[-1].replace("@server", ids["server"]).replace("@disk", ids["disk"])

    assert rival.create(template(same)) == "CREATE_FAILED"
    assert rival.delete() == "DELETE_COMPLETE"

    assert holders(cloud, ids["disk"]) == [ids["server"]]


HOLDING = {
    "nova": "hold: {type: OS::Nova::FloatingIPAssociation, properties: {server_id: @server, floating_ip: ADDRESS}}",
    "ec2": "hold: {type: AWS::EC2::EIPAssociation, properties: {InstanceId: @server, AllocationId: ADDRESS}}",
    "server": "hold: {type: OS::Heat::None}",
}


def holding(how, subnet, address):
    entry = f"subnet: {subnet}" + f", floating_ip: {address}" * (how == "server")
    return ONLINE % entry, HOLDING[how].replace("ADDRESS", address)


@pytest.mark.parametrize(("first", "second"), [("nova", "ec2"), ("ec2", "server"), ("server", "nova")])
def test_one_stack_does_not_take_anothers_floating_ip(stack, actor, cloud, first, second):
    address, rival = cloud.add("floatingip"), DrivenStack(actor, "rival")
    stack.create(template(*ROUTED, *holding(first, "@subnet", address)))

    assert rival.create(template(*holding(second, stack["subnet"].physical_id, address))) == "CREATE_FAILED"
    assert rival.delete() == "DELETE_COMPLETE"

    assert [cloud.get("floatingip", address)["port_id"]] == cloud.ports_of(stack["server"].physical_id)


def test_an_eip_that_leads_to_its_instance_is_not_taken_by_another_stack(stack, actor, cloud):
    eip = "eip: {type: AWS::EC2::EIP, properties: {InstanceId: @server}}"
    stack.create(template(*ROUTED, ONLINE % "subnet: @subnet", eip))
    ids = stack.ids()

    assert DrivenStack(actor, "rival").create(template(*holding("ec2", ids["subnet"], ids["eip"]))) == "CREATE_FAILED"

    assert [cloud.get("floatingip", ids["eip"])["port_id"]] == cloud.ports_of(ids["server"])


@pytest.mark.parametrize("how", HOLDING)
def test_a_replacement_keeps_an_address_that_another_stack_only_allocated(stack, actor, cloud, how):
    owner = DrivenStack(actor, "owner")
    owner.create(template(*ROUTED, "ip: {type: OS::Nova::FloatingIP}"))
    address = owner["ip"].physical_id
    text = template(*holding(how, owner["subnet"].physical_id, address))
    stack.create(text)
    replaced = text.replace("flavor:", "user_data: new, flavor:")

    assert stack.update(replaced, confirmed=stack.preview(replaced)) == "UPDATE_COMPLETE", stack.reason

    assert [cloud.get("floatingip", address)["port_id"]] == cloud.ports_of(stack["server"].physical_id)


def test_a_server_that_has_given_up_its_port_is_judged_by_the_groups_that_it_had(stack, cloud):
    group = "group: {type: OS::Neutron::SecurityGroup}"
    guarded = (ONLINE % "subnet: @subnet").replace("image:", "security_groups: [@group], image:")
    assert stack.create(template(*LAN, group, guarded)) == "CREATE_COMPLETE"
    old, wider = stack["server"].physical_id, template(*LAN, group, ONLINE % "subnet: @subnet").replace("/24", "/23")

    preview = stack.preview(wider)
    assert stack.update(wider, confirmed=preview) == "UPDATE_COMPLETE", stack.reason

    assert f"destroys {old}" in preview.allows
    assert [server["id"] for server in cloud.find("server")] == [stack["server"].physical_id] != [old]


def test_a_volume_that_is_detached_for_a_change_still_goes_with_its_server(stack, cloud):
    mapping = "block_device_mapping_v2: [{volume_id: @disk, boot_index: -1, delete_on_termination: true}]"
    server = f"server: {{type: OS::Nova::Server, properties: {{{OFFLINE}, {mapping}}}}}"
    assert stack.create(template(DISK % "size: 1", server)) == "CREATE_COMPLETE"

    assert stack.update(template(DISK % "size: 1, read_only: true", server)) == "UPDATE_COMPLETE", stack.reason

    [attached] = cloud.get("server", stack["server"].physical_id)["os-extended-volumes:volumes_attached"]
    assert attached == {"id": stack["disk"].physical_id, "delete_on_termination": True}
