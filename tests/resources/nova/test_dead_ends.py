"""Updates and repairs of servers and volumes reach their goal, on a sandbox that shows its passing states."""

import pytest

from stacks.operations import leftovers
from stacks.operations.repairs import Request, diagnose, make_repair
from stacks.operations.stacks import actions, changes
from tests.processes.services import wait_for
from tests.resources.nova.scenery import until
from tests.resources.nova.stories import ATTACHED, LAN, ON_ROOT, holders, template

PORT = "port: {type: OS::Neutron::Port, depends_on: subnet, properties: {network: @net}}"
HOLDING = {
    "a port": (*LAN, PORT, ATTACHED[0].replace("allocate_network: none", "port: @port")),
    "an address": (*LAN, ATTACHED[0].replace("allocate_network: none", "{subnet: @subnet, fixed_ip: 10.46.0.9}")),
    "a boot volume": ON_ROOT,
}


@pytest.fixture(autouse=True)
def paced(sandbox_server, monkeypatch):
    monkeypatch.setattr(sandbox_server.app, "pace", 0.05)
    monkeypatch.setattr("stacks.engine.runtime.lease.LONGEST_HELD_WAIT", 0.1)


def test_two_servers_swap_volumes(stack, cloud):
    def plugged(*disks):
        plug = ATTACHED[2].replace("properties: {", "properties: {mountpoint: /dev/vdb, ")
        return template(
            *(ATTACHED[0].replace("server:", f"s{n}:") for n in (0, 1)),
            *(ATTACHED[1].replace("disk:", f"{disk}:") for disk in "vw"),
            *(
                plug.replace("plug:", f"p{n}:").replace("@server", f"@s{n}").replace("@disk", f"@{disks[n]}")
                for n in (0, 1)
            ),
        )

    stack.create(plugged("v", "w"))
    ids = stack.ids()

    for disks in ("wv", "vw"):
        assert stack.update(plugged(*disks)) == "UPDATE_COMPLETE", stack.reason
        assert [holders(cloud, ids[disk]) for disk in disks] == [[ids["s0"]], [ids["s1"]]]


@pytest.mark.parametrize(("old", "new"), [("m1.tiny", "m1.small"), ("cirros", "newer")], ids=["resize", "rebuild"])
@pytest.mark.parametrize("disk", ["size: 2", "size: 2, read_only: true"])
def test_a_server_and_its_volume_change_in_one_update(stack, cloud, old, new, disk):
    cloud.add("image", name="newer")
    stack.create(template(*ATTACHED))
    ids = stack.ids()

    assert stack.update(template(*ATTACHED).replace(old, new).replace("size: 1", disk)) == "UPDATE_COMPLETE", (
        stack.reason
    )

    assert (stack.ids(), holders(cloud, ids["disk"])) == (ids, [ids["server"]])


def test_a_shared_volume_is_attached_to_three_servers_and_detached_from_them_at_once(stack, cloud):
    kind = cloud.add("volume_type", admin=True, name=f"shared-{cloud.tenant}", extra_specs={"multiattach": "<is> True"})
    base = [ATTACHED[0].replace("server:", f"s{n}:") for n in range(3)]
    base += [ATTACHED[1].replace("size: 1", f"size: 1, volume_type: {kind}")]
    plugs = [ATTACHED[2].replace("plug:", f"p{n}:").replace("@server", f"@s{n}") for n in range(3)]

    assert stack.create(template(*base, *plugs)) == "CREATE_COMPLETE", stack.reason
    assert sorted(holders(cloud, stack["disk"].physical_id)) == cloud.ids("server")
    assert stack.update(template(*base)) == "UPDATE_COMPLETE", stack.reason

    assert holders(cloud, stack["disk"].physical_id) == []
    stack.delete()
    cloud.remove("volume_type", kind, admin=True)


def get_stuck(stack, cloud, resources):
    """Replace the server with one that stays in BUILD, cancel, and return the id of that one."""
    stack.create(template(*resources))
    cloud.fault("POST", "/servers", "stall", count=1)
    stack.update(template(*resources).replace("flavor:", "user_data: new, flavor:"), wait=False)
    until(lambda: stack.work(longest_wait=0.1) and cloud.find("server", status="BUILD"))
    stack.do(changes.cancel, rollback=False)
    return cloud.find("server", status="BUILD")[0]["id"]


