"""Finds all that can be found wrong with a source before anything is changed."""

from collections.abc import Iterator

from resources.contract import Failure
from resources.heat.remote_stack import RemoteStack
from resources.schema import did_you_mean, quoted
from resources.values import Secret
from stacks.engine.evaluate.programs import load_program
from stacks.engine.lifecycle.start import Target, identity_of
from stacks.engine.runtime.clouds import cloud_of
from stacks.hot import Invalid, Lookup, Problem, Program, Report, Source, validate
from stacks.models import Role, Stack
from stacks.operations.access import Actor
from stacks.operations.clouds.regions import remote_problems
from stacks.operations.clouds.remote_limits import require_within_limit
from stacks.operations.templates.availability import require_types
from stacks.operations.templates.groups import stored_groups


def validate_source(actor: Actor, source: Source) -> Program:
    """Checks a source whose parameters may still be missing. Raises `Invalid` with every problem."""
    actor.require(Role.VIEWER)
    program = load_program(source)
    stack = Stack(project=actor.project, name="stack")
    report = validate(program, identity_of(stack), require_parameters=False)
    _raise_errors(report.problems)
    require_types(stack, report.places)
    return program


def checked(stack: Stack, source: Source) -> Target:
    """Checks a source for this stack, also against the cloud. Raises `Invalid` with every problem."""
    program = load_program(source)
    groups = stored_groups(stack)
    report = validate(program, identity_of(stack), groups=groups)
    if not report.problems:
        require_types(stack, report.places)
    _raise_errors([*report.problems, *_cloud_problems(stack, report)])
    if RemoteStack.kind in report.kinds_made:
        with program.asker.validating(program.limits):
            _raise_errors(list(remote_problems(stack.project, program, identity_of(stack), groups)))
            require_within_limit(program, identity_of(stack))
    target = Target(program, program.root(identity_of(stack)))
    if stack.good_id:
        target.scope.check_immutable(stack.parameters)
    return target


def _raise_errors(problems: list[Problem]) -> None:
    if errors := [problem for problem in problems if not problem.warning]:
        raise Invalid(errors)


def _cloud_problems(stack: Stack, report: Report) -> Iterator[Problem]:
    """Yields a problem for each name that matches nothing in the cloud, or several things.

    It skips what the stack may make itself and what it already uses, so an unchanged stack asks the cloud nothing.
    """
    fresh = {
        f"{lookup.kind}:{lookup.text}": lookup
        for lookup in report.lookups
        if (lookup.parameter or lookup.kind not in report.kinds_made) and not _unchanged_parameter(stack, lookup)
    }
    if fresh and stack.revision_id:
        for record in stack.stored_records.all().briefs():
            for text in record.references:
                fresh.pop(text, None)
    for lookup in fresh.values():
        try:
            yield from _lookup_problems(stack, lookup)
        except Failure:
            return  # the operation will say so, with more patience than a request has


def _unchanged_parameter(stack: Stack, lookup: Lookup) -> bool:
    value = stack.parameters.get(lookup.parameter)
    return bool(value == lookup.text or (isinstance(value, list) and lookup.text in value))


def _lookup_problems(stack: Stack, lookup: Lookup) -> Iterator[Problem]:
    cloud, kind = cloud_of(stack), lookup.kind.replace("_", " ")
    matches = cloud.lookup(lookup.kind, lookup.text)
    if len(matches) == 1:
        return
    if matches:
        message, suggestion = (
            f"{quoted(lookup.text)} names more than one {kind}: {', '.join(m.id for m in matches)}",
            "",
        )
    else:
        message = f"the cloud has no {kind} {quoted(lookup.text)}"
        names = () if isinstance(lookup.text, Secret) else (match.name for match in cloud.lookup(lookup.kind))
        suggestion = did_you_mean(lookup.text, names)
    yield Problem(message, lookup.location.file, lookup.location.line, lookup.path, suggestion)
