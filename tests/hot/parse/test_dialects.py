import pytest

from stacks.hot import Invalid, functions, versions
from tests.hot.world import computing, hot, load, problem, problems, refusal, report, value

DATES = [row["version"].partition(".")[2] for row in versions() if row["type"] == "hot"]


@pytest.mark.parametrize(
    ("expression", "since"),
    [
        ("{digest: [md5, a]}", "2015-04-30"),
        ("{repeat: {for_each: {a: [b]}, template: a}}", "2015-04-30"),
        ("{str_split: [a, bab]}", "2015-10-15"),
        ("{map_merge: [{}]}", "2016-04-08"),
        ("{if: [true, a, b]}", "2016-10-14"),
        ("{map_replace: [{}, {}]}", "2016-10-14"),
        ("{yaql: {expression: '1'}}", "2016-10-14"),
        ("{filter: [[a], [a]]}", "2017-02-24"),
        ("{str_replace_strict: {template: a, params: {}}}", "2017-02-24"),
        ("{contains: [a, [a]]}", "2017-09-01"),
        ("{list_concat: [[a]]}", "2017-09-01"),
        ("{list_concat_unique: [[a]]}", "2017-09-01"),
        ("{make_url: {host: a}}", "2017-09-01"),
        ("{str_replace_vstrict: {template: a, params: {}}}", "2017-09-01"),
    ],
)
def test_before_its_version_a_function_is_data_with_a_warning(expression, since):
    name, before = expression[1:].partition(":")[0], DATES[DATES.index(since) - 1]

    assert list(value(expression, before)) == [name]
    [warning] = report(computing(expression, before)).warnings
    assert f"only from heat_template_version {since} on" in str(warning)
    assert value(expression, since) != value(expression, before)
    assert value(expression, DATES[-1]) == value(expression, since)


@pytest.mark.parametrize(
    ("expression", "since"),
    [
        ("{get_attr: [other]}", "2015-10-15"),
        ("{list_join: [a, [b], [c]]}", "2015-10-15"),
        ("{list_join: [a, [[b]]]}", "2015-10-15"),
        ("{str_replace: {template: a, params: {a: [b]}}}", "2015-10-15"),
        ("{repeat: {for_each: {a: {b: c}}, template: a}}", "2016-10-14"),
        ("{if: [true, a]}", "2021-04-16"),
    ],
)
def test_a_form_that_came_later_is_refused_before(expression, since):
    assert "resources.it.properties.x" in refusal(expression, DATES[DATES.index(since) - 1])
    assert value(expression, since, other={"a": 1})


@pytest.mark.parametrize(
    ("expression", "expected", "removed"),
    [
        ("{Ref: other}", "id-of-other", "2014-10-16"),
        ("{'Fn::Join': ['-', [a, b]]}", "a-b", "2014-10-16"),
        ("{'Fn::Select': [1, [a, b]]}", "b", "2015-10-15"),
    ],
)
def test_a_removed_function_is_refused(expression, expected, removed):
    assert value(expression, DATES[DATES.index(removed) - 1]) == expected
    assert f"was removed in HOT {removed}" in refusal(expression, removed)


def test_a_function_that_is_too_new_is_named_where_it_spoils_a_property():
    body = "resources: {s: {type: T::Server, properties: {flavor: {str_split: [a, bab, 0]}}}}"
    assert "only from heat_template_version 2015-10-15 on" in problem(hot(body, "2015-04-30"))


@pytest.mark.parametrize(
    ("body", "since"),
    [
        ("conditions: {a: true}", "2016-10-14"),
        ("resources: {a: {type: T::None, condition: true}}", "2016-10-14"),
        ("resources: {a: {type: T::None, external_id: x}}", "2016-10-14"),
        ("resources: {a: {type: T::None, deletion_policy: retain}}", "2016-10-14"),
        ("outputs: {a: {value: 1, condition: true}}", "2016-10-14"),
        ("parameters: {a: {type: number, default: 1, constraints: [modulo: {step: 2, offset: 1}]}}", "2017-02-24"),
        ("conditions: {a: {contains: [a, [a]]}}", "2017-09-01"),
        ("conditions: {a: {yaql: {expression: 'true'}}}", "2017-09-01"),
        ("parameters: {a: {type: string, default: a, tags: [x]}}", "2018-03-02"),
    ],
)
def test_a_key_needs_its_version(body, since):
    assert problems(hot(body, since)) == []
    assert problem(hot(body, DATES[DATES.index(since) - 1])).startswith("template:2: ")


@pytest.mark.parametrize(
    ("alias", "date"), [("newton", "2016-10-14"), ("queens", "2018-03-02"), ("wallaby", DATES[-1])]
)
def test_a_release_name_stands_for_its_date(alias, date):
    assert load(hot(version=alias)).template.version == date


def test_a_version_that_is_missing_or_unknown():
    assert 'there is no version "2016-10-15". Use one of: 2013-05-23' in problem(hot(version="2016-10-15"))
    assert 'Did you mean "heat_template_version"?' in problem("heat_template_verison: rocky")
    assert problem("") == "template: the template is empty."
    assert "does not state its version" in problem("- a list")


def test_the_lists_for_the_api():
    row = {"version": "heat_template_version.2017-09-01", "type": "hot", "aliases": ["heat_template_version.pike"]}
    assert row in versions()
    plain, more = (functions("heat_template_version.newton", with_conditions) for with_conditions in (False, True))
    assert {row["functions"] for row in more if row not in plain} == {"and", "or", "not", "equals"}
    assert all(row["description"] for row in more)
    with pytest.raises(Invalid):
        functions("heat_template_version.1999-01-01")
