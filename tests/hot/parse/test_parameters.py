import pytest

from resources.values import MASK, masked
from stacks.hot import Invalid
from tests.hot.world import hot, load, problem, problems, report, root


def declaring(kind, more=""):
    return hot(f"parameters:\n  p: {{type: {kind}, {more}}}")


@pytest.mark.parametrize(
    ("kind", "given", "expected"),
    [
        ("string", 5, "5"),
        ("string", True, "True"),
        ("string", "", ""),
        ("number", "5", 5),
        ("number", "0.5", 0.5),
        ("number", 0, 0),
        ("boolean", "Yes", True),
        ("boolean", "0", False),
        ("boolean", False, False),
        ("comma_delimited_list", "a, b", ["a", " b"]),
        ("comma_delimited_list", "", []),
        ("comma_delimited_list", [1, "a,b"], ["1", "a,b"]),
        ("json", '{"a": [1]}', {"a": [1]}),
        ("json", [1], [1]),
        ("json", "", ""),
    ],
)
def test_a_value_takes_its_type(kind, given, expected):
    found = root(declaring(kind), parameters={"p": given}).parameters["p"]
    assert (found, type(found)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("kind", "given"),
    [("number", "five"), ("number", "nan"), ("number", [1]), ("boolean", "maybe"), ("json", "{a"), ("json", "NaN")],
)
def test_a_value_of_another_type_is_refused(kind, given):
    assert problem(declaring(kind), parameters={"p": given}).startswith("template:3: parameters.p: ")


@pytest.mark.parametrize(
    ("kind", "constraint", "good", "bad"),
    [
        ("string", "length: {min: 2, max: '3'}", "abc", "abcd"),
        ("comma_delimited_list", "length: {min: 2}", "a,b", "abc"),
        ("json", "length: {max: 1}", {"a": 1}, [1, 2]),
        ("number", "range: {min: 0.5}", "0.5", 0),
        ("number", "modulo: {step: 2, offset: 1}", 7, 4),
        ("string", "allowed_values: [1, a]", "1", "b"),
        ("number", "allowed_values: ['1', 2]", 1, 3),
        ("boolean", "allowed_values: ['true']", "on", False),
        ("comma_delimited_list", "allowed_values: [a, b]", "b,a", "a,c"),
        ("string", "allowed_pattern: '[a-z]+'", "abc", "abc1"),
        ("string", "custom_constraint: ip_addr", "::1", "10.0.0.256"),
        ("comma_delimited_list", "custom_constraint: ip_addr", "10.0.0.1,::1", "10.0.0.1,x"),
        ("string", "custom_constraint: net_cidr", "10.0.0.0/8", "10.0.0.0"),
        ("string", "custom_constraint: ip_or_cidr", "10.0.0.0", "10.0.0.0/33"),
        ("string", "custom_constraint: mac_addr", "FA:16:3e:00:00:01", "fa:16:3e:00:00"),
        ("string", "custom_constraint: dns_name", "a-b.example.", "-a.example"),
        ("string", "custom_constraint: rel_dns_name", "www", "www."),
        ("string", "custom_constraint: dns_domain", "example.org.", "example.org"),
        ("string", "custom_constraint: iso_8601", "2020-01-02T03:04:05Z", "2 January"),
        ("string", "custom_constraint: expiration", "2999-01-01", "2001-01-01T00:00:00Z"),
        ("string", "custom_constraint: cron_expression", "*/5 * * * mon", "61 * * * *"),
        ("string", "custom_constraint: timezone", "UTC", "../../etc/passwd"),
        ("string", "custom_constraint: json_string", "0", "{"),
    ],
)
def test_constraint(kind, constraint, good, bad):
    template = declaring(kind, f"constraints: [{{{constraint}, description: Try again.}}]")
    assert problems(template, parameters={"p": good}) == []
    assert problem(template, parameters={"p": bad}).endswith(". Try again.")


