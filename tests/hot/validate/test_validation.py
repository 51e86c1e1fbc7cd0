import pytest

from resources.values import MASK
from stacks.hot import Location, Lookup, describe
from tests.hot.world import IDENTITY, hot, load, problem, problems, report

CHILD = hot("""
    description: One server
    parameters: {size: {type: string}, password: {type: string, hidden: true, default: hunter2}}
    resources: {s: {type: T::Server, properties: {flavor: {get_param: size}}}}
    outputs: {address: {value: {get_attr: [s, addresses]}}}
""")
FILES = {"child.yaml": CHILD}


def test_one_pass_finds_everything_with_its_place_and_a_suggestion():
    template = hot("""
        parameters:
          name: {type: string, default: a}
        conditions:
          prod: true
        resources:
          web:
            type: T::Server
            depend_on: db
            deletion_policy: Retian
            properties:
              flavour: small
              flavor: {get_parm: name}
              name: {get_param: nmae}
              count: {get_attr: [web2, adresses]}
          web2: {type: T::Server, condition: prdo, properties: {flavor: a}}
          db: {type: T::Sever, depends_on: wbe}
          nested: {type: child.yaml, properties: {size: a, sise: b}}
          other: {type: chlid.yaml}
        outputs:
          a: {value: {get_attr: [nested, adress]}}
        output: {}
    """)
    found = [(p.line, p.suggestion.split('"')[1]) for p in report(template, files=FILES, name="web.yaml").problems]
    assert found == [
        *[(9, "depends_on"), (10, "Retain"), (12, "flavor"), (13, "get_param"), (14, "name"), (15, "addresses")],
        *[(16, "prod"), (17, "T::Server"), (17, "web"), (18, "size"), (19, "child.yaml"), (21, "address")],
        (22, "outputs"),
    ]


def test_problems_in_nested_files_are_found_once_each():
    files = {"a.yaml": hot("resources: {s: {type: T::Server}}"), "b.yaml": "a: [", "c.yaml": "a: 1"}
    resources = ", ".join(f"r{n}: {{type: {file}}}" for n, file in enumerate([*files, *files]))
    found = report(hot(f"resources: {{{resources}}}"), files=files).problems
    assert sorted(p.file for p in found) == list(files)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("resources: [a]", "must be a map, not a list"),
        ("resources: {a: T::None}", 'must be a map with a "type", not text'),
        ("resources: {a: {properties: {}}}", 'needs a "type"'),
        ("resources: {a: {type: {get_param: t}}}", "must name a type"),
        ("resources: {a/b: {type: T::None}}", 'and no "/"'),
        ("resources: {a: {type: T::None, properties: [b]}}", "must be a map, not a list"),
        ("resources: {a: {type: T::None, depends_on: [[b]]}}", "a list of names"),
        ("resources: {a: {type: T::Value, deletion_policy: Snapshot}}", "cannot have the deletion policy Snapshot"),
        ("resources: {a: {type: T::Group, external_id: b}}", "cannot be external"),
        (
            "resources: {a: {type: T::Group, properties: {member: {type: T::None}}, update_policy: {roling: {}}}}",
            '"rolling"',
        ),
        ("resources: {a: {type: T::Group, properties: {member: {type: T::Server}}}}", "flavor: is required"),
        ("outputs: {a: {description: b}}", 'needs a "value"'),
        ("outputs: {a: {value: {get_resource: b}}}", 'there is no resource "b"'),
        ("conditions: {a: yes please}", "gives text, not a boolean"),
        ("conditions: {a: {not: a}}", "depends on itself"),
        ("conditions: {a: {and: [true]}}", "two or more"),
        ("conditions: {a: {equals: [{get_resource: b}, c]}}", "get_resource cannot be used in a condition"),
    ],
)
def test_a_mistake_in_form(body, cause):
    said = problem(hot(body))
    assert said.startswith("template:2: ")
    assert cause in said


@pytest.mark.parametrize("body", ["outputs: {a: {value: {get_param: p}}}", "conditions: {unused: {get_param: p}}"])
def test_what_does_not_stop_heat_is_a_warning(body):
    found = report(hot(body))
    assert found.problems == []
    assert [(w.warning, w.message) for w in found.warnings] == [(True, 'there is no parameter "p"')]


def test_the_members_of_an_empty_group_cannot_refuse_a_stack():
    files = {"a.yaml": hot("resources: {s: {type: T::Server}}")}
    empty = "resources:\n  empty: {type: T::Group, properties: {count: 0, member: {type: a.yaml}}}"

    found = report(hot(empty), files=files)
    assert (found.problems, found.services) == ([], set())
    assert [(w.warning, w.file) for w in found.warnings] == [(True, "a.yaml")]
    assert "is required" in problem(
        hot(empty + "\n  one: {type: T::Group, properties: {member: {type: a.yaml}}}"), files=files
    )


