"""Finds all that is wrong with a program, before anything is changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from resources.contract import ResourceType
from stacks.hot.evaluate.definitions import Identity
from stacks.hot.problems import Problem
from stacks.hot.program import Program
from stacks.hot.validate.lookups import Lookup
from stacks.hot.validate.walk import StoredGroups, Walk


@dataclass(frozen=True)
class Report:
    problems: list[Problem]  # any one of them refuses the stack
    lookups: list[Lookup]  # each kind and text once
    kinds_made: frozenset[str]
    services: frozenset[str]
    warnings: list[Problem] = field(default_factory=list)
    places: Mapping[ResourceType, Problem] = field(default_factory=dict)  # where each type is first made


def validate(
    program: Program,
    identity: Identity,
    *,
    require_parameters: bool = True,
    judge_values: bool = False,
    groups: StoredGroups | None = None,
) -> Report:
    """Validates the whole tree, and returns its errors, its warnings and the names to look up in the cloud.

    Without `require_parameters` the values are still to be chosen, as in Heat's POST /validate. A missing one is then
    UNKNOWN, and an error that other values could cure is only a warning. So is an error in what one nested template
    gives to another, which Heat does not look at. `judge_values` keeps both as errors.
    `groups` are those of the stack that is to be updated, whose earlier removals decide which members will exist.
    """
    excused: set[Problem] = set()
    with program.asker.validating(program.limits):
        walk = program.walk(identity, require_parameters=require_parameters, groups=groups or {})
        if walk.findings.problems and not (require_parameters or judge_values):
            excused = _curable(program, identity, walk, groups or {}) | walk.findings.handed_down
    files = {file: n for n, file in enumerate(dict.fromkeys(problem.file for problem in walk.findings.problems))}
    problems = sorted(walk.findings.problems, key=lambda problem: (files[problem.file], problem.line))
    warnings = [replace(problem, warning=True) for problem in problems if problem in excused]
    return Report(
        [problem for problem in problems if problem not in excused],
        list(walk.findings.lookups.values()),
        frozenset(used.kind for used in walk.findings.types if used.kind),
        frozenset(used.service for used in walk.findings.types if used.service),
        list(dict.fromkeys([*program.warnings, *walk.findings.warnings, *warnings])),
        walk.findings.places,
    )


def _curable(program: Program, identity: Identity, walk: Walk, groups: StoredGroups) -> set[Problem]:
    """Returns the errors that go away when the root's parameters are unknown and its conditions stay as decided."""
    if walk.root is None:
        return set()
    root = walk.root.scope
    root.forget_parameters()
    again = Walk(lambda: root, program.limits, identity, groups)
    places = {(problem.file, problem.path) for problem in again.findings.problems}
    return {problem for problem in walk.findings.problems if again.root and (problem.file, problem.path) not in places}