@pytest.mark.parametrize(
    ("kind", "more", "cause"),
    [
        ("strng", "", 'Did you mean "string"?'),
        ("string", "defualt: a", 'Did you mean "default"?'),
        ("string", "constraints: {length: {min: 1}}", "must be a list, not a map"),
        ("string", "constraints: [range: {min: 1}]", "cannot have the constraint range"),
        ("string", "constraints: [length: {least: 1}]", "numbers min and max"),
        ("string", "constraints: [description: a]", "names no constraint"),
        ("string", "constraints: [allowed_pattern: '(']", "is not a regular expression"),
        ("string", "constraints: [custom_constraint: nova.flavour]", 'Did you mean "nova.flavor"?'),
        ("number", "constraints: [modulo: {step: 2, offset: 2}]", "a smaller whole offset"),
        ("number", "default: 0, constraints: [range: {min: 1}]", "0 must be at least 1"),
    ],
)
def test_a_bad_declaration(kind, more, cause):
    assert cause in problem(declaring(kind, more), parameters={"p": "1"})


def test_missing_and_unknown_parameters_are_refused_together():
    with pytest.raises(Invalid) as caught:
        root(hot("parameters: {flavor: {type: string}}"), parameters={"flavour": "small"})
    unknown, missing = map(str, caught.value.problems)
    assert unknown.endswith('has no parameter "flavour". Did you mean "flavor"?')
    assert '"flavor" of template needs a value' in missing


@pytest.mark.parametrize(
    ("kind", "given", "shown"),
    [("string", "hunter2", MASK), ("number", "1234", MASK), ("json", '{"k": "hunter2"}', {MASK: MASK})],
)
def test_a_hidden_value_is_marked(kind, given, shown):
    assert masked(root(declaring(kind, "hidden: true"), parameters={"p": given}).parameters) == {"p": shown}


@pytest.mark.parametrize(
    ("kind", "more"),
    [("number", ""), ("json", ""), ("string", "constraints: [length: {max: 2}]")],
)
def test_a_hidden_value_is_not_shown_when_it_is_refused(kind, more):
    said = problem(declaring(kind, f"hidden: true, {more}"), parameters={"p": {"hunter2": 1} if more else "hunter2"})
    assert "the hidden value" in said
    assert "hunter2" not in said


def test_secrets_are_known_at_every_level():
    child = hot("parameters: {a: {type: string, hidden: true}, b: {type: json, hidden: true, default: [from-default]}}")
    parent = hot("""
        parameters: {open: {type: string}, own: {type: string, hidden: true, default: unused-default}}
        resources: {c: {type: child.yaml, properties: {a: {list_join: ['-', [{get_param: open}, suffix]]}}}}
    """)
    program = load(
        parent,
        files={"child.yaml": child},
        parameters={"open": "handed", "own": "given-value"},
        environment={"parameter_defaults": {"b": '{"k": "in-json"}', "other": "not-hidden"}},
    )
    found = {"unused-default", "given-value", "handed-suffix", "from-default", "in-json", '{"k": "in-json"}'}
    assert program.secrets() == found


def test_an_immutable_parameter_cannot_change():
    template = hot("parameters: {fixed: {type: number, immutable: true}, free: {type: string, default: a}}")
    before = root(template, parameters={"fixed": 1}).parameters

    root(template, parameters={"fixed": "1", "free": "b"}).check_immutable(before)
    with pytest.raises(Invalid, match=r"parameters\.fixed: is immutable"):
        root(template, parameters={"fixed": 2}).check_immutable(before)


def test_groups():
    body = "parameters: {a: {type: string, default: x}}\nparameter_groups: [{label: One, parameters: [a]}, %s]"
    assert load(hot(body % "")).template.parameter_groups[0].parameters == ("a",)
    assert "already in a group" in problem(hot(body % "{parameters: [a]}"))
    assert 'there is no parameter "b"' in problem(hot(body % "{parameters: [b]}"))
    assert 'needs a list of "parameters"' in problem(hot(body % "{label: Two}"))


def test_a_constraint_that_cannot_be_looked_up_warns():
    found = report(declaring("string", "default: a, constraints: [custom_constraint: trove.flavor]"))
    assert (found.problems, found.lookups) == ([], [])
    assert "trove.flavor is not checked" in str(found.warnings[0])