def test_an_empty_group_can_end_a_template_that_includes_itself():
    body = """
        parameters: {n: {type: number, default: 1}}
        resources:
          g: {type: T::Group, properties: {count: {get_param: n}, member: {type: a.yaml, properties: {n: 0}}}}
    """
    assert problems(hot(body), files={"a.yaml": hot(body)}) == []


def test_many_warnings_do_not_hide_a_problem():
    unused = "".join(f"c{n}: {{get_param: p}}, " for n in range(300))
    assert "is required" in problem(hot(f"conditions: {{{unused}}}\nresources: {{s: {{type: T::Server}}}}"))


def test_while_values_are_still_to_be_chosen_only_the_template_is_judged():
    template = hot("""
        parameters: {missing: {type: boolean}, count: {type: string, default: PUT A NUMBER HERE}, n: {type: number}}
        conditions: {sure: {equals: [{get_param: count}, {get_param: count}]}}
        resources:
          a: {type: T::Server, properties: {flavor: {resource_facade: deletion_policy}, count: {get_param: count}}}
          b: {type: T::Server, condition: {get_param: missing}, properties: {flavor: {if: [sure, {get_param: typo}]}}}
    """)
    found = report(template, parameters={"n": "many"}, require_parameters=False)
    assert [p.path for p in found.problems] == ["resources.b.properties.flavor.if[1].get_param"]
    assert [w.path for w in found.warnings] == ["parameters.n", "resources.a.properties.count"]
    assert len(report(template, parameters={"n": "many"}, require_parameters=False, judge_values=True).problems) == 3
    assert len(problems(template, parameters={"n": "many"})) == 5


def test_while_values_are_still_to_be_chosen_what_a_nested_template_hands_down_is_a_warning():
    calling = hot("resources: {c: {type: child.yaml, properties: {size: a, colour: b}}}")
    top, files = hot("resources: {m: {type: middle.yaml}}"), FILES | {"middle.yaml": calling}

    assert len(report(calling, files=files, require_parameters=False).problems) == 1
    found = report(top, files=files, require_parameters=False)
    assert (found.problems, [w.path for w in found.warnings]) == ([], ["resources.c.properties.colour"])
    assert 'no parameter "colour"' in problem(top, files=files)


def test_the_description_returns_a_hidden_default_as_the_template_has_it():
    password = describe(load(CHILD, parameters={"password": "given"}), IDENTITY)["Parameters"]["password"]
    assert (password["Default"], password["Value"]) == ("hunter2", MASK)


def test_what_only_a_cloud_can_check_is_handed_over():
    template = hot("""
        parameters: {image: {type: string, default: cirros, constraints: [custom_constraint: glance.image]}}
        resources:
          net: {type: OS::Neutron::Net}
          a: {type: T::Server, properties: {flavor: small, networks: [network: public, network: {get_resource: net}]}}
          b: {type: child.yaml, properties: {size: small}}
          none: {type: T::Group, properties: {count: 0, member: {type: child.yaml, properties: {size: unused}}}}
          some: {type: T::Group, properties: {count: 2, member: {type: child.yaml, properties: {size: large}}}}
    """)
    found = report(template, files=FILES)
    assert found.lookups == [
        Lookup("image", "cirros", Location("template", 2), "parameters.image", "image"),
        Lookup("flavor", "small", Location("template", 5), "resources.a.properties.flavor"),
        Lookup("network", "public", Location("template", 5), "resources.a.properties.networks"),
        Lookup("flavor", "large", Location("child.yaml", 4), "resources.s.properties.flavor"),
    ]
    assert (found.kinds_made, found.services) == ({"network"}, {"network", "compute"})


def test_the_description_for_the_api():
    template = hot("""
        parameter_groups: [{label: All, parameters: [n]}]
        parameters:
          n: {type: number, default: 1, tags: [t], constraints: [{range: {min: 1}, description: Positive.}]}
        resources: {c: {type: child.yaml, properties: {size: small}}}
    """)
    program = load(template, files=FILES, parameters={"n": 2}, environment={"parameter_defaults": {"password": "abcd"}})
    text = {"Type": "String", "Description": ""}

    assert "NestedParameters" not in describe(program, IDENTITY)
    assert describe(program, IDENTITY, nested=True) == {
        "Description": "No description",
        "Parameters": {
            "n": {"Type": "Number", "Description": "", "Label": "n", "NoEcho": "false", "Default": 1, "Value": 2}
            | {"MinValue": 1, "ConstraintDescription": "Positive.", "Tags": ["t"]}
        },
        "ParameterGroups": [{"label": "All", "parameters": ["n"]}],
        "NestedParameters": {
            "c": {
                "Type": "child.yaml",
                "Description": "One server",
                "Parameters": {
                    "size": text | {"Label": "size", "NoEcho": "false", "Value": "small"},
                    "password": text | {"Label": "password", "NoEcho": "true", "Default": MASK},
                },
            }
        },
        "Environment": {
            "parameters": {"n": 2},
            "parameter_defaults": {"password": MASK},
            "resource_registry": {"child.yaml": "child.yaml", "resources": {}},
            "event_sinks": [],
        },
    }
