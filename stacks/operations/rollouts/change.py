"""The one change that a rollout makes, and what it means for one stack's source."""

import posixpath
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from resources.schema import did_you_mean
from resources.values import Values
from stacks.engine.evaluate.programs import limits, load_program
from stacks.hot import Source
from stacks.hot.limits import check_sizes
from stacks.hot.parse.files import beside
from stacks.hot.parse.parameters import Parameter
from stacks.operations.errors import BadRequest
from stacks.plan.texts import first_few

RECOMMENDED = "recommended"
REPAIR_LABELS = {
    RECOMMENDED: "What is recommended for each stack",
    "retry": "Go forward",
    "roll-back": "Roll back",
    "force-recover": "Force-recover",
}
LONGEST_NAME = 1000
LONGEST_SHOWN = 80  # characters of a parameter's value in a title


@dataclass(frozen=True)
class Change:
    """Parameters and files to lay over each stack's own, or else a repair. A rollout's rollback has none of them."""

    parameters: Values = field(default_factory=dict, repr=False)
    template: str = field(default="", repr=False)  # the text of a new root template
    files: Mapping[str, str] = field(default_factory=dict, repr=False)
    repair: str = ""  # a key of REPAIR_LABELS

    @property
    def edits_source(self) -> bool:
        return bool(self.parameters or self.template or self.files)

    def check(self) -> None:
        if self.edits_source == bool(self.repair):
            raise BadRequest("Give one change: parameters and files, or else a repair.")
        if self.repair and self.repair not in REPAIR_LABELS:
            raise BadRequest(f"A rollout's repair is one of these: {', '.join(REPAIR_LABELS)}.")
        if not all(0 < len(name) <= LONGEST_NAME and name.isprintable() for name in (*self.parameters, *self.files)):
            raise BadRequest(f"The name of a parameter or a file has 1 to {LONGEST_NAME} printable characters.")
        check_sizes({"template": len(self.template)} | {name: len(text) for name, text in self.files.items()}, limits())

    def title(self, shown: Mapping[str, str] | None = None) -> str:
        """Say what the change is. A parameter's value is left out unless `shown` has it."""
        if self.repair:
            return f"Repair: {REPAIR_LABELS[self.repair].lower()}"
        values = {name: f" to {_short(text)}" for name, text in (shown or {}).items()}
        parts = [f"set {name}{values.get(name, '')}" for name in self.parameters]
        parts += ["replace the template"] * bool(self.template) + [f"replace {name}" for name in self.files]
        text = first_few(parts, 4)
        return text[0].upper() + text[1:]

    def laid_over(self, old: Source) -> Source:
        """Return a stack's source with the change made in it."""
        texts = {old.name: old.template, **old.files}
        places = _places_of(self.files, old)
        if self.files and not (self.template or places):
            name = min(self.files)
            hint = did_you_mean(name, map(posixpath.basename, texts))
            raise BadRequest(f"It has no file named {name}. {hint}".strip())
        for name, text in self.files.items():
            texts[places.get(name) or beside(old.name, name)] = text
            if self.template:  # it names its files as they lie beside it
                texts[beside(old.name, name)] = text
        root = texts.pop(old.name)
        new = replace(old, template=self.template or root, files=texts)
        if new.template != old.template:
            declared = _declared_in(new)
            for name, was in _declared_in(old).items():
                if was.hidden and name in declared and not (declared[name].hidden or name in self.parameters):
                    raise BadRequest(
                        f"Its value of {name} is hidden, and the new template would show it. Give a new one."
                    )
            new = _with_only(declared, new)
        return replace(new, parameters={**new.parameters, **self.parameters})


def _places_of(names: Collection[str], source: Source) -> dict[str, str]:
    """Return the stack's own name for each of these files that it has. Clients keep different parts of a path."""
    known = [source.name, *source.files]
    places = {name: key for name in names for key in (name, beside(source.name, name)) if key in known}
    rest = [key for key in known if key not in places.values()]
    for name in [name for name in names if name not in places]:
        alike = [key for key in rest if key.endswith(f"/{name}")] or [key for key in rest if name.endswith(f"/{key}")]
        if len(alike) > 1:
            raise BadRequest(f"It has several files named {name}: {', '.join(alike)}. Give more of the path.")
        if rival := next((other for other, key in places.items() if key in alike), ""):
            raise BadRequest(f"{rival} and {name} could both replace its {alike[0]}. Give only one of them.")
        if alike:
            places[name] = alike[0]
    return places


def _declared_in(source: Source) -> Mapping[str, Parameter]:
    return load_program(Source(source.template, name=source.name)).template.parameters


def _with_only(declared: Collection[str], source: Source) -> Source:
    """Return the source without the values of parameters that its template has dropped."""

    def kept(values: Values) -> dict[str, Any]:
        return {name: value for name, value in values.items() if name in declared}

    environment = dict(source.environment)
    if environment.get("parameters"):
        environment["parameters"] = kept(environment["parameters"])
    return replace(source, parameters=kept(source.parameters), environment=environment)


def _short(text: str) -> str:
    start = text[:LONGEST_SHOWN]
    return (start if start and start.isprintable() else ascii(start)) + "…" * (start != text)