@pytest.mark.parametrize(
    ("holds", "repair"),
    [
        *(("a port", name) for name in ("retry", "roll-back", "mark-unhealthy", "force-recover", "force-revert")),
        *(("a boot volume", name) for name in ("retry", "roll-back", "delete")),
        ("an address", "roll-back"),
    ],
)
def test_every_repair_gets_past_a_server_that_is_stuck_building(stack, cloud, holds, repair):
    stuck, volumes = get_stuck(stack, cloud, HOLDING[holds]), cloud.ids("volume")
    offers = {offer.request.name: offer.request for offer in diagnose(stack.actor, stack.row).offers}
    offers.setdefault("mark-unhealthy", Request("mark-unhealthy", paths=("server",), go_on=True))

    if repair == "delete":
        assert (stack.delete(), cloud.everything()) == ("DELETE_COMPLETE", {})
        return
    stack.do(make_repair, offers[repair], "it is stuck")
    if repair.startswith("force"):  # these change only the records
        stack.retry()

    assert stack.row.full_status.endswith("_COMPLETE"), stack.reason
    [server] = cloud.find("server")
    assert (server["status"], cloud.get("server", stuck), cloud.ids("volume")) == ("ACTIVE", None, volumes)
    assert all(holders(cloud, volume) == [server["id"]] for volume in volumes)
    assert cloud.ports_of(server["id"]) == cloud.ids("port")


def test_a_server_made_again_by_hand_is_relinked_with_its_volume_still_attached(stack, cloud):
    stack.create(template(*ATTACHED))
    disk = stack["disk"].physical_id
    cloud.remove("server", stack["server"].physical_id)
    server = cloud.add("server")
    until(lambda: cloud.get("server", server)["status"] == "ACTIVE")
    cloud.call(
        "POST", f"{cloud.path('server', server)}/os-volume_attachments", {"volumeAttachment": {"volumeId": disk}}
    )
    until(lambda: holders(cloud, disk))
    stack.do(make_repair, Request("relink", paths=("server",), physical_id=server), "made by hand")
    cloud.clear_calls()

    assert stack.update(template(*ATTACHED)) == "UPDATE_COMPLETE", stack.reason

    assert (cloud.ids("server"), holders(cloud, disk)) == ([server], [server])
    assert not [call for call in cloud.writes() if "os-volume_attachments" in call]


def test_an_attachment_that_was_undone_by_hand_is_deleted_without_a_call(stack, cloud):
    stack.create(template(*ATTACHED))
    ids = stack.ids()
    cloud.call("DELETE", f"{cloud.path('server', ids['server'])}/os-volume_attachments/{ids['disk']}")
    wait_for(lambda: cloud.get("volume", ids["disk"])["status"] == "available", "the detach")
    cloud.clear_calls()

    assert stack.update(template(*ATTACHED[:2])) == "UPDATE_COMPLETE"

    assert (cloud.writes(), holders(cloud, ids["disk"])) == ([], [])


def test_a_server_and_its_volume_are_saved_and_restored_in_place(stack, cloud):
    stack.create(template(*ATTACHED))
    ids, snapshot = stack.ids(), actions.take_snapshot(stack.actor, stack.row)
    assert stack.finish() == "SNAPSHOT_COMPLETE", stack.reason

    assert stack.do(actions.restore_snapshot, snapshot.id) == "RESTORE_COMPLETE", stack.reason

    assert (stack.ids(), holders(cloud, ids["disk"])) == (ids, [ids["server"]])
    assert [cloud.get("server", ids["server"])["image"]["id"]] == cloud.ids("image")
    assert (stack.delete(), cloud.everything()) == ("DELETE_COMPLETE", {})


def test_a_server_on_a_volume_of_its_own_is_saved_restored_and_deleted(stack, cloud):
    stack.create(template(ON_ROOT[1].replace("volume_id: @root", "image: cirros, volume_size: 1")))
    old, snapshot = cloud.ids("volume"), actions.take_snapshot(stack.actor, stack.row)
    assert stack.finish() == "SNAPSHOT_COMPLETE", stack.reason

    assert stack.do(actions.restore_snapshot, snapshot.id) == "RESTORE_COMPLETE", stack.reason

    [used] = cloud.find("volume", status="in-use")
    assert ([used["snapshot_id"]], holders(cloud, used["id"])) == (cloud.ids("snapshot"), cloud.ids("server"))
    assert stack.delete() == "DELETE_COMPLETE", stack.reason
    until(lambda: cloud.everything() == {"volume": old})  # it had a snapshot when Nova tried to delete it
    [leftover] = stack.actor.project.leftovers.all()
    assert [leftover.physical_id] == old
    leftovers.remove(leftover.id)
    assert cloud.everything() == {}


