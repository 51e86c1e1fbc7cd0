"""Goes through the whole tree with every resource's values unknown, and notes all that it finds."""

import json
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from resources.contract import ContainerType, Declaration, Failure, Group, Member, ResourceType, Undecided
from resources.schema import Where, quoted
from resources.values import UNKNOWN, Unknown, Values, has_unknown, secrets_in
from stacks.hot import lookups, properties
from stacks.hot.definitions import Definition, Evaluated, Identity
from stacks.hot.documents import MOST_PROBLEMS, Document
from stacks.hot.frame import Frame, NothingYet
from stacks.hot.limits import Limits, amount, weigh
from stacks.hot.lookups import Lookup
from stacks.hot.problems import Exceeded, Misfit, Mistake, Problem, TooMuch, dotted, suggest
from stacks.hot.scope import Scope, too_many
from stacks.hot.template import Template


@dataclass(frozen=True)
class Visit:
    """A scope, and the visits to the templates and groups in it."""

    scope: Scope
    inside: dict[str, "Visit"]
    resources: int  # in it and below it
    given: Values = field(default_factory=dict)  # the known properties that a nested template was given


class Unknowns:
    """A reader that knows only which attributes there are."""

    def __init__(self, definitions: Mapping[str, Definition]) -> None:
        self._definitions = definitions

    def reference(self, name: str) -> Any:
        return UNKNOWN

    def attribute(self, name: str, path: Sequence[Any]) -> Any:
        if not path or path[0] == "show" or name not in self._definitions:
            return UNKNOWN
        definition, wanted = self._definitions[name], path[0]
        kind = definition.implementation
        known: Mapping[str, object] = kind.outputs if isinstance(kind, Template) else kind.attributes
        reaches_inside = not isinstance(kind, ResourceType) and wanted.startswith("resource.")
        if wanted in known or reaches_inside or (isinstance(kind, Declaration) and kind.any_attribute):
            return UNKNOWN
        what = "output" if isinstance(kind, Template) else "attribute"
        raise Mistake(f"{definition.type_name} has no {what} {quoted(wanted)}", suggest(wanted, known))


