"""Prints the public surface of a checkout: on each line a thing, " :", and the names of its parts.

python tests/releases/surface.py CHECKOUT > tests/releases/surface-VERSION.txt
"""

import inspect
import os
import sys
from collections import UserDict
from importlib import import_module
from unittest import mock

import django

PLUG_IN_MODULES = ("resources.contract", "resources.schema", "resources.rest", "resources.values")


class RecordingEnvironment(UserDict):
    def __init__(self, variables):
        super().__init__(variables)
        self.read = set()

    def __getitem__(self, name):
        self.read.add(name)
        return super().__getitem__(name)


def variables():
    """Sets Django up, and yields the variables that its settings read."""
    own = {"DJANGO_SETTINGS_MODULE": "stacks.site.settings", "ANNEAL_HOME": os.devnull}
    with mock.patch.object(os, "environ", RecordingEnvironment(own)) as environment:
        django.setup()
    yield "variables", sorted(name for name in environment.read if name.startswith(("ANNEAL_", "DATABASE_")))
    yield "wsgi", [type(import_module("stacks.site.wsgi").application).__name__]


def commands():
    from django.core.management import get_commands, load_command_class

    for name in sorted(name for name, app in get_commands().items() if app == "stacks"):
        parser = mock.Mock()
        parser.add_mutually_exclusive_group.return_value = parser
        load_command_class("stacks", name).add_arguments(parser)
        yield f"command {name}", [flag for call in parser.add_argument.call_args_list for flag in call.args]


def routes():
    from stacks.api.openapi import document

    for path, methods in document("")["paths"].items():
        for method, operation in methods.items():
            parts = [f"?{field['name']}" for field in operation["parameters"] if field["in"] == "query"]
            parts += _fields(operation.get("requestBody", {}))
            parts += [f"->{name}" for answer in operation["responses"].values() for name in _fields(answer)]
            yield f"{method.upper()} {path}", parts


def _fields(message):
    return list(message.get("content", {}).get("application/json", {}).get("schema", {}).get("properties", ()))


def contract():
    """Yields what a plug-in may import. A parameter that can be passed by position has that position in its name."""
    for module in map(import_module, PLUG_IN_MODULES):
        for name, item in sorted(vars(module).items()):
            if not name.startswith("_") and getattr(item, "__module__", "").startswith(module.__name__):
                yield from _described(f"{module.__name__}.{name}", item)


def _described(name, item):
    if inspect.isfunction(item):
        yield name, _parameters(item)
    elif inspect.isclass(item):
        own = [base for base in item.__mro__ if base.__module__.startswith("resources.")]
        members = {member for base in own for member in (*vars(base), *inspect.get_annotations(base))}
        yield name, sorted(member for member in members if not member.startswith("_"))
        for member in ("__init__", *sorted(member for member in members if not member.startswith("_"))):
            if inspect.isfunction(function := getattr(item, member, None)):
                yield f"{name}.{member}", _parameters(function)


def _parameters(function):
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    return [each.name if each.kind is each.KEYWORD_ONLY else f"{n}={each.name}" for n, each in enumerate(parameters)]


def types():
    from resources.registry import all_types

    for name, declared in all_types().items():
        properties = [each for key, field in declared.properties.items() for each in (key, *field.former_names)]
        yield f"type {name}", [*properties, *(f"->{attribute}" for attribute in declared.attributes)]


if __name__ == "__main__":
    sys.path[0] = sys.argv[1]
    for section in (variables, commands, routes, contract, types):
        for thing, parts in section():
            print(f"{thing} :", *parts)
