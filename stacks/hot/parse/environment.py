"""A stack's environments, merged into one."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from resources.values import Values, hidden
from stacks.hot.limits import Limits, ParsedSize, amount, weigh
from stacks.hot.parse.documents import Document, read_counted
from stacks.hot.parse.environment_files import checked_sections
from stacks.hot.parse.files import Files, Source, beside
from stacks.hot.parse.merging import merge, overlay
from stacks.hot.parse.naming import names_template, registry_base
from stacks.hot.parse.parameters import Parameter
from stacks.hot.problems import Invalid, Mistake, Problem

Declarations = Callable[[], Mapping[str, Parameter]]  # gives every template's parameters; slow, so called lazily
_VALUE_SECTIONS = ("parameters", "parameter_defaults")


@dataclass(frozen=True)
class Environment:
    parameters: Values = field(repr=False)  # the request's own included
    parameter_defaults: Values = field(repr=False)
    resource_registry: Values  # a file is named by its key in the source's files
    encrypted_param_names: tuple[str, ...]
    warnings: tuple[Problem, ...]
    origins: Mapping[tuple[str, str], Document] = field(repr=False)  # (section, name) -> the file that set it
    declarations: Declarations = field(repr=False)

    def as_dict(self) -> dict[str, Any]:
        """Returns the body of GET /environment, with the values of hidden parameters marked secret."""
        return {
            "parameters": self._marked(self.parameters),
            "parameter_defaults": self._marked(self.parameter_defaults),
            "resource_registry": {"resources": {}, **self.resource_registry},
            "encrypted_param_names": list(self.encrypted_param_names),
            "event_sinks": [],
        }

    def _marked(self, values: Values) -> dict[str, Any]:
        declared = self.declarations() if values else {}
        return {k: hidden(v) if k in declared and declared[k].hidden else v for k, v in values.items()}


def merge_environments(source: Source, files: Files, limits: Limits, declarations: Declarations) -> Environment:
    """Merges the inline environment, then each environment file in order, then the request's own parameters.

    A client sends its own merge of the same files as the inline environment, so merge strategies never apply to that.
    """
    inline, merged = _Merger(files, declarations), _Merger(files, declarations)
    _check_inline(source, limits)
    inline.add(Document("environment", dict(source.environment)), source.name)
    for document in _documents(source, files, limits):
        merged.add(document, document.file)
    if problems := inline.problems + merged.problems:
        raise Invalid(problems)
    given = {name: value for name, value in source.parameters.items() if value is not None}
    origins = inline.origins | merged.origins
    return Environment(
        inline.values["parameters"] | merged.values["parameters"] | given,
        inline.values["parameter_defaults"] | merged.values["parameter_defaults"],
        overlay(inline.registry, merged.registry),
        tuple(dict.fromkeys(inline.encrypted + merged.encrypted)),
        tuple(merged.warnings),
        {key: document for key, document in origins.items() if not (key[0] == "parameters" and key[1] in given)},
        declarations,
    )


def _check_inline(source: Source, limits: Limits) -> None:
    """Checks the inline environment and the parameters. They arrive parsed, so they missed the checks on files."""
    given = [dict(source.environment), dict(source.parameters)]
    try:
        weigh(given, limits)
        json.dumps(given, ensure_ascii=False, allow_nan=False).encode()
    except Mistake as mistake:
        raise Invalid([Problem(mistake.message, "environment")]) from None
    except ValueError:
        message = "a value is a number that is not finite, or text with half of a surrogate pair"
        raise Invalid([Problem(message, "environment")]) from None


def _documents(source: Source, files: Files, limits: Limits) -> Iterator[Document]:
    if sum(len(files.texts.get(name, "")) for name in source.environment_files) > limits.total_size:
        raise Invalid([Problem(f"the environments together are larger than the limit of {amount(limits.total_size)}")])
    parsed = ParsedSize(limits)
    for name in source.environment_files:
        try:
            key = name if name in files.texts else files.require(name, source.name)
        except Mistake as mistake:
            raise Invalid([Problem(mistake.message, path="environment_files", suggestion=mistake.suggestion)]) from None
        yield read_counted(files.texts[key], key, limits, parsed)


class _Merger:
    def __init__(self, files: Files, declarations: Declarations) -> None:
        self.values: dict[str, dict[str, Any]] = {section: {} for section in _VALUE_SECTIONS}
        self.registry: dict[str, Any] = {}
        self.encrypted: list[str] = []
        self.origins: dict[tuple[str, str], Document] = {}
        self.problems: list[Problem] = []
        self.warnings: list[Problem] = []
        self._files = files
        self._declarations = declarations
        self._strategies: dict[str, str] = {}

    def add(self, document: Document, file: str) -> None:
        try:
            sections = checked_sections(document)
        except Invalid as error:
            self.problems += error.problems
            return
        self.warnings += document.warnings
        self.encrypted += map(str, sections.get("encrypted_param_names", ()))
        self.registry = overlay(self.registry, self._with_keys(sections.get("resource_registry", {}), file))
        for section in _VALUE_SECTIONS:
            for name, value in sections.get(section, {}).items():
                try:
                    if value is not None:
                        self._set(section, name, value, sections.get("parameter_merge_strategies", {}))
                        self.origins[section, name] = document
                except Mistake as mistake:
                    self.problems.append(document.problem((section, name), mistake.message, mistake.suggestion))

    def _set(self, section: str, name: str, value: Any, strategies: Values) -> None:
        """Sets a parameter's value, merged with an earlier one. The first file that sets it decides the strategy."""
        values = self.values[section]
        strategy = self._strategies.setdefault(name, strategies.get(name, strategies.get("default", "overwrite")))
        if strategies.get(name, strategy) != strategy:
            raise Mistake(f"the merge strategy {strategies[name]} conflicts with {strategy}, from an earlier file")
        if name in values and strategy != "overwrite" and (declared := self._declarations().get(name)):
            value = merge(values[name], value, declared.type, strategy)
        values[name] = value

    def _with_keys(self, entries: Values, file: str) -> dict[str, Any]:
        """Returns the registry entries with each file name resolved, relative to `file`, to its key in the source."""
        base = registry_base(entries, file)
        return {key: self._key(value, base) for key, value in entries.items() if key != "base_url"}

    def _key(self, value: Any, file: str) -> Any:
        if isinstance(value, dict):
            return self._with_keys(value, file)
        if names_template(value):
            return self._files.find(value, file) or beside(file, value)
        return value
