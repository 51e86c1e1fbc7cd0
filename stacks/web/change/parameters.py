"""The form that a template's parameters make."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from stacks.hot import Constraint, Parameter, ParameterGroup, Problem, Program, Source
from stacks.web.change.cloud_kinds import CloudKinds
from stacks.web.change.draft import PARAMETER, Draft, as_text, declared_in, hidden_in

KINDS = {"number": "A number", "comma_delimited_list": "Items with commas between", "json": "JSON"}


@dataclass(frozen=True)
class Field:
    declared: Parameter
    id: str
    name: str
    text: str
    sealed: str  # in place of the text, a hidden value from a saved draft, encrypted
    fallback: str  # what an empty field means; nothing if a value is required
    options: list[str]  # the only values allowed
    kind: str  # of the things in the cloud that it names, such as "image"; empty if it names none
    rules: list[str]
    errors: list[Problem]

    @property
    def long(self) -> bool:
        """True if the field has several lines. One with a single line drops line breaks."""
        return (self.declared.type == "json" and not self.declared.hidden) or "\n" in self.text + self.fallback


class ParameterForm:
    def __init__(self, program: Program, draft: Draft, base: Source | None, problems: Sequence[Problem]) -> None:
        self._program, self._draft, self._problems = program, draft, problems
        self._earlier = base.parameters if base else {}
        self._unreadable = bool(base and base.parameters and not declared_in(base))  # then no field shows its value
        self._kinds = CloudKinds(program).of(program.template)

    def groups(self) -> list[tuple[ParameterGroup, list[Field]]]:
        template = self._program.template
        grouped = {name for group in template.parameter_groups for name in group.parameters}
        rest = tuple(name for name in template.parameters if name not in grouped)
        groups = (*template.parameter_groups, ParameterGroup("Other" if grouped else "", "", rest))
        return [(g, [self._field(template.parameters[name]) for name in g.parameters]) for g in groups if g.parameters]

    def _field(self, declared: Parameter) -> Field:
        sealed = self._draft.sealed_text(declared.name) if declared.hidden else ""
        text = "" if sealed else self._draft.typed.get(declared.name, "")
        options = _options(declared)
        place = f"{self._program.template.dialect.words['parameters']}.{declared.name}"
        return Field(
            declared,
            f"parameter-{hashlib.sha256(declared.name.encode()).hexdigest()[:12]}",
            PARAMETER + declared.name,
            text,
            sealed,
            "" if sealed else self._fallback(declared),
            list(dict.fromkeys([*options, text] if options and text else options)),
            self._kinds.get(declared.name, "") if declared.type in ("string", "comma_delimited_list") else "",
            list(_rules(declared)),
            [p for p in self._problems if p.path == place and not p.warning],
        )

    def _fallback(self, declared: Parameter) -> str:
        environment = self._program.environment
        value = {**environment.parameter_defaults, **environment.parameters}.get(declared.name, declared.default)
        if declared.hidden:
            return "Unchanged" if declared.name in self._earlier else "" if value is None else "The hidden default"
        if self._unreadable and declared.name in self._earlier:
            return "Unchanged"
        if self._earlier.get(declared.name) in ("", []):  # that looks like an empty field, and is kept
            return "Empty"
        return "" if value is None else as_text(value, declared)[:200] or "Empty"


def no_longer_hidden(program: Program, draft: Draft, base: Source | None) -> list[Problem]:
    """Return a problem for each empty field whose value in the stack is hidden, if the draft would not hide it.

    Keeping such a value would show it to everybody, and taking the default would change it unasked.
    """
    template = program.template
    message, hint = "the stack's value is hidden, and this parameter no longer is", "Hide it again, or type a value."
    return [
        Problem(message, template.file, path=f"{template.dialect.words['parameters']}.{name}", suggestion=hint)
        for name in hidden_in(base)
        if name in template.parameters and not (template.parameters[name].hidden or draft.typed.get(name))
    ]


def _options(declared: Parameter) -> list[str]:
    if declared.hidden or declared.type == "comma_delimited_list":
        return []
    allowed = next((c.rule for c in declared.constraints if c.kind == "allowed_values"), None)
    return [as_text(value, declared) for value in allowed or ([True, False] if declared.type == "boolean" else [])]


def _rules(declared: Parameter) -> Iterator[str]:
    if declared.type in KINDS:
        yield KINDS[declared.type]
    yield from filter(None, (c.description.strip().rstrip(".") or _rule(c, declared) for c in declared.constraints))
    if declared.immutable:
        yield "Cannot be changed later"


def _rule(constraint: Constraint, declared: Parameter) -> str:
    rule = constraint.rule
    match constraint.kind:
        case "length" | "range":
            words = (("at least", rule.get("min")), ("at most", rule.get("max")))
            bounds = " and ".join(f"{word} {bound}" for word, bound in words if bound is not None)
            return f"Length {bounds}" if constraint.kind == "length" else bounds.capitalize()
        case "modulo":
            return f"A multiple of {rule['step']}, plus {rule['offset']}"
        case "allowed_pattern":
            return f"Matches {rule}"
        case "allowed_values" if declared.type == "comma_delimited_list" and not declared.hidden:
            return f"Any of {', '.join(map(str, rule))}"
    return ""
