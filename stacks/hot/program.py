"""`Program`: a template with its files and environments, loaded and ready to evaluate."""

from collections.abc import Mapping
from functools import partial
from typing import Self

from resources.contract import Declaration
from resources.values import UNKNOWN, Values, secrets_in
from stacks.hot.evaluate.binding import Binding
from stacks.hot.evaluate.definitions import Identity
from stacks.hot.evaluate.library import Library
from stacks.hot.evaluate.scope import Position, Scope
from stacks.hot.limits import DEFAULT_LIMITS, Limits
from stacks.hot.parse.files import Source
from stacks.hot.problems import Problem
from stacks.hot.validate.walk import StoredGroups, Walk

_ANY_STACK = Identity(UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN)
_ANY_FACADE = dict.fromkeys(("metadata", "update_policy", "deletion_policy"), UNKNOWN)


class Program(Library):
    """A loaded source. Threads may share it. Each nested template is parsed when it is first needed."""

    @classmethod
    def load(cls, source: Source, types: Mapping[str, Declaration], limits: Limits = DEFAULT_LIMITS) -> Self:
        """Loads a source.

        Raises `Invalid` if its root template or an environment cannot be read; `validate` finds the rest.
        """
        return cls(source, types, limits)

    @property
    def warnings(self) -> list[Problem]:
        """Returns the warnings of the root template and the environments. A `Report` has those of the whole tree."""
        return [*self.template.warnings, *self.environment.warnings]

    def root(self, identity: Identity) -> Scope:
        """Returns the root template's scope. Raises `Invalid` if a parameter or a definition is wrong."""
        return self.unchecked_root(identity, require_parameters=True).checked()

    def unchecked_root(self, identity: Identity, *, require_parameters: bool) -> Scope:
        self.asker.before_evaluating()
        binding = Binding(self, self.template)
        parameters = binding.of_root(required=require_parameters)
        # Without its parameters, a template that is meant to be nested can be validated alone.
        facade = None if require_parameters else _ANY_FACADE
        scope = Scope.of_template(Position(self, self.registry), self.template, parameters, identity, facade)
        scope.parameter_problems = binding.problems
        return scope

    def as_bound(self, file: str, parameters: Values, identity: Identity, facade: Values | None) -> Scope:
        """Returns the scope of a template, by default the root, from the parameters that it was given earlier.

        It is for reading outputs. Its definitions lack what the registry says of single nested resources.
        """
        template = self.template_in(file) if file else self.template
        return Scope.of_template(Position(self, self.registry), template, parameters, identity, facade)

    def walk(self, identity: Identity, *, require_parameters: bool, groups: StoredGroups | None = None) -> Walk:
        root = partial(self.unchecked_root, identity, require_parameters=require_parameters)
        return Walk(root, self.limits, identity, groups)

    def secrets(self) -> set[str]:
        """Returns the values and defaults of hidden parameters at every level, as far as they are known up front."""
        hidden = [p for template in self.templates() for p in template.parameters.values() if p.hidden]
        given = (self.environment.parameters, self.environment.parameter_defaults)
        found = secrets_in([p.marked([p.default, *(values.get(p.name) for values in given)]) for p in hidden])
        if any(p.type != "string" or self.template.parameters.get(p.name) is not p for p in hidden):
            found |= self.walk(_ANY_STACK, require_parameters=False).findings.secrets
        return found
