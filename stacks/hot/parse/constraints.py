"""The constraints of a parameter."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from resources.schema import Where, quoted
from resources.values import Unknown, Values
from stacks.hot.evaluate.bounded import Bounded
from stacks.hot.parse import custom_constraints
from stacks.hot.parse.conversions import CONVERSIONS, to_number, to_string
from stacks.hot.parse.documents import Findings
from stacks.hot.problems import Mistake, suggest

_APPLIES_TO = {
    "length": ("string", "comma_delimited_list", "json"),
    "range": ("number",),
    "modulo": ("number",),
    "allowed_values": ("string", "number", "comma_delimited_list", "boolean"),
    "allowed_pattern": ("string",),
    "custom_constraint": tuple(CONVERSIONS),
}
_LONGEST_PATTERN = 20_000
# Compiling a range takes a step for each character in it. So a pattern with these is compiled only under a time limit.
_WIDE = re.compile(r"[^\x00-\xff]|\\[uUN]")


@dataclass(frozen=True)
class Constraint:
    """One constraint on a parameter.

    `kind` is HOT's name for it. `rule` is a map of numbers for length, range and modulo, and otherwise as written.
    """

    kind: str
    rule: Any
    description: str = ""

    def complaint(self, value: Any, parameter_type: str, bounded: Bounded) -> str:
        """Returns why the value breaks the constraint, such as "must be at least 1", or "" if it passes."""
        items = [item for item in (value if isinstance(value, list) else [value]) if not isinstance(item, Unknown)]
        match self.kind:
            case "length":
                return _outside(len(value), self.rule, "a length of ") if isinstance(value, str | list | dict) else ""
            case "range":
                return _outside(value, self.rule, "")
            case "modulo":
                step, offset = self.rule["step"], self.rule["offset"]
                return "" if value % step == offset else f"must be a multiple of {step}, plus {offset}"
            case "allowed_values":
                allowed = set(self._allowed(parameter_type))
                return "" if allowed.issuperset(items) else f"is not one of: {', '.join(map(quoted, self.rule[:50]))}"
            case "allowed_pattern":
                return "" if bounded.matches(self.rule, value) else f"does not match the pattern {self.rule}"
        return next(filter(None, (custom_constraints.local_complaint(self.rule, to_string(i)) for i in items)), "")

    def _allowed(self, parameter_type: str) -> Iterator[Any]:
        convert = to_string if parameter_type == "comma_delimited_list" else CONVERSIONS[parameter_type]
        for choice in self.rule:
            with contextlib.suppress(ValueError):
                yield convert(choice)


def read_hot(written: Any, parameter_type: str, version: str, where: Where, findings: Findings) -> Iterator[Constraint]:
    for n, entry in enumerate(findings.list_at(written, where)):
        entry = findings.map_at(entry, (*where, n))
        findings.check_keys(entry, [*_APPLIES_TO, "description"], (*where, n), "a constraint")
        if not entry.keys() - {"description"}:
            findings.add((*where, n), "names no constraint", "A description belongs in its constraint's own item.")
        kinds = [kind for kind in _CHOSEN_FIRST if kind in entry]
        for ignored in kinds[1:]:
            findings.add((*where, n, ignored), "is ignored", "Give each constraint its own item.", warning=True)
        if kinds[:1] == ["modulo"] and version < "2017-02-24":
            findings.add((*where, n, "modulo"), "needs heat_template_version 2017-02-24 or later")
        elif kinds:
            yield from _read(kinds[0], entry, parameter_type, (*where, n, kinds[0]), findings)


_CHOSEN_FIRST = ("modulo", "range", "length", "allowed_values", "allowed_pattern", "custom_constraint")


def read_cfn(written: Values, parameter_type: str, where: Where, findings: Findings) -> Iterator[Constraint]:
    rules = {
        "range": {end: written[key] for end, key in (("min", "MinValue"), ("max", "MaxValue")) if key in written},
        "length": {end: written[key] for end, key in (("min", "MinLength"), ("max", "MaxLength")) if key in written},
        "allowed_values": written.get("AllowedValues"),
        "allowed_pattern": written.get("AllowedPattern"),
    }
    for kind, rule in rules.items():
        if rule not in (None, {}):
            entry = {kind: rule, "description": written.get("ConstraintDescription")}
            yield from _read(kind, entry, parameter_type, where, findings)


def _read(kind: str, entry: Values, parameter_type: str, where: Where, findings: Findings) -> Iterator[Constraint]:
    try:
        if parameter_type not in _APPLIES_TO[kind]:
            raise Mistake(f"a parameter of type {parameter_type} cannot have the constraint {kind}")
        rule = _rule(kind, entry[kind])
    except Mistake as mistake:
        findings.add(where, mistake.message, mistake.suggestion)
        return
    if kind == "custom_constraint" and rule in custom_constraints.UNCHECKED:
        findings.add(where, f"{rule} is not checked, since Anneal cannot look such things up", warning=True)
    yield Constraint(kind, rule, str(entry.get("description") or ""))


def _rule(kind: str, written: Any) -> Any:
    if kind in ("length", "range"):
        if not (bounds := _numbers(written, "min", "max")):
            raise Mistake("needs min, max or both")
        return bounds
    if kind == "modulo":
        rule = _numbers(written, "step", "offset")
        step, offset = rule.get("step"), rule.get("offset")
        if not (step and offset is not None and step % 1 == offset % 1 == 0 and offset % step == offset):
            raise Mistake("needs a whole step other than 0, and a smaller whole offset of the same sign")
        return {"step": int(step), "offset": int(offset)}
    if not isinstance(written, list if kind == "allowed_values" else str):
        raise Mistake("must be a list" if kind == "allowed_values" else "must be text")
    if kind == "allowed_pattern":
        _check_pattern(str(written))
    if kind == "custom_constraint" and written not in custom_constraints.NAMES:
        raise Mistake(f"there is no constraint {quoted(written)}", suggest(written, custom_constraints.NAMES))
    return written


def _check_pattern(pattern: str) -> None:
    if len(pattern) > _LONGEST_PATTERN:
        raise Mistake(f"the pattern is longer than {_LONGEST_PATTERN:,} characters")
    try:
        if _WIDE.search(pattern):
            re._parser.parse(pattern)  # type: ignore[attr-defined]
        else:
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        raise Mistake(f"is not a regular expression: {error}") from None


def _numbers(written: Any, *keys: str) -> dict[str, Any]:
    if isinstance(written, dict) and written.keys() <= set(keys):
        with contextlib.suppress(ValueError):
            return {key: to_number(value) for key, value in written.items() if value is not None}
    raise Mistake(f"must be a map of the numbers {' and '.join(keys)}")


def _outside(number: float, bounds: Values, what: str) -> str:
    verb = "have" if what else "be"
    if number < bounds.get("min", number):
        return f"must {verb} {what}at least {bounds['min']}"
    return f"must {verb} {what}at most {bounds['max']}" if number > bounds.get("max", number) else ""
