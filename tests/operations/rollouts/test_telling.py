"""A rollout says when it needs a person."""

from stacks.models import Delivery, ProjectWatch, Watch
from stacks.operations.notices import channels, outbox
from stacks.operations.rollouts import controls
from stacks.operations.rollouts.advancing import advance
from stacks.operations.rollouts.summary import Summary
from stacks.operations.stacks import changes
from tests.fixtures.stack_fleet import states

NEW = {"parameters": {"label": "new"}}
HOOKED = {"resource_registry": {"resources": {"router": {"hooks": "pre-update"}}}}


def test_each_receiver_hears_once_that_it_has_stopped(fleet, project, mailoutbox):
    fleet.grow(4).refuse(1, count=1)
    ProjectWatch.objects.create(project=project, emails=["ops@example.com"])
    Watch.objects.create(stack=fleet[3].row, emails=["ops@example.com", "ada@example.com"])
    rollout = fleet.start(fleet.preview(**NEW), batch_size=1, stop_after=1)

    told = Delivery.objects.filter(event="rollout stopped").order_by("id")
    assert [(each.stack.name, each.receiver) for each in told] == [
        ("web-1", "ops@example.com"),
        ("web-3", "ada@example.com"),
    ]
    channels.send(outbox.claim(told[0].id))
    assert "threshold of 1. It has not started 2 of its 4 stacks." in mailoutbox[0].body
    assert f"/rollouts/{rollout.id}/" in mailoutbox[0].body


def test_a_stack_at_a_hook_is_named_as_what_holds_up_the_batch_and_the_rollback(fleet):
    rollout = fleet.start(fleet.grow(1, environment=HOOKED).preview(**NEW), wait=False)
    advance(rollout.id)
    fleet[0].work(longest_wait=0.1)
    advance(rollout.id)
    assert Summary(rollout).targets[0].note == "It waits until somebody clears the pre-update hook of router."

    advance((back := controls.roll_back(fleet.rights, rollout)).id)
    assert "cancel that operation" in Summary(back).targets[0].note
    fleet[0].do(changes.cancel, rollback=False)
    assert (states(fleet.start(fleet.settled(back))), fleet.labels()) == (["succeeded"], ["old"])
