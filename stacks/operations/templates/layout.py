"""Writes a template that is known only as data, as Heat keeps it and its clients send it, for people to edit."""

import functools
from typing import Any

import yaml

from stacks.engine.evaluate.programs import limits
from stacks.hot import Invalid, parse_document


class _Dumper(yaml.SafeDumper):
    """Writes scripts as blocks."""


_Dumper.add_representer(
    str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)
)


def template_yaml(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


def is_one_line_json(text: str) -> bool:
    return text.startswith('{"') and "\n" not in text.strip()


@functools.lru_cache(16)  # the editor asks again after each pause in typing
def laid_out(text: str) -> str:
    """Return a document as YAML without its own layout. It is returned as it is, unless that YAML says the same."""
    try:
        data = parse_document(text, "", limits())
        written = template_yaml(data)
        return written if isinstance(data, dict) and parse_document(written, "", limits()) == data else text
    except Invalid:
        return text
