import base64
import uuid
from dataclasses import replace

import pytest

from resources.contract import Change, Failure, Health, InUse, NotFound, Unreachable
from resources.registry import all_types
from resources.values import UNKNOWN, has_secret
from tests.resources.nova.scenery import (
    OFFLINE,
    PUBLIC_KEY,
    SERVER,
    SMALL,
    Tapped,
    act,
    sandbox_only,
    server_row,
    until,
    volume_row,
)

KIND = all_types()[SERVER]
ROOT = {"flavor": "m1.tiny", "networks": OFFLINE["networks"]}


def snapshot_of(bench, server):
    """What the snapshot keeps. It is not the record's own data."""
    taker = replace(server, thing=replace(server.thing, data={}))
    return bench.run(taker, lambda ctx: KIND.snapshot(ctx, server.thing)).thing.data


def test_nova_accepts_every_boot_option(bench):
    key = bench.create("OS::Nova::KeyPair", {"name": f"key-{uuid.uuid4()}", "public_key": PUBLIC_KEY}).id
    group = bench.create("OS::Nova::ServerGroup", {"policies": ["soft-affinity"]})
    options = {"key_name": key, "admin_pass": "s3cret", "config_drive": True, "diskConfig": "AUTO", "tags": ["a"]}
    hints = {"scheduler_hints": {"group": group.id}, "personality": {"/etc/motd": "hi"}, "availability_zone": "nova"}

    server = bench.create(SERVER, {**OFFLINE, **options, **hints})

    row = server_row(bench, server)
    assert (row["key_name"], row["config_drive"], row["OS-DCF:diskConfig"]) == (key, "True", "AUTO")
    assert bench.attribute(group, "show")["members"] == [server.id]
    assert bench.attribute(server, "tags") == bench.attribute(server, "show")["tags"] == ["a"]
    assert bench.drift(server) == {}


def test_stopped_is_not_broken_and_suspending_leaves_it_stopped(bench):
    server = bench.create(SERVER, OFFLINE)
    bench.run(server, lambda ctx: KIND.suspend(ctx, server.thing))
    assert server_row(bench, server)["status"] == "SUSPENDED"
    bench.run(server, lambda ctx: KIND.resume(ctx, server.thing))
    assert server_row(bench, server)["status"] == "ACTIVE"

    act(bench, server, "os-stop")
    until(lambda: server_row(bench, server)["status"] == "SHUTOFF")
    bench.run(server, lambda ctx: KIND.suspend(ctx, server.thing))

    assert server_row(bench, server)["status"] == "SHUTOFF"
    assert bench.drift(server) == {}


def test_a_server_is_missing_as_soon_as_its_delete_is_accepted(bench):
    server = bench.create(SERVER, OFFLINE)

    bench.cloud.call("compute", "DELETE", f"/servers/{server.id}")

    assert bench.observe(server).health is Health.MISSING


def test_going_back_reverts_a_resize_that_was_never_confirmed(bench):
    server = bench.create(SERVER, OFFLINE)
    Tapped(server).cut("POST", "/action", delivered=True)
    with pytest.raises(Unreachable):
        bench.update(server, {**OFFLINE, "flavor": "m1.small"})

    bench.update(server, OFFLINE, "flavor")

    row = server_row(bench, server)
    assert (row["status"], row["flavor"]["id"]) == ("ACTIVE", "1")


def test_new_user_data_rebuilds_once_and_doubt_alone_never_does(bench):
    properties = {**OFFLINE, "user_data_format": "RAW", "user_data": "old", "user_data_update_policy": "REBUILD"}
    server = bench.create(SERVER, properties)
    tap = Tapped(server)

    in_doubt = bench.change(server, properties, "user_data", "image")
    bench.run(server, lambda ctx: KIND.update(ctx, server.thing, in_doubt))
    assert tap.sent("rebuild") == []
    bench.update(server, {**properties, "user_data": "new"})

    assert [base64.b64decode(body["user_data"]) for body in tap.sent("rebuild")] == [b"new"]
    assert server_row(bench, server)["status"] == "ACTIVE"


