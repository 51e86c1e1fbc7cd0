"""A revision as one reader may see it."""

import json
from dataclasses import dataclass
from typing import Any

import yaml

from resources.values import MASK, keys_only, leaves, map_leaves, marked_keys, masked, plain, scrub
from stacks.engine.evaluate.programs import load_program
from stacks.hot import Parameter, Program, Source, Template
from stacks.models import Revision, Role, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import Absent

INLINE = "environment"  # what errors call the environment that came without a file
_BODY = ("resources", "outputs", "conditions")


@dataclass(frozen=True)
class Setting:
    declared: Parameter
    value: Any  # marked secret if it is hidden
    given: bool


def numbered(stack: Stack, number: int | None) -> Revision:
    """Return the revision with this number, or by default the stack's own."""
    found = stack.revisions.filter(number=number).first() if number else stack.revision
    if found := found or (None if number else stack.revisions.order_by("number").last()):
        return found
    raise Absent(f"Stack {stack.name} has no such revision.")


def texts_of(source: Source) -> dict[str, str]:
    """The template, its environments, and then the other files."""
    inline = {INLINE: as_yaml(dict(source.environment))} if any(source.environment.values()) else {}
    environments = {name: source.files[name] for name in source.environment_files if name in source.files}
    return {source.name: source.template, **inline, **environments, **source.files}


def as_yaml(data: Any, *, sort_keys: bool = False) -> str:
    return yaml.safe_dump(plain(data), sort_keys=sort_keys, allow_unicode=True, width=1_000_000)


class Reading:
    def __init__(self, actor: Actor, revision: Revision | Source) -> None:
        self.source = revision if isinstance(revision, Source) else revision.source()
        self.texts = texts_of(self.source)
        self.program: Program = load_program(self.source)
        self._templates = {template.file: template for template in self.program.templates()}
        self._hidden = {p.name for t in self._templates.values() for p in t.parameters.values() if p.hidden}
        found = self.program.secrets() - self._keys_in_plain_sight()
        self._secrets = found | {json.dumps(text)[1:-1] for text in found}  # as a file in JSON holds them
        self._trusted = actor.may(Role.OPERATOR)

    def text(self, name: str) -> str | None:
        """None if it is withheld. Masking by value misses a short or an escaped secret, so a viewer gets no file that
        may hold one."""
        return None if self.withholds(name) else self.scrubbed(self.texts.get(name, ""))

    def withholds(self, name: str) -> bool:
        return not self._trusted and self._may_hold_secret(name)

    def masked_files(self) -> dict[str, str]:
        return {name: self.masked_text(name) for name in self.source.files}

    def masked_text(self, name: str) -> str:
        return MASK if (text := self.text(name)) is None else text

    def scrubbed(self, data: Any) -> Any:
        """With what is marked secret masked, and the revision's secrets too, wherever they are written."""
        return masked(marked_keys(map_leaves(masked(data), self._scrubbed_leaf), self._secrets.__contains__))

    def settings(self) -> dict[str, Setting]:
        environment = self.program.environment
        given = {**environment.parameter_defaults, **environment.parameters}
        return {
            name: Setting(declared, declared.marked(given.get(name, declared.default)), name in given)
            for name, declared in self.program.template.parameters.items()
        }

    def _keys_in_plain_sight(self) -> set[str]:
        """Return the keys of hidden maps that a template spells out, as in a `get_param`. Masks would garble it."""
        environment = self.program.environment.as_dict()
        declared = [p for template in self._templates.values() for p in template.parameters.values()]
        keys = keys_only([environment, [p.default for p in declared]])
        if not keys:
            return keys
        sections = (t.data.get(t.dialect.words.get(s, s)) for t in self._templates.values() for s in _BODY)
        text = "\0".join(map(str, leaves([*sections, [p.name for p in declared]])))
        return {key for key in keys if key in text}

    def _scrubbed_leaf(self, leaf: Any) -> Any:
        return scrub(str(leaf), self._secrets) if isinstance(leaf, str) or str(leaf) in self._secrets else leaf

    def _may_hold_secret(self, name: str) -> bool:
        text = self.texts.get(name, "")
        if name in self._templates:
            return self._sets_secret(self._templates[name]) or any(secret in text for secret in self._secrets)
        is_environment = name == INLINE or name in self.source.environment_files
        return any(word in text for word in self._secrets | (self._hidden if is_environment else set()))

    def _sets_secret(self, template: Template) -> bool:
        if any(p.hidden and p.default is not None for p in template.parameters.values()):
            return True
        if any(secret in str(leaf) for secret in self._secrets for leaf in leaves(template.data)):
            return True
        return bool(self._hidden) and _gives_literal(template.data.get("resources", {}), self._hidden)


def _gives_literal(data: Any, names: set[str]) -> bool:
    """Whether a plain value is written under one of the names, as when it is passed to a nested template."""
    if not isinstance(data, dict):
        return False
    return any(_gives_literal(v, names) if isinstance(v, dict) else k in names for k, v in data.items())
