"""Lists the other files that a template or an environment refers to."""

from collections.abc import Iterator, Mapping
from typing import Any

from stacks.hot.limits import DEFAULT_LIMITS, Limits
from stacks.hot.parse.dialects import VERSION_KEYS
from stacks.hot.parse.documents import parse_document
from stacks.hot.parse.files import TEMPLATE_SUFFIXES, beside


def named_files(text: str, file: str, limits: Limits = DEFAULT_LIMITS) -> list[str]:
    """Returns the path or URL of each file that the text refers to, resolved against `file`.

    Raises `Invalid` if the text cannot be parsed. A name that a function computes cannot be listed, and a listed file
    may be in a branch that is not taken.
    """
    return files_in(parse_document(text, file, limits), file)


def files_in(data: Any, file: str) -> list[str]:
    if is_template(data):
        return list(dict.fromkeys(beside(file, name) for name in _in_template(data)))
    registry = data.get("resource_registry") if isinstance(data, dict) else None
    return list(dict.fromkeys(_in_registry(registry, file)))


def template_urls(text: str, file: str, limits: Limits = DEFAULT_LIMITS) -> list[str]:
    """Returns each TemplateURL that is written out in the text, be it a path or an address."""
    return [beside(file, url) for url in _template_urls(parse_document(text, file, limits))]


def _template_urls(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(url := value.get("TemplateURL"), str):
        yield url
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _template_urls(item)


def is_template(data: Any) -> bool:
    return isinstance(data, dict) and any(key in data for key in VERSION_KEYS)


def registry_base(entries: Mapping[str, Any], file: str) -> str:
    """Returns the base for the file names in a registry: its `base_url`, or else the environment's own file."""
    base = entries.get("base_url")
    return base.removesuffix("/") + "/" if isinstance(base, str) else file


def names_template(value: Any) -> bool:
    return isinstance(value, str) and value.endswith(TEMPLATE_SUFFIXES)


def _in_template(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _in_template(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            named = key == "get_file" and isinstance(item, str)
            if named or (key in ("type", "Type") and names_template(item)) or _is_local_template_url(key, item):
                yield item
            elif key == "resources" and isinstance(item, list):  # a ResourceChain lists types
                yield from filter(names_template, item)
            yield from _in_template(item)


def _is_local_template_url(key: Any, value: Any) -> bool:
    """True for a TemplateURL that is a path. One that is an address is fetched only once it is seen to be used."""
    return key == "TemplateURL" and names_template(value) and "://" not in value


def _in_registry(entries: Any, file: str) -> Iterator[str]:
    if isinstance(entries, dict):
        for target in entries.values():
            yield from _in_registry(target, registry_base(entries, file))
    elif names_template(entries):
        yield beside(file, entries)
