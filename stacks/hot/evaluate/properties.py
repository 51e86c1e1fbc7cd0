"""Evaluates one definition, and checks the result against its type."""

from typing import Any

from resources import schema
from resources.contract import Declaration, Failure
from resources.schema import Flaw, Where
from resources.values import UNKNOWN, Unknown, Values, dig, scrub, secrets_in
from stacks.hot.evaluate.definitions import Definition, Evaluated
from stacks.hot.evaluate.frame import Frame
from stacks.hot.parse.dialects import Dialect
from stacks.hot.parse.documents import type_in_words
from stacks.hot.parse.template import Template
from stacks.hot.problems import Mistake

_ANYTHING: Values = {UNKNOWN: UNKNOWN}  # stands for a map of which not even the keys are known


def evaluate(definition: Definition, dialect: Dialect, frame: Frame) -> Evaluated:
    """Evaluates a resource's properties, metadata and update policy. Errors are reported to the frame."""
    resource, implementation = definition.resource, definition.implementation
    given = _map(resource.properties, "properties", definition, dialect, frame)
    metadata = _map(resource.metadata, "metadata", definition, dialect, frame) if resource.metadata else {}
    policy = _map(resource.update_policy, "update_policy", definition, dialect, frame) if resource.update_policy else {}
    if isinstance(implementation, Template):
        given, minutes = _parameters_and_timeout(given, definition, dialect, frame)
        parameters = dict.fromkeys(implementation.parameters, UNKNOWN) if given is _ANYTHING else given
        return Evaluated(parameters, metadata, policy, minutes)
    flaws: list[Flaw] = []
    written = _written(implementation, given, definition.external_id is not None, flaws)
    if flaws:
        _report(flaws, given, (*resource.where, dialect.words["properties"]), dialect, frame)
    if not implementation.update_policy or policy is _ANYTHING:
        return Evaluated(written, metadata, {})
    flaws = []
    cleaned = schema.clean(implementation.update_policy, policy, flaws)
    _report(flaws, policy, (*resource.where, dialect.words["update_policy"]), dialect, frame)
    return Evaluated(written, metadata, with_defaults(implementation.update_policy, cleaned))


def with_defaults(declared: schema.Schema, written: Values) -> dict[str, Any]:
    return schema.resolve(declared, written, lambda kind, text: text)


def _parameters_and_timeout(
    given: Values, definition: Definition, dialect: Dialect, frame: Frame
) -> tuple[Values, int]:
    """Returns a nested template's parameters, and its timeout, which only an AWS::CloudFormation::Stack has."""
    if not definition.by_url:
        return given, 0
    flaws: list[Flaw] = []
    written = _written(definition.by_url, given, False, flaws)
    _report(flaws, given, (*definition.resource.where, dialect.words["properties"]), dialect, frame)
    parameters, minutes = written.get("Parameters", {}), written.get("TimeoutInMinutes")
    return parameters if isinstance(parameters, dict) else _ANYTHING, minutes if isinstance(minutes, int) else 0


def _map(expression: Any, word: str, definition: Definition, dialect: Dialect, frame: Frame) -> Values:
    value = None if expression is None else frame.value(expression)
    if isinstance(value, dict):
        return value
    if value and not isinstance(value, Unknown):
        frame.report(
            (*definition.resource.where, dialect.words[word]), Mistake(f"must be a map, not {type_in_words(value)}")
        )
    return _ANYTHING if value else {}


def _written(declaration: Declaration, given: Values, external: bool, flaws: list[Flaw]) -> Values:
    if declaration.any_property:
        return given
    if given is _ANYTHING:
        return dict.fromkeys(declaration.properties, UNKNOWN)
    try:
        written = schema.clean(declaration.properties, declaration.translate(given), flaws)
        if external:
            flaws[:] = [flaw for flaw in flaws if len(flaw.where) > 1 or flaw.where[0] in given]
        elif not flaws:
            flaws += declaration.check(written)
    except Failure as error:
        flaws.append(Flaw((), str(error)))
        return {}
    return written


def _report(flaws: list[Flaw], given: Values, where: Where, dialect: Dialect, frame: Frame) -> None:
    secrets = secrets_in(given)
    for flaw in flaws:
        hint = flaw.suggestion or _function_advice(given, flaw.where, dialect)
        frame.report((*where, *flaw.where), Mistake(scrub(flaw.message, secrets), scrub(hint, secrets)))


def _function_advice(given: Values, where: Where, dialect: Dialect) -> str:
    """Returns a hint if the faulty value is a map with one key, as a misspelt or too new function would be."""
    for value in (dig(given, where), dig(given, where[:-1]) if len(where) > 1 else None):
        if isinstance(value, dict) and len(value) == 1 and (advice := dialect.advice(next(iter(value)))):
            return advice
    return ""
