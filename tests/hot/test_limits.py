import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from resources.contract import Member
from stacks.hot import Invalid, Limits
from stacks.hot.evaluate.bounded_pool import Pool
from tests.hot.bombs import BOMBS, ZIP_BOMBS
from tests.hot.world import IDENTITY, computing, hot, problem, problems, refusal, root, value


@pytest.fixture(scope="module")
def refusals():
    command = [sys.executable, "-m", "tests.hot.bombs"]
    return json.loads(subprocess.run(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, check=True).stdout)


@pytest.mark.process
@pytest.mark.parametrize("name", [*BOMBS, *ZIP_BOMBS])
def test_a_bomb_is_refused_within_the_caps(refusals, name):
    assert "than the limit" in refusals[name][-1]


@pytest.mark.process
def test_a_template_that_includes_itself_is_told_so(refusals):
    assert refusals["including itself"][0].endswith("a.yaml includes itself.")


def test_ten_thousand_resources_are_within_the_limits():
    resources = {f"r{n}": {"type": "T::Server", "properties": {"flavor": "a", "name": "n" * 60}} for n in range(10_000)}
    assert problems({"heat_template_version": "rocky", "resources": resources}) == []


def test_the_limits_are_exact_and_can_be_set():
    template = hot("resources: {g: {type: T::Group, properties: {count: 3, member: {type: a.yaml}}}}")
    files = {"a.yaml": hot("resources: {a: {type: T::None}}")}
    assert problems(template, files=files, limits=Limits(resources=7, levels=2, files=2)) == []
    assert "limit of 6" in problem(template, files=files, limits=Limits(resources=6))
    assert "limit of 1 levels" in problem(template, files=files, limits=Limits(levels=1))
    assert "more files" in problem(template, files=files, limits=Limits(files=1))
    assert "together" in problem(template, files=files, limits=Limits(total_size=150))
    assert "took longer" in problem(template, files=files, limits=Limits(validation_seconds=-1))


def test_groups_of_groups_are_refused_when_their_sizes_come_late():
    members = dict.fromkeys("0123", Member("T::Group"))
    scope = root(hot("resources: {g: {type: T::Group}}"), limits=Limits(resources=15))
    outer = scope.group(scope.definitions["g"], members, IDENTITY)
    with pytest.raises(Invalid, match="more resources than the limit of 15"):
        outer.group(outer.definitions["0"], members, IDENTITY)


def test_attributes_cannot_grow_without_bound():
    twice = "[{get_attr: [other, x]}, {get_attr: [other, x]}]"
    assert "expands to more" in refusal(twice, other={"x": "a" * 600}, limits=Limits(value_size=1000))


def test_yaql_works_again_after_a_runaway():
    runaway = computing("{yaql: {expression: 'pow(9, pow(9, 9))'}}")
    assert "ran for longer" in problem(runaway, limits=Limits(expression_seconds=0.05))
    assert value("{yaql: {expression: 1 + 1}}") == 2


def test_a_flood_of_mistakes_is_cut_short():
    resources = {f"r{n}": {"type": "T::None", f"key{n}": 1} for n in range(1000)}
    found = problems({"heat_template_version": "rocky", "resources": resources})
    assert (len(found), found[-1]) == (201, "there may be more problems than these.")


def test_slow_patterns_are_limited_together(monkeypatch):
    asked = []
    monkeypatch.setattr(Pool, "_exchange", lambda _, question: asked.append(question) or '1.5 {"value": true}\n')
    rules = [{"allowed_pattern": ".*"}]
    parameters = {f"p{n}": {"type": "string", "default": str(n), "constraints": rules} for n in range(50)}
    template = {"heat_template_version": "rocky", "parameters": parameters}

    assert "p4: slow patterns and yaql expressions together ran for longer than the limit of 6 s" in problem(template)
    assert "p0: checking the template took longer" in problem(template, limits=Limits(validation_seconds=-1))
    assert len(asked) == 4


MANY = "[" + "[]," * 2000 + "[]]"


@pytest.mark.parametrize(
    "sections",
    [
        {"outputs": {"o": {"value": json.loads(MANY)}}},
        {"parameters": {"p": {"type": "json", "default": MANY}}},
        {
            "parameters": {
                "p": {"type": "string", "default": MANY, "constraints": [{"custom_constraint": "json_string"}]}
            }
        },
        {"outputs": {"o": {"value": {"Fn::Select": [0, MANY]}}}},
    ],
)
def test_json_is_counted_before_it_is_built(monkeypatch, sections):
    text, built, loads = json.dumps({"heat_template_version": "2013-05-23", **sections}), [], json.loads
    monkeypatch.setattr(json, "loads", lambda *given, **named: built.append(data := loads(*given, **named)) or data)

    assert "limit of 16,000 characters" in problem(text, limits=Limits(value_size=16_000))
    assert not any(data == loads(MANY) or "[], []" in str(data) for data in built)


def test_aliases_are_limited_over_all_files():
    text = "x" * 100
    wide = f"heat_template_version: rocky\noutputs: {{o: {{value: [&a {text}{', *a' * 100}]}}}}"
    limits, names = Limits(total_size=15_000), [f"{n}.yaml" for n in range(10)]
    template = {"heat_template_version": "rocky", "resources": {name: {"type": name} for name in names}}
    environment = f"parameter_defaults: {{p: [&a {text}{', *a' * 100}]}}"

    assert "together expand to more than the limit" in problem(
        template, files=dict.fromkeys(names, wide), limits=limits
    )
    files = {"files": dict.fromkeys(names, environment), "environment_files": names}
    assert "together expand to more than the limit" in problem(hot(""), **files, limits=limits)


def test_wide_ranges_are_not_compiled_outside_the_time_limit(monkeypatch):
    def template(pattern):
        return {
            "heat_template_version": "rocky",
            "parameters": {"p": {"type": "string", "default": "é", "constraints": [{"allowed_pattern": pattern}]}},
        }

    compiled, compile_pattern = [], re.compile
    monkeypatch.setattr(re, "compile", lambda text, flags=0: compiled.append(text) or compile_pattern(text, flags))

    assert problems(template(wide := r"[ -\uffff]+")) == []
    assert wide not in compiled
    assert "is not a regular expression" in problem(template(f"({wide}"))
