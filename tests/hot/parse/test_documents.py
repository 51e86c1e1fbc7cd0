"""Files as they come."""

import json

import pytest
import yaml

from stacks.hot import Invalid, parse_document
from stacks.hot.limits import ITEM, Limits
from stacks.hot.parse.documents import has_more_items
from tests.hot.world import hot, load, problem, problems, root, written

TEMPLATE = hot("""
    description: Café ☕
    resources:
      web:
        type: T::Server
        properties:
          flavour: small
          flavor: 1
""")
DATA = yaml.safe_load(TEMPLATE) | {"heat_template_version": "2021-04-16"}


def refusal(text):
    with pytest.raises(Invalid) as caught:
        parse_document(text, "a.yaml")
    return str(caught.value)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (TEMPLATE, 7),
        ("\ufeff" + TEMPLATE, 7),
        (TEMPLATE.replace("\n", "\r\n"), 7),
        (TEMPLATE.replace("\n", "\r"), 7),
        (TEMPLATE.replace("\n", "  \n").rstrip(), 7),
        (TEMPLATE.replace(": ", ":\t"), 7),
        (f"%YAML 1.1\n---\n{TEMPLATE}...\n", 9),
        (f"---\n{TEMPLATE}---\n", 8),
        (json.dumps(DATA, indent=2), 8),
        ("\ufeff" + json.dumps(DATA, indent="\t", ensure_ascii=False).replace("\n", "\r\n"), 8),
    ],
)
def test_however_it_was_saved_it_reads_alike_and_errors_have_their_line(text, line):
    assert load(text).template.data == DATA
    assert problem(text).startswith(f"template:{line}: resources.web.properties.flavour: ")


def test_json_with_an_escaped_emoji_still_has_lines():
    assert problem(json.dumps(DATA | {"description": "🔥"}, indent=2)).startswith("template:8: ")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a: 2018-08-31", "2018-08-31"),
        ("a: 2018-13-45", "2018-13-45"),
        ("a: 2001-12-14 21:59:43.10 -5", "2001-12-14 21:59:43.10 -5"),
        ("a: 0644", 420),
        ("a: '0644'", "0644"),
        ("a: [yes, off, ~, 1_000, 22:22, 1e3, 1.5]", [True, False, None, 1000, 1342, "1e3", 1.5]),
        ("a: [!!str 1, ! 2, =, <<]", ["1", 2, "=", "<<"]),
        ("a: {1: x, true: y, null: z, 1.5: w}", {"1": "x", "true": "y", "null": "z", "1.5": "w"}),
        ("b: &b {x: 1, y: 2}\na: {y: 3, <<: *b}", {"x": 1, "y": 3}),
        ("b: &b {x: 1}\nc: &c {x: 2, y: 2}\na: {<<: [*b, *c]}", {"x": 1, "y": 2}),
        ("a: {'<<': {x: 1}}", {"<<": {"x": 1}}),
        ('{"a": 1e3}', 1000.0),
        ("a: |\n  \tindented\n  by a tab\n", "\tindented\nby a tab\n"),
        ("a: |\r\n  one\r\n  two\r\n", "one\ntwo\n"),
    ],
)
def test_values_are_what_heat_reads(text, expected):
    assert parse_document(text, "a.yaml")["a"] == expected


def test_a_number_is_taken_where_text_is_wanted():
    assert written(root(hot("resources: {s: {type: T::Server, properties: {flavor: 1}}}")), "s") == {"flavor": "1"}


def test_sections_may_be_empty():
    body = (
        "parameters:\nparameter_groups:\nconditions:\noutputs:\nresources:\n  a:\n    type: T::None\n    properties:\n"
    )
    assert problems(hot(body + "    depends_on:\n    metadata:\n")) == []


@pytest.mark.parametrize(
    "text",
    [
        hot("description: one\ndescription: two"),
        '{"heat_template_version": "rocky",\n\t"description": "one",\n\t"description": "two"}',
    ],
)
def test_of_duplicate_keys_the_last_wins_with_a_warning(text):
    program = load(text)
    assert program.template.description == "two"
    assert list(map(str, program.warnings)) == [
        'template:3: "description" is also given on line 2, and the last one counts.'
    ]


