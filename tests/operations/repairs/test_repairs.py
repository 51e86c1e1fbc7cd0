import pytest

from resources.cinder.volume import Volume
from resources.contract import MustReplace
from stacks.models import Role
from stacks.operations import leftovers
from stacks.operations.access import Actor
from stacks.operations.errors import BadRequest, Conflict, Forbidden
from stacks.operations.repairs import Request, Stale, can_undo, diagnose, make_repair, propose
from stacks.operations.repairs.edits import audited_edits
from stacks.operations.stacks import actions
from stacks.operations.stacks.protection import protect
from tests.engine.templates import FAILING, LAN, SERVER, VOLUME

NET = "resources: {net: {type: OS::Neutron::Net}}"


def repair(stack, name, **fields):
    return stack.do(make_repair, Request(name, **fields), "because")


def undo(stack):
    return repair(stack, "undo", operation=can_undo(stack.row).id)


def offered(stack):
    return [offer.request.name for offer in diagnose(stack.actor, stack.row).offers]


@pytest.fixture
def blocked(stack, cloud):
    """An update that could not delete a subnet, because of a stray port."""
    stack.create(LAN)
    junk = cloud.add_stray_port(stack["net"].physical_id)
    assert stack.update(NET) == "UPDATE_FAILED"
    return junk


def test_the_diagnosis_names_the_blocker_and_offers_the_safest_way_first(stack, blocked):
    diagnosis = diagnose(stack.actor, stack.row)
    [cause] = diagnosis.causes
    assert (cause.path, cause.action, cause.kind, cause.line > 0) == ("subnet", "DELETE", "SubnetInUse", True)
    assert cause.request_id
    assert f"port JUNK ({blocked}), which no stack owns" in stack.reason
    assert [item.path for item in diagnosis.half_done] == ["subnet"]
    assert offered(stack) == ["roll-back", "retry", "skip", "force-recover", "force-revert", "delete"]


def test_a_blocker_that_another_stack_owns_is_named_with_its_owner(stack, cloud):
    stack.create(LAN)
    other = type(stack)(stack.actor, "other")
    other.create(
        f"resources: {{nic: {{type: OS::Neutron::Port, properties: {{network: {stack['net'].physical_id}}}}}}}"
    )
    assert stack.delete() == "DELETE_FAILED"
    assert "belongs to nic of stack other" in stack.reason


def test_skip_lets_the_update_finish_and_the_leftover_can_be_deleted_later(stack, cloud, blocked):
    [subnet] = cloud.ids("subnet")
    assert repair(stack, "skip", paths=("subnet",), go_on=True) == "UPDATE_COMPLETE"
    assert cloud.ids("subnet") == [subnet]

    leftover = stack.actor.project.leftovers.get()
    assert [blocker.id for blocker in leftovers.preview_leftover(stack.actor, leftover)[1]] == [blocked]
    leftovers.remove(leftover.id)
    assert "failed" in stack.actor.project.leftovers.get().status
    cloud.remove("port", blocked)
    leftovers.delete_leftover(stack.actor, leftover, "tidying")
    leftovers.remove(leftover.id)
    assert cloud.ids("subnet") == []
    assert not stack.actor.project.leftovers.exists()


def test_skipping_a_subnet_keeps_the_network_that_would_take_it_along(stack, cloud):
    stack.create(LAN)
    ids = stack.ids()
    cloud.fault("DELETE", "/subnets/*", status=403)
    assert stack.delete() == "DELETE_FAILED"
    assert repair(stack, "skip", paths=("subnet",), go_on=True) == "DELETE_COMPLETE"
    assert (cloud.ids("network"), cloud.ids("subnet")) == ([ids["net"]], [ids["subnet"]])


def test_an_undone_skip_gives_the_thing_back_to_the_stack(stack, cloud, blocked):
    repair(stack, "skip", paths=("subnet",))
    undo(stack)
    assert not stack.actor.project.leftovers.exists()
    cloud.remove("port", blocked)
    assert stack.retry() == "UPDATE_COMPLETE"
    assert cloud.ids("subnet") == []


def test_relink_takes_over_a_volume_that_was_restored_by_hand(stack, cloud):
    stack.create(VOLUME)
    cloud.remove("volume", stack["volume"].physical_id)
    stack.check()
    assert offered(stack)[:2] == ["retry", "relink"]
    restored = cloud.add("volume")
    repair(stack, "relink", paths=("volume",), physical_id=restored)
    assert stack.row.trouble == ""
    assert stack.retry() == "UPDATE_COMPLETE"
    assert cloud.ids("volume") == [restored]


def test_relink_never_deletes_what_the_record_pointed_at(stack, cloud):
    stack.create(VOLUME)
    first, second = stack["volume"].physical_id, cloud.add("volume")
    repair(stack, "relink", paths=("volume",), physical_id=second)
    [edit] = audited_edits(can_undo(stack.row))
    assert edit.fields["physical_id"] == (first, second)
    assert stack.delete() == "DELETE_COMPLETE"
    assert cloud.ids("volume") == [first]


def test_relink_refuses_what_is_owned_or_absent(stack):
    stack.create(VOLUME + "  other: {type: OS::Cinder::Volume, properties: {size: 1}}")
    with pytest.raises(Conflict, match="belongs to other of stack web"):
        repair(stack, "relink", paths=("volume",), physical_id=stack["other"].physical_id)
    with pytest.raises(BadRequest, match="has no OS::Cinder::Volume"):
        repair(stack, "relink", paths=("volume",), physical_id="5b0c5c3e-0000-4000-8000-000000000000")