def test_a_snapshot_is_restored_by_a_rebuild_and_can_be_deleted(bench):
    server = bench.create(SERVER, OFFLINE)
    saved = snapshot_of(bench, server)

    bench.update(server, KIND.restored(OFFLINE, saved))
    assert server_row(bench, server)["image"]["id"] == saved["image"]
    KIND.delete_snapshot(server.ctx, saved)

    assert bench.cloud.lookup("image", saved["image"]) == []
    assert bench.drift(server) == {}


def test_the_snapshot_policy_leaves_an_image(bench):
    server = bench.create(SERVER, OFFLINE)
    server.ctx = replace(server.ctx, snapshot_first=True)

    bench.delete(server)

    [image] = bench.cloud.lookup("image", f"{server.ctx.name}-{server.ctx.token}")
    bench.cloud.call("image", "DELETE", f"/images/{image.id}")
    with pytest.raises(NotFound):
        server_row(bench, server)


def test_a_root_volume_outlives_the_server_that_gives_it_up(bench):
    root = bench.create("OS::Cinder::Volume", {"size": 1, "image": "cirros"}).id
    device = {"device_name": "vda", "volume_id": root, "delete_on_termination": True}
    old = bench.create(SERVER, {**ROOT, "block_device_mapping": [device]})
    assert bench.drift(old) == {}
    assert sorted(claim.releasable for claim in bench.claims(old)) == [False, True]

    bench.release(old, next(claim for claim in bench.claims(old) if claim.releasable))
    bench.delete(old)
    new = bench.create(SERVER, {**ROOT, "block_device_mapping_v2": [{"volume_id": root}]})

    assert [row["server_id"] for row in volume_row(bench, root)["attachments"]] == [new.id]


def test_a_data_volume_is_released_and_taken_back(bench):
    data = bench.create("OS::Cinder::Volume", {"size": 1}).id
    root = {"image": "cirros", "volume_size": 1, "delete_on_termination": True}
    properties = {**ROOT, "block_device_mapping_v2": [root, {"volume_id": data, "boot_index": -1}]}
    server = bench.create(SERVER, properties)

    bench.release(server, *bench.claims(server))
    assert volume_row(bench, data)["status"] == "available"
    change = bench.change(server, properties, "block_device_mapping_v2")
    bench.run(server, lambda ctx: KIND.update(ctx, server.thing, change))

    assert [row["server_id"] for row in volume_row(bench, data)["attachments"]] == [server.id]


def test_only_a_guest_that_takes_deployments_is_told_where_to_poll(bench):
    polling = bench.create(SERVER, {**OFFLINE, "user_data_format": "SOFTWARE_CONFIG"})
    plain = bench.prepare(SERVER, OFFLINE)

    metadata = KIND.metadata(replace(polling.ctx, metadata={"mine": 1}), polling.thing)

    assert (metadata["mine"], metadata["deployments"]) == (1, [])
    assert metadata["os-collect-config"]["request"] == {"metadata_url": polling.ctx.urls.metadata()}
    assert has_secret(bench.attribute(polling, "os_collect_config"))
    assert KIND.metadata(plain.ctx, plain.thing) == {}


@pytest.mark.parametrize(
    ("name", "more", "replaced"),
    [
        ("flavor", {}, False),
        ("flavor", {"flavor_update_policy": "REPLACE"}, True),
        ("image", {}, False),
        ("image", {"image_update_policy": "REPLACE"}, True),
        ("user_data", {}, True),
        ("user_data", {"user_data_update_policy": "IGNORE"}, False),
        ("user_data", {"user_data_update_policy": "REBUILD"}, False),
        ("key_name", {}, True),
    ],
)
def test_the_update_policies_decide_what_replaces(bench, name, more, replaced):
    thing = bench.prepare(SERVER, {**OFFLINE, **more}).thing

    forcing = KIND.forces_replacement(thing, Change({**thing.values, name: UNKNOWN}, frozenset({name})))

    assert list(forcing) == ([name] if replaced else [])


