"""The template formats and their versions."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from resources.schema import quoted
from stacks.hot.intrinsics import AWS, CONDITION_FUNCTIONS, FIRST_HOT, HEAT_CFN, VALUE_FUNCTIONS, Run
from stacks.hot.parse.documents import Document
from stacks.hot.problems import Invalid, Problem, suggest

HOT = "heat_template_version"
_WORDS = (
    *("description", "parameters", "resources", "outputs", "conditions", "mappings", "value", "condition"),
    *("type", "properties", "metadata", "depends_on", "deletion_policy", "update_policy"),
)


@dataclass(frozen=True)
class Dialect:
    key: str
    date: str
    alias: str = ""

    @property
    def is_hot(self) -> bool:
        return self.key == HOT

    @cached_property
    def functions(self) -> Mapping[str, Run]:
        return {function.name: function.run for function in VALUE_FUNCTIONS if function.is_in(self.date)}

    @cached_property
    def condition_functions(self) -> Mapping[str, Run]:
        return {function.name: function.run for function in CONDITION_FUNCTIONS if function.is_in(self.date)}

    @cached_property
    def words(self) -> Mapping[str, str]:
        """Maps each HOT keyword to its spelling in this format. Keywords that the format lacks are left out."""
        words = {word: word if self.is_hot else word.title().replace("_", "") for word in _WORDS}
        words |= {"parameter_groups": "parameter_groups", "external_id": "external_id", "import_id": "import_id"}
        lacking = ["mappings"] if self.is_hot else ["parameter_groups", "import_id"]
        lacking += [] if self.condition_functions else ["conditions", "condition"]
        lacking += [] if self.date >= "2016-10-14" else ["external_id"]
        return {word: spelling for word, spelling in words.items() if word not in lacking}

    def spelled(self, *words: str) -> frozenset[str]:
        return frozenset(self.words[word] for word in words if word in self.words)

    def advice(self, name: str) -> str:
        """Returns a hint for a key that looks like a function but is not one in this version, or else ""."""
        for function in VALUE_FUNCTIONS:
            if function.name == name and not function.is_in(self.date):
                if self.is_hot and function.since > self.date:
                    return f'"{name}" is a function only from {HOT} {function.since} on.'
                return f'"{name}" is not a function in {self.key} {self.date}.'
        return "" if name in self.functions else suggest(name, self.functions)


DIALECTS = (
    Dialect("AWSTemplateFormatVersion", AWS),
    Dialect("HeatTemplateFormatVersion", HEAT_CFN),
    *(Dialect(HOT, date) for date in (FIRST_HOT, "2014-10-16", "2015-04-30", "2015-10-15", "2016-04-08")),
    Dialect(HOT, "2016-10-14", "newton"),
    Dialect(HOT, "2017-02-24", "ocata"),
    Dialect(HOT, "2017-09-01", "pike"),
    Dialect(HOT, "2018-03-02", "queens"),
    Dialect(HOT, "2018-08-31", "rocky"),
    Dialect(HOT, "2021-04-16", "wallaby"),
)
VERSION_KEYS = tuple(dict.fromkeys(dialect.key for dialect in DIALECTS))
_BY_NAME = {f"{d.key}.{name}": d for d in DIALECTS for name in (d.date, d.alias) if name}


def dialect_of(document: Document) -> Dialect:
    data = document.data if isinstance(document.data, dict) else {}
    if document.data is None:
        raise Invalid([document.problem((), "the template is empty")])
    keys = [key for key in VERSION_KEYS if key in data]
    if not keys:
        near = next((key for key in list(data)[:20] if suggest(key, VERSION_KEYS)), None)
        hint = suggest(near, VERSION_KEYS) if near else f'Start it with "{HOT}: {DIALECTS[-1].date}".'
        raise Invalid([document.problem((near,) if near else (), "the template does not state its version", hint)])
    if len(keys) > 1:
        raise Invalid([document.problem((keys[1],), f"the template also has {keys[0]}", "Keep one of them.")])
    key, version = keys[0], data[keys[0]]
    if dialect := _BY_NAME.get(f"{key}.{version}"):
        return dialect
    names = ", ".join(name.partition(".")[2] for name, dialect in _BY_NAME.items() if dialect.key == key)
    raise Invalid([document.problem((key,), f"there is no version {quoted(version)}", f"Use one of: {names}.")])


def versions() -> list[dict[str, Any]]:
    """Returns the rows of GET /template_versions."""
    return [
        {
            "version": f"{dialect.key}.{dialect.date}",
            "type": "hot" if dialect.is_hot else "cfn",
            "aliases": [f"{dialect.key}.{dialect.alias}"] if dialect.alias else [],
        }
        for dialect in DIALECTS
    ]


def functions(version: str, with_conditions: bool = False) -> list[dict[str, str]]:
    """Returns the rows of GET /template_versions/VERSION/functions. Raises `Invalid` for an unknown version."""
    if version not in _BY_NAME:
        raise Invalid([Problem(f"there is no template version {quoted(version)}")])
    dialect = _BY_NAME[version]
    found = {**(dialect.condition_functions if with_conditions else {}), **dialect.functions}
    return [{"functions": name, "description": run.__doc__ or ""} for name, run in found.items()]
