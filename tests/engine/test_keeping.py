"""Nothing that works is destroyed, let go of or made twice on the way."""

import pytest

from resources.neutron.networks.net import Net
from stacks.engine.task import process_stack
from stacks.operations.repairs import Request, make_repair
from stacks.operations.stacks import actions, changes
from stacks.operations.stacks.protection import protect
from tests.engine.templates import FAILING, LAN, SCALING, SERVER, VOLUME

ATTACHED = (
    SERVER
    + VOLUME.removeprefix("resources:\n")
    + """  mount:
    type: OS::Cinder::VolumeAttachment
    properties: {instance_uuid: {get_resource: server}, volume_id: {get_resource: volume}}
"""
)
BARE = "{flavor: 1, image: cirros, image_update_policy: REPLACE, networks: [allocate_network: none]}"
TWO_SERVERS = f"""resources:
  first: {{type: OS::Nova::Server, properties: {BARE}}}
  second: {{type: OS::Nova::Server, depends_on: first, properties: {BARE}}}
"""
REPLACED = SERVER.replace("flavor:", "user_data: new, flavor:")
EXTERNAL = "resources:\n  volume: {type: OS::Cinder::Volume, external_id: %s}\n"


def repair(stack, name, **fields):
    return stack.do(make_repair, Request(name, **fields), "because")


def test_replacing_an_attachment_leaves_the_volume_attached(stack, cloud):
    stack.create(ATTACHED)
    stack.mark("mount")
    assert stack.update(ATTACHED) == "UPDATE_COMPLETE"
    assert cloud.get("volume", stack["volume"].physical_id)["status"] == "in-use"


def test_protection_holds_when_a_resource_becomes_a_nested_stack(stack, cloud):
    stack.create(VOLUME)
    volumes = cloud.ids("volume")
    stack.do(protect, "volume", on=True)
    assert stack.update("resources: {volume: {type: inner.yaml}}", files={"inner.yaml": ""}) == "UPDATE_FAILED"
    assert cloud.ids("volume") == volumes


def test_protection_holds_against_reviving_what_was_there_before(stack, cloud):
    stack.create(SERVER)
    stack.update(REPLACED + FAILING % "server")
    server = stack["server"].physical_id
    stack.do(protect, "server", on=True)
    assert stack.roll_back() == "ROLLBACK_FAILED"
    assert cloud.ports_of(server) == [stack["port"].physical_id]


@pytest.mark.parametrize("template", [SERVER, REPLACED])
def test_a_protected_server_is_neither_moved_nor_stripped_by_a_rename(stack, cloud, template):
    stack.create(SERVER)
    before = stack.ids()
    stack.do(protect, "server", on=True)
    assert stack.update(template.replace("  server:", "  machine:")) == "UPDATE_FAILED"
    assert (stack.ids(), cloud.ports_of(before["server"])) == (before, [before["port"]])


def test_protection_reaches_an_operation_that_is_running(stack, cloud, monkeypatch):
    stack.create(VOLUME)
    volumes, create = cloud.ids("volume"), Net.create

    def protecting_meanwhile(*arguments):
        protect(stack.actor, stack.row, "volume", on=True)
        return create(*arguments)

    monkeypatch.setattr(Net, "create", protecting_meanwhile)
    assert stack.update(LAN) == "UPDATE_FAILED"
    assert cloud.ids("volume") == volumes


def test_an_update_of_a_stack_that_never_completed_is_not_rolled_back_to_nothing(stack, cloud):
    stack.create(VOLUME + FAILING % "volume")
    volumes = cloud.ids("volume")
    assert stack.update(VOLUME + FAILING % "volume", rollback=True) == "UPDATE_FAILED"
    stack.update(VOLUME, wait=False)
    assert stack.do(changes.cancel, rollback=True) == "UPDATE_FAILED"
    assert cloud.ids("volume") == volumes


def test_a_rollback_does_not_replace_a_volume_that_has_grown(stack, cloud):
    stack.create(VOLUME)
    volumes = cloud.ids("volume")
    stack.update(VOLUME.replace("size: 1", "size: 2") + FAILING % "volume", rollback=True)
    assert cloud.ids("volume") == volumes


def test_a_rollback_takes_back_what_the_failed_update_had_made_external(stack, cloud):
    stack.create(VOLUME)
    [volume] = cloud.ids("volume")
    assert stack.update(EXTERNAL % volume + FAILING % "volume", rollback=True) == "ROLLBACK_COMPLETE"
    assert (cloud.ids("volume"), stack["volume"].external) == ([volume], False)


def test_what_was_made_external_for_good_is_not_taken_back(stack, cloud):
    stack.create(VOLUME)
    [volume] = cloud.ids("volume")
    stack.update(EXTERNAL % volume)
    stack.roll_back(1)
    stack.delete()
    assert cloud.ids("volume") == [volume]


