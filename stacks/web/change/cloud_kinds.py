"""Finds which parameters name things in the cloud, so that the form can offer what the cloud has."""

import contextlib
from collections.abc import Iterator
from typing import Any

from resources.registry import all_types
from resources.schema import ListOf, Map, Property, Reference
from stacks.hot import CONSTRAINT_KINDS, Invalid, Program, Template

MEMBERS = ("resource_def", "resource")  # the properties in which a group defines its members


class CloudKinds:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._found: dict[str, dict[str, str]] = {}  # by file

    def of(self, template: Template) -> dict[str, str]:
        """Return a kind, such as "image", by parameter: its constraint's, or else that of a property that gets it."""
        if template.file not in self._found:
            kinds = self._found[template.file] = {}  # first, as a template may include itself
            resources = template.data.get("resources")
            for resource in resources.values() if isinstance(resources, dict) else ():
                kinds.update(self._in_resource(template, resource))
            for name, declared in template.parameters.items():
                rules = (c.rule for c in declared.constraints if c.kind == "custom_constraint")
                kinds.update((name, CONSTRAINT_KINDS[rule]) for rule in rules if rule in CONSTRAINT_KINDS)
        return self._found[template.file]

    def _in_resource(self, template: Template, written: Any) -> Iterator[tuple[str, str]]:
        match written:
            case {"type": str(type_name), "properties": dict(properties)}:
                yield from _references(Map(self._schema(template, type_name)), properties)
                for member in MEMBERS:
                    yield from self._in_resource(template, properties.get(member))

    def _schema(self, template: Template, type_name: str) -> dict[str, Property]:
        if type_name in all_types():
            return dict(all_types()[type_name].properties)
        with contextlib.suppress(Invalid):
            if file := self._program.files.find(type_name, template.file):
                return {name: Reference(kind) for name, kind in self.of(self._program.template_in(file)).items()}
        return {}


def _references(schema: Property, written: Any) -> Iterator[tuple[str, str]]:
    """Yield (parameter, kind) for each parameter that is given as it is where a reference is wanted."""
    match schema, written:
        case (Reference(kind=kind) | ListOf(item=Reference(kind=kind)), {"get_param": str(name)}):
            yield name, kind
        case ListOf(item=item), list():
            for each in written:
                yield from _references(item, each)
        case Map(fields=fields), dict() if fields:
            for name, field in fields.items():
                for spelling in written.keys() & {name, *field.former_names}:
                    yield from _references(field, written[spelling])
