"""Checks the structure of one environment file."""

from typing import Any

from resources.schema import Where, quoted
from stacks.hot.evaluate.registry import HOOKS, RESTRICTED_ACTIONS
from stacks.hot.limits import DEFAULT_LIMITS, Limits
from stacks.hot.parse.documents import Document, Findings, read_document, type_in_words
from stacks.hot.parse.files import looks_like_template
from stacks.hot.parse.merging import STRATEGIES
from stacks.hot.problems import Invalid, suggest

MAP_SECTIONS = ("parameters", "parameter_defaults", "resource_registry", "parameter_merge_strategies")
LIST_SECTIONS = ("encrypted_param_names", "event_sinks")
SECTIONS = MAP_SECTIONS + LIST_SECTIONS
WORD_LISTS = {"hooks": HOOKS, "restricted_actions": RESTRICTED_ACTIONS}


def parse_environment(text: str, file: str, limits: Limits = DEFAULT_LIMITS) -> dict[str, Any]:
    """Returns an environment's sections, without the empty ones. Raises `Invalid` if it is malformed."""
    return checked_sections(read_document(text, file, limits))


def checked_sections(document: Document) -> dict[str, Any]:
    findings = Findings(document)
    data = findings.map_at(document.data, ())
    if any(map(looks_like_template, data)):
        raise Invalid([document.problem((), "this is a template, not an environment")])
    findings.check_keys(data, SECTIONS, (), "a section of an environment")
    sections: dict[str, Any] = {name: findings.map_at(data.get(name), (name,)) for name in MAP_SECTIONS}
    sections |= {name: findings.list_at(data.get(name), (name,)) for name in LIST_SECTIONS}
    if sections["event_sinks"]:
        findings.add(("event_sinks",), "is not supported", "Read the stack's events through the API.")
    for name, strategy in sections["parameter_merge_strategies"].items():
        _check_word(strategy, STRATEGIES, ("parameter_merge_strategies", name), findings)
    for name, target in sections["resource_registry"].items():
        where: Where = ("resource_registry", name)
        if name == "resources":
            for resource, entries in findings.map_at(target, where).items():
                _check_entries(entries, (*where, resource), findings)
        else:
            _check_target(target, where, findings)
    if findings.problems:
        raise Invalid(findings.problems)
    return {name: section for name, section in sections.items() if section}


def _check_entries(entries: Any, where: Where, findings: Findings) -> None:
    for key, value in findings.map_at(entries, where).items():
        if isinstance(value, dict):
            _check_entries(value, (*where, key), findings)
        elif key not in WORD_LISTS:
            if hint := suggest(key, WORD_LISTS):
                findings.add((*where, key), f"{quoted(key)} is not known", hint)
            else:
                _check_target(value, (*where, key), findings)
        elif value is not None:
            for word in value if isinstance(value, list) else [value]:
                _check_word(word, WORD_LISTS[key], (*where, key), findings)


def _check_target(target: Any, where: Where, findings: Findings) -> None:
    if target is not None and not isinstance(target, str):
        findings.add(where, f"must name a type or a template file, but is {type_in_words(target)}")


def _check_word(word: Any, known: tuple[str, ...], where: Where, findings: Findings) -> None:
    if word not in known:
        findings.add(where, f"{quoted(word)} is not one of: {', '.join(known)}", suggest(word, known))