def test_a_preview_offers_a_move_and_the_move_keeps_the_volume(stack, cloud):
    stack.create(VOLUME)
    volume, inputs = stack["volume"].physical_id, {"files": {"disk.yaml": VOLUME}}
    nested = "resources: {disk: {type: disk.yaml}}"
    preview = stack.preview(nested, **inputs)
    assert preview.renames == [("volume", "disk/volume")]
    assert [step.path for step in preview.steps if step.loses_data] == ["volume"]

    repair(stack, "move", paths=("volume",), to="disk/volume")
    assert stack.update(nested, **inputs) == "UPDATE_COMPLETE"
    assert cloud.ids("volume") == [volume] == [stack["disk/volume"].physical_id]


def test_force_revert_changes_nothing_in_the_cloud_and_lists_what_differs(stack, cloud):
    stack.create(LAN)
    before = stack.ids()
    assert stack.update(LAN.replace("10.0.0.0", "10.0.1.0") + FAILING % "subnet") == "UPDATE_FAILED"
    cloud.clear_calls()

    notes = propose(stack.actor, stack.row, Request("force-revert", revision=1)).notes
    assert sorted(note.split()[0] for note in notes) == ["gate", "subnet"]
    assert repair(stack, "force-revert", revision=1) == "ROLLBACK_COMPLETE"
    assert (stack.ids(), cloud.writes()) == (before, [])

    assert undo(stack) == "UPDATE_FAILED"
    repair(stack, "force-revert", revision=1)
    assert stack.retry() == "UPDATE_COMPLETE"
    assert cloud.ids("subnet") == [before["subnet"]]


def test_replace_now_replaces_only_what_was_marked(stack, cloud):
    stack.create(SERVER)
    before = stack.ids()
    assert repair(stack, "mark-unhealthy", paths=("server",), go_on=True) == "UPDATE_COMPLETE"
    assert cloud.ids("server") == [stack["server"].physical_id] != [before["server"]]
    assert cloud.ports_of(stack["server"].physical_id) == [before["port"]]
    assert can_undo(stack.row) is None


def test_a_confirmation_that_has_gone_stale_gives_the_new_proposal(stack, cloud):
    stack.create(VOLUME)
    seen = propose(stack.actor, stack.row, Request("retry"))
    stack.mark("volume")
    with pytest.raises(Stale) as refusal:
        make_repair(stack.actor, stack.row, Request("retry"), "because", checksum=seen.checksum)
    assert [step.loses_data for step in refusal.value.proposal.preview.changes] == [True]


def test_an_update_stops_before_destroying_what_its_preview_did_not_show(stack, cloud):
    stack.create(VOLUME)
    volume, confirmed = stack["volume"].physical_id, stack.preview(VOLUME)
    stack.mark("volume")
    assert stack.update(VOLUME, confirmed=confirmed) == "UPDATE_FAILED"
    assert (stack.causes[0].kind, cloud.ids("volume")) == ("Unconfirmed", [volume])


def test_what_is_protected_is_neither_replaced_nor_deleted(stack, cloud):
    stack.create(VOLUME)
    volume = stack["volume"].physical_id
    stack.do(protect, "volume", on=True)
    assert stack.update("resources: {}") == "UPDATE_FAILED"
    stack.mark("volume")
    assert stack.update(VOLUME) == "UPDATE_FAILED"
    with pytest.raises(Conflict, match="protected"):
        stack.delete()
    assert cloud.ids("volume") == [volume]


def test_repairs_need_a_role_and_a_reason(stack, blocked):
    operator = Actor("operator", stack.actor.project, Role.OPERATOR)
    with pytest.raises(Forbidden):
        propose(operator, stack.row, Request("skip", paths=("subnet",)))
    with pytest.raises(BadRequest, match="reason"):
        make_repair(operator, stack.row, Request("retry"), " ")
    assert "skip" not in [offer.request.name for offer in diagnose(operator, stack.row).offers]


def test_a_replacement_that_only_applying_reveals_can_be_confirmed_the_second_time(stack, cloud, monkeypatch):
    update = Volume.update

    def refuse(kind, ctx, thing, change):
        if thing.physical_id == volume:
            raise MustReplace("it has to be made anew")
        return update(kind, ctx, thing, change)

    stack.create(VOLUME)
    volume, named = stack["volume"].physical_id, VOLUME.replace("size: 1", "size: 1, name: data")
    monkeypatch.setattr(Volume, "update", refuse)
    assert stack.update(named, confirmed=stack.preview(named)) == "UPDATE_FAILED"
    assert cloud.ids("volume") == [volume]
    assert repair(stack, "retry") == "UPDATE_COMPLETE", stack.reason
    assert [row["name"] for row in cloud.find("volume")] == ["data"]


def test_a_snapshot_that_will_not_go_does_not_trap_its_stack(stack, cloud):
    stack.create(VOLUME)
    stack.do(actions.take_snapshot)
    cloud.fault("DELETE", "/backups/*", status=403)
    assert stack.delete() == "DELETE_FAILED"
    [skip] = [offer.request for offer in diagnose(stack.actor, stack.row).offers if offer.request.name == "skip"]
    assert cloud.ids("backup")[0] in propose(stack.actor, stack.row, skip).notes[0]
    assert stack.do(make_repair, skip, "because") == "DELETE_COMPLETE"
    assert list(cloud.everything()) == ["backup"]


def test_an_undo_does_not_lift_a_protection_that_came_later(stack):
    stack.create(VOLUME)
    repair(stack, "move", paths=("volume",), to="data")
    stack.do(protect, "data", on=True)
    assert can_undo(stack.row) is None


def test_a_mark_shows_its_reason_in_the_stack_list(stack):
    stack.create(VOLUME)
    stack.do(make_repair, Request("mark-unhealthy", paths=("volume",)), "It is slow")
    assert stack.row.trouble == "volume: Marked unhealthy: It is slow"
