import pytest

from stacks.management.plans import plan_lines
from stacks.operations.stacks.line_changes import MOST_COMPARED

WORDS = " ".join(f"word{n}" for n in range(100))
HUGE = "\n".join(map(str, range(MOST_COMPARED)))


def shown(old, new, **known):
    change = {"name": "p", "old": old, "new": new, "forces": False, **known}
    step = {"action": "update", "path": "", "type_name": "", "because": "", "certain": True, "loses_data": False}
    return [line.strip() for line in plan_lines({"steps": [step | {"changes": [change]}], "warnings": []})][1:-1]


ROWS = {
    "a map": ({"a": 1, "b": 2, "c": 3}, {"b": 5, "a": 1, "d": None}, ["b: 2 -> 5", "c: removes 3", "d: adds null"]),
    "a list": (["a", "b", "c"], ["b", "c", "d"], ['removes "a"', 'adds "d"']),
    "twins in a list": (["a", "a"], ["b", "a"], ['[0]: "a" -> "b"']),
    "an order": (["a", "b"], ["b", "a", "c"], ['adds "c"', "the order of its items changes"]),
    "true is not 1": ([{"a": 1, "b": 2}], [{"a": True, "b": 2}], ["[0].a: 1 -> true"]),
    "a script in a map": ({"run": "a\nb", "x": 1}, {"run": "a\nc", "x": 1}, ["run:", "a", "- b", "+ c"]),
    "one line becomes two": ("a", "a\nb", ["a", "+ b"]),
    "line endings too": ("a\nb", "a\r\nc", ["a", "- b", "+ c", "its line endings change too"]),
    "JSON in a text": ('{"a": 1, "b": 2}', '{"a": 1, "b": 3}', ["b: 2 -> 3"]),
    "a huge text": (HUGE, HUGE.replace("\n77\n", "\nx\n"), ["75", "76", "- 77", "+ x", "78", "79"]),
}


@pytest.mark.parametrize(("old", "new", "lines"), ROWS.values(), ids=ROWS)
def test_only_what_differs_is_shown(old, new, lines):
    assert shown(old, new) == ["p:", *lines]


def test_a_name_is_not_confused_with_a_key():
    assert shown({"port": "1"}, {"port": "2"}, names={"1": "port", "2": "spare"}) == ["p:", 'port: "port" -> "spare"']


def test_a_long_line_is_cut_to_the_part_that_changes():
    (line,) = shown(WORDS, WORDS.replace("word50", "fifty"))
    assert "word49 word50 word51" in line and "word49 fifty word51" in line and len(line) < 150


def test_a_change_that_cannot_be_seen_is_told():
    assert shown("a\nb\n", "a \r\nb") == ["p: only line endings or trailing spaces change"]
    assert shown('{"a": 1}', '{"a":1}') == [r'p: "{\"a\": 1}" -> "{\"a\":1}"']
    assert shown(["******", 1], ["******", 2], hidden=True) == [
        "p:",
        "[1]: 1 -> 2",
        "a part that holds a hidden value changes",
    ]
