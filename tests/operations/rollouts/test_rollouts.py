from dataclasses import replace

import pytest
from django.db import connection

from stacks.models import Approval, AuditEntry, Membership, Operation, Role, Rollout, Stack
from stacks.operations.access import actor_for
from stacks.operations.approvals.requiring import set_approval
from stacks.operations.errors import Conflict, Forbidden, NeedsApproval
from stacks.operations.retention import prune
from stacks.operations.rollouts import advancing, controls
from stacks.operations.rollouts.advancing import advance
from stacks.operations.rollouts.rights import Rights
from stacks.operations.rollouts.summary import Summary
from stacks.operations.stacks import actions
from tests.api.client import member
from tests.fixtures.stack import hot
from tests.fixtures.stack_fleet import ROUTER, states, work

NEW = {"parameters": {"label": "new"}}
RESTRICTED = {"resource_registry": {"resources": {"router": {"restricted_actions": "update"}}}}
SERVER = """
parameters: {image: {type: string, default: cirros}}
resources:
  server:
    type: OS::Nova::Server
    properties: {image: {get_param: image}, flavor: m1.tiny, networks: [allocate_network: none]}
"""


class Killed(BaseException):
    pass


def test_a_new_image_stops_at_its_threshold_survives_a_crash_and_is_rolled_back(fleet, cloud, monkeypatch):
    servers, image = [stack["server"].physical_id for stack in fleet.grow(6, SERVER)], cloud.add("image", name="next")
    for server in servers[2:4]:
        cloud.fault("POST", f"/servers/{server}/action", status=409, message=f"Instance {server} is locked", count=1)

    def images():
        return [cloud.get("server", server)["image"]["id"] for server in servers]

    rollout = fleet.preview(parameters={"image": "next"})
    summary = Summary(rollout)
    assert (rollout.title, [len(group) for group in summary.groups]) == ("Set image to next", [6])
    assert [(loss.impact, loss.paths, len(loss.stacks)) for loss in summary.losses] == [("loses data", ["server"], 6)]

    fleet.start(rollout, canary=1, batch_size=3, stop_after=2, wait=False)
    real = advancing._still

    def dying(target):
        """Ends the process after the canary's operation is stored, and before its target says so."""
        if Operation.objects.filter(kind="update").exists():
            raise Killed
        return real(target)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(advancing, "_still", dying)
        advance(rollout.id)
    rollout = fleet.settled(rollout)

    assert (rollout.state, states(rollout)) == ("stopped", [*["succeeded"] * 2, *["failed"] * 2, *["waiting"] * 2])
    assert [target.batch for target in Summary(rollout).targets] == [1, 2, 2, 2, None, None]
    assert [len(cause.stacks) for cause in Summary(rollout).causes("failed")] == [2]
    assert Operation.objects.filter(kind="update").count() == 4
    assert images() == [image] * 2 + [cloud.cirros] * 4

    back = fleet.settled(controls.roll_back(fleet.rights, rollout))
    assert {"web-0", "web-1"} <= {stack.name for stack in Summary(back).losses[0].stacks}
    assert images().count(image) == 2
    assert states(fleet.start(back)) == ["succeeded"] * 4
    assert images() == [cloud.cirros] * 6
    with pytest.raises(Conflict, match="superseded"):
        controls.resume(fleet.rights, rollout)
    logged = AuditEntry.objects.order_by("id").values_list("action", flat=True)
    assert [text.removesuffix(" rollout") for text in logged] == [
        "preview",
        "start",
        "stop",
        "roll back",
        "preview",
        "start",
    ]


