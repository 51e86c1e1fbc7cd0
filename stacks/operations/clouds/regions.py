"""Builds the source for an OS::Heat::Stack, and validates it before anything is changed."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from resources.contract import Cloud, Failure, Unreachable
from resources.heat.remote_stack import RemoteStack, in_other_cloud, region_of
from resources.values import Values, has_unknown
from stacks.engine.evaluate.programs import load_program
from stacks.engine.runtime.clouds import cloud_for
from stacks.hot import Identity, Invalid, Problem, Program, Source, validate
from stacks.hot.evaluate.readers import Unknowns
from stacks.hot.validate.walk import StoredGroups, Visit
from stacks.models import Project


def cloud_in(project: Project, region: str) -> Cloud | None:
    """Returns the cloud of another region, or None for the project's own, where Anneal orchestrates."""
    if not region or region == cloud_for(project).region:
        return None
    there = None if project.on_sandbox else cloud_for(project, region)
    if there is None or "orchestration" not in there.services():
        raise Failure(f'The cloud has no orchestration service in region "{region}".')
    return there


def inherited(program: Program, template: str, parameters: Values) -> Source:
    """Returns the source for an OS::Heat::Stack's template.

    It has the asking stack's files, parameter defaults and type mappings, but not its entries for single resources.
    """
    registry = {name: target for name, target in program.environment.resource_registry.items() if name != "resources"}
    defaults = program.environment.as_dict()["parameter_defaults"]
    files = {name: text for name, text in program.source.files.items() if name not in program.source.environment_files}
    source = Source(template, files, {"resource_registry": registry, "parameter_defaults": defaults}, (), parameters)
    # Under its own name, the template finds the files beside it.
    return next((replace(source, name=name) for name, text in files.items() if text == template), source)


def remote_problems(project: Project, program: Program, identity: Identity, groups: StoredGroups) -> Iterator[Problem]:
    if root := program.walk(identity, require_parameters=False, groups=groups).root:
        yield from _below(project, program, identity, root, set())


def _below(project: Project, program: Program, identity: Identity, visit: Visit, seen: set[int]) -> Iterator[Problem]:
    seen.add(id(visit))
    for name, definition in visit.scope.definitions.items():
        if isinstance(definition.implementation, RemoteStack) and not definition.external_id:
            written = visit.scope.evaluate(definition, Unknowns(visit.scope.definitions)).written
            try:
                _check(project, program, identity, written)
            except Invalid as error:
                yield from error.problems
            except Failure as error:
                yield Problem(str(error), definition.location.file, definition.location.line, f"resources.{name}")
    for inner in visit.inside.values():
        if id(inner) not in seen:
            yield from _below(project, program, identity, inner, seen)


def _check(project: Project, program: Program, identity: Identity, written: Values) -> None:
    if has_unknown([written.get("context"), written["template"]]):
        return
    with suppress(Unreachable):  # the operation will say so, with more patience than a request has
        if in_other_cloud(written) or cloud_in(project, region_of(written)):
            return  # that service may have types which this one lacks
        inner = load_program(inherited(program, written["template"], {}))
        if problems := validate(inner, identity, require_parameters=False).problems:
            raise Invalid(problems)
