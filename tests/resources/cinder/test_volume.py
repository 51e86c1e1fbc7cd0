import uuid
from dataclasses import replace

import pytest

from resources.contract import Failure, Health, InUse, NotFound, Thing, Unreachable
from tests.resources.nova.scenery import OFFLINE, SERVER, Tapped, sandbox_only, until, volume_row

VOLUME, ATTACHMENT = "OS::Cinder::Volume", "OS::Cinder::VolumeAttachment"


@pytest.fixture
def attached(bench):
    server, volume = bench.create(SERVER, OFFLINE), bench.create(VOLUME, {"size": 1})
    return server, volume, bench.create(ATTACHMENT, {"instance_uuid": server.id, "volume_id": volume.id})


def holders(bench, volume):
    return [row["server_id"] for row in volume_row(bench, volume.id)["attachments"]]


def test_an_attached_volume_grows_and_turns_read_only_and_ends_up_attached(bench, attached):
    server, volume, attachment = attached

    bench.update(volume, {"size": 2})
    bench.update(volume, {"size": 2, "read_only": True})

    row = volume_row(bench, volume.id)
    assert (row["size"], row["metadata"]["readonly"], holders(bench, volume)) == (2, "True", [server.id])
    assert bench.drift(volume) == bench.drift(attachment) == {}
    assert "anneal:token" not in bench.attribute(volume, "metadata_values")


def test_going_back_attaches_a_volume_that_a_cut_off_update_had_detached(bench, attached):
    server, volume, _ = attached
    Tapped(volume).cut("POST", "/action", delivered=False)
    with pytest.raises(Unreachable):
        bench.update(volume, {"size": 1, "read_only": True})
    assert holders(bench, volume) == []

    bench.update(volume, {"size": 1}, "read_only")

    assert holders(bench, volume) == [server.id]


def test_a_volume_never_shrinks_yet_going_back_is_not_stuck(bench):
    volume = bench.create(VOLUME, {"size": 2})
    with pytest.raises(Failure, match="cannot shrink"):
        bench.update(volume, {"size": 1})

    bench.update(volume, {"size": 3})
    bench.update(volume, {"size": 2})

    assert bench.drift(volume) == {"size": 3}


def test_a_volume_in_use_names_its_server(bench, attached):
    server, volume, _ = attached

    with pytest.raises(InUse):
        bench.delete(volume)

    assert [(blocker.kind, blocker.id) for blocker in bench.blockers(volume)] == [("server", server.id)]


def test_a_released_attachment_does_not_detach_its_successor(bench, attached):
    server, volume, old = attached
    bench.release(old, *bench.claims(old))
    bench.create(ATTACHMENT, old.thing.values)

    bench.delete(old)

    assert holders(bench, volume) == [server.id]


def test_an_attachment_that_somebody_else_made_is_not_adopted(bench, attached):
    with pytest.raises(Failure, match="already attached"):
        bench.create(ATTACHMENT, attached[2].thing.values)


def test_a_volume_detached_by_hand_makes_the_attachment_missing(bench, attached):
    server, volume, attachment = attached
    bench.cloud.call("compute", "DELETE", f"/servers/{server.id}/os-volume_attachments/{volume.id}")
    until(lambda: volume_row(bench, volume.id)["status"] == "available")

    assert bench.observe(attachment).health is Health.MISSING


def test_a_volume_is_detached_from_a_suspended_server(bench, attached):
    server, volume, attachment = attached
    bench.run(server, lambda ctx: server.kind.suspend(ctx, server.thing))

    bench.delete(attachment)

    assert holders(bench, volume) == []


@sandbox_only("a real cloud may have no backup service")
def test_the_snapshot_policy_leaves_a_backup_from_which_a_volume_can_be_made(bench):
    volume = bench.create(VOLUME, {"size": 2})
    volume.ctx = replace(volume.ctx, snapshot_first=True)
    Tapped(volume).cut("POST", "/backups", delivered=True)
    with pytest.raises(Unreachable):
        bench.delete(volume)

    bench.delete(volume)
    [backup] = bench.cloud.lookup("backup")
    restored = bench.create(VOLUME, {"backup_id": backup.id})

    with pytest.raises(NotFound):
        volume_row(bench, volume.id)
    assert volume_row(bench, restored.id)["size"] == 2
    assert restored.kind.find(restored.ctx, restored.thing.values) == [restored.id]
    assert bench.drift(restored) == {}


@sandbox_only("a real cloud may have no backup service")
def test_a_snapshot_is_restored_in_place_and_can_be_deleted(bench, attached):
    server, volume, _ = attached
    saved = bench.run(replace(volume), lambda ctx: volume.kind.snapshot(ctx, volume.thing)).thing.data
    tap = Tapped(volume)

    bench.update(volume, volume.kind.restored({"size": 1}, saved))
    bench.run(replace(volume), lambda ctx: volume.kind.delete_snapshot(ctx, saved))

    assert tap.sent("restore") == [{"volume_id": volume.id}]
    assert holders(bench, volume) == [server.id]
    assert bench.cloud.lookup("backup") == []


def test_multiattach_is_refused_where_the_type_does_not_give_it(bench):
    with pytest.raises(Failure, match="needs a volume_type"):
        bench.create(VOLUME, {"size": 1, "multiattach": True})


@sandbox_only("a real cloud may have no backup service")
def test_doubt_never_restores_a_backup_over_an_imported_volume(bench):
    volume = bench.create(VOLUME, {"size": 1})
    saved = bench.run(replace(volume), lambda ctx: volume.kind.snapshot(ctx, volume.thing)).thing.data
    properties = {"size": 1, "backup_id": saved["backup"]}
    volume.thing = Thing(volume.id, bench.values(VOLUME, properties))
    tap = Tapped(volume)

    bench.update(volume, properties, "backup_id")

    assert tap.sent("restore") == []


def test_a_volume_changes_its_type_in_place(benches):
    bench = benches(admin=True)
    name = f"type-{uuid.uuid4().hex[:8]}"
    bench.create("OS::Cinder::VolumeType", {"name": name})
    volume = bench.create(VOLUME, {"size": 1})

    bench.update(volume, {"size": 1, "volume_type": name})

    assert volume_row(bench, volume.id)["volume_type"] == name
    assert bench.drift(volume) == {}
