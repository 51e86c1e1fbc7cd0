import pytest

from resources.contract import Member
from tests.hot.world import IDENTITY, TYPES, hot, inside, problem, root

CHILD = hot("resources: {a: {type: T::Value}, b: {type: T::Value}}")


def using(type_name, registry, **source):
    template = hot(f"resources: {{a: {{type: '{type_name}'}}, b: {{type: '{type_name}'}}}}")
    return root(template, environment={"resource_registry": registry}, **source)


@pytest.mark.parametrize(
    ("type_name", "registry", "expected"),
    [
        ("My::Thing", {"My::Thing": "T::Value"}, "T::Value"),
        ("A", {"A": "B", "B": "T::None"}, "T::None"),
        ("T::Value", {"T::Value": "T::None"}, "T::None"),
        ("T::Value", {"T::Value": None}, "T::Value"),
        ("My::Value", {"My::*": "T::*"}, "T::Value"),
        ("T::Value", {"T::*": "T::None"}, "T::None"),
        ("My::Thing", {"My::*": "T::*", "My::Thing": "T::None"}, "T::None"),
        ("My::Value", {"My::*": "T::*", "My::Value": "T::None"}, "T::Value"),
        ("OS::Quantum::Net", {}, "OS::Neutron::Net"),
    ],
)
def test_a_name_resolves(type_name, registry, expected):
    definition = using(type_name, registry).definitions["a"]
    assert (definition.type_name, definition.implementation) == (type_name, TYPES[expected])


@pytest.mark.parametrize("registry", [{"A": "B", "B": "A"}, {"A*": "AA*"}, {"A": "T::Valeu"}])
def test_a_mapping_that_leads_nowhere(registry):
    said = problem(hot("resources: {a: {type: A}}"), environment={"resource_registry": registry})
    assert said.startswith("template:2: resources.a.type: ")


def test_one_resource_can_be_mapped_alone():
    scope = using("A", {"A": "T::Value", "resources": {"b": {"A": "T::None"}}})
    assert [d.implementation.type_name for d in scope.definitions.values()] == ["T::Value", "T::None"]


def test_a_template_can_wrap_the_type_whose_name_it_takes():
    scope = inside(using("T::Value", {"T::Value": "child.yaml"}, files={"child.yaml": CHILD}), "a")
    assert scope.definitions["a"].implementation is TYPES["T::Value"]


def test_hooks_and_restrictions_reach_only_their_resources():
    entries = {
        "*": {"hooks": "pre-delete"},
        "a": {"hooks": ["pre-create"], "b": {"restricted_actions": "replace", "T::Value": "T::None"}},
    }
    scope = using("child.yaml", {"resources": entries}, files={"child.yaml": CHILD})
    in_a, in_b = (inside(scope, name).definitions for name in "ab")

    assert [d.hooks for d in scope.definitions.values()] == [{"pre-create", "pre-delete"}, {"pre-delete"}]
    assert (in_a["b"].restricted_actions, in_a["b"].implementation) == ({"replace"}, TYPES["T::None"])
    assert (in_b["b"].restricted_actions, in_b["b"].implementation) == (set(), TYPES["T::Value"])
    assert in_a["a"].hooks == in_a["a"].restricted_actions == set()


def test_hooks_reach_the_members_of_a_group():
    scope = using("T::Group", {"resources": {"a": {"[01]": {"hooks": "pre-update"}}}})
    group = scope.group(scope.definitions["a"], dict.fromkeys("012", Member("T::None")), IDENTITY)
    assert [bool(d.hooks) for d in group.definitions.values()] == [True, True, False]


def test_later_environments_add_to_the_entries_of_earlier_ones():
    files = {
        "1.env": "resource_registry: {resources: {a: {hooks: pre-create}}}",
        "2.env": "resource_registry: {resources: {a: {restricted_actions: update}}}",
    }
    definition = using("T::None", {}, files=files, environment_files=tuple(files)).definitions["a"]
    assert (definition.hooks, definition.restricted_actions) == ({"pre-create"}, {"update"})
