"""Secrets and unknowns, through every function."""

import pytest

from resources.values import MASK, UNKNOWN, Unknown, masked, secret
from tests.hot.world import refusal, value

X = "{get_attr: [other, x]}"

COMPUTED = [
    "{list_join: [',', [a, X]]}",
    "{list_join: [',', [{k: X}]]}",
    "{list_join: [X, [a, b]]}",
    "{str_replace: {template: a, params: {a: X}}}",
    "{str_replace: {template: X, params: {h: j}}}",
    "{str_replace_vstrict: {template: a, params: {a: [X]}}}",
    "{str_split: [t, X, 0]}",
    "{digest: [sha256, X]}",
    "{make_url: {host: h, password: X}}",
    "{make_url: {host: h, query: {k: X}}}",
    "{yaql: {expression: $.data.toUpper(), data: X}}",
    "{yaql: {expression: len($.data), data: X}}",
]


@pytest.mark.parametrize("expression", COMPUTED)
def test_what_is_computed_from_a_secret_is_secret(expression):
    assert masked(value(expression.replace("X", X), other={"x": secret("hunter2")})) == MASK


@pytest.mark.parametrize(
    "expression",
    [
        *COMPUTED,
        "{list_concat: [[a], X]}",
        "{list_concat_unique: [[a, X]]}",
        "{map_merge: [{a: 1}, X]}",
        "{map_replace: [{a: X}, {values: {b: c}}]}",
        "{filter: [[a], [X]]}",
        "{contains: [a, [X]]}",
        "{repeat: {for_each: {a: X}, template: a}}",
        "{get_param: [OS::stack_name, X]}",
        "{get_attr: [other, x, X]}",
        "{get_file: X}",
    ],
)
def test_what_depends_on_an_unknown_is_unknown(expression):
    assert isinstance(value(expression.replace("X", X), other={"x": UNKNOWN}), Unknown)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("{list_concat: [[a], [X]]}", ["a", "?"]),
        ("{map_merge: [{a: b}, {c: X}]}", {"a": "b", "c": "?"}),
        ("{repeat: {for_each: {$: [a, X]}, template: [<$>, plain]}}", [["<a>", "plain"], ["?", "plain"]]),
        ("{repeat: {for_each: {$: [a]}, template: [$, X]}}", [["a", "?"]]),
        ("[{str_replace: {template: a, params: {a: b, unused: X}}}, X]", ["b", "?"]),
    ],
)
def test_the_rest_of_a_structure_stays_known_and_in_view(expression, expected):
    def replaced(item, mark):
        if isinstance(item, dict):
            return {key: replaced(part, mark) for key, part in item.items()}
        return [replaced(part, mark) for part in item] if isinstance(item, list) else item.replace("?", mark)

    expression = expression.replace("X", X)
    assert masked(value(expression, other={"x": secret("hunter2")})) == replaced(expected, MASK)
    assert value(expression, other={"x": UNKNOWN}) == replaced(expected, UNKNOWN)


def test_a_key_made_from_a_secret_is_secret():
    other = {"x": secret("hunter2")}
    assert masked(value(f"{{repeat: {{for_each: {{$: [{X}]}}, template: {{k$: v}}}}}}", other=other)) == [{MASK: "v"}]
    assert masked(value(f"{{map_replace: [{{a: v}}, {{keys: {{a: {X}}}}}]}}", other=other)) == {MASK: "v"}


@pytest.mark.parametrize(
    "expression",
    [
        "{digest: [X, a]}",
        "{get_param: X}",
        "{get_file: X}",
        "{list_concat: [X]}",
        "{make_url: {port: X}}",
        "{yaql: {expression: int($.data), data: X}}",
        "{yaql: {expression: X}}",
        "{map_replace: [{a: 1, b: 2}, {keys: {a: X, b: X}}]}",
    ],
)
def test_an_error_never_shows_a_secret(expression):
    assert "hunter" not in refusal(expression.replace("X", X), other={"x": secret("hunter hunter2")})
