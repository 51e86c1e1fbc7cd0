"""Validates the whole tree of templates and groups, with every resource's id and attributes unknown."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from resources.contract import ContainerType, Declaration, Failure, Group, Member, ResourceType, Undecided
from resources.schema import Where
from resources.values import UNKNOWN, Unknown, Values, has_unknown, secrets_in
from stacks.hot.evaluate import properties
from stacks.hot.evaluate.definitions import Definition, Evaluated, Identity
from stacks.hot.evaluate.frame import Frame
from stacks.hot.evaluate.readers import NothingYet, Unknowns
from stacks.hot.evaluate.scope import Scope
from stacks.hot.limits import Limits, weigh
from stacks.hot.parse.template import Template
from stacks.hot.problems import Exceeded, Misfit, Mistake
from stacks.hot.validate import lookups, siblings
from stacks.hot.validate.findings import TreeFindings

Path = tuple[str, ...]  # the names on the way from the root to a resource
StoredGroups = Mapping[Path, Group]  # what a stack knows of its groups, without their values
Sample = Mapping[str, Member]

# How much a walk spends on groups' members after the first of each. Applying checks the rest.
FURTHER_RESOURCES = 2000
FURTHER_SIZE = 16 * 2**20


class Existence(Enum):
    """Whether the resources that are being validated will exist."""

    SURELY = auto()
    PERHAPS = auto()  # so nothing is looked up in the cloud for them
    NEVER = auto()  # members of an empty group, whose errors are only warnings

    def unless(self, doubt: bool) -> "Existence":
        return Existence.PERHAPS if doubt and self is Existence.SURELY else self


@dataclass(frozen=True, slots=True)
class Visit:
    scope: Scope
    inside: Mapping[str, "Visit"]  # each template and group in it
    resources: int  # in it and below it
    given: Values = field(default_factory=dict)  # the known properties that a nested template was given
    copies: int = 1  # how many of a group's members it stands for


class Walk:
    def __init__(
        self, root: Callable[[], Scope], limits: Limits, identity: Identity, groups: StoredGroups | None = None
    ) -> None:
        """Without `groups`, which is empty for a new stack, only the first member of each group is visited."""
        self.findings = TreeFindings(limits)
        self.root: Visit | None = None  # None if a limit cut the walk short
        self._limits = limits
        self._nested_identity = replace(identity, stack_name=UNKNOWN, stack_id=UNKNOWN)
        self._visits: dict[object, Visit] = {}
        self._checked: set[tuple[Template, Existence]] = set()
        self._groups = groups or {}
        self._above_groups = {path[:length] for path in self._groups for length in range(len(path) + 1)}
        self._resources_left, self._size_left = (0, 0) if groups is None else (FURTHER_RESOURCES, FURTHER_SIZE)
        try:
            self.root = self._visit(root(), Existence.SURELY, ())
        except Exceeded as error:
            self.findings.problems |= dict.fromkeys(problem for problem in error.problems if not problem.warning)

    def _visit(self, scope: Scope, made: Existence, path: Path) -> Visit:
        self.findings.note(scope.parameter_problems + scope.problems, excused=made is Existence.NEVER)
        if len(scope.position.above) > 1:
            self.findings.handed_down.update(scope.parameter_problems)
        reader, inside, before = Unknowns(scope.definitions), {}, self.findings.resources
        if scope.template:
            self._check_parameters(scope, scope.template, made)
            self._check_declarations(scope, scope.template, made)
        for name, definition in scope.definitions.items():
            frame = Frame(scope.setting, reader)
            exists = made.unless(name in scope.undecided)
            if visit := self._check_resource(scope, definition, frame, exists, (*path, name)):
                inside[name] = visit
            self.findings.resources += 1
            self._close(frame, definition.resource.where, made)
        for output in scope.template.outputs.values() if scope.template else ():
            frame = Frame(scope.setting, reader, tolerated=(Misfit,))
            scope.output(output, frame)
            self._close(frame, output.where, made)
        return Visit(scope, inside, self.findings.resources - before)

    def _close(self, frame: Frame, where: Where, made: Existence) -> None:
        self.findings.note(frame.problems, excused=made is Existence.NEVER)
        self.findings.computed += frame.spent
        self.findings.check_limits(frame.setting.document, where)

    def _check_parameters(self, scope: Scope, template: Template, made: Existence) -> None:
        for name, parameter in template.parameters.items():
            if parameter.hidden:
                self.findings.secrets |= secrets_in(scope.parameters[name])
            for kind, text in (
                lookups.in_parameter(parameter, scope.parameters[name]) if made is Existence.SURELY else ()
            ):
                self.findings.look_up(kind, text, template.document, (template.dialect.words["parameters"], name), name)

    def _check_declarations(self, scope: Scope, template: Template, made: Existence) -> None:
        """Checks every default and condition of a template, even the unused ones, once for each template."""
        if (template, made) in self._checked:
            return
        self._checked.add((template, made))
        self.findings.note(template.warnings)
        # Heat never evaluates a condition that nothing uses, so what is wrong with its values is only a warning.
        frame, words = Frame(scope.setting, NothingYet(), tolerated=(Misfit,)), template.dialect.words
        for name in template.conditions:
            frame.holds(name, (words["conditions"], name))
            self.findings.check_limits(template.document, (words["conditions"], name))
        for name, parameter in template.parameters.items():
            try:
                if name not in scope.position.library.environment.parameter_defaults:
                    parameter.check_default(self._limits, scope.setting.bounded)
            except Mistake as mistake:
                frame.report((words["parameters"], name), mistake)
        self._close(frame, (), made)

    def _check_resource(
        self, scope: Scope, definition: Definition, frame: Frame, made: Existence, path: Path
    ) -> Visit | None:
        evaluated, implementation = properties.evaluate(definition, scope.dialect, frame), definition.implementation
        if isinstance(implementation, Template):
            self.findings.note(frame.problems, excused=made is Existence.NEVER)
            return self._check_nested(scope, definition, evaluated, made, path)
        if isinstance(implementation, ResourceType) and made is not Existence.NEVER:
            self.findings.types.add(implementation)
            if definition.external_id is None and implementation not in self.findings.places:
                self.findings.places[implementation] = definition.document.problem(definition.resource.where, "")
        if frame.problems:
            return None
        siblings.check(scope, definition, implementation, frame)
        if made is Existence.SURELY:
            self._note_lookups(scope, definition, implementation, evaluated)
        if not isinstance(implementation, ContainerType) or definition.external_id is not None:
            return None
        try:
            return self._check_group(scope, definition, implementation, evaluated, made, path)
        except Exceeded:
            raise
        except Failure as error:
            frame.report(definition.resource.where, Mistake(str(error)))
        except Mistake as mistake:
            frame.report(definition.resource.where, mistake)
        except Undecided:
            pass
        return None

    def _note_lookups(
        self, scope: Scope, definition: Definition, declaration: Declaration, evaluated: Evaluated
    ) -> None:
        for wanted, text, name in (
            () if declaration.any_property else lookups.in_properties(declaration.properties, evaluated.written)
        ):
            where = (*definition.resource.where, scope.dialect.words["properties"], name)
            self.findings.look_up(wanted, text, definition.document, where)

    def _check_nested(
        self, scope: Scope, definition: Definition, evaluated: Evaluated, made: Existence, path: Path
    ) -> Visit:
        """Validates a nested template. The result is reused wherever the same template gets the same values."""
        given = json.dumps([evaluated.written, evaluated.metadata, evaluated.update_policy])
        self.findings.computed += len(given)
        where = path if path in self._above_groups else len(scope.position.above)
        key = (definition.implementation, scope.position.registry, definition.entry, where, given, made)
        if not definition.entries.parts and (visit := self._visits.get(key)):
            self.findings.resources += visit.resources
            return visit
        nested = scope.unchecked_nested(definition, evaluated, self._nested_identity)
        known = {name: value for name, value in evaluated.written.items() if not has_unknown(value)}
        visit = replace(self._visit(nested, made, path), given=known)
        if not (nested.parameter_problems or definition.entries.parts):
            self._visits[key] = visit
        return visit

    def _check_group(
        self,
        scope: Scope,
        definition: Definition,
        container: ContainerType,
        evaluated: Evaluated,
        made: Existence,
        path: Path,
    ) -> Visit | None:
        """Visit the members that will exist. The first stands for all of them in the limits and in the result."""
        values = properties.with_defaults(container.properties, evaluated.written)
        samples = map(_typed, container.samples(replace(self._groups.get(path, Group({})), values=values)))
        sample: Sample = next(samples, {})
        size = _size(container, values)
        if not size and made is Existence.NEVER:
            return None  # a template may include itself through a group that ends up empty
        members = scope.unchecked_group(definition, sample, size or 1)
        problems = len(self.findings.problems)
        visit = self._visit(members, Existence.NEVER if size == 0 else made.unless(size is None), path)
        if size and made is not Existence.NEVER:
            for other in self._unlike(sample, samples, path):
                if len(self.findings.problems) > problems:
                    break  # the other members would most likely repeat the problem
                self._visit_further(scope.unchecked_group(definition, other, size), path)
        copies = 1 if size is None else size // max(len(sample), 1)
        self.findings.resources += visit.resources * (copies - 1) if sample else copies
        self.findings.computed += copies * weigh([member.properties for member in sample.values()], self._limits)
        return replace(visit, copies=copies)

    def _unlike(self, first: Sample, others: Iterator[Sample], path: Path) -> Iterator[Sample]:
        """Yield the samples whose visit could find something new, for as long as the allowance lasts."""
        while self._resources_left > 0 and self._size_left > 0 and (other := next(others, None)):
            self._resources_left -= 1
            self._size_left -= weigh([member.properties for member in other.values()], self._limits)
            holds_groups = any((*path, name) in self._above_groups for name in (*first, *other))
            if holds_groups or list(other.values()) != list(first.values()):
                yield other

    def _visit_further(self, members: Scope, path: Path) -> None:
        """Note only the problems of a further member: the first has been counted, and warned of, in its place."""
        findings = self.findings
        resources, computed, warnings = findings.resources, findings.computed, dict(findings.warnings)
        self._visit(members, Existence.PERHAPS, path)
        self._resources_left -= findings.resources - resources - 1
        self._size_left -= findings.computed - computed
        findings.resources, findings.computed, findings.warnings = resources, computed, warnings


def _typed(sample: Sample) -> Sample:
    return {name: member for name, member in sample.items() if not isinstance(member.type_name, Unknown)}


def _size(container: ContainerType, values: Values) -> int | None:
    """Returns a group's size, or None if it is not known.

    The members' properties are left out, as they could be large and do not change the size.
    """
    hollow: Values = {
        k: v | {"properties": {}} if isinstance(v, dict) and "properties" in v else v for k, v in values.items()
    }
    try:
        return len(
            container.expand(Group(hollow, policy=properties.with_defaults(container.update_policy, {}))).members
        )
    except (Undecided, Failure):
        return None
