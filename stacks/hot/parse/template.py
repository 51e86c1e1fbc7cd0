"""A template, read and compiled once. It does not depend on parameters, types or other files."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from resources.schema import Where, quoted
from stacks.hot.evaluate.expressions import Compiler, Mention
from stacks.hot.evaluate.frame import Node
from stacks.hot.limits import Limits
from stacks.hot.parse.dialects import Dialect, dialect_of
from stacks.hot.parse.documents import Document, Findings, read_document, type_in_words
from stacks.hot.parse.parameters import Parameter, ParameterGroup, read_groups, read_parameter
from stacks.hot.problems import Problem

_SECTIONS = ("description", "parameter_groups", "parameters", "mappings", "conditions", "resources", "outputs")
_EXPRESSIONS = ("properties", "metadata", "update_policy", "deletion_policy", "external_id", "import_id")
_SMALL = 64 * 1024
_LONGEST_NAME = 255


@dataclass(slots=True)
class Resource:
    """A resource as the template writes it. The fields typed `Any` hold compiled expressions."""

    where: Where
    type_name: str
    properties: Any = None
    metadata: Any = None
    update_policy: Any = None
    deletion_policy: Any = None
    external_id: Any = None
    import_id: Any = None
    condition: Any = None
    depends_on: tuple[str, ...] = ()
    mentions: tuple[Mention, ...] = ()

    @property
    def fixed(self) -> bool:
        """True if no parameter can change whether the resource exists, its policies or its dependencies."""
        deciding = (
            self.deletion_policy,
            self.external_id,
            self.import_id,
            *(mention.name for mention in self.mentions),
        )
        conditional = self.condition is not None or any(mention.guards for mention in self.mentions)
        return not (conditional or any(isinstance(expression, Node) for expression in deciding))


@dataclass(frozen=True, slots=True)
class DeclaredOutput:
    where: Where
    value: Any
    description: str
    condition: Any


@dataclass(frozen=True, eq=False)
class Template:
    file: str
    dialect: Dialect = field(repr=False)
    document: Document = field(repr=False)
    description: str = field(repr=False)
    parameters: Mapping[str, Parameter] = field(repr=False)
    parameter_groups: tuple[ParameterGroup, ...] = field(repr=False)
    mappings: Mapping[str, Any] = field(repr=False)
    conditions: Mapping[str, Any] = field(repr=False)
    resources: Mapping[str, Resource] = field(repr=False)
    outputs: Mapping[str, DeclaredOutput] = field(repr=False)
    problems: tuple[Problem, ...] = field(repr=False)  # structural errors; with any, it cannot be run
    warnings: tuple[Problem, ...] = field(repr=False)

    @property
    def version(self) -> str:
        """Returns the template's version as a date, even if it was written as a release name."""
        return self.dialect.date

    @property
    def data(self) -> dict[str, Any]:
        """Returns the parsed document. It is shared: do not change it."""
        data: dict[str, Any] = self.document.data
        return data


def read_template(text: str, file: str, limits: Limits) -> Template:
    """Parses and compiles a template, with a cache.

    Raises `Invalid` only if the text cannot be parsed or has no known version. Other errors are in its `problems`.
    """
    return (_small if len(text) <= _SMALL else _large)(text, file, limits)


def _read(text: str, file: str, limits: Limits) -> Template:
    return _TemplateReader(read_document(text, file, limits)).read()


_small = functools.lru_cache(maxsize=64)(_read)
_large = functools.lru_cache(maxsize=2)(_read)


