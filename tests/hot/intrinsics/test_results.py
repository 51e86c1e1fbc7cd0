import pytest

from tests.hot.world import refusal, value

RESULTS = [
    ("{list_join: [', ', [a, b], null, [c, null]]}", "a, b, c, "),
    ("{list_join: ['-', [{b: 1, a: [2]}, [x]]]}", '{"a": [2], "b": 1}-["x"]'),
    ("{str_replace: {template: $a $ab, params: {$a: 1, $ab: true}}}", "1 True"),
    ("{str_replace: {template: a b, params: {a: b, b: a}}}", "b a"),
    ("{str_replace: {template: abcd, params: {ab: x, bcd: y}}}", "ay"),
    ("{str_replace: {template: <a><b>, params: {a: null, b: {k: v}, c: unused}}}", '<><{"k": "v"}>'),
    ("{str_replace_strict: {template: a b, params: {a: '', b: 2}}}", " 2"),
    ("{str_replace_vstrict: {template: a b, params: {a: 0, b: false}}}", "0 False"),
    ("{str_split: [',', 'a,,b']}", ["a", "", "b"]),
    ("{str_split: [',', 'a,b', '-1']}", "b"),
    ("{str_split: [',', null]}", None),
    ("{digest: [MD5, foobar]}", "3858f62230ac3c915f300c664312c63f"),
    ("{map_merge: [{a: 1, b: {c: 1}}, null, {b: {d: 2}}]}", {"a": 1, "b": {"d": 2}}),
    ("{map_replace: [{a: x, b: [x]}, {keys: {a: c}, values: {x: y}}]}", {"c": "y", "b": ["x"]}),
    ("{map_replace: [{a: x}, {keys: {a: 1}}]}", {"1": "x"}),
    ("{list_concat: [[1, 2], null, [2, [3]]]}", [1, 2, 2, [3]]),
    ("{list_concat_unique: [[2, {a: [1]}], [1, 2, {a: [1]}]]}", [2, {"a": [1]}, 1]),
    ("{filter: [[null, {a: 1}], [x, null, {a: 1}, {a: 2}]]}", ["x", {"a": 2}]),
    ("{filter: [[], [x]]}", ["x"]),
    ("{filter: [[x], null]}", None),
    ("{contains: [a, [a, b]]}", True),
    ("{contains: [c, [a, b]]}", False),
    ("{contains: [ell, hello]}", True),
    ("{repeat: {for_each: {$a: [x, y], $b: ['1', '2']}, template: $a$b}}", ["x1", "x2", "y1", "y2"]),
    ("{repeat: {for_each: {$a: [x, y], $b: [1, 2]}, template: $a$b, permutations: false}}", ["x1", "y2"]),
    ("{repeat: {for_each: {$a: {k: 1}}, template: {$a: [$a, 5]}}}", [{"k": ["k", 5]}]),
    ("{repeat: {for_each: {$a: 0, $b: null}, template: $a, permutations: false}}", []),
    ("{repeat: {for_each: {$a: null}, template: $a}}", []),
    ("{make_url: {scheme: http, host: '::1', port: '80', path: /a b}}", "http://[::1]:80/a%20b"),
    (
        "{make_url: {scheme: s, username: a@b, password: 'p/:', host: h, query: {q: a/b c, n: 1}, fragment: f g}}",
        "s://a%40b:p%2F%3A@h?q=a/b+c&n=1#f%20g",
    ),
    ("{yaql: {expression: $.data.n.max(), data: {n: [1, 3, 2]}}}", 3),
    ("{yaql: {expression: '$.data.select($ * 2).toSet()', data: [1, 1]}}", [2]),
    ("{if: [null, a, b]}", "a"),
    ("{map_merge: ''}", {}),
    ("{if: [true, a, {get_resource: missing}]}", "a"),
    ("{if: [{equals: [1, '1']}, a, b]}", "b"),
    ("[a, {if: [false, b]}, {k: {if: [false, v]}, j: {if: [true, v]}}]", ["a", {"j": "v"}]),
    ("{list_join: ['', [a, {if: [true, {if: [false, b]}]}]]}", "a"),
    ("{get_param: OS::stack_name}", "shop"),
    ("[{get_param: OS::stack_id}, {get_param: OS::project_id}]", ["stack-1", "project-1"]),
    ("{get_resource: other}", "id-of-other"),
    ("{get_param: a, second_key: b}", {"get_param": "a", "second_key": "b"}),
]

