"""A stack's template, environment and files; validation; and the versions of the language."""

from typing import Any

from resources.values import masked
from stacks.api.calls import Call, endpoint
from stacks.api.fields import flag
from stacks.api.heat.sources import SOURCE, source_in
from stacks.engine.lifecycle.start import identity_of
from stacks.hot import Invalid, describe, functions, versions
from stacks.models import Revision, Role, Stack
from stacks.operations.errors import Absent, Forbidden
from stacks.operations.stacks.reading import Reading
from stacks.operations.stacks.tree import StackNode, entries, template_of
from stacks.operations.templates.validation import validate_source


@endpoint(Role.VIEWER)
def template(call: Call, level: StackNode) -> Any:
    """Shows a stack's template."""
    reading = Reading(call.actor, _revision(level))
    program, container = reading.program, level.container
    if container and container.template not in program.files.texts:
        return _as_recorded(level)
    shown = program.template_in(container.template) if container else program.template
    if reading.withholds(shown.file):
        raise Forbidden("This template may hold a hidden value, so reading it needs the operator role.")
    return reading.scrubbed(shown.data)


@endpoint(Role.VIEWER)
def environment(call: Call, level: StackNode) -> Any:
    """Shows a stack's environments, merged into one."""
    reading = Reading(call.actor, _revision(level))
    shown = reading.program.environment.as_dict()
    if level.container:
        shown["parameters"] = dict(level.container.values) if level.container.template else {}
    return reading.scrubbed(shown)


@endpoint(Role.VIEWER)
def files(call: Call, level: StackNode) -> Any:
    """Shows a stack's files."""
    return Reading(call.actor, _revision(level)).masked_files()


@endpoint(Role.VIEWER, query={"show_nested": flag("Also describe nested templates.")}, body=SOURCE)
def validate(call: Call) -> Any:
    """Checks a template and describes its parameters."""
    program = validate_source(call.actor, source_in(call.body))
    identity = identity_of(Stack(project=call.actor.project, name="stack"))
    return describe(program, identity, nested=call.query["show_nested"])


@endpoint(Role.VIEWER)
def list_versions(call: Call) -> Any:
    """Lists the versions of the template language."""
    return {"template_versions": versions()}


@endpoint(Role.VIEWER, query={"with_condition_func": flag("Include the functions of conditions.")})
def list_functions(call: Call, version: str) -> Any:
    """Lists the functions that a version has."""
    try:
        return {"template_functions": functions(version, call.query["with_condition_func"])}
    except Invalid as error:
        raise Absent(str(error)) from None


def _revision(level: StackNode) -> Revision:
    if level.stack.revision is None:
        raise Absent(f"Stack {level.stack.name} has no template.")
    return level.stack.revision


def _as_recorded(level: StackNode) -> Any:
    """For a group, which has no file, and for a nested stack whose file a later revision dropped."""
    return masked(template_of((entry.name, entry.type_name, entry.record) for entry in entries(level, whole=True)))
