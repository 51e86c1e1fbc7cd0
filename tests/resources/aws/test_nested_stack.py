import time

import pytest

from stacks.hot import Invalid, named_files
from stacks.operations.errors import BadRequest
from stacks.operations.templates.sources import with_fetched_files
from tests.api.heat.test_fetching import allowed, forbidden  # noqa: F401 (fixtures)
from tests.fixtures.stack import source

OUTER = """
HeatTemplateFormatVersion: '2012-12-12'
Parameters:
  Url: {Type: String, Default: inner.template}
Resources:
  word: {Type: OS::Heat::RandomString}
  inner:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: {Ref: Url}
      TimeoutInMinutes: 1
      Parameters: {Word: {Ref: word}}
Outputs:
  Said: {Value: {"Fn::GetAtt": [inner, Outputs.Said]}}
"""
INNER = """
HeatTemplateFormatVersion: '2012-12-12'
Parameters:
  Word: {Type: String}
Resources:
  kept: {Type: OS::Heat::RandomString}
  echo: {Type: OS::Heat::TestResource, Properties: {value: {Ref: Word}, wait_secs: 0}}
Outputs:
  Said: {Value: {"Fn::GetAtt": [echo, output]}}
"""
FILES = {"inner.template": INNER, "other.template": INNER.replace("{Ref: Word}", "other")}


def test_it_is_a_nested_template_that_keeps_its_resources_under_another_url(stack):
    assert stack.create(OUTER, files=FILES) == "CREATE_COMPLETE"
    assert stack.outputs() == {"Said": stack["word"].attributes["value"]}
    kept = stack.ids()["inner/kept"]

    assert stack.update(OUTER, files=FILES, parameters={"Url": "other.template"}) == "UPDATE_COMPLETE"

    assert (stack.outputs(), stack.ids()["inner/kept"]) == ({"Said": "other"}, kept)
    assert stack.delete() == "DELETE_COMPLETE"


def test_each_member_of_a_group_may_have_its_own_template(stack):
    group = """
    resources:
      group:
        type: OS::Heat::ResourceGroup
        properties: {count: 2, resource_def: {type: outer.template, properties: {Url: "%index%.template"}}}
    """
    files = {"outer.template": OUTER, "0.template": INNER, "1.template": FILES["other.template"]}

    assert stack.create(group, files=files) == "CREATE_COMPLETE"
    assert [stack[f"group/{n}/inner"].template for n in "01"] == ["0.template", "1.template"]


def test_its_timeout_ends_a_create_long_before_the_stacks_own(stack, monkeypatch):
    stack.create(OUTER, files={"inner.template": INNER.replace("wait_secs: 0", "wait_secs: 600")}, wait=False)
    assert stack.work() == "CREATE_IN_PROGRESS"

    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 61)

    assert stack.work() == "CREATE_FAILED"
    assert "TimeoutInMinutes of inner ran out" in stack.reason


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("{Ref: Url}", "{Ref: word}", "cannot come from a resource"),
        ("{Ref: Url}", "absent.template", 'TemplateURL: the file "absent.template" is not among'),
        ("{Ref: Url}", "https://templates.invalid/a", "ANNEAL_ALLOWED_URL_HOSTS"),
        ("      TemplateURL: {Ref: Url}\n", "", "TemplateURL: is required"),
        ("{Word: {Ref: word}}", "{Word: a, Wort: b}", 'Parameters.Wort: inner.template has no parameter "Wort"'),
        ("Outputs.Said]", "Outputs.Sad]", 'has no output "Sad"'),
        ("TimeoutInMinutes", "Timeout", "Timeout: is not a known property"),
        ("Default: inner.template", "Default: inner.template, NoEcho: true", "cannot be hidden"),
    ],
)
def test_mistakes_are_found_by_validation(stack, old, new, said):
    with pytest.raises(Invalid, match=said):
        stack.create(OUTER.replace(old, new), files=FILES)


def test_an_address_is_fetched_only_from_an_allowed_host(allowed, forbidden):  # noqa: F811
    allowed.pages = {"/outer?v=1": OUTER.encode(), "/inner.template": INNER.encode()}
    text = OUTER.replace("{Word: {Ref: word}}", "{}")

    fetched = with_fetched_files(source(text, parameters={"Url": f"http://{allowed.host}/outer?v=1"}))

    assert list(fetched.files) == [f"http://{allowed.host}{path}" for path in allowed.pages]
    with pytest.raises(BadRequest, match="not in ANNEAL_ALLOWED_URL_HOSTS"):
        with_fetched_files(source(text, parameters={"Url": f"http://{forbidden.host}/outer"}))
    assert forbidden.asked == []


def test_a_path_is_among_the_files_that_commands_gather():
    assert named_files(OUTER.replace("{Ref: Url}", "inner.template"), "a/outer.template") == ["a/inner.template"]
