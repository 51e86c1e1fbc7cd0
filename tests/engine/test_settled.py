"""A preview passes over a container only where walking it would say the same."""

from unittest import mock

import pytest

from stacks.engine import containers
from stacks.engine.settled import pass_over

MAIN = """
parameters:
  word: {type: string, default: one}
  key: {type: string, hidden: true, default: hunter2}
  other: {type: string, default: one}
resources:
  other: {type: OS::Heat::Value, properties: {value: {get_param: other}}}
  group:
    type: OS::Heat::ResourceGroup
    properties:
      count: 2
      resource_def: {type: member.yaml, properties: {word: {get_param: word}, key: {get_param: key}}}
  reader: {type: OS::Heat::Value, properties: {value: {get_attr: [group, word]}}}
"""
MEMBER = """
parameters: {word: {type: string}, key: {type: string}}
outputs: {word: {value: {get_attr: [first, value]}}}
resources:
  first: {type: OS::Heat::Value, properties: {value: {get_param: word}}}
  second: {type: OS::Heat::Value, properties: {value: [{get_attr: [first, value]}, {get_param: key}]}}
  net: {type: OS::Neutron::Net, properties: {name: lan}}
"""
FILES = {"member.yaml": MEMBER}


def passed_over(stack, template=MAIN, **inputs):
    """The paths that a preview passes over, once it is seen to say what a whole walk says."""
    passed = []

    def noting(run, place, record):
        if pass_over(run, place, record):
            passed.append(place.path)
        return place.path in passed

    steps = []
    for way in (noting, lambda *_: False):
        with mock.patch.object(containers, "pass_over", way):
            preview = stack.preview(template, **{"files": FILES, **inputs})
        steps.append(sorted(preview.steps, key=lambda step: (step.path, step.action)))
    assert steps[0] == steps[1]
    return passed


@pytest.fixture
def built(stack):
    assert stack.create(MAIN, files=FILES) == "CREATE_COMPLETE"
    return stack


def test_a_group_is_passed_over_while_only_something_else_changes(built):
    assert passed_over(built, parameters={"other": "two"}) == ["group"]
    built.check()
    assert passed_over(built) == ["group"]


def test_the_old_members_of_a_growing_group_are_passed_over(built):
    larger = MAIN.replace("count: 2", "count: 3")
    assert passed_over(built, larger) == ["group/0", "group/1"]
    built.update(MAIN.replace("count: 2", "count: 1"), files=FILES)
    assert passed_over(built, MAIN.replace("count: 2", "count: 1")) == ["group"]


@pytest.mark.parametrize(
    "inputs",
    [
        {"parameters": {"word": "two"}},
        {"files": {"member.yaml": MEMBER.replace("lan", "wan")}},
        {"environment": {"resource_registry": {"OS::Neutron::Net": "OS::Heat::None"}}},
        {"template": MAIN.replace("word: {type: string,", "word: {type: string, hidden: true,")},
    ],
)
def test_other_inputs_are_walked(built, inputs):
    assert passed_over(built, **inputs) == []


def test_a_marked_or_drifted_member_is_walked(built, cloud):
    built.mark("group/0/first")
    assert passed_over(built) == ["group/1"]
    cloud.change("network", built["group/1/net"].physical_id, name="by-hand")
    built.check()
    assert passed_over(built) == []


def test_a_record_that_was_edited_or_let_go_is_noticed(built):
    rows = built.row.stored_records.all()
    rows.store(built.id, [built["group/0/first"].but(attributes={"value": "edited"})])
    rows.filter(path="group/1/net").delete()
    assert passed_over(built) == []


@pytest.mark.parametrize(
    "resource",
    [
        "{type: OS::Heat::UpdateWaitConditionHandle}",
        "{type: OS::Heat::Value, properties: {value: {get_attr: [net, subnets]}}}",
        "{type: OS::Heat::Value, properties: {value: {yaql: {expression: '1 + 1', data: {}}}}}",
        "{type: OS::Heat::Value, properties: {value: {get_file: template}}}",
    ],
)
def test_what_can_change_by_itself_is_walked(stack, resource):
    files = {"member.yaml": f"{MEMBER}  restless: {resource}\n"}
    assert stack.create(MAIN, files=files) == "CREATE_COMPLETE"
    assert passed_over(stack, files=files) == []


def test_a_name_for_something_of_the_stacks_own_is_resolved_again(stack):
    template = (
        "resources: {net: {type: OS::Neutron::Net, properties: {name: lan}}, in: {type: in.yaml, depends_on: net}}"
    )
    files = {"in.yaml": "resources: {port: {type: OS::Neutron::Port, properties: {network: lan}}}"}
    assert stack.create(template, files=files) == "CREATE_COMPLETE"
    stack.mark("net")
    assert passed_over(stack, template, files=files) == []
