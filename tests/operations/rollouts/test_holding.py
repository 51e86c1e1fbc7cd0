"""A rollout does no more to a stack than its combined preview showed."""

import pytest

from stacks.models import Operation
from stacks.operations.rollouts import controls
from stacks.operations.rollouts.summary import Summary, source_differences
from tests.fixtures.stack import hot
from tests.fixtures.stack_fleet import ROUTER, states

BY_URL = "resources: {router: {type: OS::Neutron::Router, properties: {name: {get_file: 'https://files.test/name'}}}}"


def test_a_file_at_a_url_that_has_changed_since_the_preview_is_not_applied(fleet, settings, monkeypatch):
    settings.ANNEAL_ALLOWED_URL_HOSTS, served = ["files.test"], [b"shown"]
    monkeypatch.setattr("stacks.operations.templates.sources.fetch", lambda *_: served[-1])
    rollout = fleet.grow(1).preview(template=hot(BY_URL))
    served.append(b"unseen")
    files, _ = source_differences(fleet.actor, rollout, rollout.targets.get())
    assert (files[-1].name, files[-1].lines[0].text) == ("https://files.test/name", "shown")

    assert (states(fleet.start(rollout)), fleet.labels()) == (["skipped"], ["old"])


@pytest.mark.parametrize("going_back", [False, True])
def test_a_stack_whose_delete_failed_is_not_made_again(fleet, cloud, going_back):
    fleet.grow(1, ROUTER + "  net: {type: OS::Neutron::Net}")
    done = fleet.start(fleet.preview(parameters={"label": "new"}))
    cloud.fault("DELETE", "/routers/*", status=403, count=1)
    assert fleet[0].delete() == "DELETE_FAILED"

    if going_back:
        rollout = fleet.settled(controls.roll_back(fleet.rights, done))
    else:
        rollout = fleet.preview(parameters={"label": "newer"})
    assert (states(rollout), Operation.objects.latest("id").kind) == (["skipped"], "delete")
    assert "delete did not complete" in Summary(rollout).targets[0].note


def test_a_stack_that_would_lose_a_value_of_its_own_is_shown_apart(fleet):
    template = "parameters: {size: {type: number}, owner: {type: string, default: nobody}}"
    for own in ("", "", ", owner: ada"):
        files = {"site.env": f"parameters: {{size: 1{own}}}"}
        fleet.grow(1, template, files=files, environment_files=("site.env",))
    rollout = fleet.preview(files={"site.env": "parameters: {size: 2}"})

    assert [[target.stack.name for target in group] for group in Summary(rollout).groups] == [
        ["web-0", "web-1"],
        ["web-2"],
    ]


def test_a_stack_that_rolls_back_by_itself_says_so_and_counts_as_failed(fleet):
    fleet.grow(1).grow(1, rollback=True).refuse(1, count=1)
    rollout = fleet.preview(parameters={"label": "new"})
    assert ["by itself" in str(group[0].plan["notes"]) for group in Summary(rollout).groups] == [False, True]

    assert (states(fleet.start(rollout)), fleet.labels()) == (["succeeded", "failed"], ["new", "old"])
    assert states(fleet.settled(controls.roll_back(fleet.rights, rollout))) == ["waiting", "unchanged"]
