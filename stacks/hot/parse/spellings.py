"""Compares a document in JSON with one in YAML. Heat's clients send as JSON what its author wrote as YAML."""

import json
from typing import Any

from stacks.hot.parse.documents import parse_document
from stacks.hot.problems import Invalid


def read_both(one: str, other: str) -> tuple[dict[str, Any], dict[str, Any]] | None:
    """Returns the maps that two texts hold. None unless each holds one, and one of them is written as JSON."""
    if not (_like_json(one) or _like_json(other)):
        return None
    try:
        first, second = parse_document(one, ""), parse_document(other, "")
    except Invalid:
        return None
    return (first, second) if isinstance(first, dict) and isinstance(second, dict) else None


def say_the_same(one: str, other: str) -> bool:
    """True if `read_both` finds the same data in the two texts."""
    documents = read_both(one, other)
    return documents is not None and len({json.dumps(document, sort_keys=True) for document in documents}) == 1


def _like_json(text: str) -> bool:
    return text.lstrip("\ufeff \t\r\n").startswith("{")
