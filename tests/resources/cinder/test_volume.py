import uuid
from dataclasses import replace

import pytest

from resources.contract import (
    Change,
    Failure,
    Health,
    Impact,
    InUse,
    LeftBehind,
    MustReplace,
    NotFound,
    NotYet,
    Thing,
    Unreachable,
)
from tests.resources.nova.scenery import OFFLINE, SERVER, Tapped, act, sandbox_only, server_row, until, volume_row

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


def test_a_volume_never_shrinks_even_to_a_size_that_it_once_had(bench):
    volume = bench.create(VOLUME, {"size": 2})
    bench.update(volume, {"size": 3})

    with pytest.raises(Failure, match="cannot shrink"):
        bench.update(volume, {"size": 2})

    assert volume_row(bench, volume.id)["size"] == 3


def test_a_volume_in_use_names_its_server(bench, attached):
    server, volume, _ = attached

    with pytest.raises(InUse):
        bench.delete(volume)

    assert [(blocker.kind, blocker.id) for blocker in bench.blockers(volume)] == [("server", server.id)]


def test_a_released_attachment_does_not_detach_its_successor(bench, attached):
    server, volume, old = attached
    bench.release(old, bench.claims(old)[0])
    bench.create(ATTACHMENT, old.thing.values)

    bench.delete(old)

    assert holders(bench, volume) == [server.id]


def test_an_attachment_that_exists_is_taken_over_without_a_detach(bench, attached):
    server, volume, first = attached
    second = bench.prepare(ATTACHMENT, first.thing.values)
    tap = Tapped(second)

    assert [effect.impact for effect in second.kind.create_effects(second.ctx, second.thing.values)] == [Impact.REACHES]
    bench.build(second)

    assert (tap.writes(), holders(bench, volume)) == ([], [server.id])


def test_a_servers_own_disk_is_not_taken_over(bench):
    volume = bench.create(VOLUME, {"size": 1})
    device = {"volume_id": volume.id, "boot_index": -1, "delete_on_termination": True}
    server = bench.create(SERVER, {**OFFLINE, "block_device_mapping_v2": [device]})

    with pytest.raises(Failure, match="own disks"):
        bench.create(ATTACHMENT, {"instance_uuid": server.id, "volume_id": volume.id})


def test_writing_down_the_device_that_a_volume_is_on_does_not_detach_it(bench, attached):
    server, volume, attachment = attached
    place, tap = dict(attachment.thing.values), Tapped(attachment)

    bench.update(attachment, place | {"mountpoint": "/dev/vdb"})
    bench.update(attachment, place)
    assert (tap.writes(), holders(bench, volume)) == ([], [server.id])
    bench.update(attachment, place | {"mountpoint": "/dev/vdd"})

    assert volume_row(bench, volume.id)["attachments"][0]["device"].endswith("dd")


def shelve(bench, server):
    act(bench, server, "shelve")
    until(lambda: server_row(bench, server)["status"] == "SHELVED_OFFLOADED")


def test_a_volume_is_detached_from_and_attached_to_a_shelved_server_that_stays_shelved(bench, attached):
    server, volume, attachment = attached
    shelve(bench, server)
    assert volume_row(bench, volume.id)["status"] == "reserved"
    assert bench.drift(attachment) == {}
    bench.update(attachment, attachment.thing.values, "volume_id")
    assert volume_row(bench, bench.update(volume, {"size": 1, "name": "shelved"}).id)["name"] == "shelved"

    bench.delete(attachment)

    assert volume_row(bench, volume.id)["status"] == "available"
    assert bench.drift(bench.create(ATTACHMENT, attachment.thing.values)) == {}
    row = server_row(bench, server)
    assert (row["status"], row["os-extended-volumes:volumes_attached"][0]["id"]) == ("SHELVED_OFFLOADED", volume.id)


def test_the_volume_of_a_shelved_server_is_not_waited_for(bench, attached):
    server, volume, _ = attached
    shelve(bench, server)

    for attempt in (lambda: bench.update(volume, {"size": 2}), lambda: bench.delete(volume)):
        with pytest.raises(InUse, match=f"server {server.id} is shelved"):
            attempt()

    assert volume_row(bench, volume.id)["size"] == 1


def test_a_shelved_server_gives_up_a_volume_that_was_to_go_with_it_without_deleting_it(bench):
    volume = bench.create(VOLUME, {"size": 1})
    device = {"volume_id": volume.id, "boot_index": -1, "delete_on_termination": True}
    server = bench.create(SERVER, {**OFFLINE, "block_device_mapping_v2": [device]})
    shelve(bench, server)

    bench.release(server, *bench.claims(server))

    assert volume_row(bench, volume.id)["status"] == "available"


def test_a_boot_volume_cannot_be_changed_in_ways_that_take_a_detach(bench):
    properties = {"size": 1, "image": "cirros"}
    volume = bench.create(VOLUME, properties)
    bench.create(SERVER, {**OFFLINE, "image": None, "block_device_mapping_v2": [{"volume_id": volume.id}]})
    tap, restore = Tapped(volume), Change({**volume.thing.values, "backup_id": "saved"}, frozenset({"backup_id"}))

    with pytest.raises(Failure, match="never detaches a boot volume"):
        bench.update(volume, properties | {"read_only": True})
    for ask in (volume.kind.update_effects, volume.kind.update):
        with pytest.raises(MustReplace):
            ask(volume.ctx, volume.thing, restore)

    assert tap.writes() == []


@pytest.mark.parametrize(
    ("edit", "impossible"),
    [({"size": 1}, ["size"]), ({"multiattach": True}, ["multiattach"]), ({"size": 3}, []), ({"size": None}, [])],
)
def test_what_cinder_cannot_do_is_known_beforehand(bench, edit, impossible):
    source = bench.create(VOLUME, {"size": 2})
    for properties in ({"size": 2, "source_volid": source.id}, {"source_volid": source.id}):
        volume = bench.create(VOLUME, properties)

        assert list(volume.kind.impossible(volume.thing, bench.change(volume, properties | edit))) == impossible


@sandbox_only("whether a retype needs a migration is up to the storage driver")
def test_multiattach_comes_with_a_new_type_in_the_same_update(benches):
    bench = benches(admin=True)
    specs = {"multiattach": "<is> True"}
    shared = bench.create("OS::Cinder::VolumeType", {"name": f"type-{uuid.uuid4().hex[:8]}", "metadata": specs})
    volume = bench.create(VOLUME, {"size": 1})

    bench.update(volume, {"size": 1, "volume_type": shared.id, "multiattach": True})

    assert volume_row(bench, volume.id)["multiattach"] is True


@sandbox_only("it takes a fault rule")
def test_a_volume_that_cinder_never_finishes_is_building_and_holds_up_no_delete_for_good(bench, cloud):
    cloud.fault("POST", "/volumes", "stall")
    volume = bench.prepare(VOLUME, {"size": 1})
    kind, ctx = volume.kind, volume.ctx
    thing = replace(volume.thing, physical_id=kind.create(ctx, volume.thing.values).physical_id)

    assert kind.observe(ctx, thing).building
    assert isinstance(kind.delete(ctx, thing), NotYet)
    with pytest.raises(LeftBehind, match="stuck in creating"):
        kind.delete(replace(ctx, now=ctx.now + 3600), thing)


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
