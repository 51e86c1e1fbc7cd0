"""A template's declarations of parameters and their groups."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from resources.schema import Where, quoted
from resources.values import Unknown, Values, has_secret, hidden
from stacks.hot.evaluate.bounded import Bounded
from stacks.hot.limits import ITEM, Limits, too_large, weigh
from stacks.hot.parse import constraints
from stacks.hot.parse.constraints import Constraint
from stacks.hot.parse.conversions import API_NAMES, CONVERSIONS
from stacks.hot.parse.dialects import Dialect
from stacks.hot.parse.documents import Findings, check_json_items
from stacks.hot.problems import Mistake, suggest

_HOT_KEYS = ("type", "label", "description", "default", "hidden", "immutable", "constraints", "schema")
_CFN_KEYS = (
    *("Type", "Label", "Description", "Default", "NoEcho", "ConstraintDescription"),
    *("AllowedValues", "AllowedPattern", "MinLength", "MaxLength", "MinValue", "MaxValue"),
)


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str  # in HOT's spelling
    label: str = ""
    description: str = ""
    default: Any = field(default=None, repr=False)  # as written; marked secret if the parameter is hidden
    hidden: bool = False
    immutable: bool = False
    constraints: tuple[Constraint, ...] = ()
    tags: tuple[Any, ...] = ()

    def marked(self, value: Any) -> Any:
        return hidden(value) if self.hidden else value

    def clean(self, given: Any, limits: Limits, bounded: Bounded) -> Any:
        """Returns the value converted to this parameter's type. Raises `Mistake` if that or a constraint fails."""
        if isinstance(given, Unknown):
            return given
        self._check_items(given, limits)
        try:
            value = CONVERSIONS[self.type](given)
        except ValueError as error:
            raise Mistake(f"{self.shown(given)} {error}") from None
        weigh(value, limits)
        for constraint in () if isinstance(value, Unknown) else self.constraints:
            if complaint := constraint.complaint(value, self.type, bounded):
                choices = map(str, constraint.rule) if constraint.kind == "allowed_values" else ()
                hint = constraint.description.strip() or suggest(
                    self.marked(value), () if has_secret(value) else choices
                )
                raise Mistake(f"{self.shown(value)} {complaint}", hint)
        return self.marked(value)

    def _check_items(self, given: Any, limits: Limits) -> None:
        """Raises `TooMuch` if a text would become too many items, before any is built."""
        if not isinstance(given, str):
            return
        if self.type == "json" or any(constraint.rule == "json_string" for constraint in self.constraints):
            check_json_items(given, limits)
        if self.type == "comma_delimited_list" and given.count(",") * ITEM > limits.value_size:
            raise too_large(limits)

    def check_default(self, limits: Limits, bounded: Bounded) -> None:
        """Checks the default against all constraints but the custom ones. Heat does so even if it is not used."""
        rules = tuple(constraint for constraint in self.constraints if constraint.kind != "custom_constraint")
        if rules and self.default is not None:
            replace(self, constraints=rules).clean(self.default, limits, bounded)

    def shown(self, value: Any) -> str:
        return "the hidden value" if self.hidden or has_secret(value) else quoted(value)


@dataclass(frozen=True)
class ParameterGroup:
    label: str
    description: str
    parameters: tuple[str, ...]


def read_parameter(name: str, written: Any, dialect: Dialect, findings: Findings) -> Parameter:
    where: Where = (dialect.words["parameters"], name)
    written = findings.map_at(written, where)
    kind = _read_type(written, dialect, where, findings)
    if dialect.is_hot:
        keys: Collection[str] = (*_HOT_KEYS, "tags") if dialect.date >= "2018-03-02" else _HOT_KEYS
        rules = constraints.read_hot(written.get("constraints"), kind, dialect.date, (*where, "constraints"), findings)
        is_hidden, fields = bool(written.get("hidden")), written
    else:
        keys, rules = _CFN_KEYS, constraints.read_cfn(written, kind, where, findings)
        is_hidden, fields = str(written.get("NoEcho")).lower() == "true", {k.lower(): v for k, v in written.items()}
    findings.check_keys(written, keys, where, "a key of a parameter in this version")
    return Parameter(
        name,
        kind or "string",
        label=str(fields.get("label") or name),
        description=str(fields.get("description") or ""),
        default=hidden(fields.get("default")) if is_hidden else fields.get("default"),
        hidden=is_hidden,
        immutable=bool(fields.get("immutable")),
        constraints=tuple(rules) if kind else (),
        tags=tuple(findings.list_at(fields.get("tags"), (*where, "tags"))),
    )


def _read_type(written: Values, dialect: Dialect, where: Where, findings: Findings) -> str:
    key = dialect.words["type"]
    spellings = {kind if dialect.is_hot else api_name: kind for kind, api_name in API_NAMES.items()}
    kind = spellings.get(str(written.get(key)), "")
    if not kind:
        message = f"{quoted(written[key])} is not a parameter type" if key in written else f'needs a "{key}"'
        hint = suggest(written.get(key, ""), spellings) or f"Use one of: {', '.join(spellings)}."
        findings.add((*where, key) if key in written else where, message, hint)
    return kind


def read_groups(written: Any, parameters: Collection[str], findings: Findings) -> tuple[ParameterGroup, ...]:
    groups, grouped = [], set()
    for n, group in enumerate(findings.list_at(written, ("parameter_groups",))):
        where: Where = ("parameter_groups", n, "parameters")
        group = findings.map_at(group, where[:-1])
        if group.get("parameters") is None:
            findings.add(where[:-1], 'needs a list of "parameters"')
        names = [str(name) for name in findings.list_at(group.get("parameters"), where)]
        for index, name in enumerate(names):
            if name not in parameters and not findings.full:
                findings.add((*where, index), f"there is no parameter {quoted(name)}", suggest(name, parameters))
            elif name in grouped:
                findings.add((*where, index), f"{quoted(name)} is already in a group")
            grouped.add(name)
        known = tuple(name for name in names if name in parameters)
        groups.append(ParameterGroup(str(group.get("label") or ""), str(group.get("description") or ""), known))
    return tuple(groups)
