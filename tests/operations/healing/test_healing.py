"""What healing does with nobody present, and what it never does. The cloud is asked each time."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from resources.contract import Health
from stacks.engine.state.ledger import Ledger
from stacks.models import AuditEntry, HealEntry, Stack
from stacks.operations import healing
from stacks.operations.repairs import Request, make_repair
from stacks.operations.repairs.advice import advice_on_record
from stacks.operations.stacks.protection import protect
from stacks.operations.watching import scheduled_checks
from stacks.plan.healing import barred_paths
from stacks.plan.record import Record, State
from tests.api.client import hot
from tests.api.conftest import settle
from tests.fixtures.notices import send_due
from tests.fixtures.stack import DrivenStack
from tests.operations.healing.conftest import GROUP, LONE, NETWORK, ON_NET, said

PORT = "resources: {net: {type: OS::Neutron::Net}, port: {type: OS::Neutron::Port, properties: {network: %s}}}"
PORT %= "{get_resource: net}"
ATTACHED = f"""{LONE}
  data: {{type: OS::Cinder::Volume, properties: {{size: 1}}}}
  link:
    type: OS::Cinder::VolumeAttachment
    properties: {{instance_uuid: {{get_resource: db}}, volume_id: {{get_resource: data}}}}
"""


def following(properties):
    """Returns the group, and a sound server with a property that depends on the first member."""
    more = properties % "{get_attr: [workers, resource.0]}"
    return f"{GROUP}  front: {{{ON_NET.removesuffix('}')}, {more}}}}}\n"


def test_one_member_is_replaced_and_when_all_fail_it_stops_and_says_so_once(stack, cloud, heal, fail, mailoutbox):
    stack.create(GROUP)
    before = stack.ids()
    cloud.change("network", before["net"], name="by hand")
    fail(stack, "workers/1")

    assert heal(stack) == "UPDATE_COMPLETE"
    new = stack["workers/1"].physical_id
    assert set(cloud.ids("server")) == {before["workers/0"], new, before["workers/2"]} != set(before.values())
    assert cloud.get("server", new)["status"] == "ACTIVE"
    assert (cloud.get("network", before["net"])["name"], stack.row.condition) == ("by hand", "drifted")
    send_due()
    assert f"{before['workers/1']} is now {new}. The local disk of the old workers/1 was deleted" in mailoutbox[-1].body

    fail(stack, "workers/0", "workers/1", "workers/2")
    cloud.clear_calls()
    heal(stack), heal(stack), send_due()
    assert cloud.writes() == []
    [told] = [mail for mail in mailoutbox if mail.subject.endswith("not healed")]
    assert "Healing has stopped. 3 of the 3 members of workers have failed at once." in told.body
    assert AuditEntry.objects.filter(action="hold healing").count() == 1


def test_a_stack_that_opted_out_is_not_healed(stack, cloud, heal):
    stack.create(PORT)
    healing.set_policy(stack.actor, stack.row, enabled=False)
    cloud.remove("port", stack["port"].physical_id)
    assert (heal(stack), cloud.ids("port"), said(stack)) == ("CHECK_FAILED", [], None)


def test_a_lone_server_keeps_its_disk_unless_that_is_allowed_and_its_volume_always(stack, cloud, heal, fail):
    stack.create(ATTACHED)
    old, volume = stack["db"].physical_id, stack["data"].physical_id
    fail(stack, "db")
    heal(stack)
    assert cloud.ids("server") == [old]
    assert "Healing would lose data of db: its local disk is deleted with it." in said(stack)

    healing.set_policy(stack.actor, stack.row, disks="all")
    protect(stack.actor, stack.row, "data", on=True)
    heal(stack)
    assert cloud.ids("server") == [old]
    assert "link, which holds data, which is protected" in said(stack)

    protect(stack.actor, stack.row, "data", on=False)
    assert heal(stack) == "UPDATE_COMPLETE"
    assert [row["server_id"] for row in cloud.get("volume", volume)["attachments"]] == cloud.ids("server") != [old]
    assert said(stack).endswith("Changed to follow: link.")


def test_a_server_whose_volume_would_go_with_it_is_left(stack, cloud, heal, fail):
    disk = "block_device_mapping_v2: [{image: cirros, volume_size: 1, delete_on_termination: true}]"
    stack.create(LONE.replace("image: cirros", disk))
    healing.set_policy(stack.actor, stack.row, disks="all")
    volumes = cloud.ids("volume")
    fail(stack, "db")
    assert (heal(stack), cloud.ids("volume")) == ("CHECK_FAILED", volumes)
    assert f"volume {volumes[0]} is deleted with it" in said(stack)


def test_what_holds_data_is_left_and_the_rest_is_healed(stack, cloud, heal):
    more = """
  data: {type: OS::Cinder::Volume, properties: {size: 1}}
  key: {type: OS::Nova::KeyPair, properties: {name: key, save_private_key: true}}
  edge: {type: OS::Neutron::Router}"""
    stack.create(NETWORK + more)
    for kind, path in (("volume", "data"), ("router", "edge")):
        cloud.remove(kind, stack[path].physical_id)
    cloud.call("DELETE", "/compute/v2.1/os-keypairs/key")

    assert heal(stack) == "UPDATE_COMPLETE"
    assert (cloud.ids("volume"), cloud.ids("router")) == ([], [stack["edge"].physical_id])
    [left] = healing.standing_in(HealEntry.objects.all())
    assert "data holds data. key has a generated secret" in left.summary


def test_access_that_was_revoked_is_not_given_back():
    grant = Record("1", "grant", "OS::Keystone::UserRoleAssignment", "", State.CURRENT, health=Health.MISSING)
    assert "is in Keystone" in barred_paths(Ledger([grant]), protected=[])["grant"]


@pytest.mark.parametrize("policy", ["REPLACE", "REBUILD"])
def test_a_sound_server_downstream_is_neither_replaced_nor_wiped(stack, cloud, heal, fail, policy):
    stack.create(following(f"user_data_format: RAW, user_data_update_policy: {policy}, user_data: %s"))
    fail(stack, "workers/0")
    cloud.clear_calls()
    assert (heal(stack), cloud.writes()) == ("CHECK_FAILED", [])
    assert said(stack).startswith("left: ")
    assert " front" in said(stack)


def test_a_dependent_follows_in_place_and_keeps_its_drift(stack, cloud, heal, fail):
    stack.create(following("name: front, metadata: {peer: %s}"))
    cloud.change("server", front := stack["front"].physical_id, name="by hand")
    fail(stack, "workers/0")
    assert heal(stack) == "UPDATE_COMPLETE"
    server = cloud.get("server", front)
    assert (server["name"], server["metadata"]) == ("by hand", {"peer": stack["workers/0"].physical_id})


def test_protection_holds_even_for_what_is_missing_and_when_it_comes_late(stack, cloud, heal):
    stack.create(PORT)
    cloud.remove("port", stack["port"].physical_id)
    protect(stack.actor, stack.row, "port", on=True)
    assert (heal(stack), cloud.ids("port")) == ("CHECK_FAILED", [])
    assert said(stack).endswith("port is protected.")

    protect(stack.actor, stack.row, "port", on=False)
    heal(stack, finish=False)
    protect(stack.actor, stack.row, on=True)
    assert (stack.finish(), cloud.ids("port")) == ("UPDATE_FAILED", [])


def test_a_failed_update_is_not_carried_on_and_a_mark_waits_for_its_update(stack, cloud, heal):
    stack.create(PORT)
    net = stack["net"].physical_id
    cloud.fault("POST", "*/routers", status=400)
    assert stack.update(PORT.replace("{net:", "{edge: {type: OS::Neutron::Router}, net:")) == "UPDATE_FAILED"
    cloud.clear_faults()
    cloud.remove("port", stack["port"].physical_id)
    heal(stack)
    assert (cloud.ids("router"), cloud.ids("port")) == ([], [])
    assert "The stack's last update did not complete." in said(stack)

    stack.roll_back()
    stack.mark("net")
    cloud.remove("port", stack["port"].physical_id)
    assert heal(stack) == "UPDATE_COMPLETE"
    assert (cloud.get("port", stack["port"].physical_id)["network_id"], stack.row.condition) == (net, "marked")


def test_a_stopped_server_is_broken_only_if_asked_and_no_update_replaces_it(stack, cloud, heal, fail):
    stack.create(GROUP)
    old = stack["workers/0"].physical_id
    fail(stack, "workers/0", status="SHUTOFF")
    assert heal(stack) == "CHECK_COMPLETE"

    healing.set_policy(stack.actor, stack.row, stopped=True, enabled=False)
    assert (heal(stack), stack.row.trouble) == ("CHECK_FAILED", "workers/0: It is stopped.")
    advice = advice_on_record(stack.row, stack["workers/0"])
    make_repair(stack.actor, stack.row, Request("retry"), "Nobody reads this one's preview")
    assert (stack.finish(), old in cloud.ids("server")) == ("UPDATE_COMPLETE", True)
    assert "Start it" in advice.text

    healing.set_policy(stack.actor, stack.row, enabled=True)
    assert heal(stack) == "UPDATE_COMPLETE"
    assert old not in cloud.ids("server")


def test_what_recovers_before_the_heal_runs_is_kept(stack, cloud, heal, fail):
    stack.create(GROUP)
    servers = cloud.ids("server")
    fail(stack, "workers/0")
    heal(stack, finish=False)
    fail(stack, "workers/0", status="ACTIVE")
    assert (stack.finish(), cloud.ids("server")) == ("UPDATE_COMPLETE", servers)
    assert stack.reason == "workers/0 had recovered, and was kept."


def test_it_stops_while_part_of_the_cloud_cannot_be_seen(stack, cloud, heal, fail):
    stack.create(GROUP)
    servers = cloud.ids("server")
    fail(stack, "workers/0")
    cloud.fault("GET", "*/subnets/*", status=503)
    heal(stack)
    cloud.clear_faults()
    assert cloud.ids("server") == servers
    assert said(stack).startswith("stopped: Healing has stopped. The cloud does not say how subnet ")


def test_it_keeps_to_its_hourly_limit_and_then_goes_on(stack, cloud, heal):
    stack.create(PORT)
    healing.set_policy(stack.actor, stack.row, most_per_hour=1)
    for _ in range(2):
        cloud.remove("port", stack["port"].physical_id)
        heal(stack)
    assert cloud.ids("port") == []
    assert said(stack).endswith("2 replacements within an hour, and the limit is 1.")

    HealEntry.objects.update(created_at=timezone.now() - timedelta(minutes=61))
    heal(stack)
    assert cloud.ids("port") == [stack["port"].physical_id]
    assert not healing.standing_in(HealEntry.objects.all())


def test_it_stops_when_too_many_stacks_fail_one_after_another(actor, cloud, heal):
    healing.set_policy(actor, None, most_stacks=1)
    stacks = [DrivenStack(actor, name) for name in ("one", "two")]
    for stack in stacks:
        stack.create(PORT)
        cloud.remove("port", stack["port"].physical_id)
        heal(stack)
    assert cloud.ids("port") == [stacks[0]["port"].physical_id]
    assert "More than 1 of the project's stacks have failed at once." in said(stacks[1])


def test_a_heal_that_fails_keeps_the_old_server_and_is_not_tried_again(stack, cloud, heal, fail):
    stack.create(GROUP)
    servers = cloud.ids("server")
    fail(stack, "workers/0")
    cloud.set_quota(instances=3)
    assert heal(stack) == "UPDATE_FAILED"
    assert "was deleted" not in stack.reason
    cloud.set_quota(instances=10)
    heal(stack)
    assert cloud.ids("server") == servers
    assert stack.retry() == "UPDATE_COMPLETE"


def test_stacks_that_only_a_person_can_mend_do_not_stop_the_healing_of_others(actor, cloud, heal):
    healing.set_policy(actor, None, most_stacks=1)
    *lost, other = (DrivenStack(actor, name) for name in ("one", "two", "other"))
    for stack in lost:
        stack.create("resources: {data: {type: OS::Cinder::Volume, properties: {size: 1}}}")
        cloud.remove("volume", stack["data"].physical_id)
        heal(stack)
    healing.set_policy(actor, None, most_per_hour=9)  # after which each stack is judged anew
    heal(lost[0]), heal(lost[1])

    other.create(PORT)
    cloud.remove("port", other["port"].physical_id)
    heal(other)
    assert cloud.ids("port") == [other["port"].physical_id]


def test_a_schedule_does_not_check_a_stack_whose_parent_has_yet_to_read_how_its_change_ended(stack):
    template = json.dumps(hot({"child": {"type": "OS::Heat::Stack", "properties": {"template": json.dumps(hot())}}}))
    stack.create(template, wait=False)
    while Stack.objects.filter(status="IN_PROGRESS").exists():
        settle()
    child = Stack.objects.exclude(id=stack.id)
    stack.update(template, wait=False)
    scheduled_checks(stack.actor.project.id)
    assert child.get().full_status == "CREATE_COMPLETE"