@pytest.mark.parametrize(
    ("properties", "where"),
    [
        ({"flavor": "x"}, ("image",)),
        ({**SMALL, "networks": [{"fixed_ip": "10.0.0.1"}]}, ("networks", 0)),
        ({**SMALL, "networks": [{"port": "p", "fixed_ip": "10.0.0.1"}]}, ("networks", 0, "fixed_ip")),
        ({**SMALL, "networks": [{"port": "p"}], "security_groups": ["g"]}, ("security_groups",)),
        ({**SMALL, "networks": [{"allocate_network": "auto"}, {"port": "p"}]}, ("networks", 0, "allocate_network")),
        ({**SMALL, "block_device_mapping_v2": [{"volume_id": "v"}]}, ("block_device_mapping_v2",)),
        ({**SMALL, "block_device_mapping_v2": [{"device_name": "vdb"}]}, ("block_device_mapping_v2", 0)),
        ({**SMALL, "software_config_transport": "ZAQAR_MESSAGE"}, ("software_config_transport",)),
    ],
)
def test_contradictions_are_refused_where_they_are_written(bench, properties, where):
    assert [flaw.where for flaw in bench.flaws(SERVER, properties)] == [where]


def test_an_image_that_nova_never_fills_fails_the_delete_and_keeps_the_server(bench):
    server = bench.create(SERVER, OFFLINE)
    name = f"{server.ctx.name}-{server.ctx.token}"
    bench.cloud.call("image", "POST", "/images", {"name": name})  # as if an earlier try had asked for it

    with pytest.raises(Failure, match="left its image queued"):
        bench.run(server, lambda ctx: KIND.delete(replace(ctx, snapshot_first=True, started=0), server.thing))

    assert bench.cloud.lookup("image", name) == []
    assert server_row(bench, server)["status"] == "ACTIVE"


def test_a_new_password_is_set_without_a_rebuild(bench):
    server = bench.create(SERVER, {**OFFLINE, "admin_pass": "first"})
    tap = Tapped(server)

    bench.update(server, {**OFFLINE, "admin_pass": "second"})

    assert (tap.sent("changePassword"), tap.sent("rebuild")) == ([{"adminPass": "second"}], [])


def test_a_server_on_a_volume_is_saved_as_volume_snapshots_and_restored_as_a_new_one(bench):
    properties = {
        **ROOT,
        "block_device_mapping_v2": [{"image": "cirros", "volume_size": 1, "delete_on_termination": True}],
    }
    server = bench.create(SERVER, properties)
    [root] = volume_ids(bench, server)
    saved = snapshot_of(bench, server)
    [snapshot] = bench.cloud.rows("block-storage", "/snapshots", "snapshots", {"volume_id": root})
    assert snapshot["status"] == "available"

    restored = bench.create(SERVER, KIND.restored(properties, saved))

    [copy] = volume_ids(bench, restored)
    assert volume_row(bench, copy)["snapshot_id"] == snapshot["id"]
    later = Change({**restored.thing.values, "image": "another"}, frozenset({"image"}))
    assert list(KIND.forces_replacement(restored.thing, later)) == ["image"]
    bench.delete(restored)
    bench.run(replace(server), lambda ctx: KIND.delete_snapshot(ctx, saved))
    assert not bench.cloud.lookup("snapshot", snapshot["id"])


def volume_ids(bench, server):
    return [row["id"] for row in server_row(bench, server)["os-extended-volumes:volumes_attached"]]


def begun(bench, properties):
    """A server whose create has been sent, and nothing more."""
    server = bench.prepare(SERVER, properties)
    server.thing = replace(server.thing, physical_id=KIND.create(server.ctx, server.thing.values).physical_id)
    return server