class Walk:
    def __init__(self, limits: Limits, identity: Identity) -> None:
        self.root: Visit | None = None
        self.problems: dict[Problem, None] = {}
        self.warnings: dict[Problem, None] = {}
        self.lookups: dict[tuple[str, str], Lookup] = {}
        self.types: set[ResourceType] = set()
        self.secrets: set[str] = set()
        self._limits = limits
        self._inner = Identity(UNKNOWN, UNKNOWN, identity.project_id, identity.region, identity.zones)
        self._visits: dict[object, Visit] = {}
        self._templates: set[Template] = set()
        self._computed = 0
        self._resources = 0
        self._deadline = time.monotonic() + limits.validation_seconds

    def run(self, root: Callable[[], Scope]) -> None:
        try:
            self.root = self._visit(root(), made=True)
        except Exceeded as error:
            self.problems |= dict.fromkeys(problem for problem in error.problems if not problem.warning)

    def _note(self, found: Iterable[Problem]) -> None:
        for problem in found:
            if not problem.warning:
                self.problems[problem] = None
            elif len(self.warnings) < MOST_PROBLEMS:
                self.warnings[problem] = None
        if len(self.problems) >= MOST_PROBLEMS:
            raise Exceeded([Problem("there may be more problems than these")])

    def _visit(self, scope: Scope, *, made: bool) -> Visit:
        """`made` is false where it is not sure that the resources will exist, so nothing need be looked up."""
        self._note(scope.parameter_problems + scope.problems)
        reader, inside, before = Unknowns(scope.definitions), {}, self._resources
        if scope.template:
            self._check_template(scope, scope.template, made)
        for name, definition in scope.definitions.items():
            frame = Frame(scope.setting, reader)
            if visit := self._check_resource(scope, definition, frame, made and name not in scope.undecided):
                inside[name] = visit
            self._count(frame, definition.resource.where, 1)
        for output in scope.template.outputs.values() if scope.template else ():
            frame = Frame(scope.setting, reader, tolerated=(Misfit,))
            scope.output(output, frame)
            self._count(frame, output.where, 0)
        return Visit(scope, inside, self._resources - before)

    def _count(self, frame: Frame, where: Where, resources: int) -> None:
        self._resources += resources
        self._computed += frame.spent
        if self._resources > self._limits.resources:
            frame.report(where, too_many(self._limits.resources))
        if self._computed > (most := self._limits.computed_size):
            frame.report(where, TooMuch(f"the stack's values together are larger than the limit of {amount(most)}"))
        if time.monotonic() > self._deadline:
            frame.report(
                where, TooMuch(f"validation took longer than the limit of {self._limits.validation_seconds:g} s")
            )
        if frame.problems:
            self._note(frame.problems)

    def _check_template(self, scope: Scope, template: Template, made: bool) -> None:
        self._note(template.warnings)
        self.secrets |= secrets_in(scope.parameters)
        for name, parameter in template.parameters.items() if made else ():
            for kind, text in lookups.in_parameter(parameter, scope.parameters[name]):
                self._look_up(kind, text, template.document, (template.dialect.words["parameters"], name), name)
        # Heat never evaluates a condition that nothing uses, so what is wrong with its values is only a warning.
        frame = Frame(scope.setting, NothingYet(), tolerated=(Misfit,))
        for name, parameter in template.parameters.items() if template not in self._templates else ():
            try:
                if name not in scope.place.library.environment.parameter_defaults:
                    parameter.check_default(self._limits, scope.setting.bounded)
            except Mistake as mistake:
                frame.report((template.dialect.words["parameters"], name), mistake)
        self._templates.add(template)
        for name in template.conditions:
            frame.holds(name, (template.dialect.words["conditions"], name))
        self._count(frame, (), 0)

    def _check_resource(self, scope: Scope, definition: Definition, frame: Frame, made: bool) -> Visit | None:
        evaluated, kind = properties.evaluate(definition, scope.dialect, frame), definition.implementation
        self._note(frame.problems)
        if isinstance(kind, Template):
            return self._check_nested(scope, definition, evaluated, made)
        if isinstance(kind, ResourceType):
            self.types.add(kind)
        if made and not frame.problems and not kind.any_property:
            where = (*definition.resource.where, scope.dialect.words["properties"])
            for wanted, text, place in lookups.in_properties(kind.properties, evaluated.written):
                self._look_up(wanted, text, definition.document, (*where, *place), None)
        if not isinstance(kind, ContainerType) or definition.external_id is not None:
            return None
        try:
            return self._check_group(scope, definition, kind, evaluated, frame, made)
        except Undecided:
            return None
        except Exceeded:
            raise
        except Failure as error:
            frame.report(definition.resource.where, Mistake(str(error)))
            return None

    def _check_nested(self, scope: Scope, definition: Definition, evaluated: Evaluated, made: bool) -> Visit:
        """Templates that are given the same are visited once, however often they are included."""
        given = json.dumps([evaluated.written, evaluated.metadata, evaluated.update_policy])
        self._computed += len(given)
        key = (definition.implementation, scope.place.registry, definition.entry, len(scope.place.above), given, made)
        visit = None if definition.entries.parts else self._visits.get(key)
        if visit:
            self._resources += visit.resources
            return visit
        nested = scope.unchecked_nested(definition, evaluated, self._inner)
        known = {name: value for name, value in evaluated.written.items() if not has_unknown(value)}
        visit = replace(self._visit(nested, made=made), given=known)
        if not (nested.parameter_problems or definition.entries.parts):
            self._visits[key] = visit
        return visit

    def _check_group(
        self, scope: Scope, definition: Definition, kind: ContainerType, evaluated: Evaluated, frame: Frame, made: bool
    ) -> Visit | None:
        if frame.problems:
            return None
        values = properties.with_defaults(kind.properties, evaluated.written)
        sample = {n: m for n, m in kind.sample(values).items() if not isinstance(m.type_name, Unknown)}
        size = _size(kind, values, sample)
        each = max(size // max(len(sample), 1), 1)
        visit = self._visit(scope.unchecked_group(definition, sample, size), made=made and size > 0)
        self._resources += visit.resources * (each - 1 if size else -1)
        self._computed += each * weigh([dict(member.properties) for member in sample.values()], self._limits)
        return visit

    def _look_up(self, kind: str, text: str, document: Document, where: Where, parameter: str | None) -> None:
        if (kind, text) not in self.lookups:
            self.lookups[kind, text] = Lookup(kind, text, document.location(where), dotted(where), parameter)


def _size(kind: ContainerType, values: Mapping[str, Any], sample: Mapping[str, Member]) -> int:
    """Expands the group with its members' properties left out, which could be large and do not change its size."""
    hollow = {k: v | {"properties": {}} if isinstance(v, dict) and "properties" in v else v for k, v in values.items()}
    try:
        return len(kind.expand(Group(hollow, policy=properties.with_defaults(kind.update_policy, {}))).members)
    except (Undecided, Failure):
        return len(sample)
