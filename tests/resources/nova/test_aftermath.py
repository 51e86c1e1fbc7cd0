"""What a delete, a detach or a restore leaves of servers and volumes, on a sandbox that shows its passing states."""

import pytest

from resources.nova.servers.server import Server
from stacks.operations.stacks import actions
from tests.fixtures.stack import shown_as_going
from tests.resources.nova.scenery import until
from tests.resources.nova.stories import ATTACHED, LAN, ON_ROOT, holders, template

SERVER, DISK, PLUG = ATTACHED
ON_ITS_OWN = ON_ROOT[1].replace("volume_id: @root", "image: cirros, volume_size: 1")
WITH_DATA = SERVER.replace(
    "flavor:", "block_device_mapping_v2: [{volume_id: @disk, boot_index: -1, delete_on_termination: true}], flavor:"
)


@pytest.fixture(autouse=True)
def paced(sandbox_server, monkeypatch):
    monkeypatch.setattr(sandbox_server.app, "pace", 0.02)


def contents(cloud, method="GET"):
    return cloud.call(method, "/control/contents")["contents"]


def listed(stack):
    return [leftover.physical_id for leftover in stack.actor.project.leftovers.all()]


def status(cloud, server):
    return cloud.get("server", server)["status"]


def test_a_volume_that_a_server_made_to_last_is_listed_once_the_server_is_gone(stack, cloud):
    stack.create(template(ON_ITS_OWN.replace("true", "false")))

    assert stack.delete() == "DELETE_COMPLETE"

    assert listed(stack) == cloud.ids("volume") != []


def test_a_stacks_snapshot_does_not_keep_a_servers_volume_past_the_stacks_delete(stack, cloud, sandbox_server):
    stack.create(template(ON_ITS_OWN))
    assert stack.do(actions.take_snapshot) == "SNAPSHOT_COMPLETE"
    cloud.fault("DELETE", "/snapshots/*", "stall")

    stack.delete(wait=False)
    stack.work(longest_wait=0.05)
    cloud.clear_faults()

    assert (stack.finish(), cloud.everything(), listed(stack)) == ("DELETE_COMPLETE", {}, [])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ((DISK, WITH_DATA), (DISK, SERVER)),
        (ON_ROOT, (ON_ROOT[0], SERVER)),
        (ON_ROOT, ON_ROOT[:1]),
        ((ON_ROOT[0].replace("Volume,", "Volume, deletion_policy: Retain,"), ON_ROOT[1]), LAN[:1]),
    ],
    ids=["a data volume", "a boot volume", "with no successor", "retained"],
)
def test_a_volume_that_is_to_stay_is_spared_by_its_servers_delete(stack, cloud, before, after):
    stack.create(template(*before))
    [volume], old, data = cloud.ids("volume"), stack["server"].physical_id, contents(cloud, "POST")

    assert volume not in shown_as_going(stack.preview(template(*after)))
    assert stack.update(template(*after)) == "UPDATE_COMPLETE", stack.reason

    assert (cloud.get("server", old), contents(cloud)[volume]) == (None, data[volume])


def test_going_back_has_a_spared_volume_go_with_its_server_again(stack, cloud):
    stack.create(template(*ON_ROOT))
    server = stack["server"].physical_id
    cloud.fault("DELETE", "/servers/*", status=403)
    assert stack.update(template(ON_ROOT[0])) == "UPDATE_FAILED"
    cloud.clear_faults()

    assert stack.roll_back() == "ROLLBACK_COMPLETE"

    [held] = cloud.get("server", server)["os-extended-volumes:volumes_attached"]
    assert held["delete_on_termination"]