@pytest.mark.parametrize("finished", [False, True])
def test_an_existing_volume_goes_only_with_a_server_that_was_finished(bench, finished):
    root = bench.create("OS::Cinder::Volume", {"size": 1, "image": "cirros"}).id
    server = begun(bench, {**ROOT, "block_device_mapping_v2": [{"volume_id": root, "delete_on_termination": True}]})
    until(lambda: server_row(bench, server)["status"] == "ACTIVE")
    if finished:
        bench.build(server)

    bench.delete(server)

    until(lambda: [row["status"] for row in volume_rows(bench) if row["id"] == root] == ["available"] * (not finished))


def volume_rows(bench):
    return bench.cloud.rows("block-storage", "/volumes/detail", "volumes")


@sandbox_only("it takes a fault rule")
def test_a_server_that_is_stuck_building_says_so_and_keeps_nobody_waiting(bench, cloud):
    port = cloud.add_stray_port(cloud.add_network("10.45.0.0/24"))
    cloud.fault("POST", "/servers", "stall")
    server = begun(bench, {**SMALL, "networks": [{"port": port}]})

    assert bench.observe(server).building
    assert list(KIND.delete_effects(server.ctx, server.thing)) == []
    with pytest.raises(InUse, match="still being built"):
        bench.release(server, *bench.claims(server))
    bench.delete(server)

    assert cloud.get("port", port)["device_id"] == ""


@sandbox_only("it takes a fault rule")
def test_a_server_that_is_stuck_in_a_task_is_not_waited_for_without_end(bench, cloud):
    port = cloud.add_stray_port(cloud.add_network("10.45.0.0/24"))
    server = bench.create(SERVER, {**SMALL, "networks": [{"port": port}]})
    cloud.fault("POST", "/servers/*/action", "stall")
    act(bench, server, "reboot", {"type": "HARD"})
    [claim] = bench.claims(server)

    assert "busy" in KIND.release(server.ctx, server.thing, claim).reason
    with pytest.raises(InUse, match="stuck in rebooting_hard"):
        KIND.release(replace(server.ctx, now=server.ctx.now + 3600), server.thing, claim)


@sandbox_only("it takes a fault rule")
def test_a_confirmation_that_nova_refuses_fails_the_resize_and_one_that_was_given_does_not(bench, cloud):
    server = bench.create(SERVER, OFFLINE)
    cloud.fault("POST", "/servers/*/action", containing="confirmResize", status=409, message="Service is unavailable")
    with pytest.raises(Failure, match="unavailable"):
        bench.update(server, {**OFFLINE, "flavor": "m1.small"})
    cloud.clear_faults()

    bench.update(server, {**OFFLINE, "flavor": "m1.small"})

    assert server_row(bench, server)["status"] == "ACTIVE"


@sandbox_only("it takes a fault rule")
@pytest.mark.parametrize(
    ("status", "words"),
    [(409, "Cannot 'resize' instance while it is in task_state rebooting"), (400, "Volume status must be 'in-use'")],
)
def test_a_step_that_loses_a_race_waits_for_its_turn(bench, cloud, status, words):
    server = bench.create(SERVER, OFFLINE)
    cloud.fault("POST", "/servers/*/action", status=status, message=words, count=2)

    bench.update(server, {**OFFLINE, "flavor": "m1.small"})

    assert server_row(bench, server)["flavor"]["id"] == "2"


def test_an_admin_can_name_a_private_flavor_or_volume_type(benches):
    bench, name = benches(admin=True), f"private-{uuid.uuid4().hex[:8]}"
    flavor = bench.create("OS::Nova::Flavor", {"name": name, "ram": 64, "vcpus": 1, "is_public": False})
    kind = bench.create("OS::Cinder::VolumeType", {"name": name, "is_public": False})

    assert bench.values(SERVER, {**OFFLINE, "flavor": name})["flavor"] == flavor.id
    assert bench.values("OS::Cinder::Volume", {"size": 1, "volume_type": name})["volume_type"] == kind.id
