import json
import re
import shlex

import pytest

from resources.schema import clean
from stacks.api.own.rollouts import PREVIEW, WHOLE
from stacks.operations.rollouts.runner import rolling_out
from tests.fixtures.stack import hot
from tests.fixtures.stack_fleet import settle


@pytest.fixture
def rollout(run, monkeypatch):
    """Runs `anneal rollout`. Whenever it waits, the rollouts are carried on."""
    monkeypatch.delenv("OS_CLOUD", raising=False)
    monkeypatch.setattr("stacks.management.commands.rollout.sleep", lambda _: settle())
    return lambda *words: run("rollout", *map(str, words))


def as_advised(output):
    return shlex.split(output.rpartition("To start it: anneal rollout ")[2])


def test_from_another_machine_it_is_previewed_stopped_resumed_retried_and_rolled_back(fleet, rollout, clouds, tmp_path):
    fleet.grow(3).refuse(1, count=1)
    cloud = clouds("ci")
    (word := tmp_path / "word").write_text("second-secret\n")

    code, shown = rollout(
        "preview", "--tag", "web", "--find", "router", "-P", "label=new", "--parameter-file", f"word={word}", *cloud
    )
    assert code == 0 and "Update, 3 stacks (web-0, web-1, web-2):" in shown and "-secret" not in shown
    number = as_advised(shown)[1]
    answer, flaws = json.loads(rollout("show", number, "--json", *cloud)[1]), []
    clean(WHOLE, answer["rollout"], flaws), clean(PREVIEW, answer["preview"], flaws)
    assert flaws == [] and fleet.labels() == ["old"] * 3

    code, shown = rollout(*as_advised(shown), "--batch-size", 1, "--wait")
    assert code == 1 and "Failed in 1 stack (web-1):" in shown and "Router … is locked." in shown
    assert rollout("resume", number, "--wait", *cloud)[0] == 1
    assert rollout(*as_advised(rollout("retry", number, *cloud)[1]), "--wait")[0] == 0
    assert (fleet.labels(), fleet[1]["word"].values["value"]) == (["new"] * 3, "second-secret")

    assert rollout(*as_advised(rollout("roll-back", number, *cloud)[1]), "--wait")[0] == 0
    assert fleet.labels() == ["old"] * 3
    assert "superseded" in rollout("list", *cloud)[1]

    assert rollout("preview", "-P", "label=x", *cloud)[1].startswith("Choose the stacks")
    assert rollout("preview", "--stack", "wbe", "-P", "label=x", *cloud) == (1, "There is no stack wbe.")
    assert rollout("preview", "--tag", "wbe", "-P", "label=x", *cloud) == (1, "No stack was chosen.")
    assert rollout("pause", 10**12, *cloud) == (1, "There is no such rollout.")


def test_the_stacks_of_one_cause_are_repaired_together(fleet, rollout, cloud):
    assert rollout("causes") == (0, "No stack needs attention.\n")
    cloud.fault("POST", "/routers", status=409, message="No agent is alive.", count=2)
    fleet.grow(2).grow(1, "resources: {one: {type: OS::Heat::TestResource, properties: {fail: true}}}")
    key = re.match(r"Cause (\w+) in 2 stacks \(web-0, web-1\):\n.*No agent is alive", rollout("causes")[1])[1]

    shown = rollout("preview", "--cause", key, "--repair", "recommended")[1]
    assert (rollout(*as_advised(shown), "--wait")[0], len(cloud.ids("router"))) == (0, 2)
    assert "No stack has a cause with this key" in rollout("preview", "--cause", key, "--repair", "retry")[1]


def test_a_template_brings_its_files_and_the_runner_previews_it(fleet, run, tmp_path, monkeypatch):
    monkeypatch.delenv("OS_CLOUD", raising=False)
    monkeypatch.setattr("stacks.operations.rollouts.runner.IDLE_SECONDS", 0.05)
    monkeypatch.setattr("stacks.management.commands.rollout.POLL_SECONDS", 0.1)
    fleet.grow(1, "resources: {}")
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "inner.yaml").write_text(hot("resources: {net: {type: OS::Neutron::Net}}"))
    (tmp_path / "web.yaml").write_text(hot("resources: {inner: {type: lib/inner.yaml}}"))

    with rolling_out():
        code, shown = run("rollout", "preview", "--stack", "web-0", "--template", str(tmp_path / "web.yaml"))
    assert code == 0 and "create      inner/net" in shown and "lib/inner.yaml (added)" in shown