def test_a_failed_canary_stops_it_and_a_retry_keeps_the_way_back(fleet, cloud):
    fleet.grow(3).refuse(0, count=1)
    rollout = fleet.start(fleet.preview(**NEW), canary=1)
    assert (rollout.note, fleet.labels()) == ("A canary failed.", ["old"] * 3)

    shown = controls.checksum_of(rollout)
    controls.retry(fleet.rights, rollout)
    assert (fleet.settled(rollout).state, fleet.labels()) == ("ready", ["old"] * 3)
    with pytest.raises(Conflict, match="checksum"):
        controls.start(fleet.rights, rollout, controls.Pace(1, 1, 1), "Again", shown)
    assert (fleet.start(rollout).state, fleet.labels()) == ("finished", ["new"] * 3)

    fleet.start(fleet.settled(controls.roll_back(fleet.rights, rollout)))
    assert fleet.labels() == ["old"] * 3


def test_a_stack_that_moved_on_is_left_alone_going_forward_and_going_back(fleet):
    rollout = fleet.grow(4).preview(**NEW)
    fleet[0].update(ROUTER, parameters={"word": "another"})  # which leaves the plan's steps as they were
    fleet[1].do(actions.check, wait=False)
    rollout = fleet.start(rollout)
    assert (states(rollout), fleet.labels()) == (["skipped", *["succeeded"] * 3], ["old", "new", "new", "new"])

    fleet[1].update(ROUTER, parameters={"label": "before"})
    back = fleet.settled(controls.roll_back(fleet.rights, rollout))
    fleet[2].update(ROUTER, parameters={"label": "after"})
    back = fleet.start(back)
    assert fleet.labels() == ["old", "before", "after", "old"]
    assert "tester has changed it since the rollout" in Summary(back).targets[0].note


def test_a_step_that_the_preview_did_not_show_is_not_made(fleet, cloud):
    rollout = fleet.grow(1).preview(**NEW)
    cloud.remove("router", fleet[0]["router"].physical_id)
    fleet[0].check()

    assert states(fleet.start(rollout)) == ["skipped"]
    assert cloud.ids("router") == []


def test_a_name_that_stands_for_another_image_is_skipped_and_a_cloud_that_is_away_stops_it(fleet, cloud):
    first = cloud.add("image", name="next")
    rollout = fleet.grow(2, SERVER).preview(parameters={"image": "next"})
    fleet.start(rollout, batch_size=1, stop_after=1, wait=False)
    cloud.fault("GET", "*", status=503)
    assert (fleet.settled(rollout).state, states(rollout)) == ("stopped", ["failed", "waiting"])

    cloud.clear_faults()
    cloud.remove("image", first)
    cloud.add("image", name="next")
    controls.resume(fleet.rights, rollout)
    assert (fleet.settled(rollout).state, states(rollout)) == ("finished", ["failed", "skipped"])
    assert not Operation.objects.filter(kind="update").exists()


def test_what_each_preview_makes_up_anew_is_no_difference_and_quotas_are_added_up(fleet, cloud):
    template = """
    resources:
      inner: {type: inner.yaml}
      word: {type: OS::Heat::Value, properties: {value: [get_resource: inner, get_attr: [inner, resource.net, name]]}}
    """
    files = {"inner.yaml": hot("resources: {net: {type: OS::Neutron::Net}}")}
    cloud.set_quota(network=1)
    rollout = fleet.grow(2).preview(template=hot(template), files=files)
    assert rollout.note.endswith("can need 2 networks in project demo, which has 1 free.")
    cloud.set_quota(network=2)

    assert len(Summary(rollout).groups) == 1
    assert states(fleet.start(rollout)) == ["succeeded"] * 2


def test_what_cannot_be_changed_is_skipped_and_what_has_the_change_is_unchanged(fleet):
    fleet.grow(1).grow(1, parameters={"label": "new"}).grow(1, "resources: {}").grow(1, environment=RESTRICTED)
    rollout = fleet.preview(**NEW)

    assert states(rollout) == ["waiting", "unchanged", "skipped", "skipped"]
    assert ['no parameter "label"' in t.note or "restricted" in t.note for t in Summary(rollout).targets[2:]] == [1, 1]