def test_an_external_resource_is_only_looked_at_on_a_retry_too(stack, cloud):
    template = "resources: {group: {type: OS::Neutron::SecurityGroup, external_id: %s}}"
    group = cloud.add("security_group", name="theirs")
    cloud.fault("GET", "/security-groups/*", status=403)
    assert stack.create(template % group) == "CREATE_FAILED"
    assert stack.retry() == "UPDATE_FAILED"
    cloud.clear_faults()
    assert (stack.retry(), cloud.writes()) == ("UPDATE_COMPLETE", [])


def test_retain_covers_what_the_same_update_replaces(stack, cloud):
    stack.create(VOLUME)
    [volume] = cloud.ids("volume")
    stack.mark("volume")
    stack.update(VOLUME.replace("properties:", "deletion_policy: Retain, properties:"))
    assert cloud.get("volume", volume)


@pytest.fixture
def half_restored(stack, cloud):
    """The servers from before a restore that replaced one of them and failed on the other."""
    stack.create(TWO_SERVERS)
    servers = cloud.ids("server")
    stack.do(actions.take_snapshot)
    cloud.fault("POST", "/servers", status=403, after=1)
    assert stack.do(actions.restore_snapshot, stack.row.snapshots.get().id) == "RESTORE_FAILED"
    assert stack["first"].physical_id not in servers
    cloud.clear_faults()
    return servers


def test_rolling_back_a_failed_restore_keeps_the_original_servers(stack, cloud, half_restored):
    assert stack.roll_back() == "ROLLBACK_COMPLETE"
    assert cloud.ids("server") == half_restored


def test_retrying_a_failed_restore_restores_the_rest(stack, cloud, half_restored):
    assert repair(stack, "retry") == "RESTORE_COMPLETE"
    restored = cloud.ids("server")
    assert (len(restored), set(restored) & set(half_restored)) == (2, set())
    assert (stack.update(TWO_SERVERS), cloud.ids("server")) == ("UPDATE_COMPLETE", restored)


def test_a_stack_does_not_scale_until_the_update_that_a_move_calls_for(stack, cloud):
    stack.create(VOLUME + SCALING)
    volumes = cloud.ids("volume")
    repair(stack, "move", paths=("volume",), to="data")
    stack.signal("grow")
    stack.finish()
    assert cloud.ids("volume") == volumes
    stack.update(VOLUME.replace("volume:", "data:") + SCALING)
    assert (cloud.ids("volume"), len(cloud.ids("network"))) == (volumes, 2)
    stack.signal("grow")
    stack.finish()
    assert (cloud.ids("volume"), len(cloud.ids("network"))) == (volumes, 3)


def test_a_request_that_is_turned_down_does_not_hide_a_failed_scaling(stack, cloud):
    stack.create(VOLUME + SCALING)
    cloud.fault("POST", "/networks", status=403)
    for _ in range(2):
        stack.signal("grow")
        assert stack.finish() == "UPDATE_FAILED"


def test_going_back_from_a_failed_delete_keeps_a_scaling_groups_members(stack, cloud):
    stack.create(VOLUME + SCALING)
    networks = cloud.ids("network")
    cloud.fault("DELETE", "/networks/*", status=403)
    assert stack.delete() == "DELETE_FAILED"
    cloud.clear_faults()
    assert (stack.roll_back(), cloud.ids("network")) == ("ROLLBACK_COMPLETE", networks)


@pytest.mark.parametrize("refused", [False, True])
def test_going_back_from_a_smaller_scaling_group_keeps_its_members(stack, cloud, refused):
    stack.create(VOLUME + SCALING)
    networks = cloud.ids("network")
    cloud.fault("DELETE", "/networks/*", status=403)
    smaller = VOLUME + SCALING.replace("desired_capacity: 2", "desired_capacity: 1")
    assert stack.update(smaller + ("" if refused else FAILING % "group")) == "UPDATE_FAILED"
    cloud.clear_faults()
    assert (stack.roll_back(), cloud.ids("network")) == ("ROLLBACK_COMPLETE", networks)


@pytest.mark.parametrize(("template", "kind"), [(VOLUME, "volume"), (SERVER, "server")])
def test_what_is_already_being_deleted_is_not_revived(stack, cloud, template, kind, monkeypatch):
    stack.create(template)
    [dying] = cloud.ids(kind)
    cloud.fault("DELETE", f"/{kind}s/*", "stall")
    monkeypatch.setattr("stacks.engine.runtime.lease.LONGEST_HELD_WAIT", 0)
    stack.delete(wait=False)
    process_stack(stack.id)
    stack.roll_back(wait=False)
    process_stack(stack.id)
    cloud.clear_faults()
    assert stack.finish() == "ROLLBACK_COMPLETE"
    assert cloud.ids(kind) == [stack[kind].physical_id] != [dying]


def test_a_failed_successor_under_another_name_gives_the_port_back(stack, cloud):
    stack.create(SERVER)
    before = stack.ids()
    cloud.fault("POST", "/servers", "error")
    assert stack.update(REPLACED.replace("  server:", "  machine:")) == "UPDATE_FAILED"
    assert cloud.ports_of(before["server"]) == [before["port"]]
