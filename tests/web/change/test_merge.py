"""Merging a draft with a later revision keeps both changes, or asks."""

import json
from dataclasses import replace

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from stacks.hot import Source
from stacks.operations.stacks.line_merge import hunks
from stacks.web.change.draft import Draft, File, Use
from stacks.web.change.merge import Merge
from stacks.web.change.origin import Origin
from tests.fixtures.stack import hot

TEXT = hot("""
parameters: {count: {type: number, default: 1}, key: {type: string, hidden: true, default: none}}
resources:
  one: {type: OS::Heat::None, properties: {a: 1, b: 2}}
  two: {type: OS::Heat::Value, properties: {value: x}}
""")
BASE = Source(TEXT, {"boot.sh": "a\nb\nc\n"}, parameters={"count": 3, "key": "old-secret"})
WAS = Origin(1, "red, blue", "5", False, 1)
NOW = replace(WAS, revision=2)
START = Draft.at(WAS, BASE)
LINES = st.lists(st.sampled_from("abcd"), max_size=7)


def merge(mine, theirs, *answers, now=NOW, base=BASE):
    return Merge(mine, base, theirs, now, dict(enumerate(answers)), overrule=False)


def with_text(text, name="template"):
    return replace(START, files=tuple(replace(f, text=text) if f.name == name else f for f in START.files))


def shown(merged):
    return [(conflict.subject, conflict.mine, conflict.theirs) for conflict in merged.conflicts]


@given(LINES, LINES, LINES)
def test_the_hunks_hold_every_line_of_all_three_texts(base, mine, theirs):
    found = list(hunks(base, mine, theirs))
    assert [[line for hunk in found for line in hunk[side]] for side in range(3)] == [base, mine, theirs]


def test_changes_to_different_things_are_all_kept():
    mine = with_text(TEXT.replace("a: 1", "a: 10"))
    mine = replace(mine, files=(*mine.files, File("mine.env", "", Use.ENVIRONMENT)), tags="red, mine", timeout="")
    files = {"boot.sh": "a\r\nB\r\n", "theirs.env": "parameters: {}"}
    theirs = Source(TEXT.replace("b: 2", "b: 20"), files, {}, ("theirs.env",), {"count": 4, "key": "new"}, "main.yaml")
    merged = merge(mine, theirs, now=replace(NOW, tags="red, blue, theirs", auto_rollback=True))

    assert merged.conflicts == []
    assert merged.draft.source(theirs) == replace(
        theirs,
        template=theirs.template.replace("a: 1", "a: 10"),
        files=files | {"mine.env": ""},
        environment_files=("theirs.env", "mine.env"),
    )
    assert (merged.draft.tags, merged.draft.timeout, merged.draft.auto_rollback) == ("red, theirs, mine", "", True)


@pytest.mark.parametrize(
    ("answer", "added"),
    [
        ("mine", "M\n"),
        ("theirs", "T\n"),
        ("both", "T\nM\n"),
        ("marked", "<<<<<<< your draft\nM\n======= their change\nT\n>>>>>>> end of the conflict\n"),
    ],
)
def test_lines_that_both_added_at_one_place(answer, added):
    merged = merge(with_text("a\nb\nc\nM\n", "boot.sh"), replace(BASE, files={"boot.sh": "a\nb\nc\nT\n"}), answer)
    assert (shown(merged), merged.draft.files[1].text) == ([("boot.sh, line 4", "M", "T")], f"a\nb\nc\n{added}")


def test_a_property_added_to_a_resource_that_they_removed_does_not_land_in_another():
    theirs = replace(BASE, template=TEXT[: TEXT.index("  two:")])
    assert len(merge(with_text(f"{TEXT}      type: string\n"), theirs).conflicts) == 1


def test_a_file_that_they_removed_and_i_changed():
    mine, theirs = with_text("mine", "boot.sh"), replace(BASE, files={})
    assert shown(merge(mine, theirs)) == [("boot.sh, which they removed and you changed", "mine", "")]
    assert [len(merge(mine, theirs, answer).draft.files) for answer in ("mine", "theirs")] == [2, 1]


def test_a_template_that_a_client_sent_as_json_is_merged_into_my_yaml():
    mine = "# Mine\n" + TEXT.replace("a: 1", "a: 10")
    theirs = replace(BASE, template=json.dumps(yaml.safe_load(TEXT.replace("value: x", "value: z"))))
    merged = merge(with_text(mine), theirs)
    assert (merged.conflicts, merged.draft.files[0].text) == ([], mine.replace("value: x", "value: z"))


def test_values_that_both_changed_are_asked_about_and_hidden_ones_are_masked():
    mine = replace(START, typed={"count": "5", "key": "my-secret"}, timeout="7")
    theirs = replace(BASE, parameters={"count": 4, "key": "their-secret"})
    merged = merge(mine, theirs, "theirs", "mine", "theirs", now=replace(NOW, timeout="9"))

    hidden = ("The parameter key", "******", "******")
    assert shown(merged) == [("The timeout", "7", "9"), ("The parameter count", "5", "4"), hidden]
    assert (merged.draft.timeout, merged.draft.typed) == ("9", {"count": "5"})
    assert merged.draft.source(theirs).parameters == {"count": "5", "key": "their-secret"}


def test_my_value_does_not_override_their_environment_unasked():
    base = replace(BASE, parameters={})
    theirs = replace(base, environment={"parameters": {"count": 8}})
    mine = replace(Draft.at(WAS, base), typed={"count": "2"})
    assert shown(merge(mine, theirs, base=base)) == [("The parameter count", "2", "8")]


def test_parameters_that_they_removed_and_i_kept_still_have_their_values():
    theirs = Source(hot("resources: {}"), BASE.files)
    merged = merge(with_text(TEXT.replace("default: 1", "default: 2")), theirs, "mine", "mine")
    assert merged.draft.source(theirs).parameters == {"count": "3", "key": "old-secret"}
    assert "key" in merged.draft.sealed
