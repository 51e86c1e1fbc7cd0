"""`Library`: a source's files, parsed templates, environment and registry, which all of its scopes share."""

import contextlib
from collections.abc import Iterator, Mapping
from functools import cached_property

from resources.contract import Declaration
from stacks.hot.evaluate.asker import current_asker
from stacks.hot.evaluate.bounded import Bounded
from stacks.hot.evaluate.definitions import Definition
from stacks.hot.evaluate.needs import Graph
from stacks.hot.evaluate.registry import Registry
from stacks.hot.limits import Limits, ParsedSize
from stacks.hot.parse.environment import merge_environments
from stacks.hot.parse.files import Files, Source, looks_like_template
from stacks.hot.parse.parameters import Parameter
from stacks.hot.parse.template import Template, read_template
from stacks.hot.problems import Exceeded, Invalid, Mistake, Problem

Layout = tuple[Mapping[str, Definition], Graph, bool]  # definitions, stated needs, and whether types add needs


class Library:
    def __init__(self, source: Source, types: Mapping[str, Declaration], limits: Limits) -> None:
        self.asker = current_asker()
        self.asker.before_loading()
        self.source = source
        self.limits = limits
        self.files = Files(source, limits)
        self.bounded = Bounded(limits, self.asker)
        self.template = read_template(source.template, source.name, limits)
        self._parsed = ParsedSize(limits)
        self.layouts: dict[tuple[Template, Registry], Layout] = {}
        self.unsent: dict[str, None] = {}  # each TemplateURL met so far that is not among the files
        self._read: dict[str, Template | list[Problem]] = {source.name: self.template}
        try:
            self.environment = merge_environments(source, self.files, limits, lambda: self._declarations)
        except Invalid as error:
            raise Invalid([*error.problems, *self.template.problems]) from None
        mappings = dict(self.environment.resource_registry)
        by_resource = mappings.pop("resources", None)
        self.registry = Registry(types, mappings, (by_resource,) if by_resource else ())

    def template_in(self, file: str) -> Template:
        """Returns the template in one of the files. Raises `Invalid` if the file is missing or is no template."""
        if file not in self._read:
            self._parsed.require_room()
            try:
                key = file if file in self.files.texts else self.files.require(file, self.source.name)
                template = read_template(self.files.texts[key], key, self.limits)
                self._parsed.add(template.document.size)
                self._read.setdefault(file, template)
            except Mistake as mistake:
                raise Invalid([Problem(mistake.message, suggestion=mistake.suggestion)]) from None
            except Invalid as error:
                self._parsed.add(self.limits.value_size if isinstance(error, Exceeded) else 0)
                self._read[file] = error.problems
        if isinstance(found := self._read[file], list):
            raise Invalid(found)
        return found

    def templates(self) -> Iterator[Template]:
        """Yields the template in every file that has one, used or not. The root comes first."""
        for file, text in self.files.texts.items():
            if looks_like_template(text):
                if file not in self._read:
                    self._parsed.require_room()  # to skip the file would leave its hidden parameters unmasked
                with contextlib.suppress(Invalid):
                    yield self.template_in(file)

    @cached_property
    def _declarations(self) -> Mapping[str, Parameter]:
        """Maps each parameter's name to its first declaration in any template, preferring a hidden one."""
        found: dict[str, Parameter] = {}
        for template in self.templates():
            for name, declared in template.parameters.items():
                if name not in found or (declared.hidden and not found[name].hidden):
                    found[name] = declared
        return found