class _TemplateReader:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.dialect = dialect = dialect_of(document)
        self.words = dialect.words
        self.findings = Findings(document)
        self.resources = self.section("resources")
        self.compiler = Compiler(dialect, self.resources, self.findings)
        self.resource_keys = dialect.spelled("type", "description", "depends_on", "condition", *_EXPRESSIONS)
        self.expression_keys = {self.words[word]: word for word in _EXPRESSIONS if word in self.words}

    def read(self) -> Template:
        data, dialect, findings = self.document.data, self.dialect, self.findings
        sections = {dialect.key, *dialect.spelled(*_SECTIONS)}
        findings.check_keys(data, sections, (), f"a section in {dialect.key} {dialect.date}")
        parameters = {k: read_parameter(k, v, dialect, findings) for k, v in self.section("parameters").items()}
        return Template(
            self.document.file,
            dialect,
            self.document,
            description=str(data.get(self.words["description"]) or ""),
            parameters=parameters,
            parameter_groups=read_groups(data.get("parameter_groups"), parameters, findings),
            mappings=self.section("mappings"),
            conditions={
                name: self.compiler.condition(written, (self.words["conditions"], name))
                for name, written in self.section("conditions").items()
            },
            resources={name: self.resource(name, written) for name, written in self.resources.items()},
            outputs={name: self.output(name, written) for name, written in self.section("outputs").items()},
            problems=tuple(findings.problems),
            warnings=tuple(findings.warnings),
        )

    def section(self, word: str) -> dict[str, Any]:
        key = self.words.get(word)
        return self.findings.map_at(self.document.data.get(key), (key,)) if key else {}

    def resource(self, name: str, written: Any) -> Resource:
        where: Where = (self.words["resources"], name)
        written = self.definition(written, self.resource_keys, "type", where, "a resource")
        if not name or "/" in name or len(name) > _LONGEST_NAME or not name.isprintable():
            self.findings.add(where, f'a name must have 1 to {_LONGEST_NAME} printable characters, and no "/"')
        resource = Resource(where, self.type_name(written, where))
        self.compiler.mentions = []
        for key, value in written.items():
            if word := self.expression_keys.get(key):
                setattr(resource, word, self.compiler.value(value, (*where, key)))
        resource.mentions = tuple(self.compiler.mentions)
        resource.condition = self.condition(written, where)
        if names := written.get(self.words["depends_on"]):
            resource.depends_on = self.depends_on(names, (*where, self.words["depends_on"]))
        return resource

    def output(self, name: str, written: Any) -> DeclaredOutput:
        where: Where = (self.words["outputs"], name)
        keys, key = self.dialect.spelled("value", "description", "condition"), self.words["value"]
        written = self.definition(written, keys, "value", where, "an output")
        value = self.compiler.value(written.get(key), (*where, key))
        description = str(written.get(self.words["description"]) or "")
        return DeclaredOutput(where, value, description, self.condition(written, where))

    def definition(self, written: Any, keys: frozenset[str], needed: str, where: Where, what: str) -> dict[str, Any]:
        if not isinstance(written, dict):
            self.findings.add(where, f'must be a map with a "{self.words[needed]}", not {type_in_words(written)}')
            return {}
        if not keys.issuperset(written):
            # Heat passes over what it does not know in the CloudFormation format.
            what = f"a key of {what} in this version"
            self.findings.check_keys(written, keys, where, what, warning=not self.dialect.is_hot)
        if self.words[needed] not in written:
            self.findings.add(where, f'needs a "{self.words[needed]}"')
        return written

    def type_name(self, written: dict[str, Any], where: Where) -> str:
        key = self.words["type"]
        name = written.get(key)
        if name and isinstance(name, str):
            return name
        if key in written:
            self.findings.add((*where, key), f"must name a type or a template file, but is {quoted(name)}")
        return ""

    def condition(self, written: dict[str, Any], where: Where) -> Any:
        key = self.words.get("condition", "")
        return self.compiler.condition(written[key], (*where, key)) if key and key in written else None

    def depends_on(self, written: Any, where: Where) -> tuple[str, ...]:
        names = written if isinstance(written, list) else [written]
        if any(name is None or isinstance(name, dict | list) for name in names):
            self.findings.add(where, "must be the name of a resource, or a list of names")
            return ()
        return tuple(map(str, names))
