"""One template with its parameters, or one group with its members, at one place in the tree."""

import functools
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, Self

from resources.contract import Member, Undecided
from resources.schema import quoted
from resources.values import UNKNOWN, Unknown, Values
from stacks.hot.evaluate import needs, properties
from stacks.hot.evaluate.binding import Binding
from stacks.hot.evaluate.defining import Definer
from stacks.hot.evaluate.definitions import Definition, Evaluated, Identity, Output
from stacks.hot.evaluate.frame import Frame, Reader, Setting
from stacks.hot.evaluate.library import Library
from stacks.hot.evaluate.readers import NothingYet, Noting, Symbols
from stacks.hot.evaluate.registry import Registry
from stacks.hot.limits import amount, too_many, weight_up_to_limit
from stacks.hot.parse.dialects import Dialect
from stacks.hot.parse.template import DeclaredOutput, Resource, Template
from stacks.hot.problems import Exceeded, Invalid, Mistake, Problem


class Position(NamedTuple):
    """What a scope inherits from those above it."""

    library: Library
    registry: Registry
    above: tuple[Template | None, ...] = ()  # None for a group
    copies: int = 1  # how many copies of this scope the enclosing groups make


class Scope:
    """The definitions and dependencies of one template or group, ready to evaluate.

    Building one collects errors instead of raising them, so that validation can go on. `checked` raises them.
    """

    def __init__(self, position: Position, template: Template | None, dialect: Dialect, setting: Setting) -> None:
        self.position = position
        self.template = template
        self.dialect = dialect
        self.setting = setting
        self.parameters: Values = {}
        self.definitions: Mapping[str, Definition] = {}
        self.problems: list[Problem] = []
        self.parameter_problems: list[Problem] = []
        self.undecided: frozenset[str] = frozenset()  # the resources whose condition or TemplateURL is not known
        self._stated: needs.Graph = {}
        self._awaiting = False  # some type here adds needs of its own

    @classmethod
    def of_template(
        cls, position: Position, template: Template, parameters: Values, identity: Identity, facade: Values | None
    ) -> Self:
        library, visible = position.library, {**identity.pseudo_parameters(), **parameters}
        setting = Setting(
            *(template.document, library.files, library.limits, library.bounded, template.version, visible),
            *(template.conditions, template.mappings, facade, identity.zones, template.resources),
        )
        scope = cls(position, template, template.dialect, setting)
        scope.parameters = parameters
        scope.problems += template.problems
        scope._define_once(template)
        return scope

    def checked(self) -> Self:
        if self.parameter_problems or self.problems:
            raise Invalid(self.parameter_problems + self.problems)
        if self.undecided:
            raise Undecided(f"the condition or the template of {quoted(min(self.undecided))} is not known yet")
        return self

    @property
    def needs(self) -> Mapping[str, frozenset[str]]:
        return self._with_implied if self._awaiting else self._stated

    @functools.cached_property
    def _with_implied(self) -> Mapping[str, frozenset[str]]:
        return needs.with_implied(self._stated, self.definitions.values(), functools.cache(self.symbolic))

    def evaluate(self, definition: Definition, reader: Reader) -> Evaluated:
        frame = Frame(self.setting, reader)
        evaluated = properties.evaluate(definition, self.dialect, frame)
        if frame.problems:
            raise Invalid(frame.problems)
        return evaluated

    def outputs(self, reader: Reader) -> dict[str, Output]:
        """Evaluates the outputs in order. From the one that takes them past the limit on, each has an error."""
        outputs, limits, size = {}, self.setting.limits, 0
        for name, declared in self.template.outputs.items() if self.template else ():
            if size <= limits.value_size:
                outputs[name] = self.output(declared, Frame(self.setting, reader))
                size += weight_up_to_limit(outputs[name].value, limits)
            if size > limits.value_size:
                message = f"the outputs together are larger than the limit of {amount(limits.value_size)}"
                problem = self.setting.document.problem(declared.where, message)
                outputs[name] = Output(None, declared.description, str(problem))
        return outputs

    def output(self, output: DeclaredOutput, frame: Frame) -> Output:
        try:
            where = (*output.where, self.dialect.words.get("condition", ""))
            wanted = output.condition is None or frame.holds(output.condition, where)
            value = frame.value(output.value) if wanted is True else wanted or None
        except Exceeded:
            value = None
        if frame.problems:
            return Output(None, output.description, str(Invalid(frame.problems)))
        return Output(value, output.description)

    def output_named(self, name: str, reader: Reader) -> Output | None:
        declared = self.template.outputs.get(name) if self.template else None
        return self.output(declared, Frame(self.setting, reader)) if declared else None

    def attributes_asked_of(self, name: str) -> list[Sequence[Any]]:
        """Returns the path of each `get_attr` here that names this resource."""
        reader = Noting()
        for definition in self.definitions.values():
            if name in self._stated[definition.name]:
                with suppress(Invalid):
                    self.evaluate(definition, reader)
        self.outputs(reader)
        return [path for resource, path in reader.asked if resource == name and path]

    def nested(self, definition: Definition, evaluated: Evaluated, identity: Identity) -> "Scope":
        return self.unchecked_nested(definition, evaluated, identity).checked()

    def group(self, definition: Definition, members: Mapping[str, Member], identity: Identity) -> "Scope":
        return self.unchecked_group(definition, members, len(members)).checked()

    def unchecked_nested(self, definition: Definition, evaluated: Evaluated, identity: Identity) -> "Scope":
        template = definition.implementation
        assert isinstance(template, Template)
        position = self._inside(definition, 1)

        within = ["Parameters"] if definition.by_url else []

        def blame(name: str, message: str, suggestion: str) -> Problem:
            where = (*definition.resource.where, self.dialect.words["properties"], *within, name)
            return definition.document.problem(where, message, suggestion)

        binding = Binding(position.library, template)
        parameters = binding.of_nested(evaluated.written, blame)
        facade = {
            "metadata": evaluated.metadata,
            "update_policy": evaluated.update_policy,
            "deletion_policy": definition.deletion_policy,
        }
        scope = Scope.of_template(position, template, parameters, identity, facade)
        scope.parameter_problems = binding.problems
        return scope

    def unchecked_group(self, definition: Definition, members: Mapping[str, Member], size: int) -> "Scope":
        if any(isinstance(member.type_name, Unknown) for member in members.values()):
            raise Undecided(f"the type of the members of {quoted(definition.name)} is not known yet")
        resources = {
            name: Resource(
                (*definition.resource.where, name),
                member.type_name,
                member.properties,
                member.metadata,
                member.update_policy,
                member.deletion_policy or None,
                depends_on=tuple(other for other in member.depends_on if other in members),
            )
            for name, member in members.items()
        }
        scope = Scope(self._inside(definition, size), None, self.dialect, replace(self.setting, declared=resources))
        scope._define(resources)
        scope.definitions = {name: _as_mapped(made, members[name]) for name, made in scope.definitions.items()}
        return scope

    def check_immutable(self, earlier: Values) -> None:
        """Raises `Invalid` if an immutable parameter differs from `earlier`, another scope's `parameters`."""
        template, key = self.template, self.dialect.words["parameters"]
        problems = [
            self.setting.document.problem((key, name), "is immutable, so an update cannot change it")
            for name, value in self.parameters.items()
            if template and template.parameters[name].immutable
            if not isinstance(value, Unknown) and earlier.get(name, value) != value
        ]
        if problems:
            raise Invalid(problems)

    def forget_parameters(self) -> None:
        self.parameters = dict.fromkeys(self.parameters, UNKNOWN)
        self.setting.parameters = {**self.setting.parameters, **self.parameters}
        self.parameter_problems = []

    def _inside(self, definition: Definition, size: int) -> Position:
        position, above = self.position, (*self.position.above, self.template)
        if len(above) > (most := position.library.limits.levels):
            message = f"templates and groups are nested deeper than the limit of {most} levels"
            hint = f"{definition.type_name} includes itself." if definition.implementation in above else ""
            raise Exceeded([definition.document.problem(definition.resource.where, message, hint)])
        if position.copies * size > position.library.limits.resources:
            raise Exceeded(
                [definition.document.problem(definition.resource.where, too_many(position.library.limits).message)]
            )
        registry = position.registry.below(definition.entries, definition.entry)
        return Position(position.library, registry, above, position.copies * size)

    def _define_once(self, template: Template) -> None:
        """Defines the resources. If no parameter affects them, the result is cached for the group's other members."""
        layouts, key = self.position.library.layouts, (template, self.position.registry)
        if key in layouts:
            self.definitions, self._stated, self._awaiting = layouts[key]
            self.setting.present = template.resources
            return
        self._define(template.resources)
        self._awaiting = needs.any_awaits(self.definitions.values())
        by_url = any(definition.by_url for definition in self.definitions.values())
        if not (self.problems or by_url) and all(resource.fixed for resource in template.resources.values()):
            layouts[key] = (self.definitions, self._stated, self._awaiting)

    def _define(self, resources: Mapping[str, Resource]) -> None:
        frame, words = Frame(self.setting, NothingYet()), self.dialect.words
        if len(resources) > self.setting.limits.resources:
            frame.report((words["resources"],), too_many(self.setting.limits))
        present = self.setting.present = self._present(resources, frame)
        definer = Definer(self.position.library, self.position.registry, self.dialect, frame)
        definitions = (definer.define(name, resource) for name, resource in present.items())
        self.definitions = {definition.name: definition for definition in definitions if definition}
        self.undecided |= {
            n for n, d in self.definitions.items() if d.by_url and not isinstance(d.implementation, Template)
        }
        self._stated = {name: needs.stated_needs(r, words["depends_on"], frame) for name, r in present.items()}
        for name, message in needs.cycles({k: v for k, v in self._stated.items() if k not in self.undecided}):
            frame.report(resources[name].where, Mistake(message))
        self.problems += frame.problems

    def _present(self, resources: Mapping[str, Resource], frame: Frame) -> Mapping[str, Resource]:
        key = self.dialect.words.get("condition", "")
        truths = {n: frame.holds(r.condition, (*r.where, key)) for n, r in resources.items() if r.condition is not None}
        self.undecided = frozenset(name for name, truth in truths.items() if isinstance(truth, Unknown))
        return {name: r for name, r in resources.items() if truths.get(name) is not False} if truths else resources

    def symbolic(self, definition: Definition) -> Values:
        """Returns the properties with a symbol for each reference. An error gives {}, and `evaluate` reports it."""
        try:
            return self.evaluate(definition, Symbols()).written
        except Invalid:
            return {}


def _as_mapped(definition: Definition, member: Member) -> Definition:
    """Returns a member's definition, with the properties that are meant for a template if its type is mapped to one."""
    template = definition.implementation
    if member.for_template is None or not isinstance(template, Template):
        return definition
    declared = {name: value for name, value in member.properties.items() if name in template.parameters}
    return replace(definition, resource=replace(definition.resource, properties={**declared, **member.for_template}))