REFUSALS = [
    ("{list_join: [',']}", "takes [delimiter, list, ...]"),
    ("{list_join: [',', text]}", "must be a list, not text"),
    ("{list_join: [',', [1]]}", "cannot join a number"),
    ("{str_replace: {template: a}}", 'needs "params"'),
    ("{str_replace: {template: [a], params: {}}}", "the template must be text, not a list"),
    ("{str_replace: {template: a, params: {'': b}}}", "cannot be empty"),
    ("{str_replace_strict: {template: ab, params: {ab: 1, a: 2}}}", '"a" does not occur'),
    ("{str_replace_vstrict: {template: a, params: {a: []}}}", 'the value of "a" is empty'),
    ("{str_split: [',', 'a,b', 2]}", "between 0 and 1"),
    ("{str_split: ['', ab]}", "cannot be empty"),
    ("{digest: [sha265, a]}", 'Did you mean "sha256"?'),
    ("{map_merge: [{}, [a]]}", "must be a map, not a list"),
    ("{map_replace: [{a: 1, b: 2}, {keys: {a: b}}]}", 'the new key "b" is already in the map'),
    ("{map_replace: [{}, {key: {}}]}", 'Did you mean "keys"?'),
    ("{list_concat: [[a], b]}", "must be a list, not text"),
    ("{repeat: {for_each: {a: text}, template: a}}", "must be a list, not text"),
    ("{repeat: {for_each: {a: [x], b: []}, template: a, permutations: false}}", "of one length"),
    ("{repeat: {for_each: {a: [{}]}, template: a}}", "cannot write a map"),
    ("{make_url: {host: h, port: 65536}}", "between 1 and 65535"),
    ("{make_url: {host: h, port: 1.5}}", "a whole number"),
    ("{make_url: {hots: h}}", 'Did you mean "host"?'),
    ("{yaql: {expression: '$.data.('}}", "the yaql expression failed"),
    ("{yaql: {expression: $.data.nothing(), data: 1}}", "nothing"),
    ("{if: [nowhere, a, b]}", 'there is no condition "nowhere"'),
    ("{if: [true]}", "takes [condition"),
    ("{get_resource: [other]}", "must be text, not a list"),
    ("{get_attr: other}", "takes [resource, attribute"),
    ("{get_param: other}", "It is a resource: use get_resource."),
    ("{get_file: setup.sh}", 'the file "setup.sh" is not among the files'),
    ("{resource_facade: metadata}", "only in a nested template"),
]


@pytest.mark.parametrize(("expression", "expected"), RESULTS)
def test_result(expression, expected):
    assert value(expression) == expected


@pytest.mark.parametrize(("expression", "cause"), REFUSALS)
def test_refusal_names_the_line_and_the_cause(expression, cause):
    said = refusal(expression)
    assert said.startswith("template:4: resources.it.properties.x.")
    assert cause in said


@pytest.mark.parametrize(
    ("path", "expected"),
    [("a, 1", "y"), ("a, '0'", "x"), ("a, 5", ""), ("b", ""), ("a, b", ""), ("80", "web"), ("n, x", "")],
)
def test_a_path_into_a_parameter_that_leads_nowhere_is_empty(path, expected):
    declared = "parameters: {p: {type: json, default: {a: [x, y], 80: web, n: null}}}"
    assert value(f"{{get_param: [p, {path}]}}", declared=declared) == expected


def test_get_attr_gives_a_part_or_all():
    other = {"ips": [{"address": "10.0.0.4"}]}
    assert value("{get_attr: [other, ips, 0, address]}", other=other) == "10.0.0.4"
    assert value("{get_attr: [other, ips, 3, address]}", other=other) is None
    assert value("{get_attr: [other]}", other=other) == other


def test_a_computed_file_name():
    assert value("{get_file: {list_join: [., [a, sh]]}}", files={"a.sh": "echo\r\n"}) == "echo\r\n"
