import pytest
import yaml

from resources.values import MASK, masked
from stacks.hot import Invalid, parse_environment
from tests.hot.world import hot, load, problem, root

TEMPLATE = hot("""
    parameters:
      text: {type: string, default: own}
      names: {type: comma_delimited_list, default: []}
      map: {type: json, default: {}}
      flag: {type: boolean, default: false}
      password: {type: string, hidden: true, default: ''}
""")


def environments(*texts):
    files = {f"{n}.env": text for n, text in enumerate(texts)}
    return {"files": files, "environment_files": tuple(files)}


def test_each_source_of_a_value_beats_the_one_before():
    source = {"environment": {"parameter_defaults": {"text": "default"}}}
    assert root(TEMPLATE, **source).parameters["text"] == "default"
    source["environment"]["parameters"] = {"text": "inline"}
    assert root(TEMPLATE, **source).parameters["text"] == "inline"
    source |= environments("parameters: {text: first}", "parameters: {text: second}", "parameters: {text: null}")
    assert root(TEMPLATE, **source).parameters["text"] == "second"
    assert root(TEMPLATE, parameters={"text": "request"}, **source).parameters["text"] == "request"


@pytest.mark.parametrize("section", ["parameters", "parameter_defaults"])
@pytest.mark.parametrize(
    ("strategy", "name", "one", "other", "expected"),
    [
        ("overwrite", "map", "{a: 1}", "{b: 2}", {"b": 2}),
        ("merge", "text", "a", "b", "ab"),
        ("merge", "names", "[a]", "[b]", ["a", "b"]),
        ("merge", "names", "'a,b'", "c", ["a", "b", "c"]),
        ("merge", "map", "{a: {x: 1}, b: 1}", """'{"a": {"y": 2}}'""", {"a": {"y": 2}, "b": 1}),
        (
            "deep_merge",
            "map",
            "{a: {x: [1], s: a, n: 1}}",
            "{a: {x: [2], s: b, n: 2}}",
            {"a": {"x": [1, 2], "s": "ab", "n": 2}},
        ),
    ],
)
def test_merge_strategy(section, strategy, name, one, other, expected):
    first = f"{section}: {{{name}: {one}}}\nparameter_merge_strategies: {{default: {strategy}}}"
    second = f"{section}: {{{name}: {other}}}"
    # A client also sends its own merge of the files, which must not count again.
    scope = root(TEMPLATE, environment=yaml.safe_load(second), **environments(first, second))
    assert scope.parameters[name] == expected


def test_strategies_that_cannot_apply():
    merging = "parameters: {%s: true}\nparameter_merge_strategies: {%s: merge}"
    assert "conflicts" in problem(TEMPLATE, **environments("parameters: {text: a}", merging % ("text", "text")))
    assert "boolean cannot be merged" in problem(TEMPLATE, **environments(*[merging % ("flag", "flag")] * 2))


def test_a_bad_value_is_blamed_on_the_file_that_gave_it():
    source = environments("parameters: {flag: true}", "# second\nparameters:\n  flag: maybe")
    assert problem(TEMPLATE, **source).startswith('1.env:3: parameters.flag: "maybe" is neither')


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("parameter: {}", 'Did you mean "parameters"?'),
        ("parameters: [a]", "must be a map, not a list"),
        ("just text", "must be a map, not text"),
        ("heat_template_version: rocky", "this is a template"),
        ("resource_registry: {A: [b]}", "must name a type"),
        ("resource_registry: {resources: {a: {hooks: pre_create}}}", 'Did you mean "pre-create"?'),
        ("resource_registry: {resources: {a: {hook: pre-create}}}", 'Did you mean "hooks"?'),
        ("resource_registry: {resources: {a: {restricted_actions: [delete]}}}", "not one of: update, replace"),
        ("parameter_merge_strategies: {default: deep}", "not one of"),
        ("event_sinks: [{type: zaqar-queue}]", "event_sinks: is not supported"),
    ],
)
def test_a_bad_environment(text, cause):
    with pytest.raises(Invalid) as caught:
        parse_environment(text, "a.env")
    assert str(caught.value).startswith("a.env:1: ")
    assert cause in str(caught.value)


@pytest.mark.parametrize("text", ["", "# nothing\n", "\ufeffparameters:\r\nresource_registry:\r\n", "{}"])
def test_an_empty_environment(text):
    assert parse_environment(text, "a.env") == {}


@pytest.mark.parametrize("value", [float("nan"), "\ud800"])
def test_a_value_that_could_not_be_stored(value):
    assert problem(TEMPLATE, parameters={"map": [value]}).startswith("environment: a value is")


def test_an_environment_file_that_was_not_sent():
    assert 'the file "a.env" is not among' in problem(TEMPLATE, environment_files=("a.env",))


def test_as_the_api_shows_it():
    program = load(TEMPLATE, parameters={"password": "hunter2"}, **environments("resource_registry: {A: T::None}"))
    assert masked(program.environment.as_dict()) == {
        "parameters": {"password": MASK},
        "parameter_defaults": {},
        "resource_registry": {"A": "T::None", "resources": {}},
        "encrypted_param_names": [],
        "event_sinks": [],
    }
