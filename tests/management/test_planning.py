"""`anneal validate` and `anneal plan`."""

import json
import re
from pathlib import Path

import pytest

from tests.fixtures.stack import hot

ROOT = """
parameters: {cidr: {type: string, default: 10.0.0.0/24}, key: {type: string, hidden: true, default: first-secret}}
resources:
  network: {type: OS::Neutron::Net}
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: network}, cidr: {get_param: cidr}}}
  secret: {type: OS::Heat::Value, properties: {value: {get_param: key}}}
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OS_CLOUD", raising=False)

    def write(name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)

    write("web.yaml", hot(ROOT))
    return write


def test_files_are_gathered_from_wherever_they_are_named(write, run):
    write("stacks/main.yaml", hot("resources: {a: {type: My::Part}, b: {type: ../parts/part.yaml}}"))
    write("parts/part.yaml", hot("resources: {v: {type: OS::Heat::Value, properties: {value: {get_file: x/run.sh}}}}"))
    write("parts/x/run.sh", "echo")
    write("envs/test.yaml", "\ufeffresource_registry: {My::Part: ../parts/part.yaml}\r\n")

    assert run("validate", "./stacks/main.yaml", "-e", "envs/test.yaml") == (0, "./stacks/main.yaml is valid.\n")

    Path("parts/x/run.sh").unlink()
    code, text = run("validate", "stacks/main.yaml", "-e", "envs/test.yaml", "--json")
    assert (code, {(p["file"], p["line"]) for p in json.loads(text)["problems"]}) == (1, {("parts/part.yaml", 7)})


def test_a_template_that_includes_itself_is_refused(write, run):
    write("loop.yaml", hot("resources: {again: {type: loop.yaml}}"))

    assert run("validate", "loop.yaml")[0] == 1


def test_missing_values_and_warnings_fail_only_when_asked(write, run):
    write("t.yaml", hot("parameters: {size: {type: number}}") + "description: a\ndescription: b\n")

    assert run("validate", "t.yaml")[0] == run("validate", "t.yaml", "--complete", "-P", "size=1")[0] == 0
    assert run("validate", "t.yaml", "--complete")[0] == run("validate", "t.yaml", "--strict")[0] == 1


def test_a_bad_value_fails_though_others_are_missing(write, run):
    write("t.yaml", hot("parameters: {size: {type: number}, name: {type: string}}"))

    assert run("validate", "t.yaml", "-P", "size=big")[0] == 1


def test_unreadable_and_oversized_files(write, run, settings):
    assert run("validate", "absent.yaml") == (2, "Cannot read absent.yaml: No such file or directory.")
    Path("latin.yaml").write_bytes(b"a: 1\nb: caf\xe9")
    assert run("validate", "latin.yaml")[1].startswith("latin.yaml:2: the file is not UTF-8 text.")
    settings.ANNEAL_LIMITS = {"file_size": 10}
    assert run("validate", "web.yaml")[1].startswith("web.yaml: the file is larger than the limit of 10 characters.")


@pytest.fixture(params=["home", "api"])
def plan(request, write, run, project):
    where = request.getfixturevalue("clouds")("anneal") if request.param == "api" else ()
    return lambda *arguments: run("plan", "web", "web.yaml", *where, *arguments)


def test_a_plan_says_what_would_happen_and_does_none_of_it(plan, stack, cloud):
    assert plan()[1].endswith("\n3 to create.\n")
    stack.create(ROOT)
    cloud.clear_calls()

    code, text = plan("--fail-on", "change")
    assert code == 0 and re.fullmatch("Checksum: [0-9a-f]{64}\nNothing would change.\n", text)
    code, text = plan("-P", "key=second-secret", "--fail-on", "destroy", "--json")
    assert (code, json.loads(text)["change"], "-secret" in text) == (0, True, False)
    code, text = plan("-P", "cidr=10.0.1.0/24", "--fail-on", "destroy")
    assert code == 3
    assert 'cidr: "10.0.0.0/24" -> "10.0.1.0/24" (forces replacement)' in text
    assert (cloud.writes(), stack.row.operations.count()) == ([], 1)


@pytest.mark.parametrize(
    ("joint", "shown"),
    [("\n", "  step 19\n                - step 20\n                + step twenty\n"), (" ", "19 step twenty")],
)
def test_a_long_value_shows_the_part_that_changes(write, run, stack, joint, shown):
    script = joint.join(f"step {n}" for n in range(40))
    stack.create(f"resources: {{script: {{type: OS::Heat::Value, properties: {{value: {json.dumps(script)}}}}}}}")
    write("web.yaml", stack.row.revision.source().template.replace(" 20", " twenty"))

    text = run("plan", "web", "web.yaml")[1]
    assert shown in text and "step 3 " not in text.replace("\n", " ")


MACHINE = """
parameters: {image: {type: string, default: cirros}, flavor: {type: string, default: m1.tiny}}
resources:
  server:
    type: OS::Nova::Server
    properties: {image: {get_param: image}, flavor: {get_param: flavor}, networks: [allocate_network: none]}
"""
ZONE = "resources: {zone: {type: OS::Designate::Zone, properties: {name: planned.example., email: a@example.org}}}"


def objections(plan, *arguments):
    """Returns the plan's text, and the values of --fail-on that object to it."""
    answers = {word: plan(*arguments, "--fail-on", word) for word in ("destroy", "data-loss", "interruption", "reach")}
    return answers["destroy"][1], {word for word, (code, _) in answers.items() if code == 3}


def test_a_rebuild_counts_as_destroying_and_a_resize_only_interrupts(plan, write, stack, cloud):
    stack.create(MACHINE)
    write("web.yaml", hot(MACHINE))

    text, objected = objections(plan, "-P", f"image={cloud.add('image', name='other')}")
    assert objected == {"destroy", "data-loss", "interruption"}
    assert "! loses data: the rebuild wipes its disk" in text and "Data is lost in: server" in text
    text, objected = objections(plan, "-P", "flavor=m1.small")
    assert (objected, "Interrupted: server" in text) == ({"interruption"}, True)


def test_a_plan_names_what_it_reaches_outside_the_stack(plan, write, stack, cloud):
    stack.create(ZONE)
    by_hand = {"name": "www.planned.example.", "type": "A", "records": ["10.0.0.1"]}
    cloud.call("POST", f"/dns/v2/zones/{stack['zone'].physical_id}/recordsets", by_hand)
    write("web.yaml", hot("resources: {}"))

    text, objected = objections(plan)
    assert "reach" in objected and "www.planned.example." in text and "Reaches outside the stack: zone" in text


def test_a_plan_gives_its_warnings_and_where_it_would_fail(plan, write, stack):
    template = "resources: {disk: {type: OS::Cinder::Volume, properties: {size: %d}}}"
    stack.create(template % 2)
    write("web.yaml", hot(template % 1) + "description: a\ndescription: b\n")

    text = plan()[1]
    assert "It would fail at: disk" in text and re.search("Warning: .*description", text)


def test_a_bad_template_has_no_plan(plan, write):
    write("web.yaml", hot("resources: {network: {type: OS::Neutron::Nett}}"))

    code, text = plan("--json")

    assert (code, [(p["file"], p["line"]) for p in json.loads(text)["problems"]]) == (1, [("web.yaml", 4)])
