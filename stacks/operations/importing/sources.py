"""The template, files and environment of a stack in Heat."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from resources.contract import CloudError, Unreachable
from resources.heat.none import Nothing
from resources.values import MASK, Values, plain
from stacks.hot import Source
from stacks.operations.importing.heat import Heat
from stacks.operations.templates.layout import template_yaml
from stacks.operations.templates.sources import document_text

VALUE_SECTIONS = ("parameters", "parameter_defaults")


@dataclass(frozen=True)
class HeatSource:
    source: Source
    hidden: tuple[str, ...]  # the parameters whose values Heat does not show
    had_event_sinks: bool


def read_source(heat: Heat, address: tuple[str, ...], given: Values) -> HeatSource:
    """Reads a stack's source from Heat. `given` has the values of the hidden parameters."""
    template, environment = heat.get(*address, "template"), heat.get(*address, "environment")
    files = {n: document_text(text) for n, text in heat.get(*address, "files").items()}
    declared = template.get("parameters") or template.get("Parameters") or {}
    if _masked(environment, declared):
        environment = _exported_environment(heat, address) or environment
    hidden = _masked(environment, declared)
    sections = _values(environment, declared)
    for values in sections.values():
        values.update({name: plain(given[name]) for name in hidden if name in given and values.get(name) == MASK})
    sections["resource_registry"] = environment.get("resource_registry") or {}
    return HeatSource(Source(template_yaml(template), files, sections), hidden, bool(environment.get("event_sinks")))


def without_types(source: Source, type_names: Iterable[str]) -> Source:
    registry = source.environment["resource_registry"] | dict.fromkeys(type_names, Nothing.type_name)
    return replace(source, environment={**source.environment, "resource_registry": registry})


def _values(environment: Values, declared: Values) -> dict[str, dict[str, Any]]:
    """Returns the parameters and their defaults. Undeclared parameters, which a failed delete leaves, are dropped."""
    sections = {section: dict(environment.get(section) or {}) for section in VALUE_SECTIONS}
    return sections | {"parameters": {n: value for n, value in sections["parameters"].items() if n in declared}}


def _masked(environment: Values, declared: Values) -> tuple[str, ...]:
    sections = _values(environment, declared).values()
    return tuple(sorted({name for values in sections for name, value in values.items() if value == MASK}))


def _exported_environment(heat: Heat, address: tuple[str, ...]) -> Values | None:
    """Returns the environment with its hidden values, or None: Heat exports only where abandon is enabled."""
    with suppress(CloudError, Unreachable):
        exported: Values = heat.get(*address, "export", key="environment")
        return exported
    return None