def test_an_error_in_merged_keys_points_at_the_anchor():
    body = """
        resources:
          a:
            type: T::None
            properties: &shared
              flavor: small
              colour: red
          b: {type: T::Server, properties: {<<: *shared}}
    """
    assert problem(hot(body)).startswith("template:7: resources.b.properties.colour: ")


@pytest.mark.parametrize(
    ("text", "start", "cause"),
    [
        ("a:\n\tb: 1", "a.yaml:2:", "spaces, not tabs"),
        ("a:\n\u00a0\u00a0b: 1", "a.yaml:2:", "no-break space"),
        ("a:\n  - b:\u00a01", "a.yaml:2:", "no-break space"),
        ("```yaml\na: 1\n```", "a.yaml:1:", "Markdown fence"),
        ('// note\n{"a": 1}', "a.yaml:2:", "starts with #"),
        ('// note\n{\n"a": 1}', "a.yaml:3:", "starts with #"),
        ('{"a": 1,\n"b": NaN}', "a.yaml:2:", "not a finite number"),
        ("a: 1\nb: [1, 2\nc: 3", "a.yaml:3:", "starts on line 2"),
        ('{"a": 1\n "b": 2}', "a.yaml:2:", "expected ','"),
        ("é: é\nb: \x07", "a.yaml:2:", "U+0007"),
        ("a: 1\n---\nb: 2", "a.yaml:2:", "second YAML document"),
        ("a: 1\nb: !Ref c", "a.yaml:2:", "tag is not supported"),
        ("a: !!python/object/apply:os.getcwd []", "a.yaml:1:", "is not supported"),
        ("a: !!bool x", "a.yaml:1:", "not a usable bool"),
        ("a: " + "9" * 5000, "a.yaml:1:", "not a usable int"),
        ("a: .inf", "a.yaml:1:", "put it in quotes"),
        ("a: *b", "a.yaml:1:", "no earlier anchor"),
        ("a: &a [*a]", "a.yaml:1:", "no earlier anchor"),
        ("a: {{ b }}", "a.yaml:1:", "a key must be text"),
        ("a: {<<: 1}", "a.yaml:1:", "merges a map"),
        ('{"a": "\\ud800"}', "a.yaml:", "surrogate"),
    ],
)
def test_what_cannot_be_read_is_refused_with_line_and_cause(text, start, cause):
    said = refusal(text)
    assert said.startswith(start)
    assert cause in said


@pytest.mark.parametrize("text", ["p: !hunter2", "p: *hunter2", "p: 'hunter2", "p: hunter2: x", "p: !!int hunter2"])
def test_a_syntax_error_does_not_quote_the_line(text):
    assert "hunter2" not in refusal(text)


@pytest.mark.parametrize(("item", "form"), [("1", "[%s]"), ("[]", "[%s]"), ("k{n}: 1", "{%s}")])
def test_yaml_with_too_many_items_is_refused_before_any_is_built(monkeypatch, item, form):
    def text(count):
        return "# not JSON\n" + form % ",".join(item.format(n=n) for n in range(count))

    limits = Limits(value_size=1000 * ITEM)
    assert len(parse_document(text(700), "big.yaml", limits)) == 700
    monkeypatch.delattr("stacks.hot.parse.documents.YamlReader.read")
    with pytest.raises(Invalid, match="more than the limit"):
        parse_document(text(1001), "big.yaml", limits)


@pytest.mark.parametrize(
    ("data", "too_many"),
    [
        ([[]] * 10, False),
        ([[]] * 11, True),
        ([""] * 50, True),
        ([[[[[[[[]]]]]]]] * 2, True),
        ({"script": '[{,", \\' * 50, "other": ",,,,,,,,,,,,"}, False),
        (["\\", *[0] * 20, '"'], True),
    ],
)
def test_the_items_of_json_are_counted_outside_its_strings(data, too_many):
    assert has_more_items(json.dumps(data), 10) is too_many


def test_json_on_one_line_has_no_line_numbers():
    assert load(json.dumps(DATA)).template.data == DATA
    assert problem(json.dumps(DATA)).startswith("template: resources.web.properties.flavour: ")
