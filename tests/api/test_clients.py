"""The real clients, against a live server."""

import json
import os
import subprocess
import sys
import time

import openstack
import pytest
import yaml

from resources.cloud import OpenStack
from stacks.operations.accounts.credentials import cloud_entry, make_secret
from tests.api.client import hot, member

INNER = hot(
    {
        "gate": {
            "type": "OS::Heat::TestResource",
            "properties": {"fail": {"get_param": "fail"}, "value": {"get_file": "word.txt"}},
        }
    },
    parameters={"fail": {"type": "boolean"}},
    outputs={"said": {"value": {"get_attr": ["gate", "output"]}}},
)
NOTHING = {"resources": {}, "outputs": {}}
OUTER = hot(
    {"inner": {"type": "My::Inner", "properties": {"fail": {"get_param": "fail"}}}},
    parameters={"fail": {"type": "boolean", "default": False}},
    outputs={"said": {"value": {"get_attr": ["inner", "said"]}}},
)
# The client takes seconds to start, so one process runs every command. Its waits between polls are cut short.
SHELL = """
import contextlib, io, json, sys, time
from openstackclient.shell import main
sleep = time.sleep
time.sleep = lambda seconds: sleep(min(seconds, 0.05))
for line in sys.stdin:
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(out):
        code = main(line.split())
    print(json.dumps([code, out.getvalue()]), file=sys.__stdout__, flush=True)
"""


@pytest.fixture
def entry(project, live_server, worker, settings, tmp_path):
    settings.ANNEAL_SLICE_SECONDS = 0.2  # the one worker also serves a stack that another waits for
    settings.ANNEAL_URL = live_server.url
    (tmp_path / "web.yaml").write_text(yaml.safe_dump(OUTER))
    (tmp_path / "inner.yaml").write_text(yaml.safe_dump(INNER))
    (tmp_path / "env.yaml").write_text("resource_registry: {My::Inner: inner.yaml}")
    (tmp_path / "word.txt").write_text("hello")
    user = member(project)
    return cloud_entry(user, project, make_secret(user, project)[1])


@pytest.fixture
def run(entry, tmp_path):
    (tmp_path / "clouds.yaml").write_text(yaml.safe_dump({"clouds": {"anneal": entry}}))
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "OS_CLOUD": "anneal"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SHELL], cwd=tmp_path, env=environment, **pipes) as shell:

        def command(line, *, fails=False):
            print(line, file=shell.stdin, flush=True)
            code, printed = json.loads(shell.stdout.readline())
            assert bool(code) == fails, printed
            return printed

        yield command


@pytest.mark.process
def test_the_openstack_command_takes_a_stack_through_its_life(run):
    assert "gate" in run("stack create web -t web.yaml -e env.yaml --dry-run -f json")
    assert "CREATE_COMPLETE" in run("stack create web -t web.yaml -e env.yaml --wait")
    assert "hello" in run("stack output show web said")
    assert "updated" in run("stack update web --existing --parameter fail=true --dry-run")

    assert "UPDATE_FAILED" in run("stack update web --existing --parameter fail=true --wait", fails=True)
    assert "web.inner.gate:" in run("stack failures list web")
    assert "UPDATE_COMPLETE" in run("stack update web --existing --clear-parameter fail --wait")
    assert "[web.inner.gate]: UPDATE_FAILED" in run("stack event list web --nested-depth 2")

    run("stack delete web --yes --wait")
    assert json.loads(run("stack list -f json")) == []

    config = json.loads(run("software config create c --config word.txt --group script -f json"))["id"]
    run(f"software deployment create d --config {config} --server s --signal-transport NO_SIGNAL")
    assert [row["server_id"] for row in json.loads(run("software deployment list -f json"))] == ["s"]


def test_openstacksdk_takes_a_stack_through_its_life(entry, tmp_path, monkeypatch):
    monkeypatch.setattr("openstack.orchestration.util.event_utils.time.sleep", lambda seconds: None)
    files = {"template_file": str(tmp_path / "web.yaml"), "environment_files": [str(tmp_path / "env.yaml")]}
    with openstack.connect(load_yaml_config=False, load_envvars=False, **entry) as cloud:
        stack = cloud.create_stack("web", tags=["a"], wait=True, **files)
        assert (stack.status, stack.outputs[0]["output_value"]) == ("CREATE_COMPLETE", "hello")
        assert [resource.name for resource in cloud.orchestration.resources(stack)] == ["inner"]

        (tmp_path / "word.txt").write_text("again")
        assert cloud.update_stack("web", wait=True, **files).outputs[0]["output_value"] == "again"

        assert cloud.delete_stack("web", wait=True)
        assert cloud.list_stacks() == []


def test_a_stack_in_another_region_is_driven_through_its_api(entry, stack, worker, monkeypatch):
    """The live server plays the other region."""
    north = OpenStack(entry)
    monkeypatch.setattr("stacks.operations.clouds.remote.cloud_in", lambda project, region: north)
    far = {"template": json.dumps(INNER), "parameters": {"fail": False}}
    outer = hot(
        {"far": {"type": "OS::Heat::Stack", "properties": far}},
        outputs={"all": {"value": {"get_attr": ["far", "outputs"]}}},
    )

    def ended():
        deadline = time.time() + 60
        while stack.row.busy and time.time() < deadline:
            time.sleep(0.05)
        return stack.row.full_status

    stack.create(json.dumps(outer), files={"word.txt": "one"}, wait=False)
    assert (ended(), stack.outputs()) == ("CREATE_COMPLETE", {"all": {"said": "one"}})
    stack.update(json.dumps(outer), files={"word.txt": "two"}, wait=False)
    assert (ended(), stack.outputs()) == ("UPDATE_COMPLETE", {"all": {"said": "two"}})
    emptied = json.dumps(outer).replace(json.dumps(far["template"]), json.dumps(json.dumps(INNER | NOTHING)))
    [step] = stack.preview(emptied, files={"word.txt": "two"}).steps
    assert [(effect.impact, effect.detail) for effect in step.effects] == [
        ("destroys", "at gate in its stack, it is deleted")
    ]
    stack.delete(wait=False)
    assert (ended(), north.rows("orchestration", "/stacks", "stacks")) == ("DELETE_COMPLETE", [])
    north.close()