def test_a_pause_holds_and_a_lost_role_pauses(fleet, project):
    user = member(project, name="ada")
    fleet.rights = Rights.of(actor_for(user, project))
    rollout = fleet.start(fleet.grow(3).preview(**NEW), batch_size=1, wait=False)
    advance(rollout.id)
    controls.pause(fleet.rights, rollout)
    assert states(fleet.settled(rollout)) == ["succeeded", "waiting", "waiting"]

    controls.resume(fleet.rights, rollout)
    Membership.objects.filter(user=user).update(role=Role.VIEWER)
    assert "ada no longer has the operator role" in fleet.settled(rollout).note
    assert fleet.labels() == ["new", "old", "old"]
    with pytest.raises(Forbidden):
        controls.resume(Rights.of(actor_for(user, project)), rollout)
    controls.resume(Rights.of(fleet.actor), rollout)
    assert (fleet.settled(rollout).state, fleet.labels()) == ("finished", ["new"] * 3)


def test_a_new_rule_pauses_it_and_an_approval_covers_only_the_previews_that_were_shown(fleet):
    second = Rights.of(replace(fleet.actor, name="bob"))
    fleet.grow(2).refuse(1, count=1)
    rollout = fleet.start(fleet.preview(**NEW), wait=False)
    set_approval(fleet.actor, None, Approval.ALL)
    assert (fleet.settled(rollout).state, fleet.labels()) == ("paused", ["old", "old"])

    controls.approve(second, rollout)
    controls.resume(fleet.rights, rollout)
    assert states(fleet.settled(rollout)) == ["succeeded", "failed"]
    controls.retry(fleet.rights, rollout)
    with pytest.raises(NeedsApproval):
        fleet.start(fleet.settled(rollout))
    with pytest.raises(NeedsApproval):
        fleet.start(fleet.settled(controls.roll_back(fleet.rights, rollout)))
    assert fleet.labels() == ["new", "old"]


def test_two_runners_start_a_stack_once(fleet):
    rollout = fleet.start(fleet.grow(1).preview(**NEW), wait=False)
    rollout = advancing._collect(rollout.id)
    target = rollout.targets.get()
    advance(rollout.id)
    work()
    advancing._start(rollout, target)

    assert states(fleet.settled(rollout)) == ["succeeded"]
    assert Operation.objects.filter(kind="update").count() == 1


def test_a_rollback_waits_for_what_is_still_running(fleet):
    rollout = fleet.start(fleet.grow(2).preview(**NEW), canary=1, wait=False)
    advance(rollout.id)
    advance((back := controls.roll_back(fleet.rights, rollout)).id)
    assert states(back) == ["previewing"]

    assert (states(fleet.start(fleet.settled(back))), fleet.labels()) == (["succeeded"], ["old", "old"])


def test_a_hidden_parameter_is_applied_and_stored_nowhere_in_the_clear(fleet):
    rollout = fleet.start(fleet.grow(1).preview(parameters={"word": "second-secret", "label": "new"}))
    assert (rollout.title, fleet[0]["word"].values["value"]) == ("Set word, set label to new", "second-secret")

    assert "-secret" not in repr(rollout.targets.get().plan)
    with connection.cursor() as cursor:
        for table in ("rollout", "rollouttarget", "auditentry", "operation"):
            cursor.execute(f"SELECT * FROM stacks_{table}")
            assert "-secret" not in repr(cursor.fetchall())


def test_old_rollouts_are_pruned_and_active_ones_stay(fleet, settings):
    idle = fleet.grow(1).preview(**NEW)
    running = fleet.start(fleet.preview(**NEW), wait=False)
    prune()
    assert Rollout.objects.count() == 2

    settings.ANNEAL_KEEP_EVENTS_DAYS = 0
    prune()
    assert [Rollout.objects.filter(id=each.id).exists() for each in (idle, running)] == [False, True]
    Stack.objects.all().delete()
    prune()
    assert not Rollout.objects.exists()
