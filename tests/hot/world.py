"""A few small types, and short ways to load and evaluate templates that use them."""

import json
from textwrap import dedent

import pytest

from resources.contract import ContainerType, Expansion, Failure, Member, ResourceType, Undecided
from resources.schema import Attribute, Flaw, Integer, ListOf, Map, Property, Reference, Text
from resources.values import Unknown, dig
from stacks.hot import Identity, Invalid, Limits, Program, Source, validate

IDENTITY = Identity("shop", "stack-1", "project-1", "north")


class Value(ResourceType):
    type_name = "T::Value"
    properties = {"value": Property()}
    attributes = {"value": Attribute()}


class Nothing(ResourceType):
    type_name = "T::None"
    any_property = True
    any_attribute = True


class Net(ResourceType):
    type_name = "OS::Neutron::Net"
    kind = "network"
    service = "network"


class Subnet(ResourceType):
    type_name = "T::Subnet"
    properties = {"network": Reference("network"), "name": Text()}

    def provides(self, written):
        return [("subnet of", written.get("network"))]


class Server(ResourceType):
    type_name = "T::Server"
    service = "compute"
    can_snapshot = True
    properties = {
        "flavor": Reference("flavor", required=True, formerly="size"),
        "name": Text(default="unnamed"),
        "count": Integer(),
        "networks": ListOf(Map({"network": Reference("network")})),
    }
    attributes = {"addresses": Attribute()}

    def check(self, written):
        if written.get("name") == "reserved":
            yield Flaw(("name",), f"{written['name']} is taken")

    def awaits(self, written):
        networks = written.get("networks", [])
        return [("subnet of", dig(item, ["network"])) for item in networks] if isinstance(networks, list) else []


class Group(ContainerType):
    type_name = "T::Group"
    any_attribute = True
    properties = {"count": Integer(default=1), "member": Map(required=True)}
    update_policy = {"rolling": Map({"batch": Integer(default=1), "pause": Integer()})}

    def expand(self, group):
        if isinstance(group.values["count"], Unknown):
            raise Undecided
        return Expansion(dict.fromkeys(map(str, range(group.values["count"])), self.sample(group.values)["0"]))

    def sample(self, values):
        return {"0": Member(str(dig(values, ["member", "type"])), dig(values, ["member", "properties"]) or {})}


TYPES = {kind.type_name: kind() for kind in (Value, Nothing, Net, Subnet, Server, Group)}


class Made:
    """A reader for resources that exist, with the given attributes."""

    def __init__(self, **attributes):
        self.attributes = attributes

    def reference(self, name):
        return f"id-of-{name}"

    def attribute(self, name, path):
        if name not in self.attributes:
            raise Failure(f"{name} has failed")
        return dig(self.attributes[name], path)


def hot(body="", version="2021-04-16"):
    """Returns a template: the version line, and the body from line 2 on."""
    return f"heat_template_version: {version}\n" + dedent(body).lstrip("\n")


def load(template, limits=None, **source):
    text = template if isinstance(template, str) else json.dumps(template)
    return Program.load(Source(text, **source), TYPES, limits or Limits())


def root(template, **source):
    return load(template, **source).root(IDENTITY)


def report(template, *, require_parameters=True, judge_values=False, **source):
    return validate(
        load(template, **source), IDENTITY, require_parameters=require_parameters, judge_values=judge_values
    )


def problems(template, **source):
    """Returns, as text, the problems that loading or validating finds."""
    try:
        return [str(problem) for problem in report(template, **source).problems]
    except Invalid as error:
        return [str(problem) for problem in error.problems]


def problem(template, **source):
    [only] = problems(template, **source)
    return only


def written(scope, name, reader=None):
    return scope.evaluate(scope.definitions[name], reader or Made()).written


def inside(scope, name, reader=None):
    definition = scope.definitions[name]
    return scope.nested(definition, scope.evaluate(definition, reader or Made()), IDENTITY)


def computing(expression, version="2021-04-16", declared=""):
    """Returns a template whose resource `it` holds the expression, beside a resource `other`."""
    resources = (
        f"resources:\n  other: {{type: T::None}}\n  it: {{type: T::None, properties: {{x: {expression}, y: 0}}}}\n"
    )
    return hot(resources + dedent(declared), version)


def value(expression, version="2021-04-16", *, declared="", other=None, **source):
    return written(root(computing(expression, version, declared), **source), "it", Made(other=other))["x"]


def refusal(expression, version="2021-04-16", **options):
    with pytest.raises(Invalid) as caught:
        value(expression, version, **options)
    return str(caught.value)
