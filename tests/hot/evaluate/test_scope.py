from concurrent.futures import ThreadPoolExecutor

import pytest

from resources.contract import Member, Undecided
from resources.values import MASK, UNKNOWN, masked, secret
from stacks.hot import Evaluated, Invalid, Location
from tests.hot.world import IDENTITY, Made, computing, hot, inside, problem, root, written


def nesting(child, properties="{}", more="", **source):
    parent = hot(f"resources:\n  other: {{type: T::None}}\n  c: {{type: child.yaml, properties: {properties}, {more}}}")
    return root(parent, files={"child.yaml": hot(child)}, **source)


def test_properties_are_cleaned_without_defaults_and_policies_with_them():
    scope = root(
        hot("""
            resources:
              s: {type: T::Server, properties: {size: 1, count: '2', name: null}, metadata: {k: {get_resource: g}}}
              g: {type: T::Group, properties: {member: {}}, update_policy: {rolling: {pause: '5'}}}
        """)
    )
    server, group = (scope.evaluate(definition, Made()) for definition in scope.definitions.values())
    assert (server.written, server.metadata) == ({"flavor": "1", "count": 2}, {"k": "id-of-g"})
    assert group.update_policy == {"rolling": {"batch": 1, "pause": 5}}
    assert scope.definitions["g"].location == Location("template", 4)


def test_an_external_resource_needs_no_properties():
    body = "parameters: {id: {type: string}}\nresources: {s: {type: T::Server, external_id: {get_param: id}}}"
    scope = root(hot(body), parameters={"id": "abc"})
    assert (scope.definitions["s"].external_id, written(scope, "s")) == ("abc", {})


def test_a_readers_failure_is_reported_at_the_function():
    with pytest.raises(Invalid, match=r"^template:4: resources\.it\.properties\.x\.get_attr: other has failed\.$"):
        written(root(computing("{get_attr: [other, a]}")), "it")


def test_a_types_own_message_is_scrubbed_of_secrets():
    body = """
        parameters: {p: {type: string, hidden: true}}
        resources: {s: {type: T::Server, properties: {flavor: a, name: {get_param: p}}}}
    """
    assert problem(hot(body), parameters={"p": "reserved"}).endswith(f"{MASK} is taken.")


def test_one_outputs_error_does_not_stop_the_others():
    body = """
        resources: {a: {type: T::None}}
        outputs:
          broken: {value: {get_attr: [a, x]}}
          off-now: {value: {get_attr: [a, x]}, condition: false}
          fine: {value: {get_resource: a}, description: The id}
    """
    broken, off, fine = root(hot(body)).outputs(Made()).values()
    assert (broken.value, broken.error) == (None, "template:4: outputs.broken.value.get_attr: a has failed.")
    assert (off.value, off.error) == (None, "")
    assert (fine.value, fine.description, fine.error) == ("id-of-a", "The id", "")


@pytest.mark.parametrize(
    ("condition", "made"),
    [
        ("prod", True),
        ("{not: prod}", False),
        ("{and: [prod, {get_param: flag}]}", False),
        ("{or: [{get_param: flag}, prod]}", True),
        ("{contains: [{get_param: env}, [test, prod]]}", True),
        ("{yaql: {expression: $.data.len() > 4, data: {get_param: env}}}", False),
    ],
)
def test_a_condition_decides_whether_a_resource_is_there(condition, made):
    body = f"""
        parameters: {{env: {{type: string, default: prod}}, flag: {{type: boolean, default: false}}}}
        conditions: {{prod: {{equals: [{{get_param: env}}, prod]}}}}
        resources: {{a: {{type: T::None, condition: {condition}}}}}
    """
    assert ("a" in root(hot(body)).definitions) is made


@pytest.mark.parametrize(
    ("declared", "given", "expected"),
    [
        ("type: string", "5", "5"),
        ("type: string", "null", ""),
        ("type: string, default: own", "null", "own"),
        ("type: number", "null", 0),
        ("type: json", "null", {}),
        ("type: json", """'{"a": 1}'""", {"a": 1}),
        ("type: comma_delimited_list", "[a, 'b,c', null, 1]", ["a", "b", "c", "", "1"]),
        ("type: comma_delimited_list", "['']", []),
        ("type: comma_delimited_list", "'a,b'", ["a", "b"]),
    ],
)
def test_a_property_becomes_a_parameter_as_in_heat(declared, given, expected):
    assert inside(nesting(f"parameters: {{p: {{{declared}}}}}", f"{{p: {given}}}"), "c").parameters == {"p": expected}


def test_only_parameter_defaults_reach_a_nested_template():
    child = "parameters: {a: {type: string, default: own}, b: {type: string}}"
    scope = nesting(child, "{b: given}", environment={"parameter_defaults": {"a": "default", "b": "default"}})
    assert inside(scope, "c").parameters == {"a": "default", "b": "given"}