@pytest.mark.parametrize("in_place", [True, False], ids=["in place", "by a type that cannot restore twice"])
def test_a_snapshot_is_restored_a_second_time_whatever_else_has_changed(stack, cloud, monkeypatch, in_place):
    monkeypatch.setattr(Server, "restores_again", in_place)
    stack.create(template(*ATTACHED))
    ids, saved = stack.ids(), contents(cloud, "POST")
    snapshot = actions.take_snapshot(stack.actor, stack.row)
    stack.finish()
    stack.do(actions.restore_snapshot, snapshot.id)
    stack.update(template(SERVER, DISK.replace("size:", "name: other, size:"), PLUG))
    assert contents(cloud, "POST") != saved

    assert stack.do(actions.restore_snapshot, snapshot.id) == "RESTORE_COMPLETE", stack.reason

    now = stack.ids()
    assert (now["disk"], now["server"] == ids["server"]) == (ids["disk"], in_place)
    assert contents(cloud) == {now[path]: saved[ids[path]] for path in ("server", "disk")}
    assert holders(cloud, now["disk"]) == [now["server"]]


def test_a_server_that_was_stopped_for_a_detach_that_failed_runs_after_the_rollback(stack, cloud):
    stack.create(template(*ATTACHED))
    ids = stack.ids()
    cloud.tamper("server", ids["server"], status="ERROR")
    cloud.fault("DELETE", "/servers/*/os-volume_attachments/*", status=403)
    assert (stack.update(template(SERVER, DISK)), status(cloud, ids["server"])) == ("UPDATE_FAILED", "SHUTOFF")
    cloud.clear_faults()

    assert stack.roll_back() == "ROLLBACK_COMPLETE"

    assert (status(cloud, ids["server"]), holders(cloud, ids["disk"])) == ("ACTIVE", [ids["server"]])
    assert stack.check() == "CHECK_COMPLETE"


def test_a_server_that_gave_up_its_address_for_a_successor_that_failed_runs_again(stack, cloud):
    wired = template(*LAN, SERVER.replace("allocate_network: none", "{subnet: @subnet, fixed_ip: 10.46.0.9}"))
    stack.create(wired)
    server = stack["server"].physical_id
    cloud.tamper("server", server, status="ERROR")
    cloud.fault("POST", "/servers", status=403)

    assert stack.update(wired.replace("flavor:", "user_data: new, flavor:")) == "UPDATE_FAILED"

    assert (status(cloud, server), len(cloud.ports_of(server))) == ("ACTIVE", 1)


def test_a_server_that_was_stopped_to_detach_is_still_broken_until_a_person_has_seen_to_it(stack, cloud, monkeypatch):
    stack.create(template(*ATTACHED))
    server = stack["server"].physical_id
    cloud.tamper("server", server, status="ERROR")
    assert stack.update(template(SERVER, DISK)) == "UPDATE_COMPLETE"

    assert (stack.check(), stack["server"].health) == ("CHECK_FAILED", "broken")

    monkeypatch.setattr("resources.nova.api.STUCK_AFTER", -5)  # as if what follows were much later
    for action, reached in (("os-start", "ACTIVE"), ("os-stop", "SHUTOFF")):
        cloud.act("server", server, action)
        until(lambda reached=reached: status(cloud, server) == reached)
    assert stack.check() == "CHECK_COMPLETE"


@pytest.mark.parametrize("ours", [True, False], ids=["the stack's", "made by hand"])
def test_a_floating_ip_follows_its_server_to_a_new_port_if_the_stack_pointed_it_there(stack, cloud, ours):
    subnet = cloud.add("subnet", network_id=cloud.add_network(), cidr="10.47.0.0/24")
    cloud.add_router(subnet)
    address = cloud.add("floatingip")
    ends = f"server_id: @server, floating_ip: {address}"
    link = f"link: {{type: OS::Nova::FloatingIPAssociation, properties: {{{ends}}}}}"
    wired = template(SERVER.replace("allocate_network: none", f"{{subnet: {subnet}}}"), *[link] * ours)
    stack.create(wired)
    [old] = cloud.ports_of(server := stack["server"].physical_id)
    cloud.change("floatingip", address, port_id=old)

    other_mac = f"{subnet}, port_extra_properties: {{mac_address: 'fa:16:3e:00:00:21'}}"
    assert stack.update(wired.replace(subnet, other_mac)) == "UPDATE_COMPLETE", stack.reason

    [new] = cloud.ports_of(server)
    assert (new != old, cloud.get("floatingip", address)["port_id"]) == (True, new if ours else None)
