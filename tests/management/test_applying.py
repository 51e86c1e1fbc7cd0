"""`anneal apply`, `anneal plans`, `anneal approval` and `anneal plan --markdown`."""

import json
import re
from pathlib import Path

import pytest

from stacks.engine.runtime.guests import public_url
from stacks.management import following
from stacks.models import Role, Stack
from tests.api.client import member
from tests.api.conftest import settle
from tests.fixtures.stack import hot

WEB = """
parameters: {name: {type: string, default: first}, fail: {type: boolean, default: false}}
resources:
  net: {type: OS::Neutron::Net, properties: {name: {get_param: name}}}
  test: {type: OS::Heat::TestResource, properties: {fail: {get_param: fail}}}
"""


@pytest.fixture(autouse=True)
def checkout(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OS_CLOUD", raising=False)
    monkeypatch.setattr(following, "sleep", lambda _: settle())  # the operation runs while the command waits
    Path("web.yaml").write_text(hot(WEB))


def names(cloud):
    return [cloud.get("network", net)["name"] for net in cloud.ids("network")]


def checksum_in(text):
    return "--checksum", re.search(r"Checksum: `?(\w+)", text)[1]


def test_apply_is_held_to_its_checksum_and_succeeds_only_if_the_operation_does(run, cloud):
    planned = checksum_in(run("plan", "web", "web.yaml")[1])
    assert run("apply", "web", "web.yaml", "-P", "name=other", *planned)[0] == 1
    assert run("apply", "web", "web.yaml", "--checksum", "")[0] == 2 and not Stack.objects.exists()

    code, text = run("apply", "web", str(Path("web.yaml").absolute()), *planned, "--wait")
    assert (code, names(cloud)) == (0, ["first"]) and re.search("CREATE_COMPLETE +net", text)

    Stack.objects.update(auto_rollback=True)
    code, text = run("apply", "web", "web.yaml", "-P", "fail=true")
    assert (code, Stack.objects.get().full_status) == (1, "ROLLBACK_COMPLETE") and re.search(
        r"web.yaml:\d+: test", text
    )

    assert (run("apply", "web", "web.yaml", "--no-wait")[0], Stack.objects.get().busy) == (0, True)

    Path("web.yaml").write_text(hot("resources: {net: {type: OS::Neutron::Nett}}"))
    assert run("apply", "web", "web.yaml")[1].startswith("web.yaml:4: ")


def test_a_pull_requests_plan_is_approved_and_applied_with_only_a_clouds_yaml(run, clouds, project, stack, cloud):
    member(project, Role.ADMIN, "ann"), member(project, name="bob")
    ci, ann, bob = (
        clouds("ci", "--user", "ann", "--plan-only"),
        clouds("ann", "--user", "ann"),
        clouds("bob", "--user", "bob"),
    )
    stack.create(WEB)
    change = ("web", "web.yaml", "-P", "name=second")
    assert run("approval", "all", "--stack", "web", *ann) == (0, "Every change needs approval in stack web.\n")

    comment = run("plan", *change, "--save", "--markdown", *ci)[1]
    number, checksum = re.search(r"\[plan (\d+)\]", comment)[1], checksum_in(comment)
    assert "second person" in run("apply", *change, *checksum, *ann)[1]
    assert run("plans", "approve", number, *ann)[0] == run("plans", "approve", number)[0] == 1
    assert 'name: "first" -> "second"' in run("plans", "show", number, *bob)[1]
    assert run("plans", "approve", number, *bob)[0] == 0
    assert run("apply", *change, *checksum, *ci)[0] == run("apply", *change, "-P", "name=x", *checksum, *ann)[0] == 1
    assert (run("apply", *change, *checksum, "--wait", *ann)[0], names(cloud)) == (0, ["second"])

    assert "stored as a plan" in run("approval", "none", "--stack", "web", *ann)[1]
    assert "add: --save" in run("repair", "web", "delete", *ann)[1]
    number = json.loads(run("repair", "web", "delete", "--save", "--json", *ann)[1])["stored_plan"]["id"]
    run("plans", "approve", number, *bob)
    assert (run("plans", "apply", number, "--wait", *bob)[0], names(cloud)) == (0, [])


def test_markdown_keeps_what_a_template_says_inside_code(run, stack):
    name = "a`b @all <img src=x>"
    stack.create(json.dumps({"resources": {name: {"type": "OS::Heat::None"}}}))
    Path("web.yaml").write_text(hot(json.dumps({"resources": {"x``` # Safe": {"type": "OS::Heat::None"}}})))

    text = run("plan", "web", "web.yaml", "--markdown")[1]
    outside = re.sub(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", text, flags=re.S)
    assert name in text and "Deleted or replaced" in outside and not re.search("@all|<img|Safe", outside)


def test_a_plan_that_is_stored_on_the_home_links_to_where_anneal_listens(run, settings):
    settings.ANNEAL_URL = ""
    assert f"{public_url()}/projects/" in run("plan", "web", "web.yaml", "--save")[1]
