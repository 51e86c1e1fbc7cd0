"""Finds the resource types: those in this package, and those that others add through an entry point."""

import functools
import importlib
import pkgutil
from collections.abc import Iterator, Mapping
from importlib.metadata import entry_points

import resources
from resources.contract import Declaration

ENTRY_POINT = "anneal.resource_types"


@functools.cache
def all_types() -> Mapping[str, Declaration]:
    """Every type under each of its spellings. An alias gives the same instance."""
    found: dict[str, Declaration] = {}
    for kind in (*_built_in(), *(entry.load() for entry in entry_points(group=ENTRY_POINT))):
        found |= dict.fromkeys((kind.type_name, *vars(kind).get("aliases", ())), kind())
    return dict(sorted(found.items()))


def _built_in() -> Iterator[type[Declaration]]:
    for module in pkgutil.walk_packages(resources.__path__, "resources."):
        for item in vars(importlib.import_module(module.name)).values():
            declared_here = isinstance(item, type) and item.__module__ == module.name and "type_name" in vars(item)
            if declared_here and issubclass(item, Declaration):
                yield item
