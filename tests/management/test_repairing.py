"""`anneal repair` and `anneal leftovers`."""

import json
import re
import shlex
from pathlib import Path

import pytest
from django.contrib.auth.models import User

from stacks.models import AuditEntry, Leftover, Membership, Role
from stacks.operations.leftovers import remove
from stacks.operations.stacks import actions
from stacks.operations.stacks.protection import protect

NETWORK = "resources:\n  network: {type: OS::Neutron::Net}\n"
SUBNET = "  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: network}, cidr: 10.0.0.0/24}}"


@pytest.fixture
def blocked(stack, cloud):
    """An update failed on a stray port. Gives the subnet and the port."""
    stack.create(NETWORK + SUBNET)
    subnet, port = stack["subnet"].physical_id, cloud.add_stray_port(stack["network"].physical_id, "JUNK\x1b[2J")
    assert stack.update(NETWORK) == "UPDATE_FAILED"
    return subnet, port


def test_an_offered_command_shows_the_repair_and_then_makes_it(run, stack, cloud, blocked):
    _, diagnosis = run("repair", "web")
    assert "JUNK" in diagnosis and "\x1b" not in diagnosis
    command = shlex.split(re.search(r"anneal (repair web roll-back.*)", diagnosis)[1])

    confirmation = shlex.split(run(*command)[1].rpartition("add: ")[2])
    assert stack.row.full_status == "UPDATE_FAILED"
    assert run(*command, *confirmation)[1].endswith("waits for a worker.\n")

    assert stack.finish() == "ROLLBACK_COMPLETE"
    assert cloud.ids("subnet") == [blocked[0]]
    assert stack.row.operation.reason == "WHY"
    assert json.loads(run("repair", "web", "--json")[1])["sound"]


@pytest.mark.parametrize(("options", "refusal"), [((), "needs a reason"), (("--reason=x", "--checksum=0"), "changed")])
def test_a_repair_without_a_reason_or_with_a_stale_checksum_is_refused(run, stack, blocked, options, refusal):
    code, text = run("repair", "web", "delete", "--yes", *options)

    assert (code, refusal in text, stack.row.full_status) == (1, True, "UPDATE_FAILED")


@pytest.mark.parametrize(("deed", "stays"), [("--delete", False), ("--forget", True)])
def test_what_is_skipped_is_listed_and_can_be_deleted_or_forgotten(run, stack, cloud, blocked, deed, stays):
    subnet, port = blocked
    run("repair", "web", "skip", "subnet", "--go-on", "--yes", "--reason", "blocked")
    assert stack.finish() == "UPDATE_COMPLETE"
    (row,) = json.loads(run("leftovers", "--json")[1])["leftovers"]
    assert row["physical_id"] == subnet
    assert "In the way: port JUNK" in run("leftovers", "--delete", row["id"])[1]
    cloud.remove("port", port)

    run("leftovers", deed, row["id"], "--yes", "--reason", "done with")
    remove(row["id"])

    assert (cloud.ids("subnet") == [subnet], Leftover.objects.count()) == (stays, 0)
    assert AuditEntry.objects.get().reason == "done with"


def test_a_restore_is_shown_with_its_losses_and_refused_while_they_are_protected(run, stack, cloud):
    stack.create(NETWORK)
    stack.do(actions.take_snapshot)
    stack.update(NETWORK + "  data: {type: OS::Cinder::Volume, properties: {size: 1}}")
    command = ("repair", "web", "restore", "--snapshot", stack.row.snapshots.get().id)

    stack.do(protect, on=True)
    assert "The restore is refused" in run(*command)[1]
    assert (run(*command, "--yes", "--reason", "x")[0], stack.finish()) == (1, "UPDATE_COMPLETE")

    stack.do(protect, on=False)
    shown = run(*command)[1]
    assert "Data is lost in: data" in shown and len(cloud.ids("volume")) == 1
    run(*command, *shlex.split(shown.rpartition("add: ")[2]))
    assert (stack.finish(), cloud.ids("volume")) == ("RESTORE_COMPLETE", [])


def test_repairs_and_leftovers_need_only_a_clouds_yaml(run, clouds, stack, cloud, blocked, settings, monkeypatch):
    Membership.objects.create(user=User.objects.create_user("ada"), project=stack.row.project, role=Role.ADMIN)
    operator, _ = clouds("operator"), clouds("ada", "--user", "ada")
    settings.ANNEAL_HOME = Path("/nowhere")
    monkeypatch.setenv("OS_CLOUD", "ada")
    skip = ("repair", "web", "skip", "subnet", "--go-on", "--yes", "--reason", "blocked")

    assert "anneal repair web roll-back --cloud ada" in run("repair", "web")[1]
    assert run(*skip, *operator) == (1, "This needs the admin role in project demo.")
    assert (run(*skip)[0], stack.finish(), stack.row.operation.actor) == (0, "UPDATE_COMPLETE", "ada")
    (row,) = json.loads(run("leftovers", "--json")[1])["leftovers"]
    assert "In the way: port JUNK" in run("leftovers", "--delete", row["id"])[1]
    assert run("repair", "absent") == (1, "Cloud ada has no stack absent.")