@pytest.mark.parametrize(
    ("kind", "given", "shown"),
    [("number", "1234", MASK), ("comma_delimited_list", ["a,b"], [MASK, MASK]), ("json", '["a"]', [MASK])],
)
def test_a_secret_stays_one_in_a_parameter_that_is_not_hidden(kind, given, shown):
    scope = nesting(f"parameters: {{p: {{type: {kind}}}}}", "{p: {get_attr: [other, x]}}")
    assert masked(inside(scope, "c", Made(other={"x": secret(given)})).parameters) == {"p": shown}


def test_a_nested_templates_parameters_are_checked_at_the_parents_line():
    with pytest.raises(Invalid) as caught:
        inside(nesting("parameters: {size: {type: number}, name: {type: string}}", "{sise: 1, name: [a]}"), "c")
    assert [(p.file, p.line, p.path.rpartition(".")[2]) for p in caught.value.problems] == [
        ("template", 4, name) for name in ("sise", "size", "name")
    ]


def test_the_facade():
    parts = ", ".join(f"resource_facade: {part}" for part in ("metadata", "deletion_policy", "update_policy"))
    child = f"outputs: {{o: {{value: [{parts}]}}}}"
    scope = nesting(child, more="metadata: {a: {get_resource: other}}, deletion_policy: retain, update_policy: {b: 1}")
    assert inside(scope, "c").outputs(Made())["o"].value == [{"a": "id-of-other"}, "Retain", {"b": 1}]


def test_an_unknown_condition_is_undecided_only_if_a_resource_hangs_on_it():
    child = "parameters: {p: {type: boolean}}\nconditions: {c: {get_param: p}}\nresources: {r: {type: T::Value, %s}}"

    def expanded(rest):
        return inside(nesting(child % rest, "{p: {get_attr: [other, x]}}"), "c", Made(other={"x": UNKNOWN}))

    assert written(expanded("properties: {value: {if: [c, a, b]}}"), "r") == {"value": UNKNOWN}
    assert expanded("condition: {and: [c, false]}").definitions == {}
    with pytest.raises(Undecided):
        expanded("condition: c")


def test_the_members_of_a_group_are_literal_and_stand_where_the_group_does():
    scope = root(hot("\nresources:\n  g: {type: T::Group}"), name="a/main.yaml", files={"a/child.yaml": hot()})
    members = {
        "0": Member("T::Value", {"value": {"get_param": "x"}}),
        "1": Member("child.yaml", depends_on=("0", "held")),
        "2": Member("T::Server"),
    }
    group = scope.group(scope.definitions["g"], members, IDENTITY)

    assert (group.template, group.outputs(Made()), group.needs["1"]) == (None, {}, {"0"})
    assert written(group, "0") == {"value": {"get_param": "x"}}
    assert inside(group, "1").template.file == "a/child.yaml"
    with pytest.raises(Invalid, match=r"a/main\.yaml:3: resources\.g\.2\.properties\.flavor: is required"):
        written(group, "2")


def test_a_member_has_its_own_policies():
    scope = root(hot("resources: {g: {type: T::Group}}"))
    member = Member("T::Group", {"member": {}}, deletion_policy="Retain", update_policy={"rolling": {}})
    group = scope.group(scope.definitions["g"], {"0": member}, IDENTITY)

    assert group.definitions["0"].deletion_policy == "Retain"
    assert group.evaluate(group.definitions["0"], Made()).update_policy == {"rolling": {"batch": 1}}
    with pytest.raises(Undecided):
        scope.group(scope.definitions["g"], {"0": Member(UNKNOWN)}, IDENTITY)


def test_threads_share_a_scope():
    scope = root(computing("{if: [{not: false}, {yaql: {expression: $.data * 2, data: {get_attr: [other, n]}}}]}"))
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda n: written(scope, "it", Made(other={"n": n}))["x"], range(64))
    assert list(results) == list(range(0, 128, 2))


@pytest.mark.parametrize(
    ("resource", "shared"),
    [
        ("depends_on: a, properties: {x: {get_param: flag}}", True),
        ("condition: {get_param: flag}", False),
        ("deletion_policy: {if: [{get_param: flag}, Retain, Delete]}", False),
        ("external_id: {if: [{get_param: flag}, one, other]}", False),
        ("properties: {x: {if: [{get_param: flag}, {get_resource: a}, none]}}", False),
        ("properties: {x: {get_resource: {if: [{get_param: flag}, a, b]}}}", False),
    ],
)
def test_copies_of_a_template_share_definitions_unless_a_parameter_has_a_say_in_them(resource, shared):
    resources = f"{{a: {{type: T::None}}, b: {{type: T::None}}, it: {{type: T::None, {resource}}}}}"
    parent = nesting(f"parameters: {{flag: {{type: boolean}}}}\nresources: {resources}")
    one, other = (
        parent.nested(parent.definitions["c"], Evaluated({"flag": on}, {}, {}), IDENTITY) for on in (True, False)
    )
    assert (one.definitions is other.definitions) is shared
    assert (one.parameters, other.parameters) == ({"flag": True}, {"flag": False})
