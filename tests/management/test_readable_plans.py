"""`anneal plan` shows what changes, by name, and nothing else."""

import json

import pytest
import yaml

from tests.fixtures.stack import hot
from tests.management.test_planning import plan, write  # noqa: F401

MEMBER = """
parameters: {flavor: {type: string}}
resources:
  server:
    type: OS::Nova::Server
    properties: {image: cirros, flavor: {get_param: flavor}, networks: [allocate_network: none]}
"""
GROUP = """
parameters: {flavor: {type: string, default: m1.tiny}, count: {type: number, default: 1}}
resources:
  group:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: count}
      resource_def: {type: member.yaml, properties: {flavor: {get_param: flavor}}}
"""
PORT = """
resources:
  left: {type: OS::Neutron::Net}
  right: {type: OS::Neutron::Net}
  port: {type: OS::Neutron::Port, properties: {network: %s}}
"""


@pytest.fixture
def planned(write, run, project):  # noqa: F811
    def plan_for(template, *arguments):
        write("web.yaml", hot(template))
        return run("plan", "web", "web.yaml", *arguments)[1]

    return plan_for


def test_a_member_is_resized_by_name_and_the_containers_around_it_fold_away(plan, write, stack):  # noqa: F811
    stack.create(GROUP, files={"member.yaml": MEMBER})
    write("web.yaml", hot(GROUP))
    write("member.yaml", hot(MEMBER))

    text = plan("-P", "flavor=m1.small")[1]
    assert 'flavor: "m1.tiny" -> "m1.small"' in text
    assert [line.split()[1] for line in text.splitlines() if line.startswith("update")] == ["group/0/server"]
    assert text.endswith("\n1 to update.\n")
    steps = {step["path"]: step for step in json.loads(plan("-P", "flavor=m1.small", "--json")[1])["steps"]}
    assert [steps["group/0/server"]["changes"][0][side] for side in ("old", "new")] == ["1", "2"]

    text = plan("-P", "count=2")[1]
    assert "count: 1 -> 2" in text and text.endswith("\n1 to create, 1 to update.\n")


def test_a_container_is_shown_if_nothing_in_it_is(planned, stack):
    stack.create("resources: {}")
    group = "{type: OS::Heat::ResourceGroup, properties: {count: 0, resource_def: {type: OS::Heat::None}}}"

    assert planned(f"resources: {{empty: {group}}}").startswith("create      empty")


def test_things_are_named_whether_they_are_the_stacks_or_given_by_id(planned, stack, cloud):
    outside, other = (cloud.add("network", name=name) for name in ("outside", "other"))
    stack.create(PORT % "{get_resource: left}")
    assert 'network: "left" -> "right"' in planned(PORT % "{get_resource: right}")
    assert 'network: "left" -> "outside"' in planned(PORT % outside)

    stack.update(PORT % "outside")
    cloud.change("network", other, name="outside")
    assert f'network: "outside ({outside})" -> "outside ({other})"' in planned(PORT % other)


def test_an_image_that_is_gone_keeps_the_name_that_the_template_gave_it(planned, stack, cloud):
    image = cloud.add("image", name="last-year")
    stack.create(MEMBER.replace("cirros", "last-year"), parameters={"flavor": "m1.tiny"})
    cloud.remove("image", image)

    assert 'image: "last-year" -> "cirros"' in planned(MEMBER, "-P", "flavor=m1.tiny")


def test_a_name_that_is_hidden_is_not_shown(planned, stack, actor, cloud):
    hidden = "parameters: {name: {type: string, hidden: true}}\n"
    owner = type(stack)(actor, "owner")
    net = "resources: {net: {type: OS::Neutron::Net, properties: {name: {get_param: name}}}}"
    owner.create(hidden + net, parameters={"name": "project-x"})
    stack.create(PORT % "{get_resource: left}")

    by_id = planned(PORT % owner["net"].physical_id, "--json")
    by_name = planned(hidden + PORT % "{get_param: name}", "-P", "name=project-x", "--json")
    assert '"replace"' in by_id and '"replace"' in by_name and "project-x" not in by_id + by_name


def test_a_plan_is_given_with_ids_if_the_cloud_does_not_tell_a_name(planned, stack, cloud):
    outside = cloud.add("network", name="outside")
    stack.create(PORT % outside)
    cloud.fault("GET", f"/networks/{outside}", status=403)

    assert f'network: "{outside}" -> "left"' in planned(PORT % "{get_resource: left}")


def test_a_value_that_is_only_set_again_is_not_listed_as_changing(planned, stack):
    thing = "resources: {thing: {type: OS::Heat::TestResource, properties: {value: %s, fail: %s}}}"
    stack.create(thing % ("one", False))
    assert stack.update(thing % ("one", True)) == "UPDATE_FAILED"

    text = planned(thing % ("two", False))
    assert "to set fail, value" in text and 'value: "one" -> "two"' in text and "fail:" not in text


def test_templates_that_a_client_sent_as_json_are_no_change_as_yaml(planned, write, stack):  # noqa: F811
    member = hot(MEMBER + "  another: {type: OS::Heat::None}")
    as_json = json.dumps(yaml.safe_load(member), sort_keys=True)
    sent = yaml.safe_load(hot(GROUP.replace("member.yaml", "'file:///site/member.yaml'")))
    stack.create(json.dumps(sent), files={"file:///site/member.yaml": as_json})
    write("member.yaml", member)

    assert planned(GROUP, "--fail-on", "change").splitlines()[1:] == ["Nothing would change."]


SCALING = """
resources:
  group:
    type: OS::Heat::AutoScalingGroup
    properties: {min_size: %s, max_size: 2, rolling_updates: {pause_time: 0}, resource: {type: OS::Heat::None}}
"""
EMPTY = GROUP.replace("default: 1", "default: 0")
ECHO = "{parameters: {word: {type: string, hidden: %s}}, outputs: {word: {value: {get_param: word}}}}"
NESTED = "resources: {inner: {type: %s, properties: {word: before}}}"


@pytest.mark.parametrize(
    ("template", "old", "new", "said"),
    [
        (SCALING % 1, "pause_time: 0", "pause_time: 5", "pause_time: 0 -> 5"),
        (EMPTY, "m1.tiny", "m1.small", 'properties.flavor: "m1.tiny" -> "m1.small"'),
        (NESTED % "echo.yaml", "before", "after", 'word: "before" -> "after"'),
        (NESTED % "hidden.yaml", "before", "after", "word: a part that holds a hidden value changes"),
    ],
    ids=["a group's pace", "an empty group's members", "a parameter for an output", "a hidden one"],
)
def test_a_change_that_no_member_shows_is_the_containers_own(plan, write, stack, template, old, new, said):  # noqa: F811
    files = {"member.yaml": MEMBER, "echo.yaml": ECHO % "false", "hidden.yaml": ECHO % "true"}
    stack.create(template, files=files)
    for name, text in {**files, "web.yaml": template.replace(old, new)}.items():
        write(name, hot(text))

    code, text = plan("--fail-on", "change")
    assert code == 3 and said in text and text.endswith("\n1 to update.\n")