SIZED = {
    "a server": "server: {type: OS::Nova::Server, properties: {image: cirros, flavor: %s, name: %s}}",
    "an instance": "server: {type: AWS::EC2::Instance, properties: "
    "{ImageId: cirros, InstanceType: %s, Tags: [{Key: name, Value: %s}]}}",
}


@pytest.mark.parametrize("sized", SIZED.values(), ids=SIZED)
def test_a_flavor_below_the_one_that_a_server_was_built_with_stops_an_update_and_not_a_rollback(stack, cloud, sized):
    cloud.add_network("10.47.0.0/24")
    small, large = template(sized % ("m1.tiny", "old")), template(sized % ("m1.small", "new"))
    stack.create(small)
    stack.mark("server")
    assert stack.update(large) == "UPDATE_COMPLETE"
    server = stack["server"].physical_id

    [stop] = [step for step in stack.preview(small).steps if step.action == "stop"]
    assert "from 20 GB to 1 GB" in stop.because
    assert stack.update(small) == "UPDATE_FAILED"
    assert stack.roll_back(1) == "ROLLBACK_COMPLETE", stack.reason

    row = cloud.get("server", server)
    assert (row["flavor"]["id"], row["metadata"].get("name", row["name"])) == ("2", "old")
    assert "stays as it is" in stack.row.operation.summary
    assert stack.check() == "CHECK_COMPLETE"


def test_a_rollback_moves_a_server_off_an_unrouted_subnet_that_its_floating_ip_cannot_reach(stack, cloud):
    def site(cidr, *more):
        return template(
            "net: {type: OS::Neutron::Net}",
            f"subnet: {{type: OS::Neutron::Subnet, properties: {{network: @net, cidr: {cidr}}}}}",
            "router: {type: OS::Neutron::Router, properties: {external_gateway_info: {network: public}}}",
            "interface: {type: OS::Neutron::RouterInterface, properties: {router: @router, subnet: @subnet}}",
            ATTACHED[0].replace("allocate_network: none", "network: @net"),
            "ip: {type: OS::Nova::FloatingIP}",
            "link: {type: OS::Nova::FloatingIPAssociation, properties: {server_id: @server, floating_ip: @ip}}",
            *more,
        )

    stack.create(site("10.40.0.0/24"))
    unrouted = "unrouted: {type: OS::Neutron::Subnet, properties: {network: @net, cidr: 10.20.0.0/25}}"
    assert stack.update(site("10.40.0.0/24", unrouted)) == "UPDATE_COMPLETE"
    assert stack.update(site("10.40.0.0/23", unrouted)) == "UPDATE_FAILED"  # Neutron takes the older subnet

    assert stack.roll_back(1) == "ROLLBACK_COMPLETE", stack.reason

    row = cloud.get("floatingip", stack["ip"].physical_id)
    assert cloud.get("port", row["port_id"])["device_id"] == stack["server"].physical_id
    assert row["fixed_ip_address"].startswith("10.40.0.")


def test_a_flavor_that_neither_a_server_nor_its_original_can_shrink_to_stops_the_update(stack, cloud):
    def sized(flavor, policy, *more):
        return template(ATTACHED[0].replace("m1.tiny", f"{flavor}, flavor_update_policy: {policy}"), *more)

    failing = "last: {type: OS::Heat::TestResource, depends_on: server, properties: {fail: true}}"
    stack.create(sized("m1.small", "REPLACE"))
    assert stack.update(sized("m1.medium", "REPLACE", failing)) == "UPDATE_FAILED"
    successor = stack["server"].physical_id

    assert stack.update(sized("m1.tiny", "RESIZE")) == "UPDATE_FAILED"

    assert (stack["server"].physical_id, "from 40 GB to 1 GB" in stack.reason) == (successor, True)
    assert sorted(server["flavor"]["id"] for server in cloud.find("server")) == ["2", "3"]
